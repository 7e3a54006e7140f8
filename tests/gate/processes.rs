//! Starting, restarting and ending.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::{Agent, Era, World, eventually, fate};

#[test]
fn no_descendant_outlives_the_session_however_it_ends() {
    type End = fn(&mut Agent);
    let ends: [End; 5] = [
        Agent::close_input,
        Agent::kill,
        |agent| kill_process(Pid::from_child(&agent.process), Signal::TERM).unwrap(),
        |agent| kill_process_group(Pid::from_child(&agent.process), Signal::KILL).unwrap(),
        |agent| drop(agent.call("read_note", json!({ "do": "exit" }))),
    ];
    let world = World::new();
    let sessions = ends.into_iter().cycle().take(50).map(|end| {
        let mut run = world.run(&["stubborn"]);
        run.process_group(0);
        let mut agent = Agent::start(run, Era::Legacy);
        end(&mut agent);
        agent
    });
    let _still_open: Vec<Agent> = sessions.collect();
    assert_eq!(world.server_processes().len(), 150);
    world.await_no_descendants();
}

#[test]
#[cfg(target_os = "linux")]
fn restarts_leak_no_descriptors() {
    let world = World::new();
    let mut agent = world.agent(Era::Legacy);
    for _ in 0..30 {
        agent.call("read_note", json!({ "do": "exit" }));
    }
    assert_eq!(world.server_processes().len(), 30);
    world.await_no_descendants();
    eventually(|| (std::fs::read_dir(format!("/proc/{}/fd", agent.process.id())).unwrap().count() < 25).then_some(()));
}

#[test]
fn a_restarted_server_is_told_what_the_session_had_set_up() {
    let world = World::new();
    let mut agent = world.agent(Era::Legacy);
    agent.request("logging/setLevel", json!({ "level": "debug" }));
    for (method, uri) in [("resources/subscribe", "a"), ("resources/subscribe", "b"), ("resources/unsubscribe", "a")] {
        agent.request(method, json!({ "uri": uri }));
    }
    agent.call("read_note", json!({ "do": "exit" }));
    assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    let counts = ["initialize", "notifications/initialized", "logging/setLevel", "resources/subscribe"];
    assert_eq!(counts.map(|method| world.received(method).len()), [2, 2, 2, 3]);
    assert!(agent.unread.is_empty(), "{:?}", agent.unread);
}

#[test]
fn a_modern_subscription_outlasts_a_restart() {
    let world = World::new();
    let mut agent = world.agent(Era::Modern);
    agent.begin("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    agent.next(|message| message["method"] == "notifications/subscriptions/acknowledged");
    agent.call("read_note", json!({ "do": "exit" }));
    assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    assert_eq!(world.received("subscriptions/listen").len(), 2);
    assert!(agent.unread.is_empty(), "{:?}", agent.unread);
}

#[test]
fn eight_processes_that_start_at_once_on_an_empty_home_all_work() {
    let world = World::new();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let mut agent = world.agent(Era::Formless);
                assert!((0..25).all(|_| fate(&agent.call("read_note", json!({}))) == "ran"));
                assert_eq!(fate(&agent.call("add", json!({}))), "pending");
                agent.leave();
            });
        }
    });
    assert_eq!(world.calls().iter().filter(|call| *call == "read_note allow - ok").count(), 200);
    assert_eq!(world.json("pending").len(), 1, "all have one key, so all joined one request");
    world.cli("events verify");
}

#[test]
fn a_server_that_cannot_be_started_is_named() {
    let world = World::new();
    for (words, cause) in
        [("run notes -- no-such-server", "`no-such-server`"), ("run notes", "no command or URL for `notes`")]
    {
        let failed = world.try_cli(words);
        assert!(failed.status == 2 && failed.stderr.contains(cause) && failed.stdout.is_empty(), "{failed:?}");
    }
}
