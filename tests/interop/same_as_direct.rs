//! With everything allowed, a client sees through nodgate just what it sees without it.

use std::thread;

use serde_json::json;

use crate::agent::{Sdk, accept};
use crate::common::packages;
use crate::site::{Route, Site};
use crate::transcript::Transcript;

test_with!([typescript_v1, typescript_v2, python]: filesystem, memory, everything);
test_with!([typescript_v2_modern, python]: modern_notes);
// Through the gateway a modern client stays modern, so it cannot be asked what a legacy server asks.
test_with!([typescript_v1, typescript_v2]: everything_served);
test_with!([typescript_v2_modern, python]: modern_notes_served);
// The Python SDK has dropped the legacy era's tasks.
test_with!([typescript_v1, typescript_v2]: task);

const DOCUMENT: &str = "demo://resource/static/document/architecture.md";

fn filesystem(sdk: Sdk) {
    compare(&sdk, Site::filesystem, &[], |run| {
        run.request("tools/list", json!({}));
        run.call("read_text_file", json!({ "path": "old.txt" }));
        // Larger than a pipe's buffer.
        run.call("write_file", json!({ "path": "big.txt", "content": "\"é\"\t\\\n".repeat(50_000) }));
        run.call("read_multiple_files", json!({ "paths": ["big.txt", "old.txt"] }));
        run.call("edit_file", json!({ "path": "old.txt", "edits": [{ "oldText": "世界", "newText": "world" }] }));
        run.call("move_file", json!({ "source": "old.txt", "destination": "new.txt" }));
        run.call("directory_tree", json!({ "path": "." }));
        run.fail("tools/call", json!({ "name": "read_text_file", "arguments": { "path": "old.txt" } }));
    });
}

fn memory(sdk: Sdk) {
    compare(&sdk, Site::memory, &[], |run| {
        run.request("tools/list", json!({}));
        let people = ["Ada", "Bob"].map(|name| json!({ "name": name, "entityType": "person", "observations": ["x"] }));
        run.call("create_entities", json!({ "entities": people }));
        run.call("search_nodes", json!({ "query": "Ada" }));
        run.call("delete_entities", json!({ "entityNames": ["Bob"] }));
        run.call("read_graph", json!({}));
    });
}

fn everything(sdk: Sdk) {
    everything_on(&sdk, Site::everything);
}

fn everything_served(sdk: Sdk) {
    everything_on(&sdk, || Site::everything().by(Route::Serve));
}

fn everything_on(sdk: &Sdk, site: fn() -> Site) {
    compare(sdk, site, &["elicitation", "sampling", "roots"], |run| {
        roots(run);
        tool_results(run);
        resources(run);
        prompts(run);
        progress(run);
        forms_and_sampling(run);
    });
}

fn modern_notes(sdk: Sdk) {
    modern_notes_on(&sdk, notes);
}

fn modern_notes_served(sdk: Sdk) {
    modern_notes_on(&sdk, || notes().by(Route::Serve));
}

fn notes() -> Site {
    Site::new("notes", packages::python("notes_both_eras.py"))
}

fn modern_notes_on(sdk: &Sdk, site: fn() -> Site) {
    compare(sdk, site, &["elicitation"], |run| {
        run.request("tools/list", json!({}));
        run.call_answering("add_signed_note", json!({ "text": "signed" }), &[accept(json!({ "name": "Ada" }))]);
        run.call("list_notes", json!({}));
    });
}

fn task(sdk: Sdk) {
    let record = compare(&sdk, Site::everything, &["elicitation"], |run| {
        let arguments = json!({ "topic": "python", "ambiguous": true });
        let call = json!({ "name": "simulate-research-query", "arguments": arguments, "task": { "ttl": 60_000 } });
        // Left out of the comparison, as it holds times.
        let id = run.agent.request("tools/call", &call, &[]).result()["task"]["taskId"].clone();
        run.ignore(id.as_str().unwrap());

        let task = json!({ "taskId": id });
        run.request_answering("tasks/result", task.clone(), &[accept(json!({ "interpretation": "snake" }))]);
        assert_eq!(run.agent.request("tasks/get", &task, &[]).result()["status"], "completed");
        assert_eq!(run.agent.request("tasks/list", &json!({}), &[]).result()["tasks"][0]["taskId"], id);
        assert_eq!(run.agent.notice("notifications/tasks/status")["taskId"], id);
    });
    assert_eq!(record, ["simulate-research-query write allow - ok"]);
}

