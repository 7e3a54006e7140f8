//! Who may come in, and how far.

use serde_json::json;

use super::notes;
use crate::support::{ERAS, Era, Remote, Request, World, eventually, fate, word};

#[track_caller]
fn assert_unauthorized(request: &Request) {
    let response = request.send();
    assert_eq!(response.status, 401, "{}", request.head());
    assert!(response.header("WWW-Authenticate").unwrap().starts_with("Bearer"));
}

#[test]
fn only_healthz_answers_without_a_valid_token() {
    let world = notes(&[], "");
    let (token, gateway) = (world.token("ada"), world.serve(""));
    assert_eq!(gateway.at("/healthz").send().status, 200);
    for path in ["/mcp/notes", "/mcp", "/mcp/missing"] {
        let hello = gateway.at(path).initialize();
        assert_unauthorized(&hello);
        assert_unauthorized(&gateway.at(path));
        assert_unauthorized(&gateway.at(path).verb("DELETE"));
        for wrong in ["", "ada", &token[..token.len() - 1], &format!("{token}0")] {
            assert_unauthorized(&hello.clone().token(wrong));
        }
        assert_unauthorized(&hello.clone().with("Authorization", format!("Basic {token}")));
        assert_unauthorized(&hello.path(&format!("{path}?access_token={token}")));
    }
    assert!(world.received_lines().is_empty());
    assert_eq!(gateway.notes().token(&token).initialize().send().status, 200);
    assert_eq!(gateway.at("/mcp/missing").token(&token).initialize().send().status, 404);
}

#[test]
fn a_token_is_read_only_unless_made_wider() {
    let world = notes(&[], "level = 'everything'\nask = 'never'");
    let gateway = world.serve("");
    let cases = [
        ("reader", ["ran", "deny level", "deny level"]),
        ("writer --level read-write", ["ran", "ran", "deny level"]),
        ("owner --level everything", ["ran", "ran", "ran"]),
    ];
    for (words, fates) in cases {
        let token = world.token(words);
        for era in ERAS {
            let mut agent = gateway.notes().token(&token).agent(era);
            assert_eq!(["read_note", "add", "delete_note"].map(|tool| fate(&agent.call(tool, json!({})))), fates);
        }
    }
    assert_eq!(["read_note", "add", "delete_note"].map(|tool| world.count(tool)), [6, 4, 2]);
    let mut callers: Vec<String> =
        world.json("events --type verdict").iter().map(|it| word(&it["caller"]).into()).collect();
    callers.dedup();
    assert_eq!(callers, ["token:owner", "token:writer", "token:reader"]);
}

#[test]
fn a_wide_token_does_not_lift_the_servers_level() {
    let world = notes(&[], "level = 'read-only'");
    let gateway = world.serve("");
    let mut agent = gateway.notes().token(&world.token("ada --level everything")).agent(Era::Modern);
    assert_eq!(fate(&agent.call("add", json!({}))), "deny level");
}

#[test]
fn revoking_bites_at_the_next_request_and_ends_open_streams() {
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("");
        let [mut ada, mut bob] = ["ada", "bob"].map(|name| gateway.notes().token(&world.token(name)).agent(era));
        let mut notices = ada.listen();
        assert_eq!(fate(&ada.call("read_note", json!({}))), "ran");

        world.cli("tokens revoke ada");
        assert_unauthorized(&ada.draft_call("read_note", json!({})));
        while notices.next_text().is_some() {}
        assert_eq!(fate(&bob.call("read_note", json!({}))), "ran");
        assert_eq!(world.count("read_note"), 2);
    }
}

#[test]
fn a_call_that_waits_does_not_run_once_its_token_is_revoked() {
    let world = notes(&[], "");
    let gateway = world.serve("");
    let mut agent = gateway.notes().token(&world.token("ada --level read-write")).agent(Era::Legacy);
    agent.begin_call("add", json!({}));
    agent.form();
    let request = world.open_request();
    world.cli("tokens revoke ada");
    // The request may have been withdrawn already.
    world.try_cli(&format!("answer {request} once"));
    eventually(|| world.json("pending").is_empty().then_some(()));
    drop(gateway);
    assert_eq!(world.count("add"), 0);
    assert!(world.calls().iter().all(|call| call.ends_with("not-run")), "{:?}", world.calls());
}

#[test]
fn a_new_token_of_the_same_name_does_not_revive_the_old() {
    let world = notes(&[], "");
    let (old, gateway) = (world.token("ada"), world.serve(""));
    let mut agent = gateway.notes().token(&old).agent(Era::Legacy);
    world.cli("tokens revoke ada");
    gateway.notes().token(&world.token("ada")).agent(Era::Legacy);
    assert_unauthorized(&agent.draft_call("read_note", json!({})));
}

#[test]
fn a_token_expires() {
    let world = notes(&[], "");
    let gateway = world.serve("");
    let [brief, lasting] = ["brief --for 2s", "lasting --for 1h"].map(|words| world.token(words));
    let status = |token| gateway.at("/mcp/missing").token(token).initialize().send().status;
    eventually(|| (status(&brief) == 401).then_some(()));
    assert_eq!(status(&lasting), 404);
}

#[test]
fn a_token_is_listed_by_name_and_never_stored_logged_or_sent_upstream() {
    let (world, remote) = (World::new(), Remote::start(&[]));
    world.write_policy(format!("[servers.notes]\n{}", remote.entry()));
    let (token, gateway) = (world.token("ada"), world.serve(""));
    for era in ERAS {
        let mut agent = gateway.notes().token(&token).with("Cookie", "flavour=oat").agent(era);
        assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    }
    let listing = world.cli("tokens --json").stdout;
    assert!(listing.contains("ada"), "{listing}");
    let upstream = format!("{:?} {:?}", remote.requests(), remote.side.received_lines());
    assert!(!upstream.contains("flavour") && !upstream.contains("authorization"), "{upstream}");
    for place in [listing, upstream, gateway.log(), world.stored()] {
        assert!(!place.contains(&token));
    }
}

#[test]
fn anonymous_is_the_local_user_and_still_refuses_a_bad_token() {
    let world = notes(&[], "ask = 'never'");
    let (token, gateway) = (world.token("ada"), world.serve("--anonymous"));
    assert_eq!(fate(&gateway.notes().agent(Era::Legacy).call("add", json!({}))), "ran");
    assert_eq!(fate(&world.agent(Era::Legacy).call("add", json!({}))), "ran");
    let events = world.json("events --type verdict");
    assert_eq!(events[0]["caller"], events[1]["caller"]);

    assert_eq!(fate(&gateway.notes().token(&token).agent(Era::Legacy).call("add", json!({}))), "deny level");
    world.cli("tokens revoke ada");
    assert_unauthorized(&gateway.notes().token(&token).initialize());
}

#[test]
fn anonymous_off_loopback_is_a_usage_error() {
    // An address set aside for documentation, so that nothing could listen there if the check were lost.
    let refused = notes(&[], "").try_cli("serve --anonymous --listen 192.0.2.1:0");
    assert!(refused.status == 2 && refused.stderr.contains("loopback"), "{refused:?}");
}
