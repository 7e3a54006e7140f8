//! Protocol version 2026-07-28 with official SDKs on both sides, and the bridge to it for legacy clients.

use serde_json::json;

use crate::agent::{Sdk, accept, decide};
use crate::common::packages;
use crate::site::Site;

test_with!([typescript_v1, typescript_v2_modern, python]: server_of_both_eras, modern_only_server);

fn server_of_both_eras(sdk: Sdk) {
    take_notes(&sdk, &Site::new("notes", packages::python("notes_both_eras.py")));
}

fn modern_only_server(sdk: Sdk) {
    take_notes(&sdk, &modern_only_site());
}

/// So it is the bridge that lets this client pass `modern_only_server`.
#[test]
#[should_panic(expected = "Unsupported protocol version")]
fn a_legacy_client_cannot_reach_the_modern_only_server_directly() {
    modern_only_site().direct(&Sdk::typescript_v1(), &[]);
}

fn modern_only_site() -> Site {
    Site::new("notes", packages::node("notes_modern_only.js"))
}

fn take_notes(sdk: &Sdk, site: &Site) {
    let mut agent = site.gated(sdk, &["elicitation"]);
    assert_eq!(agent.greeting["modern"], sdk.modern);
    assert_eq!(agent.greeting["serverInfo"]["name"], "notes");
    assert_eq!(agent.list_tools().len(), 3);

    agent.call("add_note", &json!({ "text": "denied" }), &[decide("deny")]).refusal();
    let added = agent.call("add_note", &json!({ "text": "plain" }), &[decide("allow_once")]);
    assert_eq!(added.text(), "added");
    // The SDKs show a request from `input_required` with its key as its id.
    assert_eq!(added.asked[0]["id"] == "nodgate", sdk.modern, "{added:?}");

    let answers = [decide("allow_once"), accept(json!({ "name": "Ada" }))];
    let signed = agent.call("add_signed_note", &json!({ "text": "signed" }), &answers);
    assert_eq!(signed.text(), "added");
    assert_eq!(signed.asked[1]["params"]["message"], "Who signs?");
    assert_eq!(agent.call("list_notes", &json!({}), &[]).text(), "plain, signed by Ada");

    let expected = [
        "add_note write ask deny not-run",
        "add_note write ask once ok",
        "add_signed_note write ask once ok",
        "list_notes read allow - ok",
    ];
    assert_eq!(site.record_after(agent), expected);
}
