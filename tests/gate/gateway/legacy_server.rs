//! A modern agent on a legacy server that asks for something in the middle of a call.

use serde_json::{Value, json};

use super::notes;
use crate::support::{Era, Remote, World, accept, eventually, fate, text};

/// The response that the server got to its request.
fn given(reply: &Value) -> Value {
    serde_json::from_str(text(reply)).unwrap()
}

#[test]
fn its_form_becomes_input_required_and_the_call_is_sent_once() {
    let (local, remote) = (notes(&["legacy-only"], "ask = 'never'"), Remote::start(&["legacy-only"]));
    for (world, server) in [(&local, &local), (&World::with(&(remote.entry() + "ask = 'never'")), &remote.side)] {
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(Era::Modern);
        let paused = agent.call("add", json!({ "do": "elicit" }));
        assert_eq!(paused["result"]["inputRequests"]["server"]["params"]["message"], "Sure?");
        let id = agent.repeat(&paused, json!({ "server": accept("yes") }));
        assert_eq!(given(&agent.reply(&id))["result"], accept("yes"));
        assert_eq!(server.count("add"), 1);
        world.assert_calls(&["add allow - ok"]);
    }
}

#[test]
fn a_denial_during_the_pause_keeps_the_answer_from_the_server() {
    let world = notes(&["legacy-only"], "ask = 'never'");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    let paused = agent.call("add", json!({ "do": "elicit" }));
    world.cli("set notes level read-only");
    let id = agent.repeat(&paused, json!({ "server": accept("plum") }));
    assert_eq!(fate(&agent.reply(&id)), "deny level");
    eventually(|| world.received_lines().concat().contains("no usable reply").then_some(()));
    assert!(!world.received_lines().concat().contains("plum"));
}

#[test]
fn its_sampling_reaches_the_agent_only_after_a_yes() {
    let world = notes(&["legacy-only"], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    agent.meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "elicitation": {} });
    assert_eq!(given(&agent.call("read_note", json!({ "do": "sample" })))["error"]["code"], -32601);

    agent.meta["io.modelcontextprotocol/clientCapabilities"]["sampling"] = json!({});
    let (form, denied) = agent.call_and_respond("read_note", json!({ "do": "sample" }), accept("deny"));
    assert!(form.carrier["result"]["inputRequests"].get("server").is_none());
    assert_eq!(fate(&denied), "ask consent");
    let (_, paused) = agent.call_and_respond("read_note", json!({ "do": "sample" }), accept("allow_once"));
    let id = agent.repeat(&paused, json!({ "server": { "model": "m" } }));
    assert_eq!(given(&agent.reply(&id))["result"]["model"], "m");
}

#[test]
fn on_stdio_a_form_is_not_shown_while_it_could_be_another_calls() {
    let world = notes(&["legacy-only"], "");
    let gateway = world.serve("--anonymous");
    let [mut first, mut second] = [(); 2].map(|()| gateway.notes().agent(Era::Modern));
    let id = first.begin_call("read_note", json!({ "do": "wait" }));
    world.await_count("read_note", 1);
    assert_eq!(given(&second.call("read_note", json!({ "do": "elicit" })))["error"]["code"], -32601);
    world.write("go", "");
    assert_eq!(fate(&first.reply(&id)), "ran");

    let paused = first.call("read_note", json!({ "do": "elicit", "id": 2 }));
    assert_eq!(given(&second.call("read_note", json!({ "do": "elicit" })))["error"]["code"], -32601);
    let id = first.repeat(&paused, json!({ "server": accept("yes") }));
    assert_eq!(fate(&first.reply(&id)), "ran");

    let id = first.begin_call("read_note", json!({ "do": "hang" }));
    world.await_count("read_note", 5);
    first.hang_up(&id);
    eventually(|| world.received("notifications/cancelled").pop());
    assert_eq!(given(&second.call("read_note", json!({ "do": "elicit" })))["error"]["code"], -32601);
}
