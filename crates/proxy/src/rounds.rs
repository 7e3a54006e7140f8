//! A modern server's requests for input in the middle of a call.

use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Outcome, Permit, Receipt};
use nodgate_json::Object;
use nodgate_mcp::{Era, Failure, Frame, message};

use crate::admission::{Matter, Route, describe};
use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::sampling;
use crate::session::Session;

/// How long a call stays paused for the agent to come back with the server's input.
const PAUSE: Duration = Duration::from_hours(1);
/// Where we repeat the call for a legacy agent, we stop where modern ones do.
const MAX_BRIDGED_ROUNDS: usize = 10;

pub(crate) fn needs_input(reply: &Frame) -> bool {
    reply.text("resultType").as_deref() == Some("input_required")
}

/// Gets what `reply` asks for, makes the exchange the request that carries it, and has that admitted.
pub(crate) async fn go_on(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    link: &Arc<Link>,
    reply: &Frame,
    receipt: Receipt,
    round: usize,
) -> Result<(Permit, Route), Stop> {
    let receipt = gather_input(session, exchange, link, reply, receipt, round).await?;
    let (call, route) = describe(session, exchange, Matter::Request).await?;
    Ok((session.gate.admit_again(call, receipt).map_err(Stop::Refused)?, route))
}

async fn gather_input(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    link: &Arc<Link>,
    reply: &Frame,
    receipt: Receipt,
    round: usize,
) -> Result<Receipt, Stop> {
    let requests = reply.object("inputRequests");
    let mut permits = Vec::new();
    for (key, request) in sampling::among(&requests) {
        match sampling::admit(session, exchange, link, request).await {
            Ok((_, mut receipt)) => {
                receipt.note(Outcome::NotRun);
                permits.push((key, receipt));
            }
            Err(Stop::Refused(refusal)) => {
                receipt.settle(Outcome::Withheld);
                return Err(Stop::Refused(refusal));
            }
            Err(stop) => return Err(stop),
        }
    }
    permits.iter_mut().for_each(|(_, receipt)| receipt.note(Outcome::Unknown));
    let responses = match exchange.client.era {
        Era::Modern => {
            session.legs.next(session, exchange, reply.body(), PAUSE).await?;
            exchange.frame.field("inputResponses").map(String::from)
        }
        Era::Legacy if round > MAX_BRIDGED_ROUNDS => {
            return Err(Stop::Failed(receipt.withheld("the server kept asking for more input")));
        }
        Era::Legacy => {
            exchange.frame = exchange.frame.clone().with_id(&link.fresh_id());
            Some(push_each(session, exchange, &requests).await?)
        }
    };
    exchange.set_input(reply.field("requestState"), responses.as_deref());
    let responses = exchange.frame.object("inputResponses");
    for (key, sampled) in permits {
        sampled.settle(if responses.get(key).is_some() { Outcome::Ok } else { Outcome::Error });
    }
    Ok(receipt)
}

/// Puts each request to a legacy agent, and gives its results as `inputResponses`.
async fn push_each(session: &Session, exchange: &Exchange, requests: &Object<'_>) -> Result<String, Stop> {
    let mut responses = Object::default();
    for (key, request) in requests.members() {
        let request = Object::parse(request).unwrap_or_default();
        let (id, name) = (session.agent.peer.fresh_id(), request.text("method").unwrap_or_default());
        let line = message::request(&id, &name, request.object("params"));
        match exchange.lane().ask(&id, line, exchange.turn.cancelled()).await {
            Ok(reply) if !reply.is_error() => responses = responses.with(key, reply.body()),
            Ok(_) | Err(Failure::Unreadable(_)) => {
                let name = nodgate_gate::visible(&name);
                return Err(Stop::Failed(format!(
                    "The server began this call and needs {name}, which the agent did not give."
                )));
            }
            Err(_) => return Err(Stop::Abandoned),
        }
    }
    Ok(responses.to_string())
}
