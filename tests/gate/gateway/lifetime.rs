//! Starting, a changing policy, and shutdown.

use rustix::process::Signal;
use serde_json::json;

use super::notes;
use crate::support::{Agent, ERAS, Era, World, fate, text};

#[test]
fn shutdown_lets_running_calls_finish_and_withdraws_waiting_ones() {
    let world = notes(&["stubborn"], "");
    let mut gateway = world.serve("--anonymous --drain 2m");
    let mut running = ERAS.map(|era| gateway.notes().agent(era));
    let _open_streams = running.each_mut().map(Agent::listen);
    let ids = running.each_mut().map(|agent| agent.begin_call("read_note", json!({ "do": "wait" })));
    world.await_count("read_note", 2);
    let mut waiting = gateway.notes().agent(Era::Legacy);
    waiting.begin_call("add", json!({}));
    waiting.form();

    gateway.signal(Signal::TERM);
    world.assert_calls(&["read_note allow - running", "read_note allow - running", "add ask withdrawn not-run"]);
    world.write("go", "");
    for (agent, id) in running.iter_mut().zip(ids) {
        assert_eq!(text(&agent.reply(&id)), "done");
    }
    assert!(gateway.wait().success());
    assert_eq!(world.calls(), ["read_note allow - ok", "read_note allow - ok", "add ask withdrawn not-run"]);
    world.await_no_descendants();
}

#[test]
fn a_write_that_outlasts_the_drain_or_a_kill_ends_unknown() {
    for signal in [Signal::TERM, Signal::INT, Signal::KILL] {
        let world = notes(&["stubborn"], "ask = 'never'");
        let mut gateway = world.serve("--anonymous --drain 100ms");
        let mut agent = gateway.notes().agent(Era::Legacy);
        agent.begin_call("add", json!({ "do": "hang" }));
        world.await_count("add", 1);
        gateway.signal(signal);
        assert_eq!(gateway.wait().success(), signal != Signal::KILL);
        world.assert_calls(&["add allow - unknown"]);
        world.await_no_descendants();
    }
}

#[test]
fn a_change_of_policy_bites_on_the_next_call_and_a_broken_one_refuses() {
    for era in ERAS {
        let world = notes(&[], "ask = 'never'");
        let gateway = world.serve("--anonymous");
        let mut agent = gateway.notes().agent(era);
        assert_eq!(fate(&agent.call("add", json!({}))), "ran");
        world.cli("set notes level read-only");
        assert_eq!(fate(&agent.call("add", json!({}))), "deny level");

        let policy = world.read("home/nodgate.toml");
        world.write_policy(format!("{policy}\n[broken"));
        assert_eq!(fate(&agent.call("read_note", json!({}))), "deny policy-error");
        world.write_policy(policy);
        assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    }
}

#[test]
fn a_server_whose_command_changes_gets_no_further_call() {
    let (world, moved) = (notes(&[], ""), World::new());
    let gateway = world.serve("--anonymous");
    let mut agents = ERAS.map(|era| gateway.notes().agent(era));
    world.write_policy(format!("\n\n[servers.notes]\n{}", moved.server_entry()));
    for agent in &mut agents {
        agent.call("read_note", json!({}));
        assert_eq!(fate(&gateway.notes().agent(agent.era).call("read_note", json!({}))), "ran");
    }
    assert_eq!(world.count("read_note"), 0);
    world.await_no_descendants();
}

#[test]
fn tls_uses_the_given_certificate() {
    let (world, client) = (notes(&[], ""), World::new());
    world.issue_certificate();
    world.write("cert.pem", format!("\u{feff}{}", world.read("cert.pem").replace('\n', "\r\n")));
    let gateway = world.serve("--tls-cert cert.pem --tls-key key.pem");
    assert!(gateway.origin.starts_with("https://"), "{}", gateway.origin);
    // A handshake that never comes must not hold up the next.
    let _silent = gateway.notes().begin_with("");
    let token = world.token("ada");
    for era in ERAS {
        let mut run = client.run_url(&gateway.url("/mcp/notes"));
        run.args(["--header", &format!("Authorization: Bearer {token}")]).env("SSL_CERT_FILE", world.path("ca.pem"));
        assert_eq!(fate(&Agent::start(run, era).call("read_note", json!({}))), "ran");
    }
    assert_eq!(world.count("read_note"), 2);
}

#[test]
fn what_keeps_it_from_starting_is_named() {
    let world = notes(&[], "");
    world.issue_certificate();
    let first = world.serve("");
    let cases = [
        (format!("--listen {}", first.address()), first.address()),
        ("--listen 127.0.0.1:0 --tls-cert cert.pem".into(), "--tls-key"),
        ("--listen 127.0.0.1:0 --tls-cert missing.pem --tls-key key.pem".into(), "missing.pem"),
        ("--listen 127.0.0.1:0 --tls-cert cert.pem --tls-key ca.pem".into(), "ca.pem"),
    ];
    for (words, cause) in cases {
        let failed = world.try_cli(&format!("serve {words}"));
        assert!(failed.status != 0 && failed.stderr.contains(cause), "{failed:?}");
    }
}
