//! Making and ending agent tokens, and what the other commands say of their holders.

use serde_json::{Value, json};

use crate::secrets::home_holds;
use crate::support::{World, word};

#[test]
fn a_token_is_shown_once_and_kept_only_as_a_digest() {
    let world = World::new();
    let created = world.cli("tokens create ci").stdout;
    let digits = created.strip_prefix("nodgate_").unwrap().strip_suffix('\n').unwrap();
    assert!(digits.len() == 64 && digits.chars().all(|c| c.is_ascii_hexdigit()), "{created}");
    world.cli("tokens create wide --level Everything --expires 8h");

    let about = |token: &Value| json!([token["name"], token["level"], token["expires"].is_string()]);
    let listed = Vec::from_iter(world.json("tokens list").iter().map(about));
    assert_eq!(listed, [json!(["ci", "read-only", false]), json!(["wide", "everything", true])]);
    assert!(!world.cli("tokens").stdout.contains(digits) && !home_holds(&world, digits.as_bytes()));

    world.cli("tokens revoke ci");
    let events = world.json("events --type policy");
    assert_eq!([0, 2].map(|at| word(&events[at]["change"])), ["token ci revoked", "token ci created (read-only)"]);
    assert_eq!(world.json("tokens").len(), 1);
}

#[test]
fn a_wrong_command_makes_no_token() {
    let world = World::new();
    world.cli("tokens create ci");
    let cases = [
        ("tokens create ci --level everything", 1),
        ("tokens create a:b", 2),
        ("tokens create a --level all", 2),
        ("tokens create a --for 0s", 2),
        ("tokens revoke a", 1),
        ("grants add notes add --token a", 1),
        ("explain notes add --token a", 1),
    ];
    for (words, status) in cases {
        let output = world.try_cli(words);
        assert_eq!((output.status, &*output.stdout), (status, ""), "{words}");
    }
    assert_eq!(Vec::from_iter(world.json("tokens").iter().map(|token| word(&token["level"]))), ["read-only"]);
}

#[test]
fn a_tokens_level_is_a_ceiling_and_rules_know_its_name() {
    let world = World::with("ask = 'never'\n[[rules]]\nid = 'a'\nwhen = \"caller == 'token:wide'\"\neffect = 'ask'");
    world.cli("tokens create narrow");
    world.cli("tokens create wide --level everything");
    assert_eq!(world.explain("notes add_note"), "allow");
    assert_eq!(world.explain("notes get_note --token narrow"), "allow");
    assert_eq!(world.explain("notes add_note --token narrow"), "deny level");
    assert!(world.cli("explain notes add_note --token narrow").stdout.contains("this agent's token is read-only"));
    assert_eq!(world.explain("notes add_note --token wide"), "ask rule");
    assert_eq!(world.explain("notes delete_note --token wide"), "deny level");
}

#[test]
fn a_grant_is_one_callers_and_ends_with_its_token() {
    let world = World::new();
    world.cli("tokens create ci --level read-write");
    world.cli("grants add notes add --token ci");
    world.cli("grants add notes rename");
    let verdicts = || ["add", "add --token ci", "rename --token ci"].map(|it| world.explain(&format!("notes {it}")));
    assert_eq!(verdicts(), ["ask consent", "allow", "ask consent"]);
    for listing in ["grants", "events"] {
        let shown = world.cli(listing).stdout;
        assert!(shown.contains("add (for token:ci)") && !shown.contains("local"), "{shown}");
    }

    world.cli("tokens revoke ci");
    world.cli("tokens create ci --level read-write");
    assert_eq!(verdicts(), ["ask consent"; 3]);
    assert_eq!(world.explain("notes rename"), "allow");
}

#[test]
fn the_name_of_an_expired_token_is_free_and_brings_nothing_with_it() {
    let world = World::new();
    world.cli("tokens create ci --level read-write --for 1h");
    world.cli("grants add notes add --token ci");
    world.database().execute("UPDATE tokens SET expires = created", ()).unwrap();
    assert!(world.json("tokens").is_empty());
    world.cli("tokens create ci --level read-write");
    assert_eq!(world.explain("notes add --token ci"), "ask consent");
}
