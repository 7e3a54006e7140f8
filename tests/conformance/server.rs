//! Server mode: every check that the test server passes, it passes through `nodgate serve` as well.
//!
//! The suite's own verdict is not enough, since it forgives warnings, skipped checks and unscored scenarios.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::common::service::Service;
use crate::suite::{self, Check, Report};

/// An unscored scenario in which the server hangs up and the client resumes. It cannot apply: nodgate resumes the
/// server's stream itself, and keeps the client's open.
const RESUMING: &str = "server-server-sse-polling";

#[test]
fn legacy() {
    compare("2025-11-25", 30);
}

#[test]
fn modern() {
    compare("2026-07-28", 37);
}

fn compare(revision: &str, scored: usize) {
    let run = |url: String| suite::run(&["server", "--url", &url, "--requirements", revision]);
    let server = suite::test_server();
    let direct = run(server.url("/mcp"));
    assert!(direct.passed, "the test server fails by itself:\n{}", direct.output);
    let required = suite::required(revision, "server");
    assert_eq!(required.len(), scored);
    for scenario in required {
        assert!(direct.scenarios[&format!("server-{scenario}")].iter().any(Check::passed), "{scenario} proves nothing");
    }

    // The scenarios leave their mark on a server.
    let (server, home) = (suite::test_server(), TempDir::new().unwrap());
    let gateway = gateway(&server, &home);
    let gated = run(gateway.url("/mcp/everything"));
    let lost = lost_checks(&direct, &gated);
    assert!(lost.is_empty(), "these pass only without the gateway:\n{}", lost.join("\n"));
    assert!(gated.passed, "{}", gated.output);
}

fn gateway(server: &Service, home: &TempDir) -> Service {
    let entry = format!("url = {:?}\nlevel = 'everything'\nask = 'never'", server.url("/mcp"));
    fs::write(home.path().join("nodgate.toml"), format!("[servers.everything]\n{entry}\n")).unwrap();
    let mut serve = Command::new(env!("CARGO_BIN_EXE_nodgate"));
    serve.env_clear().env("NODGATE_HOME", home.path()).current_dir(home.path());
    Service::start(serve.args(["serve", "--anonymous", "--listen", "127.0.0.1:0"]))
}

fn lost_checks(direct: &Report, gated: &Report) -> Vec<String> {
    let mut lost = Vec::new();
    for (scenario, checks) in direct.scenarios.iter().filter(|(scenario, _)| *scenario != RESUMING) {
        let gated = gated.scenarios.get(scenario).map_or(&[][..], Vec::as_slice);
        for check in checks.iter().filter(|check| check.passed()) {
            let is_alike = |other: &&Check| (&other.id, &other.name) == (&check.id, &check.name);
            let passes = |checks: &[Check]| checks.iter().filter(is_alike).filter(|other| other.passed()).count();
            if passes(gated) < passes(checks) {
                // A check that was never reached is explained by the one that failed before it.
                let failures = || gated.iter().filter(|other| !other.passed());
                let cause = failures().find(is_alike).or_else(|| failures().find(|other| other.status == "FAILURE"));
                let cause = cause.map(|it| format!("{} {}", it.status, it.error_message.as_deref().unwrap_or("")));
                lost.push(format!("{scenario}: {} ({}): {}", check.id, check.name, cause.unwrap_or_default()));
            }
        }
    }
    lost
}
