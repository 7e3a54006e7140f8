//! What a legacy server asks in the middle of a modern agent's call. The agent gets it as `input_required`, while the
//! server's request stays open.

use std::pin::pin;
use std::sync::Arc;

use nodgate_gate::{Permit, Receipt};
use nodgate_json::{Object, quote};
use nodgate_mcp::message::{self, METHOD_NOT_FOUND, SERVER_FAILED};
use nodgate_mcp::{Frame, Lane, Reply, Turn};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::session::Session;
use crate::{own, rounds};

/// Of the one entry in `inputRequests`.
const KEY: &str = "server";

/// The calls on a link that could put a request to their agent now.
#[derive(Default)]
pub(crate) struct Askable(Mutex<Vec<(Lane, oneshot::Sender<Pushed>)>>);

type Pushed = (Frame, Turn);

impl Askable {
    /// For the call on whose stream it came, or else the only one. Gives the turn back where there is no telling.
    pub(crate) fn offer(&self, request: Frame, turn: Turn, came_with: Option<&Lane>) -> Option<Turn> {
        let mut calls = self.0.lock();
        calls.retain(|(_, call)| !call.is_closed());
        let found = match came_with {
            Some(came_with) => calls.iter().position(|(lane, _)| lane.leads_to_same_peer(came_with)),
            None => (calls.len() == 1).then_some(0),
        };
        let Some(found) = found else { return Some(turn) };
        calls.swap_remove(found).1.send((request, turn)).err().map(|(_, turn)| turn)
    }

    fn join(&self, lane: &Lane) -> oneshot::Receiver<Pushed> {
        let ((call, pushed), mut calls) = (oneshot::channel(), self.0.lock());
        calls.retain(|(_, call)| !call.is_closed());
        calls.push((lane.clone(), call));
        pushed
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
            Ok(pushed) = &mut pushed => pushed,
            _ = exchange.turn.cancelled() => {
                drop(errand);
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
                    drop(errand);
                    let _ = sending.await;
                    return Err(stop);
                }
            },
        };
        pushed = link.askable.join(turn.lane());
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
        None => message::error(Some(owed.id()), SERVER_FAILED, "the agent gave no usable reply", None),
    }
}
