//! A server of both eras that does next to nothing, so that the time is spent in what stands in front of it.

use anyhow::Result;
use nodgate_mcp::{Era, MODERN_VERSION, method};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::work::Work;

/// The argument that makes the benchmark's own executable this server.
pub(crate) const ARGUMENT: &str = "--serve";
pub(crate) const READ: &str = "read_note";
pub(crate) const WRITE: &str = "write_note";
pub(crate) const MIB: usize = 1 << 20;

/// 64 bytes, as it stands in a JSON string. It has escapes, since text without any is unusually cheap to scan.
const LINE: &str = r#"let total = items.iter().map(|item| item.price).sum() // \"n\"\n"#;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: String,
    #[serde(borrow, default)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params<'a> {
    protocol_version: &'a str,
    #[serde(borrow)]
    arguments: Arguments<'a>,
}

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    size: usize,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

/// Calls that carry about `sent` bytes of text, and return about `returned`.
pub(crate) fn work(tool: &'static str, sent: usize, returned: usize, calls: usize) -> Result<Work> {
    let sent = format!("\"{}\"", filler(sent));
    Ok(Work {
        server: vec![std::env::current_exe()?.into(), ARGUMENT.into()],
        era: Era::Legacy,
        tool,
        result: serde_json::from_str(&note(sent.len(), returned))?,
        arguments: Box::new(move |number| format!(r#"{{"path":"notes/{number}.md","size":{returned},"text":{sent}}}"#)),
        calls,
    })
}

pub(crate) fn definition(tool: &str) -> Value {
    json!({ "name": tool, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": tool == READ } })
}

/// One line, without its ending. A notification has no reply.
pub(crate) fn reply(message: &[u8]) -> Result<Option<String>> {
    let Request { id, method, params } = serde_json::from_slice(message)?;
    Ok(id.map(|id| match result(&method, &params) {
        Some(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        None => json!({ "jsonrpc": "2.0", "id": id, "error": no_such_method() }).to_string(),
    }))
}

fn result(method: &str, Params { protocol_version, arguments }: &Params<'_>) -> Option<String> {
    let mut result = match method {
        method::CALL_TOOL => {
            let text = note(arguments.text.map_or(0, |text| text.get().len()), arguments.size);
            return Some(format!(r#"{{"resultType":"complete","content":[{{"type":"text","text":{text}}}]}}"#));
        }
        method::INITIALIZE => json!({
            "protocolVersion": protocol_version,
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "notes", "version": "1" },
        }),
        method::DISCOVER => {
            cacheable(json!({ "supportedVersions": [MODERN_VERSION], "capabilities": { "tools": {} } }))
        }
        method::LIST_TOOLS => cacheable(json!({ "tools": [definition(READ), definition(WRITE)] })),
        _ => return None,
    };
    result["resultType"] = "complete".into();
    Some(result.to_string())
}

fn cacheable(mut result: Value) -> Value {
    // Longer than any round, so that the list is fetched once in each.
    result["ttlMs"] = 600_000.into();
    result["cacheScope"] = "public".into();
    result
}

fn no_such_method() -> Value {
    json!({ "code": -32601, "message": "no such method" })
}

/// A JSON string. It says how much text the call brought, which shows that the arguments arrived whole.
fn note(received: usize, size: usize) -> String {
    format!("\"{received}: {}\"", filler(size))
}

fn filler(size: usize) -> String {
    LINE.repeat(size / LINE.len())
}
