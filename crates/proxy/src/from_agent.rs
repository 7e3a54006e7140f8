//! Sorting what the agent sends.

use std::sync::Arc;

use nodgate_gate::Conversation;
use nodgate_json::Object;
use nodgate_mcp::message::{self, INVALID_REQUEST};
use nodgate_mcp::{Broken, Client, Failure, Frame, Id, log, method};

use crate::exchange::{Exchange, decision};
use crate::link::Plain;
use crate::session::Session;
use crate::{calls, housekeeping};

/// Messages under way at once. It bounds the memory that an agent can tie up.
const MAX_IN_FLIGHT: usize = 10_000;

/// Never waits for the server, so that a cancellation or the agent's leaving is seen at once.
pub(crate) async fn receive(session: &Arc<Session>, message: Result<Frame, Broken>) {
    let frame = match message {
        Ok(frame) => frame,
        Err(broken) => return refuse_broken(session, &broken).await,
    };
    match (frame.method(), frame.id().cloned()) {
        (None, Some(id)) => session.agent.resolve(&id, Ok(frame)),
        (None, None) => {}
        (Some(method::CANCELLED), None) if session.agent.cancel_turn(&frame) => {}
        (Some(method::CANCELLED), None) => session.legs.cancel(&frame),
        (Some(_), id) if session.work.len() >= MAX_IN_FLIGHT => {
            let problem = format!("{MAX_IN_FLIGHT} messages are already under way, which is the limit");
            refuse(session, &frame.envelope(), id.as_ref(), INVALID_REQUEST, &problem).await;
        }
        (Some(_), Some(id)) => request(session, frame, &id).await,
        (Some(_), None) => match Plain::new(frame) {
            Ok(notification) => drop(session.work.spawn(housekeeping::notify(session.clone(), notification))),
            Err(call) => refuse(session, &call.envelope(), None, INVALID_REQUEST, "it has no id").await,
        },
    }
}

async fn request(session: &Arc<Session>, frame: Frame, id: &Id) {
    let name = frame.method().unwrap_or_default();
    let known = method::like(name, method::CALLS).or_else(|| method::like(name, method::HOUSEKEEPING));
    if let Some(meant) = known.filter(|known| *known != name) {
        let problem = format!("its method differs from {meant} only by letter case");
        return refuse(session, &frame.envelope(), Some(id), INVALID_REQUEST, &problem).await;
    }
    let Some(turn) = session.agent.begin_turn(id) else {
        // Under its id, the refusal would be taken for the reply to the earlier request.
        let problem = format!("the id {} belongs to a request that is still under way", id.json());
        return refuse(session, &frame.envelope(), None, INVALID_REQUEST, &problem).await;
    };
    if name == method::INITIALIZE {
        *session.legacy_client.lock() = Arc::new(Client::from_initialize(&frame.body()));
    }
    match Plain::new(frame) {
        Ok(request) => drop(session.work.spawn(housekeeping::serve(session.clone(), request, turn))),
        Err(frame) => {
            if let Some(exchange) = session.legs.resume(Exchange::new(session, *frame, turn)) {
                session.work.spawn(calls::serve(session.clone(), exchange));
            }
        }
    }
}

async fn refuse_broken(session: &Session, broken: &Broken) {
    let (problem, envelope) = (broken.problem.to_string(), broken.envelope());
    let (id, has) = (envelope.get("id").and_then(Id::parse), |key| envelope.get(key).is_some());
    if let Some(id) = id.as_ref().filter(|_| !has("method") && (has("result") || has("error"))) {
        return session.agent.resolve(id, Err(Failure::Unreadable(broken.problem.clone())));
    }
    for member in broken.members().iter().take(MAX_IN_FLIGHT) {
        record_if_call(session, member, &problem);
    }
    refuse(session, &envelope, id.as_ref(), broken.problem.code(), &problem).await;
}

async fn refuse(session: &Session, envelope: &Object<'_>, id: Option<&Id>, code: i64, problem: &str) {
    let line = match record_if_call(session, envelope, problem) {
        Some(refusal) => message::error(id, code, &refusal.text, Some(decision(&refusal))),
        None => message::error(id, code, &format!("nodgate refused this message: {problem}"), None),
    };
    if id.is_none() {
        log::note(format_args!("refused a message from the agent: {}", nodgate_gate::visible(problem)));
    }
    session.agent.tell(line).await;
}

fn record_if_call(session: &Session, envelope: &Object<'_>, problem: &str) -> Option<nodgate_gate::Refusal> {
    let call = method::named_in(envelope, method::CALLS)?;
    let params = envelope.object("params");
    let tool = if call == method::CALL_TOOL { params.text("name") } else { Some(call.into()) };
    Some(session.gate.refuse_invalid(
        &nodgate_gate::Caller::local(),
        &session.upstream.server(),
        tool.as_deref(),
        &Conversation::Connection,
        problem.into(),
    ))
}
