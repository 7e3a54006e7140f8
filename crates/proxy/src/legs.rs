//! A modern call that takes several requests: it pauses at an `input_required` result, and goes on when it is repeated.
//!
//! The `requestState` that ties the two is random and signed for its caller. It works once, and only for the same call.
//! All else, the server's own state included, stays with us.

use std::collections::HashMap;
use std::time::Duration;

use nodgate_gate::{Fingerprint, random_hex};
use nodgate_json::{Object, quote};
use nodgate_mcp::message::{self, INVALID_PARAMS};
use nodgate_mcp::{Frame, Id};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::exchange::{Exchange, Stop};
use crate::session::Session;

const STATE_PREFIX: &str = "nodgate:";

#[derive(Default)]
pub(crate) struct Legs(Mutex<HashMap<String, Paused>>);

struct Paused {
    /// Of the request that got the `input_required` result.
    id: Id,
    fingerprint: Fingerprint,
    next: oneshot::Sender<Exchange>,
}

impl Legs {
    /// Replies with `result`, and waits up to `life` for the repeat, which then becomes the exchange.
    pub(crate) async fn next(
        &self,
        session: &Session,
        exchange: &mut Exchange,
        result: Object<'_>,
        life: Duration,
    ) -> Result<(), Stop> {
        let fingerprint = exchange.fingerprint().filter(|_| !exchange.turn.is_cancelled()).ok_or(Stop::Abandoned)?;
        let nonce = random_hex(16).map_err(|error| Stop::Failed(error.to_string()))?;
        let state = signed(session, &nonce).map_err(|error| Stop::Failed(error.to_string()))?;
        let (next, repeat) = oneshot::channel();
        self.0.lock().insert(state.clone(), Paused { id: exchange.turn.id().clone(), fingerprint, next });
        let line = message::result(exchange.turn.id(), result.with("requestState", quote(&state)));
        exchange.turn.reply(line).await;
        let repeat = tokio::select! {
            biased;
            repeat = repeat => repeat.ok(),
            () = tokio::time::sleep(life) => None,
            () = session.agent.leaving.cancelled() => None,
        };
        self.0.lock().remove(&state);
        *exchange = repeat.ok_or(Stop::Abandoned)?;
        Ok(())
    }

    /// Abandons the call that a cancellation names. The agent may have sent that before it saw our result.
    pub(crate) fn cancel(&self, notice: &Frame) {
        let id = notice.cancelled_id();
        self.0.lock().retain(|_, paused| Some(&paused.id) != id.as_ref());
    }

    /// Hands a repeat to the call that waits for it. Gives back any request that must start as a new call.
    pub(crate) async fn resume(&self, session: &Session, mut exchange: Exchange) -> Option<Exchange> {
        if exchange.frame.field("requestState").is_none_or(|state| state == "null") {
            return Some(exchange);
        }
        let Some(state) = exchange.frame.text("requestState").map(String::from).filter(|it| is_ours(session, it))
        else {
            let refusal = exchange.refuse_invalid(session, "its requestState is not one that nodgate gave it".into());
            Box::pin(exchange.stop(Stop::Invalid(INVALID_PARAMS, refusal))).await;
            return None;
        };
        let mut paused = self.0.lock();
        if paused.get(&state).is_some_and(|call| exchange.fingerprint() == Some(call.fingerprint)) {
            exchange = paused.remove(&state)?.next.send(exchange).err()?;
        }
        // Spent, expired or for other arguments: the answers that it carries are worth nothing.
        exchange.set_input(None, None);
        Some(exchange)
    }
}

fn signed(session: &Session, nonce: &str) -> nodgate_gate::Result<String> {
    let signature = session.gate.sign(&["requestState", &session.agent.caller.name, nonce])?;
    Ok(format!("{STATE_PREFIX}{nonce}.{signature}"))
}

fn is_ours(session: &Session, state: &str) -> bool {
    let nonce = state.strip_prefix(STATE_PREFIX).and_then(|rest| Some(rest.split_once('.')?.0));
    // Digests compare in constant time.
    let digest = |text: &str| blake3::hash(text.as_bytes());
    nonce.and_then(|nonce| signed(session, nonce).ok()).is_some_and(|right| digest(&right) == digest(state))
}
