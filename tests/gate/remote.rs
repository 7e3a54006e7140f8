//! Remote servers, through `nodgate run --url`.

use std::collections::HashSet;
use std::process::Command;

use serde_json::json;

use crate::support::{Agent, ERAS, Era, Remote, World, accept, assert_failed, eventually, fate, text, word};

fn connect(world: &World, remote: &Remote, era: Era) -> Agent {
    Agent::start(world.run_url(&remote.url()), era)
}

fn read(agent: &mut Agent) -> String {
    text(&agent.call("read_note", json!({}))).into()
}

/// What the agent is told when nodgate cannot reach the server at all.
#[track_caller]
fn failed_greeting(run: Command) -> String {
    let greeting = Agent::spawn(run, Era::Legacy).greet();
    assert!(greeting["error"].is_object(), "{greeting}");
    text(&greeting).into()
}

#[test]
fn every_kind_of_server_is_gated_and_can_ask_the_agent() {
    let pairings: [(Era, &[&str]); 7] = [
        (Era::Legacy, &["legacy-only"]),
        (Era::Legacy, &["legacy-only", "streams"]),
        (Era::Legacy, &["legacy-only", "old"]),
        (Era::Legacy, &["modern-only"]),
        (Era::Modern, &["modern-only"]),
        (Era::Modern, &["modern-only", "streams"]),
        (Era::Modern, &[]),
    ];
    for (era, flags) in pairings {
        let (world, remote) = (World::new(), Remote::start(flags));
        let mut agent = connect(&world, &remote, era);
        assert_eq!(agent.tool_names().len(), 4, "{flags:?}");
        assert_eq!(fate(&agent.call("delete_note", json!({}))), "deny level");
        assert_eq!(fate(&agent.call_and_respond("add", json!({}), accept("allow_once")).1), "ran");
        let id = agent.begin_call("read_note", json!({ "do": "elicit" }));
        assert!(text(&agent.answer_servers_form(&id, "sure")).contains("sure"), "{flags:?}");
        assert_eq!(remote.side.count("delete_note"), 0);
        world.assert_calls(&["delete_note deny - not-run", "add ask once ok", "read_note allow - ok"]);
    }
}

#[test]
fn requests_carry_the_given_headers_and_those_of_their_era() {
    let (world, remote) = (World::new(), Remote::start(&[]));
    remote.side.offer_regional_tool();
    let [legacy, modern] = ERAS.map(|era| {
        let mut run = world.run_url(&remote.url());
        run.args(["--header", "X-Team: a: b"]);
        Agent::start(run, era).call("read_note", json!({ "region": "é" }));
        remote.requests_with("method", "tools/call").pop().unwrap()["headers"].take()
    });
    assert!(remote.requests().iter().all(|request| request["headers"]["x-team"] == "a: b"));
    assert_eq!(legacy["mcp-protocol-version"], "2025-06-18");
    let names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-region", "mcp-session-id"];
    assert_eq!(
        names.map(|name| word(&modern[name])),
        ["2026-07-28", "tools/call", "read_note", "=?base64?w6k=?=", "-"]
    );
}

#[test]
fn connections_are_pooled_and_calls_do_not_wait_for_each_other() {
    for flags in [&[][..], &["streams"]] {
        let (world, remote) = (World::new(), Remote::start(flags));
        let mut agent = connect(&world, &remote, Era::Legacy);
        let slow = agent.begin_call("read_note", json!({ "do": "wait" }));
        assert!((0..40).all(|_| read(&mut agent) == "done"));
        remote.side.write("go", "");
        assert_eq!(text(&agent.reply(&slow)), "done");
        let ports: HashSet<_> = remote.requests().iter().map(|request| request["port"].as_u64()).collect();
        assert!(ports.len() <= 10, "{} connections for {flags:?}", ports.len());
    }
}

#[test]
fn notices_come_by_the_get_stream_and_leaving_ends_the_session() {
    let (world, remote) = (World::new(), Remote::start(&[]));
    let mut agent = connect(&world, &remote, Era::Legacy);
    let notice = json!({ "jsonrpc": "2.0", "method": "notifications/resources/updated", "params": { "uri": "a" } });
    agent.call("read_note", json!({ "http": "announce", "notice": notice }));
    assert_eq!(agent.next(|_| true), notice);
    assert_eq!(remote.sessions(), 1);
    assert!(agent.leave().success());
    assert_eq!(remote.sessions(), 0);
}

