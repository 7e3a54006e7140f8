//! The tool list as the agent is shown it.

use std::sync::Arc;
use std::time::Instant;

use nodgate_gate::Definition;
use nodgate_json::array;
use nodgate_mcp::{Failure, Frame, Reply, Turn, method};

use crate::link::{Link, Plain};
use crate::own;
use crate::pages::{Items, Pages};
use crate::session::Session;

/// Relays the agent's `tools/list`, without the tools that it is not to see.
pub(crate) async fn list(session: &Session, link: &Arc<Link>, request: &Plain, turn: &Turn) -> Reply {
    let asked = Instant::now();
    let reply = link.relay(request, Some(turn)).await?;
    if reply.is_error() {
        return Ok(reply);
    }
    let cursor = request.frame().text("cursor");
    let earlier = cursor.as_ref().and_then(|cursor| link.tools.pages_before(cursor));
    let is_in_sequence = cursor.is_none() || earlier.is_some();
    let mut pages = earlier.unwrap_or_else(|| Pages::new(asked));
    let items = pages.add(&reply).map_err(Failure::NotRun)?;
    let listing = session.gate.listing(&session.agent.caller, &link.server);
    // The specification has a client over HTTP leave out a tool whose headers it could not send.
    let must_mirror = link.posts_modern(request.frame()).is_some();
    let is_unfit = |tool: &Definition| must_mirror && pages.mirrors.get(&tool.name).is_some_and(Option::is_none);
    let line = filtered(&reply, &items, |tool| listing.shows(tool) && !is_unfit(tool), pages.next.is_some());
    if is_in_sequence {
        link.learn(&session.gate, pages);
    }
    line.map_or(Ok(reply), own::frame)
}

/// `None` where the page can pass as it is.
fn filtered(reply: &Frame, items: &Items<'_>, shows: impl Fn(&Definition) -> bool, has_more: bool) -> Option<String> {
    let shown = items.iter().filter(|(_, tool)| tool.as_ref().is_none_or(|tool| shows(tool)));
    let shown: Vec<&str> = shown.map(|(json, _)| *json).collect();
    let cursor_repeats = !has_more && reply.text("nextCursor").is_some_and(|cursor| !cursor.is_empty());
    if shown.len() == items.len() && !cursor_repeats {
        return None;
    }
    let page = reply
        .body()
        .with("tools", array(shown))
        .with_some("nextCursor", reply.field("nextCursor").filter(|_| has_more));
    Some(reply.line_with_body(page.with_some("cacheScope", reply.field("cacheScope").map(|_| r#""private""#))))
}

/// Tells the agent if the policy now shows it other tools than before.
pub(crate) fn announce_changes(session: &Session) {
    let Some(before) = &mut *session.shown.lock() else { return };
    let now = session.gate.listing(&session.agent.caller, &session.upstream.server());
    let catalog = session.upstream.current().and_then(|link| link.tools.latest());
    if catalog.is_some_and(|catalog| now.differs_from(before, &catalog)) {
        session.listeners.announce(&session.agent, method::TOOLS_CHANGED);
    }
    *before = now;
}
