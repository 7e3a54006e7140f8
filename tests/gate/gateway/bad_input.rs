//! Requests that are refused before they reach a server.

use std::io::Write;

use serde_json::json;

use super::notes;
use crate::support::{ERAS, Era, Response, fate};

const MISMATCH: (u16, i64) = (400, -32020);

#[test]
fn a_foreign_origin_or_host_is_forbidden() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous --allow-host gate.test --allow-origin https://app.test");
    let port = gateway.address().split_once(':').unwrap().1;
    let cases = [
        ("Host", "evil.test".into(), 403),
        ("Host", format!("evil.test:{port}"), 403),
        ("Host", "localhost.evil.test".into(), 403),
        ("Host", "gate.test.evil.test".into(), 403),
        ("Origin", "https://evil.test".into(), 403),
        ("Origin", "http://127.0.0.1.evil.test".into(), 403),
        ("Origin", "https://app.test.evil.test".into(), 403),
        ("Origin", "http://app.test".into(), 403),
        ("Origin", "null".into(), 403),
        ("Host", format!("localhost:{port}"), 200),
        ("Host", format!("gate.test:{port}"), 200),
        ("Origin", gateway.origin.clone(), 200),
        ("Origin", "https://app.test".into(), 200),
    ];
    for era in ERAS {
        let mut agent = gateway.notes().agent(era);
        for (header, value, status) in &cases {
            let response = agent.draft_call("read_note", json!({})).with(header, value).send();
            assert_eq!(response.status, *status, "{header}: {value}");
        }
    }
    assert_eq!(world.count("read_note"), 8);
}

#[test]
fn a_token_does_not_excuse_a_foreign_origin_or_host() {
    let world = notes(&[], "");
    let gateway = world.serve("");
    let hello = gateway.notes().token(&world.token("ada")).initialize();
    assert_eq!(hello.clone().with("Origin", "https://evil.test").send().status, 403);
    assert_eq!(hello.with("Host", "evil.test").send().status, 403);
}

#[test]
fn headers_must_agree_with_the_body() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let call = gateway.notes().agent(Era::Modern).draft_call("read_note", json!({}));
    for (header, wrong) in [("MCP-Protocol-Version", "2025-11-25"), ("Mcp-Method", "tools/list"), ("Mcp-Name", "add")] {
        assert_eq!(call.clone().with(header, wrong).send().error(), MISMATCH, "{header}");
        assert_eq!(call.clone().without(header).send().error(), MISMATCH, "no {header}");
        assert_eq!(call.clone().and(header, wrong).send().error(), MISMATCH, "{header} twice");
    }
    assert!(world.received("tools/call").is_empty());
    assert_eq!(fate(&call.with("Mcp-Name", "=?base64?cmVhZF9ub3Rl?=").send().message()), "ran");
}

#[test]
fn a_parameters_header_must_agree_with_its_argument() {
    let world = notes(&[], "");
    world.offer_regional_tool();
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Modern);
    let call = agent.draft_call("read_note", json!({ "region": "eu" }));
    assert_eq!(call.send().error(), MISMATCH);
    assert_eq!(call.clone().with("Mcp-Param-Region", "us").send().error(), MISMATCH);
    assert_eq!(agent.draft_call("read_note", json!({})).with("Mcp-Param-Region", "eu").send().error(), MISMATCH);
    assert_eq!(world.count("read_note"), 0);
    assert_eq!(fate(&call.with("Mcp-Param-Region", "eu").send().message()), "ran");
}

