//! `connect` and `disconnect`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::json;

use super::{Site, assert_says, user};
use crate::support::{Era, Remote, Request, World, fate, text, word};

#[test]
fn a_connected_server_starts_at_read_write_and_asks_every_time() {
    let site = Site::new(json!({}));
    assert_says(&site.connect("notes --url URL").unwrap_err(), "nothing was changed");
    assert!(site.events().is_empty() && !site.world.policy_file().exists());

    assert_says(&site.connect("notes --url URL --yes").unwrap(), &format!("signed in at {}", site.service.origin));
    assert_eq!(site.events(), ["register", "authorize notes", "redeem"]);
    let entry = format!("url = {:?}\nlevel = \"read-write\"\nask = \"every-time\"", site.service.url("/mcp"));
    assert_eq!(site.world.read("home/nodgate.toml"), format!("[servers.notes]\n{entry}\n"));
    assert_eq!(site.world.json("explain notes add_note")[0]["answers"], json!(["deny", "once"]));
    assert_eq!(word(&site.world.json("events --type policy")[0]["change"]), "connected, signed in");
}

#[test]
fn each_account_has_its_own_entry_and_tokens_on_every_route() {
    let site = Site::connected(json!({}));
    site.connect("work --url URL --app Notes --account Work --yes").unwrap();
    assert_eq!(["notes", "work", "work --url URL"].map(|it| user(&mut site.agent(it))), ["user 1", "user 2", "user 2"]);
    assert_eq!(site.world.cli("call work get_user").stdout, "user 2\n");

    // This is how a person lends an app to another model.
    let (gateway, token) = (site.world.serve(""), site.world.token("guest"));
    let mut guest = gateway.notes().token(&token).agent(Era::Modern);
    assert_eq!(text(&guest.call("get_user", json!({}))), "user 1");
    assert_eq!(fate(&guest.call("add_note", json!({}))), "deny level");
    site.assert_no_credential_in(&gateway.log());
}

#[test]
fn a_new_sign_in_and_a_disconnect_bite_on_the_next_call() {
    let site = Site::connected(json!({}));
    let [mut configured, mut given] = ["notes", "notes --url URL"].map(|words| site.agent(words));
    assert_eq!([user(&mut configured), user(&mut given)], ["user 1"; 2]);
    site.connect("notes").unwrap();
    assert_eq!([user(&mut configured), user(&mut given)], ["user 2"; 2]);

    // The issuer's outage leaves the token good at the server, so only nodgate can stop it.
    site.set_mood(json!({"down": true}));
    assert_says(&site.world.cli("disconnect notes").stderr, "could not revoke them");
    assert_eq!(fate(&configured.call("get_user", json!({}))), "deny switched-off");
    let command = format!("`nodgate connect notes --url {}`", site.service.url("/mcp"));
    assert_says(&site.failure(&mut given, "get_user"), &command);
}

#[test]
fn disconnect_revokes_the_tokens_and_the_grants_and_removes_the_entry() {
    let site = Site::connected(json!({}));
    site.world.cli("set notes ask remember");
    site.world.cli("grants add notes add_note");
    site.world.cli("disconnect notes");
    assert_eq!(site.count("revoke refresh_token"), 1);
    assert!(site.world.json("grants").is_empty() && !site.world.read("home/nodgate.toml").contains("notes"));
    let sealed = site.world.database().query_row("SELECT count(*) FROM sealed", (), |row| row.get(0));
    assert_eq!((sealed, site.world.try_cli("disconnect notes").status), (Ok(0), 2));
}

#[test]
fn without_a_browser_the_redirect_is_pasted_and_strays_are_turned_away() {
    let site = Site::new(json!({}));
    let mut connect = site.nodgate("connect notes --url URL --yes --no-browser");
    let mut connect = connect.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(connect.stderr.take().unwrap()).lines().map(Result::unwrap);
    let link = notes.find(|line| line.contains("/authorize?")).unwrap().trim().to_owned();
    let sent_back = site.service.at(link.strip_prefix(&site.service.origin).unwrap()).send();
    let redirect = sent_back.header("Location").unwrap();

    let address = redirect.split('/').nth(2).unwrap();
    let _silent = TcpStream::connect(address).unwrap();
    for path in ["/favicon.ico", "/callback?code=a&state=b"] {
        assert_eq!(Request::new(address, path).send().status, 404);
    }
    let stale = redirect.replace("state=", "state=x");
    writeln!(connect.stdin.as_ref().unwrap(), "what?\n{link}\n{stale}\n {redirect} ").unwrap();
    assert!(connect.wait().unwrap().success());
    assert_eq!(notes.filter(|line| line.contains("not this sign-in's address")).count(), 3);
    assert_eq!(site.count("redeem"), 1);
}

