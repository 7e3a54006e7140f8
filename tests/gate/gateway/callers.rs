//! One caller never sees another's forms, results or session.

use serde_json::json;

use super::notes;
use crate::support::{Agent, ERAS, Era, Http, Service, World, accept, fate, request_id, text};

fn ada_and_bob(world: &World, gateway: &Service, era: Era) -> [Agent<Http>; 2] {
    ["ada", "bob"].map(|name| gateway.notes().token(&world.token(&format!("{name} --level read-write"))).agent(era))
}

#[test]
fn a_session_serves_only_its_own_caller_and_path() {
    let world = World::new();
    world.write_policy(format!("[servers.notes]\n{0}[servers.other]\n{0}", world.server_entry()));
    let gateway = world.serve("--anonymous");
    let mut ada = gateway.notes().token(&world.token("ada")).agent(Era::Legacy);
    let (call, bob) = (ada.draft_call("read_note", json!({})), world.token("bob"));
    for request in [call.clone(), ada.base.clone(), ada.base.clone().verb("DELETE")] {
        assert_eq!(request.clone().token(&bob).send().status, 404);
        assert_eq!(request.clone().without("Authorization").send().status, 404);
        assert_eq!(request.clone().path("/mcp/other").send().status, 404);
        assert_eq!(request.path("/mcp").send().status, 404);
    }
    assert_eq!(fate(&call.send().message()), "ran");
    assert_eq!(world.count("read_note"), 1);
}

#[test]
fn calls_under_one_id_each_get_their_own_progress_and_result() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("");
        let [ada, bob] = ada_and_bob(&world, &gateway, era);
        let ada_again = ada.base.clone().without("Mcp-Session-Id").agent(era);
        let mut agents = [(ada, "first"), (bob, "second"), (ada_again, "third")];
        for (agent, tag) in &mut agents {
            agent.meta["progressToken"] = json!("same");
            assert_eq!(agent.begin_call("read_note", json!({ "do": "wait", "tag": tag })), 1);
        }
        world.await_count("read_note", 3);
        world.write("go", "");
        for (agent, tag) in &mut agents {
            assert_eq!(text(&agent.reply(&json!(1))), *tag);
            let progress = agent.next(|_| true);
            assert_eq!([&progress["params"]["progressToken"], &progress["params"]["message"]], ["same", tag]);
            assert!(agent.unread.is_empty(), "{:?}", agent.unread);
        }
        // Only modern clients of one caller share a process.
        assert_eq!(world.living_processes(), if era == Era::Modern { 2 } else { 3 });
    }
}

#[test]
fn another_callers_yes_does_not_answer_a_form() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("");
        let [mut ada, mut bob] = ada_and_bob(&world, &gateway, era);
        let id = ada.begin_call("add", json!({}));
        let form = ada.form();
        let (yes, state) = (accept("allow_always"), &form.carrier["result"]["requestState"]);
        let intrusion = if era == Era::Modern {
            let responses = json!({ "nodgate": yes });
            let retry = json!({ "name": "add", "arguments": {}, "requestState": state, "inputResponses": responses });
            bob.draft("tools/call", retry)
        } else {
            json!({ "jsonrpc": "2.0", "id": form.carrier["id"], "result": yes })
        };
        bob.base.clone().carrying(&intrusion).send().next_text();
        assert_eq!(fate(&bob.call("read_note", json!({}))), "ran");
        assert!(bob.unread.is_empty(), "{:?}", bob.unread);
        assert_eq!(world.count("add"), 0);

        let id = ada.respond(&id, &form, accept("allow_once"));
        assert_eq!(fate(&ada.reply(&id)), "ran");
        assert!(world.json("grants").is_empty());
    }
}

#[test]
fn grants_and_one_time_answers_are_each_callers_own() {
    let world = notes(&[], "");
    let gateway = world.serve("");
    let [mut ada, mut bob] = ada_and_bob(&world, &gateway, Era::Legacy);
    ada.call_and_respond("add", json!({}), accept("allow_always"));
    assert!(bob.is_asked("add") && !ada.is_asked("add"));

    let [mut ada, mut bob] = [ada, bob].map(|agent| agent.base.clone().without("Mcp-Session-Id").agent(Era::Formless));
    world.cli(&format!("answer {} once", request_id(&ada.call("rename", json!({})))));
    assert_eq!(fate(&bob.call("rename", json!({}))), "pending");
    assert_eq!(fate(&ada.call("rename", json!({}))), "ran");
}

#[test]
fn a_servers_form_reaches_only_the_caller_whose_call_raised_it() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("");
        let mut agents = ada_and_bob(&world, &gateway, era);
        let ids = agents.each_mut().map(|agent| agent.begin_call("read_note", json!({ "do": "elicit" })));
        world.await_count("read_note", 2);
        for ((agent, id), answer) in agents.iter_mut().zip(ids).zip(["from-ada", "from-bob"]) {
            assert!(text(&agent.answer_servers_form(&id, answer)).contains(answer));
            assert!(agent.unread.is_empty(), "{:?}", agent.unread);
        }
    }
}

#[test]
fn a_cancellation_cannot_reach_anothers_call() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("");
        let [mut ada, bob] = ada_and_bob(&world, &gateway, era);
        let id = ada.begin_call("read_note", json!({ "do": "wait" }));
        world.await_count("read_note", 1);
        let params = json!({ "requestId": id, "_meta": bob.meta });
        bob.base
            .clone()
            .carrying(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }))
            .send();
        world.write("go", "");
        assert_eq!(fate(&ada.reply(&id)), "ran");
    }
}
