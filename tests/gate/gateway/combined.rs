//! All servers behind the one path `/mcp`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Agent, ERAS, Era, Http, Remote, World, accept, assert_failed, eventually, fate, text, word};

/// A server in a folder of its own. Each tool's title is its true name, which an alias may not show.
fn offering(tools: &[&str]) -> World {
    let server = World::new();
    server.offer_tools(&tools.iter().map(|name| json!({ "name": name, "title": name })).collect());
    server
}

/// On a busy machine any server may miss the first list.
fn await_list(agent: &mut Agent<Http>, kind: &str, count: usize) -> Vec<Value> {
    eventually(|| {
        let list = agent.request(&format!("{kind}/list"), json!({}));
        Some(list["result"][kind].as_array().unwrap_or_else(|| panic!("{list}")).clone()).filter(|it| it.len() == count)
    })
}

fn alias_of<'a>(tools: &'a [Value], name: &str) -> &'a str {
    word(&tools.iter().find(|tool| tool["title"] == name).unwrap()["name"])
}

fn names(list: &[Value]) -> BTreeSet<&str> {
    list.iter().map(|item| word(&item["name"])).collect()
}

#[test]
fn tools_and_prompts_take_their_servers_name_and_resources_keep_their_uri() {
    for era in ERAS {
        let (world, near, far) = (World::new(), World::new(), Remote::start(&["library"]));
        let entries = format!("[servers.near]\n{}[servers.far]\n{}", near.server_entry_with(&["library"]), far.entry());
        world.write_policy(entries + "off = ['rename']");
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.at("/mcp").agent(era);

        let tools = await_list(&mut agent, "tools", 7);
        assert!(names(&tools).is_superset(&["near__rename", "far__add"].into()), "{tools:?}");
        let (form, reply) = agent.call_and_respond("far__add", json!({}), accept("allow_once"));
        assert!(fate(&reply) == "ran" && !form.message.contains("far__add"), "{form:?} {reply}");
        assert_eq!(fate(&agent.call("far__rename", json!({}))), "deny switched-off");
        assert_eq!([near.count("add"), far.side.count("add")], [0, 1]);
        world.assert_calls(&["add ask once ok", "rename deny - not-run"]);

        assert_eq!(names(&await_list(&mut agent, "prompts", 2)), ["near__greet", "far__greet"].into());
        assert_eq!(fate(&agent.request("prompts/get", json!({ "name": "near__greet" }))), "ran");
        assert_eq!(near.received("prompts/get")[0]["params"]["name"], "greet");

        for resource in await_list(&mut agent, "resources", 2) {
            assert_eq!(fate(&agent.request("resources/read", json!({ "uri": resource["uri"] }))), "ran");
        }
        for server in [&near, &far.side] {
            let reads = server.received("resources/read");
            assert_eq!(reads.len(), 1);
            assert_eq!(server.anonymise(word(&reads[0]["params"]["uri"])), "file://[FOLDER]");
        }
    }
}

#[test]
fn a_name_that_is_no_alias_reaches_no_server() {
    let world = super::notes(&[], "");
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let mut agent = gateway.at("/mcp").agent(era);
        for name in ["read_note", "notes__", "__read_note", "other__read_note", "notes__missing", ""] {
            assert_failed(&agent.call(name, json!({})));
        }
    }
    assert!(world.received("tools/call").is_empty());
}