#[test]
fn a_sign_in_that_fails_says_why_and_changes_nothing() {
    let cases = [
        (json!({"resource": {"resource": "https://other.test/mcp"}}), "describes another server"),
        (json!({"resource": {"authorization_servers": []}}), "names no issuer"),
        (json!({"metadata": {"issuer": "https://other.test"}}), "claims to be that of"),
        (json!({"metadata": {"code_challenge_methods_supported": ["plain"]}}), "does not offer PKCE"),
        (json!({"metadata": {"authorization_endpoint": "file:///nothing"}}), "not https"),
        (json!({"metadata": {"registration_endpoint": null}}), "give the --client-id"),
        (json!({"metadata": {"padding": "x".repeat(1 << 20)}}), "more than 1 MiB"),
        (json!({"answer": {"error": "access_denied", "error_description": "No\u{1b}[2J"}}), "`No<U+001B>[2J`"),
        (json!({"answer": {"error": "unshown", "iss": "https://other.test"}}), "the answer is from"),
        (json!({"token": {"access_token": "a\r\nb"}}), "a header cannot carry"),
        (json!({"down": true}), "HTTP 503"),
    ];
    let site = Site::new(json!({}));
    for (mood, expected) in cases {
        site.set_mood(mood);
        let notes = site.connect("notes --url URL --yes").unwrap_err();
        assert!(notes.contains(expected) && !notes.contains("unshown"), "{expected}: {notes}");
    }
    assert_says(&site.connect("notes --url URL/typo --yes").unwrap_err(), "check the URL");
    assert_says(&site.connect("notes --url URL --yes --no-browser --timeout 10ms").unwrap_err(), "--timeout");
    assert!(!site.world.policy_file().exists());
}

#[test]
fn a_preset_client_is_remembered_and_goes_only_to_its_own_issuer() {
    let (site, other) = (Site::new(json!({})), Site::new(json!({})));
    let words = "notes --url URL --yes --client-id preset --client-secret-from client";
    site.world.set_secret("client", "wrong-secret");
    let notes = site.connect(words).unwrap_err();
    assert!(notes.contains("`invalid_client`") && !notes.contains("wrong-secret"), "{notes}");
    site.world.set_secret("client", "preset-secret");
    site.connect(words).unwrap();
    site.connect("notes").unwrap();
    assert_eq!((site.count("register"), site.count("redeem")), (0, 2));

    site.set_mood(json!({"resource": {"authorization_servers": [other.service.origin]}}));
    assert_says(&site.connect("notes").unwrap_err(), "give a --client-id that belongs to that one");
    assert!(other.events().is_empty());
}

#[test]
fn a_name_keeps_its_url_and_its_tokens_do_not_follow_an_edit() {
    let site = Site::connected(json!({}));
    assert_says(&site.connect("notes --url URL?moved --yes").unwrap_err(), "already stands for another URL");
    let mut agent = site.agent("notes");
    assert_eq!(user(&mut agent), "user 1");
    site.world.cli(&format!("set notes url {}", site.service.url("/mcp?moved")));
    assert_says(&site.failure(&mut agent, "get_user"), "`nodgate connect notes`");
}

#[test]
fn a_key_in_a_header_takes_the_place_of_a_sign_in() {
    let site = Site::new(json!({"key": "hunter2"}));
    let words = "notes --url URL --yes --header Authorization:${secret:key}";
    assert_says(&site.connect(words).unwrap_err(), "`nodgate secret set key`");
    site.world.set_secret("key", "hunter3");
    assert_says(&site.connect(words).unwrap_err(), "does not accept the Authorization header");
    site.world.set_secret("key", "hunter2");
    assert_says(&site.connect(words).unwrap(), "with no sign-in");

    let mut agent = site.agent("notes");
    assert_eq!(user(&mut agent), "nobody");
    site.set_mood(json!({}));
    assert_says(&site.failure(&mut agent, "get_user"), "Authorization header");
    assert!(site.events().is_empty());
}

#[test]
fn an_open_server_of_any_kind_is_connected_with_no_sign_in() {
    for flags in [&[][..], &["legacy-only"], &["modern-only"], &["old"]] {
        let (world, remote) = (World::new(), Remote::start(flags));
        assert_says(&world.cli(&format!("connect notes --url {} --yes", remote.url())).stderr, "with no sign-in");
        assert_eq!(remote.sessions(), 0, "{flags:?}");
    }
}

#[test]
fn a_server_that_challenges_only_calls_is_signed_in_to() {
    let site = Site::connected(json!({"open": ["initialize", "tools/list"]}));
    assert_eq!(user(&mut site.agent("notes")), "user 1");
}
