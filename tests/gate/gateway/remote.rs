//! Remote servers behind the gateway. `tests/gate/remote.rs` has the transport's finer points.

use serde_json::json;

use crate::support::{ERAS, Remote, World, assert_failed, fate, text, word};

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
