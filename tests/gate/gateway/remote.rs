//! Remote servers behind the gateway. `tests/gate/remote.rs` has the transport's finer points.

use serde_json::json;

use crate::support::{ERAS, Era, Remote, World, assert_failed, fate, text, word};

fn in_front_of(remote: &Remote) -> World {
    World::with(&(remote.entry() + "ask = 'never'"))
}

#[test]
fn an_expired_upstream_session_is_renewed_every_time_unseen_by_the_agent() {
    for era in ERAS {
        let remote = Remote::start(&["legacy-only"]);
        let world = in_front_of(&remote);
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        for round in 1..=3 {
            remote.expire_sessions();
            assert_eq!(text(&agent.call("add", json!({}))), "done");
            assert_eq!([remote.side.count("add"), remote.side.received("initialize").len()], [round, round + 1]);
        }
        world.assert_calls(&["add allow - ok"; 3]);
    }
}

#[test]
fn a_lost_reply_repeats_a_read_but_never_a_write() {
    for flags in [&[][..], &["legacy-only"], &["modern-only"]] {
        for era in ERAS {
            let remote = Remote::start(flags);
            let world = in_front_of(&remote);
            let gateway = world.serve("--anonymous");
            let mut agent = gateway.notes().agent(era);
            assert_eq!(text(&agent.call("read_note", json!({ "http": "drop-once" }))), "done");
            assert_failed(&agent.call("add", json!({ "http": "drop" })));
            assert_eq!(["read_note", "add"].map(|tool| remote.side.count(tool)), [2, 1], "{era:?} {flags:?}");
            world.assert_calls(&["read_note allow - ok", "add allow - unknown"]);
        }
    }
}

#[test]
fn headers_are_rebuilt_for_the_true_name_behind_an_alias() {
    let remote = Remote::start(&["modern-only"]);
    remote.side.offer_regional_tool();
    let world = in_front_of(&remote);
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let call = gateway.at("/mcp").agent(era).draft_call("notes__read_note", json!({ "region": "eu" }));
        assert_eq!(fate(&call.with("Mcp-Param-Region", "eu").send().message()), "ran");
        let headers = &remote.requests_with("method", "tools/call").pop().unwrap()["headers"];
        assert_eq!(["mcp-name", "mcp-param-region"].map(|name| word(&headers[name])), ["read_note", "eu"]);
    }
}

#[test]
fn a_tools_own_error_is_not_taken_for_an_expired_session() {
    let remote = Remote::start(&["legacy-only"]);
    let world = in_front_of(&remote);
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let faults =
        [(400, -32000, "the session is full"), (400, -32602, "invalid session id"), (404, -32002, "no such note")];
    for fault in faults {
        assert_eq!(agent.call("add", json!({ "http": fault }))["error"]["message"], fault.2);
    }
    assert_eq!(remote.requests_with("method", "tools/call").len(), faults.len());
    world.assert_calls(&["add allow - error"; 3]);

    agent.call("add", json!({ "http": (400, -32000, "Bad Request: No valid session ID provided") }));
    assert_eq!(remote.side.received("initialize").len(), 2);
}

#[test]
fn an_outage_at_first_contact_or_later_leaves_nothing_behind() {
    for status in ["429", "503", "307"] {
        let remote = Remote::start(&["legacy-only"]);
        let world = in_front_of(&remote);
        let gateway = world.serve("--anonymous");
        let during_outage = |step: &mut dyn FnMut()| {
            remote.side.write("outage", status);
            step();
            std::fs::remove_file(remote.side.path("outage")).unwrap();
        };
        let first = world.serve("--anonymous").notes().agent(Era::Modern).draft_call("read_note", json!({}));
        let call = first.to(gateway.address());
        for _ in 0..2 {
            during_outage(&mut || assert_ne!(text(&call.send().message()), "done"));
            assert_eq!(text(&call.send().message()), "done", "after {status}");
        }
    }
}