/// Reported of other gateways: server and tool are joined, then split in the wrong place.
#[test]
fn a_denied_tool_cannot_be_reached_under_anothers_name() {
    let (world, denied, allowed) = (World::new(), offering(&["c"]), offering(&["b__c"]));
    let rule = "[[rules]]\nid = 'no'\nserver = 'a__b'\ntool = 'c'\neffect = 'deny'";
    let [denied_entry, allowed_entry] = [&denied, &allowed].map(|server| server.server_entry() + "ask = 'never'");
    world.write_policy(format!("[servers.a__b]\n{denied_entry}\n[servers.a]\n{allowed_entry}\n{rule}"));
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let mut agent = gateway.at("/mcp").agent(era);
        let tools = await_list(&mut agent, "tools", 2);
        assert_eq!(fate(&agent.call(alias_of(&tools, "c"), json!({}))), "deny rule");
        assert_eq!(fate(&agent.call(alias_of(&tools, "b__c"), json!({}))), "ran");
        agent.call("a__b__c", json!({}));
        assert_eq!(fate(&gateway.at("/mcp/a__b").agent(era).call("c", json!({}))), "deny rule");
        assert_eq!(fate(&gateway.at("/mcp/a").agent(era).call("b__c", json!({}))), "ran");

        let mut run = world.nodgate();
        run.args(["run", "a__b"]);
        assert_eq!(fate(&Agent::start(run, era).call("c", json!({}))), "deny rule");
    }
    assert!(denied.received("tools/call").is_empty());
}

/// Reported of other gateways: prefixed names grow too long, or collide.
#[test]
fn aliases_are_unique_legal_short_and_stable_and_policy_sees_the_true_names() {
    let [long_a, long_b] = ["a", "b"].map(|end| "x".repeat(58) + end);
    let true_names = ["files.read", "files_read", &long_a, &long_b, "fichiers/écrire"];
    let (world, server) = (World::new(), offering(&true_names));
    let rule = format!("[[rules]]\nid = 'no'\ntool = '{long_b}'\neffect = 'deny'");
    world.write_policy(format!("[servers.disk]\n{}ask = 'never'\n{rule}", server.server_entry()));
    let tools = await_list(&mut world.serve("--anonymous").at("/mcp").agent(Era::Legacy), "tools", 5);
    assert_eq!(names(&tools).len(), 5);
    assert_eq!(alias_of(&tools, "files_read"), "disk__files_read");
    for alias in names(&tools) {
        assert!(
            alias.len() <= 48 && alias.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)),
            "{alias}"
        );
    }

    // Agents remember names across a restart, and call them before they list again.
    server.offer_tools(&true_names.iter().rev().map(|name| json!({ "name": name, "title": name })).collect());
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let mut agent = gateway.at("/mcp").agent(era);
        let fates = true_names.map(|name| fate(&agent.call(alias_of(&tools, name), json!({}))));
        assert_eq!(fates, ["ran", "ran", "ran", "deny rule", "ran"]);
        assert_eq!(names(&await_list(&mut agent, "tools", 5)), names(&tools));
    }
    assert_eq!(true_names.map(|name| server.count(name)), [2, 2, 2, 0, 2]);
    assert_eq!(world.json("events --type verdict")[0]["tool"], "fichiers/écrire");
}

/// Reported of other gateways: one bad server takes all tools away.
#[test]
fn healthy_tools_are_listed_at_once_and_late_ones_follow_with_a_notice() {
    for era in ERAS {
        let (world, healthy, slow) = (World::new(), offering(&["read_a"]), offering(&["read_b"]));
        let broken = Remote::start(&[]);
        world.write_policy(format!(
            "[servers.healthy]\n{}[servers.slow]\n{}[servers.missing]\ncommand = 'no-such-server'\n\
             [servers.broken]\nurl = '{}?redirect=500&to=/'",
            healthy.server_entry(),
            slow.server_entry_with(&["slow"]),
            broken.url(),
        ));
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.at("/mcp").agent(era);
        assert_eq!(names(&await_list(&mut agent, "tools", 1)), ["healthy__read_a"].into());
        assert_eq!(fate(&agent.call("healthy__read_a", json!({}))), "ran");

        let mut notices = agent.listen();
        slow.write("go", "");
        while notices.message()["method"] != "notifications/tools/list_changed" {}
        assert_eq!(names(&await_list(&mut agent, "tools", 2)), ["healthy__read_a", "slow__read_b"].into());
        assert_eq!(fate(&agent.call("slow__read_b", json!({}))), "ran");
    }
}

