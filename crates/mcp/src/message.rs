//! Messages of our own.

use nodgate_json::{Object, quote};

use crate::{Era, Id};

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const HEADER_MISMATCH: i64 = -32020;
pub const MISSING_CAPABILITY: i64 = -32021;
pub const UNSUPPORTED_VERSION: i64 = -32022;
/// Our own codes lie outside the range that JSON-RPC and MCP reserve.
pub const REFUSED: i64 = -31001;
pub const SERVER_FAILED: i64 = -31002;
pub const UNAUTHORIZED: i64 = -31003;

pub fn request(id: &Id, method: &str, params: Object<'_>) -> String {
    envelope().with("id", id.json()).with("method", quote(method)).with("params", params).to_string()
}

pub fn notification(method: &str, params: Object<'_>) -> String {
    envelope().with("method", quote(method)).with("params", params).to_string()
}

pub fn result(id: &Id, result: Object<'_>) -> String {
    envelope().with("id", id.json()).with("result", result).to_string()
}

pub fn error(id: Option<&Id>, code: i64, text: &str, data: Option<Object<'_>>) -> String {
    let error = Object::default().with("code", code.to_string()).with("message", quote(text));
    envelope().with("id", id.map_or("null", Id::json)).with("error", error.with_some("data", data)).to_string()
}

/// Text only: on a tool with an output schema, clients throw at any other result that is not the tool's own.
pub fn tool_error(id: &Id, era: Era, text: &str, meta: Option<Object<'_>>) -> String {
    let error = Object::default()
        .with_some("resultType", (era == Era::Modern).then_some(r#""complete""#))
        .with("content", format!(r#"[{{"type":"text","text":{}}}]"#, quote(text)))
        .with("isError", "true");
    result(id, error.with_some("_meta", meta))
}

fn envelope<'a>() -> Object<'a> {
    Object::default().with("jsonrpc", r#""2.0""#)
}
