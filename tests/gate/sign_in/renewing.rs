//! Refreshing. The issuer rotates, and ends a sign-in whose refresh token is used twice.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::{Site, assert_says, user};
use crate::support::{Agent, Era, fate, text};

const AGAIN: &str = "sign in again with `nodgate connect notes`";

/// Signed in, with a token that has expired.
fn expired() -> Site {
    Site::connected(json!({"life": 0.001}))
}

fn begin_five(agent: &mut Agent) -> Vec<Value> {
    agent.begin_together(&[(); 5].map(|()| ("get_user", json!({}))))
}

#[track_caller]
fn assert_all_ran(agents: &mut [Agent], calls: &[Vec<Value>]) {
    for (agent, ids) in agents.iter_mut().zip(calls) {
        ids.iter().for_each(|id| assert_eq!(text(&agent.reply(id)), "user 1"));
    }
}

/// Reported of other gateways: parallel refreshes burn a rotating token.
#[test]
fn ten_calls_from_two_processes_refresh_an_expired_token_once() {
    let site = expired();
    site.set_mood(json!({"slow": true}));
    let mut agents = [(); 2].map(|()| Agent::spawn(site.nodgate("run notes"), Era::Legacy));
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}});
    let calls = agents.each_mut().map(|agent| {
        agent.begin("initialize", greeting.clone());
        begin_five(agent)
    });
    site.await_event("refresh");
    site.set_mood(json!({}));
    assert_all_ran(&mut agents, &calls);
    assert_eq!(site.count("refresh"), 1);
}

#[test]
fn ten_calls_from_two_processes_refresh_a_rejected_token_once() {
    let site = Site::connected(json!({}));
    let mut agents = [(); 2].map(|()| site.agent("notes"));
    assert_eq!(agents.each_mut().map(user), ["user 1"; 2]);
    site.set_mood(json!({"generation": 2, "slow": true}));
    let calls = agents.each_mut().map(begin_five);
    site.await_event("refresh");
    site.set_mood(json!({"generation": 2}));
    assert_all_ran(&mut agents, &calls);
    assert_eq!(site.count("refresh"), 1);
    site.assert_no_credential_in(&site.world.cli("events --details").stdout);
}

#[test]
fn a_write_that_met_a_rejected_token_runs_once_with_the_new_one() {
    let site = Site::connected(json!({}));
    site.world.cli("set notes ask never");
    let mut agent = site.agent("notes");
    assert_eq!(agent.tool_names().len(), 3);
    site.set_mood(json!({"generation": 2}));
    assert_eq!(text(&agent.call("add_note", json!({}))), "user 1");
    site.world.assert_calls(&["add_note allow - ok"]);
}

#[test]
fn a_proxy_that_is_killed_during_a_refresh_loses_no_token() {
    let site = Site::connected(json!({}));
    let mut run = site.nodgate("run notes");
    run.process_group(0);
    let mut agent = Agent::start(run, Era::Legacy);
    site.set_mood(json!({"generation": 2, "slow": true}));
    agent.begin_call("get_user", json!({}));
    site.await_event("refresh");
    kill_process_group(Pid::from_child(&agent.process), Signal::KILL).unwrap();
    agent.process.wait().unwrap();

    site.set_mood(json!({"generation": 2}));
    assert_eq!((&*user(&mut site.agent("notes")), site.count("refresh")), ("user 1", 1));
}

#[test]
fn a_disconnect_during_a_refresh_revokes_what_that_brings() {
    let site = Site::connected(json!({}));
    let mut agent = site.agent("notes --url URL");
    site.set_mood(json!({"generation": 2, "slow": true}));
    let call = agent.begin_call("get_user", json!({}));
    site.await_event("refresh");
    let mut disconnect = site.nodgate("disconnect notes").stderr(Stdio::null()).spawn().unwrap();
    site.set_mood(json!({"generation": 2}));
    assert!(disconnect.wait().unwrap().success());
    agent.reply(&call);
    assert_says(&site.failure(&mut agent, "get_user"), "needs a sign-in");
    assert_eq!(site.count("revoke refresh_token"), 1);
}

#[test]
fn an_ended_sign_in_is_a_credential_refusal_until_the_user_connects() {
    let site = Site::connected(json!({}));
    let mut agent = site.agent("notes");
    assert_eq!(user(&mut agent), "user 1");
    site.set_mood(json!({"generation": 2, "ended": true}));
    assert_says(&site.failure(&mut agent, "get_user"), AGAIN);
    let reply = agent.call("get_user", json!({}));
    assert_says(text(&reply), AGAIN);
    assert_eq!((&*fate(&reply), site.count("refresh")), ("deny credential", 1));

    site.set_mood(json!({}));
    site.connect("notes").unwrap();
    assert_eq!(user(&mut agent), "user 2");
}

#[test]
fn an_outage_of_the_issuer_does_not_end_the_sign_in() {
    let site = expired();
    site.set_mood(json!({"down": true}));
    let failed = site.world.try_cli("call notes get_user");
    assert_eq!(failed.status, 1);
    assert_says(&format!("{failed:?}"), "HTTP 503");
    site.set_mood(json!({}));
    assert_eq!(site.world.cli("call notes get_user").stdout, "user 1\n");
}

#[test]
fn an_expired_token_that_cannot_be_refreshed_says_how_to_sign_in() {
    let site = Site::connected(json!({"life": 0.001, "token": {"refresh_token": null}}));
    assert_says(&format!("{:?}", site.world.try_cli("call notes get_user")), &format!("expired; the user can {AGAIN}"));
}

#[test]
fn a_server_that_accepts_no_token_does_not_bring_a_refresh_for_each_call() {
    let site = Site::connected(json!({}));
    let mut agent = site.agent("notes");
    assert_eq!(user(&mut agent), "user 1");
    site.set_mood(json!({"generation": 2, "life": -1, "token": {"expires_in": 3600}}));
    (0..5).for_each(|_| assert_says(&site.failure(&mut agent, "get_user"), AGAIN));
    assert!(site.count("refresh") < 5);
}

#[test]
fn a_token_that_a_failing_tool_quotes_does_not_reach_the_agent() {
    let site = Site::connected(json!({}));
    let mut agent = site.agent("notes");
    site.set_mood(json!({"quotes": true}));
    assert_says(&site.failure(&mut agent, "get_user"), "refused Bearer [secret]");
}

#[test]
fn a_process_with_another_key_leaves_the_sign_in_whole() {
    let site = Site::connected(json!({}));
    let output = site.nodgate("call notes get_user").env("NODGATE_KEY", "1".repeat(64)).output().unwrap();
    assert_says(&format!("{output:?}"), "needs a sign-in");
    assert_eq!(site.world.cli("call notes get_user").stdout, "user 1\n");
}
