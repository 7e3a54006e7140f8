//! A server's secrets reach that server, and nothing else.

use serde_json::json;

use super::notes;
use crate::support::{Agent, ERAS, Era, Remote, World, fate, text};

const SECRET: &str = "plum-4071-quince";
const HEADER: &str = "headers = { Authorization = 'Bearer ${secret:key}' }";

#[test]
fn a_secret_reaches_a_local_server_in_its_environment() {
    let world = notes(&[], "env = { STAND_IN = 'is ${secret:key}' }");
    world.set_secret("key", SECRET);
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let reply = gateway.notes().agent(era).request("completion/complete", json!({}));
        assert_eq!(reply["result"]["env"], format!("is {SECRET}"));
    }
    assert!(!gateway.log().contains(SECRET) && !world.stored().contains(SECRET));
}

#[test]
fn a_remote_server_gets_its_own_credential_in_place_of_the_agents() {
    let remote = Remote::start(&[]);
    let world = World::with(&(remote.entry() + HEADER));
    world.set_secret("key", SECRET);
    let (token, gateway) = (world.token("ada"), world.serve(""));
    let mut agents = ERAS.map(|era| gateway.notes().token(&token).agent(era));
    for secret in [SECRET, "a-newer-one"] {
        world.set_secret("key", secret);
        for agent in &mut agents {
            assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
            let call = remote.requests_with("method", "tools/call").pop().unwrap();
            assert_eq!(call["headers"]["authorization"], format!("Bearer {secret}"));
        }
    }
}

#[test]
fn a_secret_that_a_failing_server_quotes_is_in_no_error_or_log() {
    let remote = Remote::start(&[]);
    let world = World::with(&(remote.entry() + HEADER));
    world.set_secret("key", SECRET);
    let (gateway, mut run) = (world.serve("--anonymous"), world.nodgate());
    run.args(["run", "notes"]);
    let (mut on_http, mut on_stdio) = (gateway.notes().agent(Era::Modern), Agent::start(run, Era::Legacy));
    for fault in [json!(401), json!(403), json!(500), json!("drop")] {
        let arguments = json!({ "http": fault });
        for reply in [on_http.call("read_note", arguments.clone()), on_stdio.call("read_note", arguments)] {
            assert!(text(&reply) != "done" && !reply.to_string().contains(SECRET), "{reply}");
        }
    }
    on_stdio.leave();
    let stderr = std::io::read_to_string(on_stdio.process.stderr.take().unwrap()).unwrap();
    for place in [stderr, gateway.log(), world.stored()] {
        assert!(!place.contains(SECRET));
    }
}

#[test]
fn a_secret_that_no_header_can_hold_is_not_quoted() {
    let remote = Remote::start(&[]);
    let world = World::with(&(remote.entry() + HEADER));
    world.set_secret("key", &format!("{SECRET}\r\nX-Added: 1"));
    let gateway = world.serve("--anonymous");
    let said = gateway.notes().initialize().send().next_text().unwrap() + &gateway.log();
    assert!(!said.contains(SECRET), "{said}");
    assert!(remote.requests().is_empty());
}

#[test]
fn a_call_is_refused_while_its_servers_secret_is_missing() {
    for era in ERAS {
        let remote = Remote::start(&[]);
        let world = World::with(&remote.entry());
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");

        world.write_policy(format!("[servers.notes]\n{}{HEADER}", remote.entry()));
        let refusal = agent.call("read_note", json!({}));
        assert_eq!(fate(&refusal), "deny credential");
        assert!(text(&refusal).contains("nodgate secret set key"), "{refusal}");
        assert_eq!(remote.side.count("read_note"), 1);

        world.set_secret("key", SECRET);
        assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    }
}

#[test]
fn a_server_is_not_started_without_its_secret_and_the_agent_is_told_why() {
    let world = notes(&[], "env = { STAND_IN = '${secret:key}' }");
    let gateway = world.serve("--anonymous");
    let said = gateway.notes().initialize().send().next_text().unwrap();
    assert!(said.contains("nodgate secret set key"), "{said}");
    assert!(world.server_processes().is_empty());
    world.set_secret("key", SECRET);
    assert_eq!(fate(&gateway.notes().agent(Era::Legacy).call("read_note", json!({}))), "ran");
}

#[test]
fn a_secret_is_kept_out_of_a_servers_log_messages() {
    let world = notes(&[], "env = { STAND_IN = '${secret:key}' }");
    world.set_secret("key", SECRET);
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let log =
        json!({ "method": "notifications/message", "params": { "level": "error", "data": format!("bad {SECRET}") } });
    agent.begin_call("read_note", json!({ "do": "notify", "before": log, "after": log }));
    assert_eq!(agent.next(|message| message["method"] == log["method"])["params"]["data"], "bad [secret]");
}
