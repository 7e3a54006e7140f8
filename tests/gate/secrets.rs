//! Storing secrets, and the policy that names them.

use std::fs::{self, File};
use std::process::{Command, Output};

use serde_json::json;

use crate::support::{World, word};

const ENTRY: &str = "url = 'https://notes.test/mcp'\nheaders.Authorization = 'Bearer ${secret:notes}'";

/// Whether any file at the top of the home, such as the database or its log, has these bytes.
pub(crate) fn home_holds(world: &World, bytes: &[u8]) -> bool {
    let mut files = fs::read_dir(world.path("home")).unwrap().filter_map(|entry| fs::read(entry.ok()?.path()).ok());
    files.any(|file| file.windows(bytes.len()).any(|window| window == bytes))
}

fn set_with(mut nodgate: Command, world: &World, name: &str, input: &[u8]) -> Output {
    world.write("input", input);
    nodgate.args(["secret", "set", name]).stdin(File::open(world.path("input")).unwrap()).output().unwrap()
}

#[track_caller]
fn set(world: &World, input: &str) {
    let output = set_with(world.nodgate(), world, "notes", input.as_bytes());
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
}

fn sealed(world: &World) -> Vec<u8> {
    world.database().query_row("SELECT value FROM sealed", (), |row| row.get(0)).unwrap()
}

/// The value, as the gate would supply it.
fn supplied(world: &World) -> Vec<String> {
    let home = nodgate_gate::Home::locate(Some(world.path("home"))).unwrap();
    let gate = nodgate_gate::Gate::new(home, &world.path("")).unwrap();
    gate.supply(&gate.server("notes", None).unwrap()).unwrap().secrets
}

#[test]
fn a_secret_is_sealed_and_never_shown_and_leaves_no_trace() {
    let world = World::with(ENTRY);
    set(&world, "hunter2");
    let first = sealed(&world);
    // While another process has the database open, its log outlives each command.
    let other = world.database();
    other.execute_batch("SELECT * FROM sealed").unwrap();
    set(&world, "hunter3");
    let second = sealed(&world);
    assert_eq!(world.json("secret list")[0]["name"], "notes");
    for words in ["secret", "secret list --json", "events --details", "explain notes add"] {
        assert!(!format!("{:?}", world.cli(words)).contains("hunter"), "{words}");
    }

    world.cli("secret remove notes");
    assert_eq!(world.try_cli("secret remove notes").status, 1);
    let events = world.json("events --type policy");
    let changes = Vec::from_iter(events.iter().map(|event| word(&event["change"])));
    assert_eq!(changes, ["secret notes removed", "secret notes replaced", "secret notes set"]);
    assert!(![&first[..], &second, b"hunter"].iter().any(|bytes| home_holds(&world, bytes)));
}

#[test]
fn only_a_byte_order_mark_and_one_line_ending_are_dropped() {
    let world = World::with("command = 'notes'\nenv.A = '${secret:notes}'");
    for (input, value) in
        [("a\n", "a"), ("\u{feff}a\r\n", "a"), (" a\nb \n\n", " a\nb \n"), ("${secret:x}", "${secret:x}")]
    {
        set(&world, input);
        assert_eq!(supplied(&world), [value]);
    }
}

#[test]
fn a_value_or_name_that_cannot_be_used_is_refused() {
    let world = World::new();
    let huge = vec![b'a'; 1 << 20];
    let cases: [(&str, &[u8], &str); 6] = [
        ("a", b"", "empty"),
        ("a", b" \r\n", "empty"),
        ("a", &huge, "over 64 KiB"),
        ("a", b"\xff\xfea\0", "not UTF-8"),
        ("a", b"a\0b", "NUL"),
        ("a=hunter2", b"b", "a secret's name is"),
    ];
    for (name, input, expected) in cases {
        let output = set_with(world.nodgate(), &world, name, input);
        let note = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && note.contains(expected) && !note.contains("hunter2"), "{note}");
    }
    assert!(world.json("secret").is_empty());
}

#[test]
fn explain_and_check_name_a_missing_secret() {
    let world = World::with(ENTRY);
    let warning = world.cli("check").stderr;
    assert!(warning.contains("`credential` check") && warning.contains("`nodgate secret set notes`"), "{warning}");
    assert_eq!(world.explain("notes get_note"), "deny credential");
    assert_eq!(world.explain("notes resources/read"), "deny credential");
    set(&world, "hunter2");
    assert_eq!((&*world.explain("notes get_note"), &*world.cli("check").stderr), ("allow", ""));
}

#[test]
fn the_key_variable_takes_the_place_of_the_key_file() {
    let world = World::with(ENTRY);
    let under = |key: &str| {
        let mut nodgate = world.nodgate();
        nodgate.env("NODGATE_KEY", key);
        nodgate
    };
    let explain = |key: &str| under(key).args(["explain", "notes", "get_note"]).output().unwrap();
    let [right, wrong] = ["1", "2"].map(|digit| digit.repeat(64));
    assert!(set_with(under(&right), &world, "notes", b"hunter2").status.success());
    assert!(String::from_utf8_lossy(&explain(&right).stdout).contains("Verdict: allow"));
    assert!(String::from_utf8_lossy(&explain(&wrong).stdout).contains("sealed under another key"));
    assert!(String::from_utf8_lossy(&explain("12").stderr).contains("NODGATE_KEY must be 64 hexadecimal digits"));
    assert!(!world.path("home/key").exists());
}

#[test]
fn a_project_gets_a_url_a_header_or_a_secret_only_through_trust() {
    let world = World::new();
    world.write("nodgate.toml", "servers.notes.url = 'https://first.test/mcp'");
    world.cli("trust --yes");
    world.write("nodgate.toml", format!("[servers.notes]\n{ENTRY}\nheaders.X-Pin = 'hunter2'"));
    assert_eq!(world.explain("notes get_note"), "allow", "the accepted version names no secret");

    let shown = format!("{:?}", world.cli("trust --yes"));
    for gain in ["reached at \\\"https://notes.test/mcp", "header Authorization", "header X-Pin", "the secret notes"] {
        assert!(shown.contains(gain) && !shown.contains("hunter2"), "{gain}: {shown}");
    }
    assert_eq!(world.explain("notes get_note"), "deny credential");
    world.write("nodgate.toml", world.read("nodgate.toml").replace("hunter2", "hunter3"));
    assert!(world.cli("explain notes get_note").stderr.contains("wait for `nodgate trust`"));
}

#[test]
fn set_keeps_a_url_and_a_header_out_of_the_record() {
    let world = World::new();
    for words in ["url https://notes.test/hunter2", "headers.X-Pin hunter2", "headers.x-pin hunter3"] {
        assert!(!world.cli(&format!("set notes {words}")).stderr.contains("hunter"));
    }
    assert!(world.read("home/nodgate.toml").contains(r#"headers = { X-Pin = "hunter3" }"#));
    let changes = Vec::from_iter(world.json("events --type policy").iter().map(|event| event["change"].clone()));
    assert_eq!(json!(changes), json!(["headers.x-pin changed", "headers.X-Pin changed", "url changed"]));
    assert_eq!(world.try_cli("set notes headers.Host other.test").status, 2);
}
