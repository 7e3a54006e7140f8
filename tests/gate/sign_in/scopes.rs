//! Which scopes a sign-in asks for.

use serde_json::json;

use super::{Site, assert_says, user};
use crate::support::text;

fn asked(site: &Site) -> Vec<String> {
    site.events().iter().filter_map(|event| event.strip_prefix("authorize ")).map(String::from).collect()
}

#[test]
fn a_scope_that_a_call_lacked_is_added_at_the_next_sign_in() {
    let site = Site::connected(json!({}));
    let mut agent = site.agent("notes");
    let words = site.failure(&mut agent, "get_archive");
    assert_says(&words, "lacks the scope `archive`; the user can sign in again with `nodgate connect notes`");
    assert_eq!(user(&mut agent), "user 1", "the other tools go on working");

    site.connect("notes").unwrap();
    assert_eq!(text(&agent.call("get_archive", json!({}))), "user 2");
    assert_eq!(asked(&site), ["notes", "archive notes"]);
    assert_eq!(site.count("refresh"), 0);
}

#[test]
fn the_users_scopes_take_the_place_of_the_servers_and_last() {
    let site = Site::new(json!({"metadata": {"scopes_supported": ["offline_access", "admin"]}}));
    site.connect("notes --url URL --yes --scope a --scope b").unwrap();
    site.connect("notes").unwrap();
    site.connect("notes --scope a").unwrap();
    assert_eq!(asked(&site), ["a b offline_access", "a b offline_access", "a offline_access"]);
}
