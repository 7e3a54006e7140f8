//! Asking over HTTP: a pushed form, or `input_required`.

use serde_json::json;

use super::notes;
use crate::support::{ERAS, Era, accept, fate, request_id, text, word};

#[test]
fn a_form_decides_the_call_in_both_eras() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        let (form, reply) = agent.call_and_respond("add", json!({ "text": "milk" }), accept("deny"));
        assert!(form.message.contains("milk"), "{form:?}");
        assert_eq!(form.carrier["method"] == "elicitation/create", era == Era::Legacy);
        assert_eq!(fate(&reply), "ask consent");
        assert_eq!(fate(&agent.call_and_respond("add", json!({}), accept("allow_once")).1), "ran");
        assert_eq!(fate(&agent.call_and_respond("add", json!({}), accept("allow_always")).1), "ran");
        assert!(!gateway.notes().agent(era).is_asked("add"));
        world.assert_calls(&["add ask deny not-run", "add ask once ok", "add ask always ok", "add allow always ok"]);
    }
}

#[test]
fn a_session_answer_holds_for_one_session_and_is_not_offered_without_one() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    agent.call_and_respond("add", json!({}), accept("allow_session"));
    assert!(!agent.is_asked("add"));
    assert!(gateway.notes().agent(Era::Legacy).is_asked("add"));

    let (form, _) = gateway.notes().agent(Era::Modern).call_and_respond("add", json!({}), accept("deny"));
    assert_eq!(form.values, ["deny", "allow_once", "allow_always"]);
}

#[test]
fn an_answer_from_the_terminal_releases_a_waiting_call_or_its_retry() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let id = agent.begin_call("add", json!({}));
    world.cli(&format!("answer {} once", world.open_request()));
    assert_eq!(fate(&agent.reply(&id)), "ran");

    let mut agent = gateway.notes().agent(Era::Formless);
    world.cli(&format!("answer {} once", request_id(&agent.call("rename", json!({})))));
    assert_eq!(fate(&agent.call("rename", json!({}))), "ran");
}

#[test]
fn a_forged_request_state_is_an_error() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    let id = agent.begin_call("add", json!({}));
    let form = agent.form();
    let state = word(&form.carrier["result"]["requestState"]);
    let middle = state.len() / 2;
    let flipped = [&state[..middle], if &state[middle..=middle] == "1" { "2" } else { "1" }, &state[middle + 1..]];
    for forgery in [format!("{state}0"), flipped.concat(), state[..middle].into(), "made up".into()] {
        let mut forged = form.clone();
        forged.carrier["result"]["requestState"] = json!(forgery);
        let id = agent.respond(&id, &forged, accept("allow_once"));
        assert!(agent.reply(&id)["error"].is_object(), "{forgery}");
    }
    assert_eq!(world.count("add"), 0);
    let id = agent.respond(&id, &form, accept("allow_once"));
    assert_eq!(fate(&agent.reply(&id)), "ran");
}

#[test]
fn a_request_state_works_once_even_in_a_race() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    let id = agent.begin_call("add", json!({}));
    let form = agent.form();
    let racers = [(); 4].map(|()| agent.respond(&id, &form, accept("allow_once")));
    let mut kinds = racers.map(|id| word(&agent.reply(&id)["result"]["resultType"]).to_owned());
    kinds.sort();
    assert_eq!(kinds, ["complete", "input_required", "input_required", "input_required"]);
    assert_eq!(world.count("add"), 1);
}

#[test]
fn a_yes_for_other_arguments_or_with_no_state_asks_anew() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    agent.begin_call("add", json!({ "n": 5 }));
    let state = agent.form().carrier["result"]["requestState"].clone();
    let yes = json!({ "nodgate": accept("allow_once") });
    let retries = [
        json!({ "name": "add", "arguments": { "n": 50 }, "inputResponses": yes, "requestState": state }),
        json!({ "name": "add", "arguments": { "n": 500 }, "inputResponses": yes }),
    ];
    for retry in retries {
        let shown = retry["arguments"]["n"].to_string();
        agent.begin("tools/call", retry);
        assert!(agent.form().message.contains(&shown));
    }
    assert_eq!(world.count("add"), 0);
}

#[test]
fn a_servers_own_form_follows_ours_and_the_call_is_recorded_once() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        let id = agent.begin_call("add", json!({ "do": "elicit" }));
        let form = agent.form();
        let id = agent.respond(&id, &form, accept("allow_once"));
        let reply = agent.answer_servers_form(&id, "sure");
        assert!(text(&reply).contains("sure"), "{reply}");
        world.assert_calls(&["add ask once ok"]);
    }
}