#[test]
fn a_cancellation_reaches_the_server_in_its_eras_way() {
    for era in ERAS {
        let (world, remote) = (World::with("ask = 'never'"), Remote::start(&[]));
        let mut agent = connect(&world, &remote, era);
        let id = agent.begin_call("add", json!({ "do": "hang" }));
        remote.side.await_count("add", 1);
        agent.cancel(&id);
        let was_told = || match era {
            Era::Modern => remote.side.path("hung-up").exists(),
            _ => !remote.side.received("notifications/cancelled").is_empty(),
        };
        eventually(|| was_told().then_some(()));
        world.assert_calls(&["add allow - unknown"]);
    }
}

#[test]
fn an_expired_session_is_renewed_every_time_and_once_for_calls_that_race() {
    let (world, remote) = (World::with("ask = 'never'"), Remote::start(&[]));
    let mut agent = connect(&world, &remote, Era::Legacy);
    agent.request("logging/setLevel", json!({ "level": "debug" }));
    agent.tool_names();
    for round in 1..=3 {
        remote.expire_sessions();
        for id in agent.begin_together(&[1, 2, 3].map(|n| ("add", json!({ "n": n })))) {
            assert_eq!(text(&agent.reply(&id)), "done");
        }
        assert_eq!(remote.side.count("add"), 3 * round);
        assert_eq!(remote.side.received("initialize").len(), 1 + round);
        eventually(|| (remote.side.received("logging/setLevel").len() == 1 + round).then_some(()));
    }
    assert!(!agent.unread.iter().any(|line| line.contains("serverInfo")), "{:?}", agent.unread);
    world.assert_calls(&["add allow - ok"; 9]);
}

#[test]
fn a_broken_stream_is_resumed_and_its_call_not_sent_again() {
    let (world, remote) = (World::with("ask = 'never'"), Remote::start(&[]));
    assert_eq!(text(&connect(&world, &remote, Era::Legacy).call("add", json!({ "http": "break" }))), "done");
    assert_eq!(remote.side.count("add"), 1);
    world.assert_calls(&["add allow - ok"]);
}

#[test]
fn a_write_that_may_have_run_is_sent_once_and_ends_unknown() {
    for era in ERAS {
        let (world, remote) = (World::with("ask = 'never'"), Remote::start(&[]));
        let mut agent = connect(&world, &remote, era);
        for fault in [json!("drop"), json!("cut"), json!(500), json!(503)] {
            // Leaves a connection in the pool: HTTP libraries like to repeat a request when such a one fails.
            assert_eq!(read(&mut agent), "done");
            assert_failed(&agent.call("add", json!({ "http": fault })));
        }
        assert_eq!(remote.side.count("add"), 4);
        world.assert_calls(&["read_note allow - ok", "add allow - unknown"].repeat(4));
    }
}

#[test]
fn a_read_whose_reply_is_lost_is_tried_once_more() {
    for era in ERAS {
        let (world, remote) = (World::new(), Remote::start(&[]));
        let mut agent = connect(&world, &remote, era);
        assert_eq!(text(&agent.call("read_note", json!({ "http": "drop-once" }))), "done");
        assert_eq!(remote.side.count("read_note"), 2);
        world.assert_calls(&["read_note allow - ok"]);
        assert_failed(&agent.call("read_note", json!({ "http": "drop" })));
        assert_eq!(remote.side.count("read_note"), 4);
    }
}

#[test]
fn a_write_that_is_turned_away_or_never_arrives_is_not_run() {
    for era in ERAS {
        let (world, remote) = (World::with("ask = 'never'"), Remote::start(&[]));
        let mut agent = connect(&world, &remote, era);
        for status in [400, 403, 429] {
            assert_failed(&agent.call("add", json!({ "http": status })));
        }
        assert_eq!(remote.side.count("add"), 3);
        drop(remote.service);
        // Uses up any connection whose end nodgate has not yet noticed.
        assert_failed(&agent.request("ping", json!({})));
        assert_failed(&agent.call("add", json!({})));
        world.assert_calls(&["add allow - not-run"; 4]);
    }
}

#[test]
fn an_old_server_that_dies_leaves_its_write_unknown() {
    let (world, remote) = (World::with("ask = 'never'"), Remote::start(&["legacy-only", "old"]));
    let mut agent = connect(&world, &remote, Era::Legacy);
    assert_failed(&agent.call("add", json!({ "do": "exit" })));
    assert_eq!(remote.side.count("add"), 1);
    world.assert_calls(&["add allow - unknown"]);
}

