//! The modern era, which has no sessions.

use serde_json::json;

use super::notes;
use crate::support::{Era, accept, eventually, fate};

#[test]
fn a_call_needs_no_handshake_and_starts_no_session() {
    let world = notes(&[], "");
    let call = world.serve("--anonymous").notes().agent(Era::Modern).draft_call("read_note", json!({}));
    let gateway = world.serve("--anonymous");
    let mut response = call.to(gateway.address()).send();
    assert_eq!((response.status, response.header("Mcp-Session-Id")), (200, None));
    assert_eq!(fate(&response.message()), "ran");
}

#[test]
fn closing_the_response_cancels_that_call_alone() {
    let world = notes(&[], "ask = 'never'");
    let gateway = world.serve("--anonymous");
    let [mut leaving, mut staying] = [(); 2].map(|()| gateway.notes().agent(Era::Modern));
    let id = leaving.begin_call("add", json!({ "do": "hang" }));
    world.await_count("add", 1);
    assert_eq!(staying.begin_call("rename", json!({ "do": "wait" })), id);
    world.await_count("rename", 1);

    leaving.hang_up(&id);
    let cancellation = eventually(|| world.received("notifications/cancelled").pop());
    assert_eq!(cancellation["params"]["requestId"], world.received("tools/call")[0]["id"]);
    world.write("go", "");
    assert_eq!(fate(&staying.reply(&id)), "ran");
    world.assert_calls(&["add allow - unknown", "rename allow - ok"]);
}

#[test]
fn a_legacy_server_is_bridged_and_told_what_the_agent_can_answer() {
    let world = notes(&["legacy-only"], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    let list = agent.request("tools/list", json!({}));
    assert!(list["result"]["ttlMs"].is_u64() && list["result"]["cacheScope"].is_string(), "{list}");
    let (_, reply) = agent.call_and_respond("add", json!({}), accept("allow_once"));
    assert_eq!((fate(&reply).as_str(), &reply["result"]["resultType"]), ("ran", &json!("complete")));
    let handshakes = world.received("initialize");
    assert_eq!(
        handshakes.iter().map(|it| &it["params"]["capabilities"]).collect::<Vec<_>>(),
        [&json!({ "elicitation": {} })]
    );
}

#[test]
fn a_shared_server_that_dies_is_started_again_and_its_write_is_not_repeated() {
    let world = notes(&[], "ask = 'never'");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    assert_eq!(agent.call("add", json!({ "do": "exit" }))["result"]["isError"], true);
    assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    assert_eq!(world.count("add"), 1);
    world.assert_calls(&["add allow - unknown", "read_note allow - ok"]);
}

#[test]
fn an_idle_callers_process_ends_and_comes_back() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous --idle 1s");
    let mut agent = gateway.notes().agent(Era::Modern);
    assert!(!world.server_processes().is_empty());
    world.await_no_descendants();
    assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
}
