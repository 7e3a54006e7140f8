//! Whether an MCP server is at a URL, and whether it wants a sign-in.

use std::collections::BTreeMap;

use http::{Method, Request, StatusCode, header};
use itertools::Itertools;
use serde_json::{Value, json};
use url::Url;

use crate::challenge::Challenge;
use crate::{Result, web};

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";
const SESSION: &str = "mcp-session-id";

/// The server's challenge, or `None` if it answers without one.
pub(crate) async fn probe(url: &Url, headers: &BTreeMap<String, String>) -> Result<Option<Challenge>> {
    let send = async |method: Method, more: &[(&str, &str)], message: Option<Value>| {
        let request = Request::builder().method(method).header(header::ACCEPT, "application/json, text/event-stream");
        let json = message.is_some().then_some(("content-type", "application/json"));
        let headers = headers.iter().map(|(name, value)| (&**name, &**value)).chain(more.iter().copied()).chain(json);
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(message.map(|it| it.to_string().into()).unwrap_or_default());
        web::send(url, request.map_err(|error| error.to_string())?).await
    };

    let mut status = StatusCode::OK;
    for (method, more, message) in openings() {
        let is_post = method == Method::POST;
        let reply = send(method, more, message).await?;
        let text = |name| reply.headers().get_all(name).iter().filter_map(|it| it.to_str().ok()).join(", ");
        let (challenge, kind) = (Challenge::parse(&text("www-authenticate")), text("content-type"));
        match reply.status() {
            StatusCode::UNAUTHORIZED => return Ok(Some(challenge.unwrap_or_default())),
            StatusCode::FORBIDDEN if challenge.is_some() => return Ok(challenge),
            StatusCode::OK if kind.contains("text/event-stream") || is_post && kind.contains("application/json") => {
                if reply.headers().contains_key(SESSION) {
                    // A server that will not end it lets it lapse.
                    let _ = send(Method::DELETE, &[(SESSION, &text(SESSION))], None).await;
                }
                return Ok(None);
            }
            other if is_post => status = other,
            _ => {}
        }
    }
    Err(format!("{} answered HTTP {status}, and not as an MCP server does; check the URL", web::site(url)))
}

type Opening = (Method, &'static [(&'static str, &'static str)], Option<Value>);

/// A first request for each kind of server, the newest first. The last is for the old HTTP+SSE transport.
fn openings() -> [Opening; 3] {
    let info = json!({"name": "nodgate", "version": env!("CARGO_PKG_VERSION")});
    let request = |method: &str, params| Some(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientInfo": info,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let list = request("tools/list", json!({"_meta": meta}));
    let greeting = request("initialize", json!({"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": info}));
    [
        (Method::POST, &[("mcp-protocol-version", MODERN), ("mcp-method", "tools/list")], list),
        (Method::POST, &[], greeting),
        (Method::GET, &[], None),
    ]
}
