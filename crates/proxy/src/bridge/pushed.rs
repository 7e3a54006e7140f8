//! What a legacy server asks in the middle of a modern agent's call. The agent gets it as `input_required`, while the
//! server's request stays open.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nodgate_gate::{Permit, Receipt};
use nodgate_json::{Object, quote};
use nodgate_mcp::message::{self, METHOD_NOT_FOUND, SERVER_FAILED};
use nodgate_mcp::{Errand, Frame, Lane, Reply, Turn};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::session::Session;
use crate::{own, rounds};

/// Of the one entry in `inputRequests`.
const KEY: &str = "server";
/// A server need not heed a cancellation, nor say when it has, so the call is taken to go on for this long.
const AFTER_CANCELLING: Duration = Duration::from_mins(1);
/// For a server that is refused what it asked for. Most then end the call, and need no cancellation.
const TO_GIVE_UP: Duration = Duration::from_secs(2);
const MAX_QUEUED: usize = 8;

/// The calls on a link that the server may be asking about.
#[derive(Default)]
pub(crate) struct Askable(Mutex<Calls>);

#[derive(Default)]
struct Calls {
    open: Vec<(Lane, mpsc::Sender<Pushed>)>,
    last_cancelled: Option<Instant>,
}

type Pushed = (Frame, Turn);

impl Askable {
    /// For the call on whose stream it came, or else the only one. Gives the turn back where there is no telling.
    pub(crate) fn offer(&self, request: Frame, turn: Turn, came_with: Option<&Lane>) -> Option<Turn> {
        let Calls { open, last_cancelled } = &mut *self.0.lock();
        open.retain(|(_, call)| !call.is_closed());
        let found = match (came_with, &open[..]) {
            (Some(came_with), _) => open.iter().find(|(lane, _)| lane.leads_to_same_peer(came_with)),
            (None, [only]) if last_cancelled.is_none_or(|when| when.elapsed() > AFTER_CANCELLING) => Some(only),
            (None, _) => None,
        };
        let Some((_, call)) = found else { return Some(turn) };
        call.try_send((request, turn)).err().map(|unsent| unsent.into_inner().1)
    }

    fn join(&self, lane: &Lane) -> mpsc::Receiver<Pushed> {
        let ((call, pushed), open) = (mpsc::channel(MAX_QUEUED), &mut self.0.lock().open);
        open.retain(|(_, call)| !call.is_closed());
        open.push((lane.clone(), call));
        pushed
    }

    fn cancel(&self, call: Errand) {
        self.0.lock().last_cancelled = Some(Instant::now());
        drop(call);
    }
}

/// As `Link::call`. By the time of the reply, the exchange may be a later request of the same call.
pub(crate) async fn call(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    link: &Arc<Link>,
    permit: Permit,
) -> Result<(Reply, Receipt), Stop> {
    // The agent's turn ends at each pause, so the server is sent the call in a turn of our own.
    let (request, (turn, errand)) = (exchange.frame.clone(), Turn::of_errand(exchange.turn.key()));
    let (sending, mut receipt) = link.call(permit, &request, &turn);
    let (mut sending, mut pushed) = (pin!(sending), link.askable.join(turn.lane()));
    loop {
        let (request, mut owed) = tokio::select! {
            biased;
            reply = &mut sending => return Ok((reply, receipt)),
            Some(pushed) = pushed.recv() => pushed,
            _ = exchange.turn.cancelled() => {
                link.askable.cancel(errand);
                return Ok((sending.await, receipt));
            }
        };
        let is_able = request.method().is_some_and(|name| exchange.client.can_answer(name));
        let line = match own::reply(owed.id(), as_input_required(&request)).ok().filter(|_| is_able) {
            None => message::error(Some(owed.id()), METHOD_NOT_FOUND, "this agent cannot answer that", None),
            Some(asking) => match rounds::go_on(session, exchange, link, &asking, receipt, 1).await {
                Ok((permit, _)) => {
                    receipt = permit.redeem().1;
                    response(&exchange.frame, &owed)
                }
                Err(stop) => {
                    owed.reply(unanswered(&owed)).await;
                    if timeout(TO_GIVE_UP, &mut sending).await.is_err() {
                        link.askable.cancel(errand);
                        let _ = sending.await;
                    }
                    return Err(stop);
                }
            },
        };
        owed.reply(line).await;
    }
}

fn as_input_required(request: &Frame) -> Object<'static> {
    let method = quote(request.method().unwrap_or_default());
    let requests = Object::default().with(KEY, Object::default().with("method", method).with("params", request.body()));
    Object::default().with("resultType", r#""input_required""#).with("inputRequests", requests.to_string())
}

fn response(repeat: &Frame, owed: &Turn) -> String {
    match repeat.object("inputResponses").get(KEY).and_then(Object::parse) {
        Some(result) => message::result(owed.id(), result),
        None => unanswered(owed),
    }
}

fn unanswered(owed: &Turn) -> String {
    message::error(Some(owed.id()), SERVER_FAILED, "the agent gave no usable reply", None)
}
