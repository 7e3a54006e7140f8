//! The tool list as the agent is shown it.

use std::sync::Arc;
use std::time::Instant;

use nodgate_gate::{Caller, Listing};
use nodgate_json::{Object, array};
use nodgate_mcp::{Frame, Id, Turn, message, meta, method};

use crate::housekeeping::fail;
use crate::link::{Link, Plain, explain};
use crate::pages::{Items, Pages};
use crate::session::Session;

/// Relays the agent's `tools/list`, without the tools that it is not to see.
pub(crate) async fn serve(session: &Session, link: &Link, request: &Plain, mut turn: Turn) {
    let asked = Instant::now();
    let reply = match link.relay(request, &turn).await {
        Ok(reply) if reply.is_error() => return turn.reply(reply.into_line()).await,
        Ok(reply) => reply,
        Err(failure) => return fail(&mut turn, &explain(&failure)).await,
    };
    let cursor = request.frame().text("cursor");
    let earlier = cursor.as_ref().and_then(|cursor| link.tools.pages_before(cursor));
    let is_in_sequence = cursor.is_none() || earlier.is_some();
    let mut pages = earlier.unwrap_or_else(|| Pages::new(asked));
    let items = match pages.add(&reply) {
        Ok(items) => items,
        Err(problem) => return fail(&mut turn, &problem).await,
    };
    let line = filtered(&reply, &items, &session.gate.listing(&Caller::local(), &link.server), pages.next.is_some());
    if is_in_sequence {
        link.learn(&session.gate, pages);
    }
    turn.reply(line).await;
}

fn filtered(reply: &Frame, items: &Items<'_>, listing: &Listing, has_more: bool) -> String {
    let shown = items.iter().filter(|(_, tool)| tool.as_ref().is_none_or(|tool| listing.shows(tool)));
    let shown: Vec<&str> = shown.map(|(json, _)| *json).collect();
    let cursor_repeats = !has_more && reply.text("nextCursor").is_some_and(|cursor| !cursor.is_empty());
    if shown.len() == items.len() && !cursor_repeats {
        return reply.line().into();
    }
    let page = reply
        .body()
        .with("tools", array(shown))
        .with_some("nextCursor", reply.field("nextCursor").filter(|_| has_more));
    reply.line_with_body(page.with_some("cacheScope", reply.field("cacheScope").map(|_| r#""private""#)))
}

/// Tells the agent if the policy now shows it other tools than `before` did. Returns what it shows now.
pub(crate) fn announce_changes(session: &Arc<Session>, before: &Listing) -> Listing {
    let now = session.gate.listing(&Caller::local(), &session.upstream.server());
    let catalog = session.upstream.current().and_then(|link| link.tools.latest());
    if catalog.is_some_and(|catalog| now.differs_from(before, &catalog)) {
        let tagged = |id: &Id| Object::default().with(meta::SUBSCRIPTION, id.json()).to_string();
        let modern = session.listeners.of_tool_changes().iter().map(|id| Some(tagged(id))).collect::<Vec<_>>();
        for meta in modern.into_iter().chain(session.upstream.is_initialized().then_some(None)) {
            let notice = message::notification(method::TOOLS_CHANGED, Object::default().with_some("_meta", meta));
            let agent = session.agent.clone();
            session.work.spawn(async move { agent.tell(notice).await });
        }
    }
    now
}