/// Comes first, because the server asks for the roots on a timer.
fn roots(run: &mut Transcript) {
    let roots = json!({ "roots": [{ "uri": "file:///project", "name": "Project" }] });
    assert_eq!(run.agent.answer_next(&roots), "roots/list");
    run.notice("notifications/message");
    run.call("get-roots-list", json!({}));
}

fn tool_results(run: &mut Transcript) {
    run.request("tools/list", json!({}));
    run.call("get-sum", json!({ "a": 0.1, "b": 1e21 }));
    run.call("get-tiny-image", json!({}));
    run.call("get-annotated-message", json!({ "messageType": "error", "includeImage": true }));
    run.call("get-resource-links", json!({ "count": 2 }));
    run.call("get-structured-content", json!({ "location": "Chicago" }));
    run.fail("tools/call", json!({ "name": "get-sum", "arguments": { "a": "one" } }));
}

fn resources(run: &mut Transcript) {
    run.request("resources/list", json!({}));
    run.request("resources/templates/list", json!({}));
    run.request("resources/read", json!({ "uri": DOCUMENT }));
    run.fail("resources/read", json!({ "uri": "demo://missing" }));

    run.request("logging/setLevel", json!({ "level": "info" }));
    run.request("resources/subscribe", json!({ "uri": DOCUMENT }));
    run.notice("notifications/message");
    run.call("toggle-subscriber-updates", json!({}));
    run.notice("notifications/resources/updated");
    // Its timer would keep the server from ending.
    run.call("toggle-subscriber-updates", json!({}));
}

fn prompts(run: &mut Transcript) {
    run.request("prompts/list", json!({}));
    run.request("prompts/get", json!({ "name": "args-prompt", "arguments": { "city": "Oslo" } }));
    let prompt = json!({ "type": "ref/prompt", "name": "completable-prompt" });
    run.request("completion/complete", json!({ "ref": prompt, "argument": { "name": "department", "value": "S" } }));
}

fn progress(run: &mut Transcript) {
    let (tool, arguments) = ("trigger-long-running-operation", json!({ "duration": 0.03, "steps": 3 }));
    run.request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": "slow" } }));
    for _ in 0..3 {
        run.notice("notifications/progress");
    }
}

fn forms_and_sampling(run: &mut Transcript) {
    run.call_answering("trigger-elicitation-request", json!({}), &[accept(json!({ "name": "Ada" }))]);
    run.call_answering("trigger-elicitation-request", json!({}), &[json!({ "action": "decline" })]);
    let sample = json!({ "role": "assistant", "model": "none", "content": { "type": "text", "text": "Hello" } });
    run.call_answering("trigger-sampling-request", json!({ "prompt": "Greet me" }), &[sample]);
}

/// Runs `suite` both ways, each on a site of its own, and gives the record of the gated run.
fn compare(sdk: &Sdk, site: fn() -> Site, capabilities: &[&str], suite: fn(&mut Transcript)) -> Vec<String> {
    let (direct_site, gated_site) = (site(), site());
    gated_site.set("level", "everything");
    gated_site.set("ask", "never");
    let (direct, gated) = thread::scope(|scope| {
        let direct = scope.spawn(|| Transcript::of(direct_site.direct(sdk, capabilities), &direct_site, suite).seen);
        let gated = Transcript::of(gated_site.gated(sdk, capabilities), &gated_site, suite);
        (direct.join().unwrap(), gated)
    });
    for (gated, direct) in gated.seen.iter().zip(&direct) {
        assert_eq!(gated, direct, "left is through nodgate, right is direct");
    }
    gated_site.record_after(gated.agent)
}
