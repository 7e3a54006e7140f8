//! What nodgate says in its own name.

use nodgate_json::{Object, array, quote};
use nodgate_mcp::{Client, Frame, Id, LEGACY_VERSIONS, MODERN_VERSION, Reply, agreed_version, message, meta, method};
use serde_json::json;

/// How nodgate names itself.
pub(crate) const NAME: &str = "nodgate";

/// What a server says of itself, in either era. Each is JSON.
pub(crate) struct Introduction {
    pub(crate) capabilities: String,
    pub(crate) info: String,
    pub(crate) instructions: Option<String>,
}

impl Introduction {
    /// From a result of `initialize` or of `server/discover`.
    pub(crate) fn of(result: &Frame, server: &str) -> Self {
        let meta = result.object("_meta");
        let unnamed = || json!({ "name": server, "version": "unknown" }).to_string();
        Self {
            capabilities: result.object("capabilities").to_string(),
            info: result.field("serverInfo").or(meta.get(meta::SERVER_INFO)).map_or_else(unnamed, Into::into),
            instructions: result.field("instructions").map(Into::into),
        }
    }

    pub(crate) fn ours(capabilities: &str, instructions: Option<&str>) -> Self {
        Self { capabilities: capabilities.into(), info: info(), instructions: instructions.map(quote) }
    }

    /// The result for an `initialize` or a `server/discover`.
    pub(crate) fn result_for(&self, request: &Frame) -> Object<'_> {
        let result = Object::default()
            .with("capabilities", &*self.capabilities)
            .with_some("instructions", self.instructions.as_deref());
        if request.method() == Some(method::INITIALIZE) {
            return result
                .with("protocolVersion", quote(agreed_version(&request.body())))
                .with("serverInfo", &*self.info);
        }
        let meta = Object::default().with(meta::SERVER_INFO, &*self.info);
        complete(result.with("supportedVersions", array([&*quote(MODERN_VERSION)])).with("_meta", meta), request)
    }
}

/// The `params` of an `initialize` of our own. `capabilities` are JSON.
pub(crate) fn greeting(capabilities: &str) -> Object<'_> {
    Object::default()
        .with("protocolVersion", quote(LEGACY_VERSIONS[0]))
        .with("capabilities", capabilities)
        .with("clientInfo", info())
}

/// Ourselves, for a modern request of our own.
pub(crate) fn client() -> Client {
    Client::from_initialize(&greeting("{}"))
}

/// `result`, with what the modern era asks of a result for this request.
pub(crate) fn complete<'a>(result: Object<'a>, request: &Frame) -> Object<'a> {
    let result = result.with("resultType", r#""complete""#);
    match request.method().is_some_and(|name| method::CACHEABLE.contains(&name)) {
        true => result.with("ttlMs", "0").with("cacheScope", r#""private""#),
        false => result,
    }
}

/// A reply that no server gave.
pub(crate) fn reply(id: &Id, result: Object<'_>) -> Reply {
    frame(message::result(id, result))
}

/// It fails only where a part that was taken over is now nested too deep.
pub(crate) fn frame(line: String) -> Reply {
    Frame::parse(line).map_err(|broken| nodgate_mcp::Failure::Unreadable(broken.problem))
}

fn info() -> String {
    json!({ "name": NAME, "version": env!("CARGO_PKG_VERSION") }).to_string()
}
