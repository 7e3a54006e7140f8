//! The agent's messages that are not calls. They pass unchanged, but for tool lists, and we learn from some.

use std::sync::Arc;

use nodgate_json::Object;
use nodgate_mcp::message::{self, SERVER_FAILED};
use nodgate_mcp::{Failure, Reply, Turn, method};

use crate::bridge::to_modern;
use crate::exchange::Exchange;
use crate::link::{Link, Plain};
use crate::listeners::{self, Listener};
use crate::own::{self, Introduction};
use crate::session::Session;
use crate::{listing, tasks};

pub(crate) async fn notify(session: Arc<Session>, notification: Plain) {
    let Some((link, _others_wait)) = session.upstream.current_in_turn().await else { return };
    // A modern server knows none of a legacy agent's notifications.
    if link.to_modern.get().is_none() {
        link.notify(notification).await;
    } else if notification.frame().method() == Some(method::INITIALIZED) {
        to_modern::listen(&link);
    }
}

pub(crate) async fn serve(session: Arc<Session>, request: Plain, mut turn: Turn) {
    let reply = match request.frame().method() {
        Some(method::LISTEN) => {
            listeners::listen(&session, &request, &turn, Listener::new(request.frame(), &turn)).await
        }
        _ => Some(answer(&session, &request, &turn).await),
    };
    match (reply, session.upstream.current()) {
        (Some(Ok(reply)), Some(link)) if reply.field("inputRequests").is_some() => {
            let mut exchange = Exchange::new(&session.agent, request.frame().clone(), turn, None);
            match tasks::admit_sampling(&session, &mut exchange, &link, &reply).await {
                Ok(()) => exchange.turn.relay(reply).await,
                Err(stop) => exchange.stop(stop).await,
            }
        }
        (Some(reply), _) => finish(&mut turn, reply).await,
        (None, _) => {}
    }
}

/// For any request but `subscriptions/listen`.
pub(crate) async fn answer(session: &Arc<Session>, request: &Plain, turn: &Turn) -> Reply {
    // A call has this done by its admission.
    let _ = session.gate.policy();
    let reply = match request.frame().method() {
        Some(method::INITIALIZE) => initialize(session, request, turn).await,
        _ => ask_server(session, request, turn).await,
    };
    if reply.as_ref().is_ok_and(|reply| !reply.is_error()) {
        session.upstream.note_speech();
        session.upstream.standing.lock().remember(request);
    }
    reply
}

pub(crate) async fn finish(turn: &mut Turn, reply: Reply) {
    match reply {
        Ok(reply) => turn.relay(reply).await,
        Err(failure) => {
            turn.reply(message::error(Some(turn.id()), SERVER_FAILED, &format!("nodgate: {failure}"), None)).await
        }
    }
}

async fn ask_server(session: &Arc<Session>, request: &Plain, turn: &Turn) -> Reply {
    let link = session.link(request.era()).await?;
    let name = request.frame().method().unwrap_or_default();
    if link.to_modern.get().is_some() && method::LEGACY_ONLY.contains(&name) {
        link.standing.lock().remember(request);
        to_modern::listen(&link);
        return own::reply(turn.id(), Object::default());
    }
    match (name, link.to_legacy.get()) {
        (method::DISCOVER, Some(introduction)) => own::reply(turn.id(), introduction.result_for(request.frame())),
        (method::LIST_TOOLS, _) => listing::list(session, &link, request, turn).await,
        _ => {
            let reply = link.relay(request, Some(turn)).await;
            link.tasks.observe_reply(request.frame(), &reply);
            reply
        }
    }
}

async fn initialize(session: &Arc<Session>, request: &Plain, turn: &Turn) -> Reply {
    // The session that we hold for a modern agent is not this one.
    if let Some(bridged) = session.upstream.current().filter(|link| link.to_legacy.get().is_some()) {
        bridged.give_up();
    }
    // A script sends on without waiting for `initialize`, and its messages must not reach the server in the wrong era.
    let (link, _others_wait) = match session.link_in_turn(request.era()).await {
        Ok(in_turn) => in_turn,
        Err(failure) => return stand_in(failure, request, turn),
    };
    handshake(&link, request, turn).await.or_else(|failure| {
        link.give_up();
        stand_in(failure, request, turn)
    })
}

/// Uses the agent's era where the server has it, and a bridge where it has only the modern one.
async fn handshake(link: &Arc<Link>, request: &Plain, turn: &Turn) -> Reply {
    let reply = link.relay(request, Some(turn)).await?;
    if reply.is_error()
        && let Some(introduction) = to_modern::open(link, &request.frame().body()).await
    {
        return own::reply(turn.id(), introduction.result_for(request.frame()));
    }
    Ok(reply)
}

/// Without a credential the session still begins, so that it works as soon as the user has given one.
fn stand_in(failure: Failure, request: &Plain, turn: &Turn) -> Reply {
    let Failure::NoCredential(problem) = failure else { return Err(failure) };
    let advice = format!("nodgate cannot use this server yet: {problem}");
    let introduction = Introduction::ours(r#"{"tools":{"listChanged":true}}"#, Some(&advice));
    own::reply(turn.id(), introduction.result_for(request.frame()))
}
