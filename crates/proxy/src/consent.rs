//! Waiting for a person: at a form in the chat, or for an answer given elsewhere.

use std::future::pending;
use std::sync::Arc;

use nodgate_gate::Waiting;
use nodgate_mcp::{Era, method};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::exchange::{Exchange, Stop};
use crate::form;
use crate::session::Session;

/// Waits until there is an answer, or no more hope of one. Where the call is abandoned, it is withdrawn.
pub(crate) async fn wait(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    waiting: Box<Waiting>,
) -> Result<Box<Waiting>, Stop> {
    let held_until = Instant::now() + waiting.hold();
    if waiting.may_ask_in_chat() && can_show_form(exchange) {
        at_form(session, exchange, &waiting, held_until).await?;
    }
    let attended =
        timeout_at(held_until, session.agent.host.lookout.until(|| !waiting.is_open() || !session.gate.is_attended()));
    unless_abandoned(session, exchange, attended).await.map(|_| waiting)
}

/// A modern client takes a form only in the result of a call that it can repeat.
fn can_show_form(exchange: &Exchange) -> bool {
    let can_repeat = || exchange.frame.method().is_some_and(|name| method::CALLS.contains(&name));
    exchange.client.declares_forms() && (exchange.client.era == Era::Legacy || can_repeat())
}

async fn at_form(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    waiting: &Waiting,
    held_until: Instant,
) -> Result<(), Stop> {
    loop {
        let (closed, gathering) = session.cards.join(&session.agent, &exchange.conversation, waiting.request());
        match (gathering, exchange.client.era) {
            // The form is not this call's alone, and stays up for the others if this one leaves.
            (Some(gathering), Era::Legacy) => {
                session.agent.work.spawn(form::push(session.agent.clone(), exchange.lane().clone(), gathering));
            }
            (Some(gathering), Era::Modern) => {
                form::in_result(session, exchange, gathering, waiting.time_left()).await?
            }
            (None, _) => {}
        }
        let may_be_hidden = exchange.may_hide_forms();
        let is_over = async {
            tokio::select! {
                biased;
                // A card that was dropped with the call that led it is no answer, so this call joins another.
                closed = closed => closed.is_ok(),
                () = session.agent.host.lookout.until(|| !waiting.is_open()) => true,
                () = async { if may_be_hidden { sleep_until(held_until).await } else { pending().await } } => true,
            }
        };
        if unless_abandoned(session, exchange, is_over).await? || !waiting.is_open() {
            return Ok(());
        }
    }
}

/// What is already over counts even if the agent has left, since a script closes its side right after its last call.
async fn unless_abandoned<T>(session: &Session, exchange: &Exchange, wait: impl Future<Output = T>) -> Result<T, Stop> {
    tokio::select! {
        biased;
        _ = exchange.turn.cancelled() => Err(Stop::Abandoned),
        over = wait => Ok(over),
        () = session.agent.leaving.cancelled() => Err(Stop::Abandoned),
    }
}
