//! The legacy era's sessions.

use rustix::process::Signal;
use serde_json::json;

use super::notes;
use crate::support::{Era, Remote, World, eventually, fate};

#[test]
fn a_session_must_be_named_and_known() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let call = gateway.notes().agent(Era::Legacy).draft_call("read_note", json!({}));
    assert_eq!(call.clone().without("Mcp-Session-Id").send().status, 400);
    assert_eq!(call.clone().with("Mcp-Session-Id", "made-up").send().status, 404);
    assert_eq!(call.with("MCP-Protocol-Version", "1999-01-01").send().status, 400);
    assert_eq!(world.count("read_note"), 0);
}

#[test]
fn delete_ends_the_session_its_stream_its_process_and_its_waiting_call() {
    let world = notes(&["stubborn"], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let mut notices = agent.listen();
    agent.begin_call("add", json!({}));
    world.open_request();

    assert_eq!(agent.base.clone().verb("DELETE").send().status / 100, 2);
    assert_eq!(agent.draft_call("read_note", json!({})).send().status, 404);
    while notices.next_text().is_some() {}
    world.await_no_descendants();
    world.assert_calls(&["add ask withdrawn not-run"]);
}

#[test]
fn each_session_has_its_own_session_upstream_which_ends_with_it() {
    let remote = Remote::start(&[]);
    let world = World::with(&remote.entry());
    let gateway = world.serve("--anonymous");
    let [first, mut second] = [(); 2].map(|()| gateway.notes().agent(Era::Legacy));
    assert_eq!(remote.sessions(), 2);
    first.base.clone().verb("DELETE").send();
    eventually(|| (remote.sessions() == 1).then_some(()));
    assert_eq!(fate(&second.call("read_note", json!({}))), "ran");
    assert_eq!(remote.side.received("initialize").len(), 2);
}

#[test]
fn an_idle_session_ends_but_not_one_with_a_call_under_way() {
    let (world, other) = (World::new(), World::new());
    world.write_policy(format!("[servers.notes]\n{}[servers.other]\n{}", world.server_entry(), other.server_entry()));
    let gateway = world.serve("--anonymous --idle 3s");
    let mut busy = gateway.notes().agent(Era::Legacy);
    let id = busy.begin_call("read_note", json!({ "do": "wait" }));
    world.await_count("read_note", 1);

    let idle = gateway.at("/mcp/other").initialize().send();
    assert_eq!(other.server_processes().len(), 1);
    other.await_no_descendants();
    let session = idle.header("Mcp-Session-Id").unwrap();
    assert_eq!(gateway.at("/mcp/other").with("Mcp-Session-Id", session).send().status, 404);

    world.write("go", "");
    assert_eq!(fate(&busy.reply(&id)), "ran");
}

#[test]
fn a_dropped_connection_is_no_cancellation_but_a_notification_is() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let dropped = agent.begin_call("read_note", json!({ "do": "wait" }));
    world.await_count("read_note", 1);
    agent.hang_up(&dropped);

    let cancelled = agent.begin_call("add", json!({}));
    agent.form();
    agent.cancel(&cancelled);
    world.assert_calls(&["read_note allow - running", "add ask withdrawn not-run"]);
    world.write("go", "");
    world.assert_calls(&["read_note allow - ok", "add ask withdrawn not-run"]);
    assert!(world.received("notifications/cancelled").is_empty());
}

/// Reported of other gateways: child processes pile up.
#[test]
fn fifty_dropped_sessions_leave_few_processes_and_none_after_the_end() {
    let world = notes(&["stubborn"], "");
    let mut gateway = world.serve("--anonymous");
    let mut oldest = gateway.notes().agent(Era::Legacy);
    for _ in 1..50 {
        gateway.notes().agent(Era::Legacy);
    }
    // Each server has two children.
    assert_eq!(world.server_processes().len(), 50 * 3);
    eventually(|| (world.living_processes() <= 16 * 3).then_some(()));
    if cfg!(target_os = "linux") {
        let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", gateway.id())).unwrap().count();
        eventually(|| (descriptors() < 30 + 16 * 5).then_some(()));
    }

    assert_eq!(fate(&oldest.call("read_note", json!({}))), "ran");
    assert_eq!(world.received("initialize").len(), 51);
    gateway.signal(Signal::TERM);
    assert!(gateway.wait().success());
    world.await_no_descendants();
}
