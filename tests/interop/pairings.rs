//! Official SDKs on both sides, in every pairing of the client's era, the server's era, its transport and the route.
//!
//! The old HTTP+SSE transport is older than the modern era, so only a legacy server has it.

use serde_json::json;

use self::Speaks::{Both, Legacy, Modern};
use crate::agent::{Agent, Sdk, accept, decide};
use crate::common::packages;
use crate::site::{Route, Site};

const STDIO: Option<&str> = None;
const HTTP: Option<&str> = Some("streamable-http");
const OLD_SSE: Option<&str> = Some("sse");

/// Makes a test of each server, on each route, for each client.
macro_rules! pairings {
    ($($server:ident: $speaks:expr, $transport:expr;)+) => {
        $(mod $server {
            use super::*;

            test_with!([typescript_v1, typescript_v2_modern, python]: run, serve);

            fn run(sdk: Sdk) {
                pair(&sdk, $speaks, $transport, Route::Run);
            }

            fn serve(sdk: Sdk) {
                pair(&sdk, $speaks, $transport, Route::Serve);
            }
        })+
    };
}

pairings! {
    legacy_on_stdio: Legacy, STDIO;
    legacy_on_http: Legacy, HTTP;
    legacy_on_old_sse: Legacy, OLD_SSE;
    modern_on_stdio: Modern, STDIO;
    modern_on_http: Modern, HTTP;
    both_on_stdio: Both, STDIO;
    both_on_http: Both, HTTP;
}

test_with!([typescript_v1, typescript_v2_modern, python]: combined);

#[derive(Clone, Copy, PartialEq)]
enum Speaks {
    Legacy,
    Modern,
    Both,
}

/// So it is the bridge that lets this client pass with that server.
#[test]
#[should_panic(expected = "Unsupported protocol version")]
fn a_legacy_client_cannot_reach_the_modern_server_directly() {
    notebook(Modern, STDIO).direct(&Sdk::typescript_v1(), &[]);
}

fn pair(sdk: &Sdk, speaks: Speaks, transport: Option<&str>, route: Route) {
    let site = notebook(speaks, transport).by(route);
    let mut agent = site.gated(sdk, &["elicitation"]);
    // With stdio on both sides, a modern client is left to fall back by itself.
    let is_modern = sdk.modern && (speaks != Legacy || route != Route::Run || transport != STDIO);
    assert_eq!(agent.greeting["modern"], is_modern);
    assert_eq!(agent.greeting["serverInfo"]["name"], "notes");

    let expected = take_notes(&mut agent, "");
    assert_eq!(site.record_after(agent), expected);
}

fn combined(sdk: Sdk) {
    let site = notebook(Modern, HTTP).by(Route::Combined);
    let mut agent = site.gated(&sdk, &["elicitation"]);
    assert_eq!(agent.greeting["modern"], sdk.modern);
    // A list does not wait long for a server, but a call does.
    assert_eq!(agent.call("notes__list_notes", &json!({}), &[]).text(), "");

    let expected = take_notes(&mut agent, "notes__");
    assert_eq!(site.record_after(agent)[1..], expected);
}

fn notebook(speaks: Speaks, transport: Option<&str>) -> Site {
    let one_era = |era: &str| [packages::node("notes_one_era.js"), vec![era.into()]].concat();
    let command = match speaks {
        Legacy => one_era("legacy"),
        Modern => one_era("modern"),
        Both => packages::python("notes_both_eras.py"),
    };
    match transport {
        Some(transport) => Site::remote("notes", [command, vec![transport.into()]].concat()),
        None => Site::new("notes", command),
    }
}

/// Gives what the record should then hold.
fn take_notes(agent: &mut Agent, prefix: &str) -> [&'static str; 4] {
    let [add, add_signed, list] = ["add_note", "add_signed_note", "list_notes"].map(|tool| format!("{prefix}{tool}"));
    assert_eq!(agent.list_tools().len(), 3);

    agent.call(&add, &json!({ "text": "denied" }), &[decide("deny")]).refusal();
    let added = agent.call(&add, &json!({ "text": "plain" }), &[decide("allow_once")]);
    assert_eq!(added.text(), "added");
    // The SDKs show a request from `input_required` with its key as its id.
    assert_eq!(agent.greeting["modern"], added.asked[0]["id"] == "nodgate", "{added:?}");

    let (note, answers) = (json!({ "text": "signed" }), [decide("allow_once"), accept(json!({ "name": "Ada" }))]);
    let signed = agent.call(&add_signed, &note, &answers);
    assert_eq!(signed.text(), "added");
    assert_eq!(signed.asked[1]["params"]["message"], "Who signs?");
    assert_eq!(agent.call(&list, &json!({}), &[]).text(), "plain, signed by Ada");
    [
        "add_note write ask deny not-run",
        "add_note write ask once ok",
        "add_signed_note write ask once ok",
        "list_notes read allow - ok",
    ]
}
