//! Replies as JSON or as events, and the streams of notices.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::notes;
use crate::support::{ERAS, Era, Remote, World, fate};

#[test]
fn a_reply_is_plain_json_and_keeps_its_bytes() {
    let result =
        r#"{"content":[], "structuredContent":{"n":9007199254740993,"e":1.0E2},"_meta":{"x":1},"future":true}"#;
    let remote = Remote::start(&[]);
    for world in [notes(&[], ""), World::with(&remote.entry())] {
        let gateway = world.serve("--anonymous");
        for era in ERAS {
            let call = gateway.notes().agent(era).draft_call("read_note", json!({ "do": "echo", "result": result }));
            let mut response = call.send();
            assert_eq!(response.header("Content-Type"), Some("application/json"));
            let reply = response.next_text().unwrap();
            assert!(reply.contains(result), "{reply}");
        }
    }
}

#[test]
fn a_client_that_prefers_events_gets_its_reply_as_one() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    for era in ERAS {
        let call = gateway.notes().agent(era).draft_call("read_note", json!({}));
        let mut stream = call.with("Accept", "text/event-stream").send();
        assert!(stream.is_stream());
        assert_eq!(fate(&stream.message()), "ran");
        assert_eq!(stream.next_text(), None);
    }
}

#[test]
fn progress_arrives_while_the_call_still_runs() {
    for era in ERAS {
        let (local, remote) = (notes(&[], ""), Remote::start(&[]));
        for (world, server) in [(&local, &local), (&World::with(&remote.entry()), &remote.side)] {
            let gateway = world.serve("--anonymous");
            let mut agent = gateway.notes().agent(era);
            agent.meta["progressToken"] = json!(7);
            let mut stream = agent.draft_call("read_note", json!({ "do": "wait" })).send();
            assert!(stream.is_stream());
            assert_eq!(stream.message()["params"]["progressToken"], 7);
            server.write("go", "");
            assert_eq!(fate(&stream.message()), "ran");
            assert_eq!(stream.next_text(), None);
        }
    }
}

#[test]
fn a_client_that_does_not_read_holds_back_its_server_and_no_other_caller() {
    const COUNT: u64 = 1_000;
    for era in ERAS {
        let world = notes(&[], "");
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        agent.meta["progressToken"] = json!(7);
        let flood = json!({ "do": "flood", "count": COUNT, "size": 64 << 10 });
        let mut stream = agent.draft_call("read_note", flood).send();

        // A busy machine can only end this early, which cannot fail the test.
        let (mut before, mut sent) = (None, 0);
        while before.replace(sent) != Some(sent) {
            std::thread::sleep(Duration::from_millis(500));
            sent = fs::metadata(world.path("flooded")).unwrap().len();
        }
        assert!(sent < COUNT, "nodgate took in all that the server sent");
        let mut other = gateway.notes().token(&world.token("bob")).agent(era);
        assert_eq!(fate(&other.call("read_note", json!({}))), "ran");

        for number in 0..COUNT {
            let progress = stream.next_text().unwrap();
            assert!(progress.replacen(": ", ":", 9).contains(&format!(r#""progress":{number},"#)), "{progress:.200}");
        }
        assert_eq!(fate(&stream.message()), "ran");
    }
}

#[test]
fn a_servers_notice_reaches_the_sessions_get_stream() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let mut notices = agent.listen();
    let before = json!({ "method": "notifications/message", "params": { "level": "info", "data": "working" } });
    let after = json!({ "method": "notifications/resources/updated", "params": { "uri": "note:1" } });
    agent.call("read_note", json!({ "do": "notify", "before": before, "after": after }));
    while notices.message()["params"] != after["params"] {}
}

#[test]
fn switching_a_tool_off_tells_every_listener() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let listeners = [Era::Legacy, Era::Modern, Era::Modern].map(|era| {
        let mut agent = gateway.notes().agent(era);
        assert!(agent.tool_names().contains(&"rename".into()));
        (agent.listen(), agent)
    });
    world.cli("switch notes rename off");
    for (mut notices, mut agent) in listeners {
        let notice = notices.message();
        assert_eq!(notice["method"], "notifications/tools/list_changed");
        // Both modern clients listen under the id 2.
        let subscription = &notice["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"];
        assert_eq!(*subscription == 2, agent.era == Era::Modern, "{notice}");
        assert!(!agent.tool_names().contains(&"rename".into()));
    }
}
