//! Between an agent and a server that have no era in common.

pub(crate) mod pushed;
pub(crate) mod to_legacy;
pub(crate) mod to_modern;

use nodgate_json::{Object, items, quote};
use nodgate_mcp::{Frame, MODERN_VERSION};

/// Of the reply to a `server/discover`.
fn offers_modern(reply: &Frame) -> bool {
    reply.field("supportedVersions").and_then(items).is_some_and(|versions| versions.contains(&&*quote(MODERN_VERSION)))
}

/// The request with its `_meta` as `edit` writes it, or without one if that is empty.
fn edit_meta(line: &str, edit: impl FnOnce(Object<'_>) -> String) -> String {
    let request = Object::parse(line).unwrap_or_default();
    let params = request.object("params");
    let meta = Some(edit(params.object("_meta"))).filter(|meta| meta != "{}");
    let params = params.with_some("_meta", meta).to_string();
    request.with("params", params).to_string()
}