#[test]
fn a_server_that_hangs_or_dies_holds_up_no_call_to_another() {
    for era in ERAS {
        let (world, good, bad) = (World::new(), World::new(), World::new());
        world.write_policy(format!("[servers.good]\n{}[servers.bad]\n{}", good.server_entry(), bad.server_entry()));
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.at("/mcp").agent(era);
        let waiting = agent.begin_call("good__read_note", json!({ "do": "wait" }));
        let hanging = agent.begin_call("bad__read_note", json!({ "do": "hang" }));
        bad.await_count("read_note", 1);
        assert_eq!(fate(&agent.call("good__read_note", json!({}))), "ran");
        agent.call("bad__read_note", json!({ "do": "exit" }));
        assert_eq!(agent.reply(&hanging)["result"]["isError"], true);
        good.write("go", "");
        assert_eq!(text(&agent.reply(&waiting)), "done");
    }
}

#[test]
fn two_servers_forms_in_one_session_each_get_their_own_answer() {
    let (world, a, b) = (World::new(), World::new(), World::new());
    world.write_policy(format!("[servers.a]\n{}[servers.b]\n{}", a.server_entry(), b.server_entry()));
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.at("/mcp").agent(Era::Legacy);
    // Both servers ask under the id 1.
    let asked = ["a__read_note", "b__read_note"].map(|tool| {
        let call = agent.begin_call(tool, json!({ "do": "elicit" }));
        (tool, call, agent.next(|message| message["method"] == "elicitation/create"))
    });
    assert_ne!(asked[0].2["id"], asked[1].2["id"]);
    for (tool, call, form) in asked {
        agent.send(json!({ "jsonrpc": "2.0", "id": form["id"], "result": accept(tool) }));
        assert!(text(&agent.reply(&call)).contains(tool));
    }
}

#[test]
fn servers_come_and_go_with_the_policy() {
    for era in ERAS {
        let (world, old, new) = (World::new(), offering(&["read_a"]), offering(&["read_b"]));
        world.write_policy(format!("[servers.old]\n{}", old.server_entry()));
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.at("/mcp").agent(era);
        await_list(&mut agent, "tools", 1);
        let (mut notices, mut of_old) = (agent.listen(), gateway.at("/mcp/old").agent(era));
        assert_eq!(gateway.at("/mcp/new").initialize().send().status, 404);

        world.write_policy(format!("\n[servers.new]\n{}", new.server_entry()));
        assert_eq!(of_old.draft_call("read_a", json!({})).send().status, 404);
        agent.call("old__read_a", json!({}));
        assert_eq!(old.count("read_a"), 0);
        assert_eq!(fate(&gateway.at("/mcp/new").agent(era).call("read_b", json!({}))), "ran");
        while notices.message()["method"] != "notifications/tools/list_changed" {}
        assert_eq!(names(&await_list(&mut agent, "tools", 1)), ["new__read_b"].into());
        old.await_no_descendants();
    }
}

#[test]
fn a_server_that_is_switched_off_is_not_started_for_a_list_and_is_announced_once_it_is_on() {
    let world = super::notes(&[], "enabled = false");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.at("/mcp").agent(Era::Legacy);
    let mut notices = agent.listen();
    assert_eq!(agent.tool_names(), [""; 0]);
    assert_eq!(agent.request("resources/list", json!({}))["result"]["resources"], json!([]));
    let mut modern = gateway.at("/mcp").agent(Era::Modern);
    let _listening = modern.listen();
    assert_eq!(modern.tool_names(), [""; 0]);
    assert!(world.server_processes().is_empty());

    world.cli("set notes enabled true");
    assert_eq!(notices.message()["method"], "notifications/tools/list_changed");
    assert!(agent.tool_names().contains(&"notes__add".into()));
}