#[test]
fn a_large_result_arrives_and_one_over_the_limit_is_an_error() {
    for flags in [&[][..], &["streams"]] {
        let (world, remote) = (World::new(), Remote::start(flags));
        let mut agent = connect(&world, &remote, Era::Legacy);
        let large = agent.call("read_note", json!({ "do": "fill", "size": 5 << 20 }));
        assert_eq!(word(&large["result"]["x"]).len(), 5 << 20);
        let too_large = agent.call("read_note", json!({ "do": "fill", "size": 64 << 20 }));
        assert!(text(&too_large).contains("64 MiB"), "{too_large}");
        assert_eq!(read(&mut agent), "done");
    }
}

#[test]
fn only_redirects_that_keep_the_request_and_its_origin_are_followed() {
    let (world, remote, elsewhere) = (World::new(), Remote::start(&[]), Remote::start(&[]));
    let via = |status: u16, to: &str| world.run_url(&format!("{}?redirect={status}&to={to}", remote.url()));
    for (status, to) in [(307, "/mcp".into()), (308, remote.url())] {
        assert_eq!(read(&mut Agent::start(via(status, &to), Era::Legacy)), "done");
    }
    // The last leads back to itself.
    for (status, to) in [(307, elsewhere.url()), (302, "/mcp".into()), (307, "%23again".into())] {
        failed_greeting(via(status, &to));
    }
    assert!(elsewhere.requests().is_empty());
    assert_eq!(remote.side.received("initialize").len(), 2);
}

#[test]
fn a_certificate_must_come_from_a_trusted_authority() {
    let (world, remote) = (World::new(), Remote::start(&["tls"]));
    world.issue_certificate();
    let trusting = |authority: &World| {
        let mut run = world.run_url(&remote.url());
        run.env("SSL_CERT_FILE", authority.path("ca.pem"));
        run
    };
    let failure = failed_greeting(trusting(&world));
    assert!(failure.contains("certificate"), "{failure}");
    assert!(remote.requests().is_empty());
    assert_eq!(read(&mut Agent::start(trusting(&remote.side), Era::Legacy)), "done");
}

#[test]
fn proxy_settings_are_honoured() {
    for (variable, flags) in [("HTTP_PROXY", &[][..]), ("HTTPS_PROXY", &["tls"])] {
        let (world, remote, proxy) = (World::new(), Remote::start(flags), Remote::start(&[]));
        let read_with = |host: &str, exempt: &str| {
            let mut run = world.run_url(&remote.url().replace("127.0.0.1", host));
            run.env(variable, &proxy.service.origin).env("NO_PROXY", exempt);
            run.envs(flags.first().map(|_| ("SSL_CERT_FILE", remote.side.path("ca.pem"))));
            assert_eq!(read(&mut Agent::start(run, Era::Modern)), "done");
            proxy.requests()
        };
        assert!(read_with("127.0.0.1", "").is_empty());
        // Only the proxy knows where this name leads.
        let seen = read_with("notes.test", "other.test");
        assert!(word(&seen[0]["path"]).contains("notes.test:"), "{seen:?}");
    }
}

#[test]
fn a_url_given_to_run_inherits_no_configured_secret() {
    let (configured, given) = (Remote::start(&[]), Remote::start(&[]));
    let world = World::with(&(configured.entry() + "headers = { Authorization = '${secret:key}' }"));
    world.set_secret("key", "plum");
    assert_eq!(read(&mut connect(&world, &given, Era::Legacy)), "done");
    assert!(given.requests().iter().all(|request| request["headers"]["authorization"].is_null()));
    assert!(configured.requests().is_empty());
}

#[test]
fn a_url_or_header_that_cannot_be_used_is_a_usage_error() {
    let (world, remote) = (World::new(), Remote::start(&[]));
    let url = remote.url();
    let further = ["--header colonless", "--header Key:${secret:key}", "-- cat"].map(|words| format!("{url} {words}"));
    for words in ["nonsense".into(), url.replace("http", "ftp")].into_iter().chain(further) {
        let failed = world.try_cli(&format!("run notes --url {words}"));
        assert!(failed.status == 2 && failed.stdout.is_empty(), "{failed:?}");
    }
}