#[test]
fn a_body_with_two_readings_or_none_is_refused_and_the_session_goes_on() {
    let world = notes(&[], "ask = 'never'");
    let gateway = world.serve("--anonymous");
    let mut agent = gateway.notes().agent(Era::Legacy);
    let call = |params: &str| format!(r#"{{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{params}}}"#);
    let bodies = [
        format!("[{}]", call(r#"{"name":"add"}"#)),
        call(r#"{"name":"read_note","name":"add"}"#),
        call(r#"{"name":"add"}"#).repeat(2),
        call(&format!(r#"{{"name":"add","arguments":{{"a":{}{}}}}}"#, "[".repeat(200), "]".repeat(200))),
        r#"{"jsonrpc":"2.0","#.into(),
        "7".into(),
        String::new(),
    ];
    for body in bodies {
        assert_eq!(agent.base.clone().post(&body).send().status, 400, "{body}");
    }
    let without_id = agent.base.clone().post(r#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"add"}}"#);
    without_id.send();
    agent.base.clone().post(call(r#"{"name":"add","arguments":{"to":"a","to":"b"}}"#)).send();
    assert_eq!(fate(&agent.call("read_note", json!({}))), "ran");
    assert_eq!(world.received("tools/call").len(), 1);
}

#[test]
fn line_breaks_in_a_body_do_not_split_it_for_a_stdio_server() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let agent = gateway.notes().agent(Era::Legacy);
    let inner = r#"{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"delete_note"}}"#;
    let params = format!("{{\"name\":\"read_note\",\r\n\"arguments\":{{\"a\":\n{inner}\n}}}}");
    let body = format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{params}}}"#);
    assert_eq!(fate(&agent.base.clone().post(body).send().message()), "ran");
    assert_eq!([world.count("read_note"), world.count("delete_note")], [1, 0]);
}

#[test]
fn only_json_is_taken_and_only_at_known_paths() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let hello = gateway.notes().initialize();
    // A page can post these kinds to another origin without asking first.
    for kind in ["text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"] {
        assert_eq!(hello.clone().with("Content-Type", kind).send().status, 415, "{kind}");
    }
    assert_eq!(hello.clone().without("Content-Type").send().status, 415);
    assert_eq!(hello.clone().verb("PUT").send().status, 405);
    for path in ["/mcp/missing", "/mcp/notes/more", "/mcpnotes", "/other"] {
        assert_eq!(hello.clone().path(path).send().status, 404, "{path}");
    }
    assert_eq!(hello.with("Content-Type", "application/json; charset=utf-8").send().status, 200);
}

#[test]
fn a_body_over_64_mib_is_cut_off_whether_or_not_it_says_its_size() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let post = gateway.notes().post("");
    assert_eq!(post.clone().with("Content-Length", (64 << 20) + 1).send().status, 413);

    let socket = post.without("Content-Length").with("Transfer-Encoding", "chunked").begin();
    let (mut sending, chunk) = (socket.try_clone().unwrap(), format!("100000\r\n{}\r\n", " ".repeat(1 << 20)));
    // The body has no end, so only the limit can bring a response.
    std::thread::spawn(move || (0..65).try_for_each(|_| sending.write_all(chunk.as_bytes())));
    assert_eq!(Response::read(socket).unwrap().status, 413);
    assert_eq!(fate(&gateway.notes().agent(Era::Modern).call("read_note", json!({}))), "ran");
}

#[test]
fn stalled_requests_are_cut_off_and_hold_up_nobody() {
    let world = notes(&[], "");
    let gateway = world.serve("--anonymous");
    let hello = gateway.notes().initialize();
    let [silent, half_a_head] = ["", "POST /mcp/notes HTTP/1.1\r\nHo"].map(|text| hello.begin_with(text));
    let half_a_body = hello.begin_with(&(hello.head() + r#"{"jsonrpc""#));

    // Waiting for a server is no stall of the client's, however long it takes.
    let mut agent = gateway.notes().agent(Era::Legacy);
    let slow_call = agent.begin_call("read_note", json!({ "do": "wait" }));
    world.await_count("read_note", 1);
    let later = hello.begin_with(&hello.head());

    assert!(Response::read(silent).is_none());
    assert!(Response::read(half_a_head).is_none());
    assert_eq!([half_a_body, later].map(|socket| Response::read(socket).unwrap().status), [408, 408]);
    world.write("go", "");
    assert_eq!(fate(&agent.reply(&slow_call)), "ran");
}
