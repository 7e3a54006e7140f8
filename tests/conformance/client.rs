//! Client mode: the suite's servers meet `nodgate connect` and `nodgate run`, which `agent.py` drives.
//!
//! Every scored scenario applies. The unscored ones that are left out test extensions that nodgate does not have:
//! client credentials, enterprise-managed authorization, DPoP and workload identity.

use crate::common::packages;
use crate::suite::{self, Check};

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/agent.py");

#[test]
fn legacy() {
    pass_required("2025-11-25", 18);
}

#[test]
fn modern() {
    pass_required("2026-07-28", 32);
}

#[test]
fn servers_that_are_their_own_issuer() {
    pass("2025-03-26", &["auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"]);
}

#[test]
fn schemas_arrive_whole() {
    pass("2026-07-28", &["json-schema-2020-12-preservation"]);
}

fn pass_required(revision: &str, scored: usize) {
    let required = suite::required(revision, "client");
    assert_eq!(required.len(), scored);
    pass(revision, &Vec::from_iter(required.iter().map(String::as_str)));
}

/// One at a time, since some scenarios time the client.
fn pass(revision: &str, scenarios: &[&str]) {
    let failures = Vec::from_iter(scenarios.iter().filter_map(|scenario| failure(revision, scenario)));
    assert!(failures.is_empty(), "{} of {} fail:\n\n{}", failures.len(), scenarios.len(), failures.join("\n\n"));
}

/// A warning fails too.
fn failure(revision: &str, scenario: &str) -> Option<String> {
    let command = format!("{} {AGENT} {}", packages::interpreter(), env!("CARGO_BIN_EXE_nodgate"));
    let report = suite::run(&["client", "--command", &command, "--scenario", scenario, "--spec-version", revision]);
    let checks = || report.scenarios.values().flatten();
    let is_fault = |check: &Check| ["FAILURE", "WARNING"].contains(&&*check.status);
    let has_passed = report.passed && checks().any(Check::passed) && !checks().any(is_fault);
    (!has_passed).then(|| format!("{scenario}:\n{}", report.output))
}
