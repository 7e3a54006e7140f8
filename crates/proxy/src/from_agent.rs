//! Sorting what the agent sends.

use std::sync::Arc;

use nodgate_gate::Refusal;
use nodgate_json::Object;
use nodgate_mcp::http::HeaderMap;
use nodgate_mcp::message::{self, INVALID_REQUEST};
use nodgate_mcp::{Broken, Client, Failure, Frame, Id, Outlet, log, method};

use crate::endpoint::{Endpoint, Reach};
use crate::exchange::decision;
use crate::housekeeping;
use crate::link::Plain;

/// Messages under way at once. It bounds the memory that an agent can tie up.
const MAX_IN_FLIGHT: usize = 10_000;

/// What a request over HTTP comes with.
pub struct Post {
    pub outlet: Outlet,
    /// A modern request's `Mcp-Param-*` headers, which only the tool's definition can tell right from wrong.
    pub mirrored: Option<HeaderMap>,
}

impl Endpoint {
    /// Never waits, so that a cancellation or the agent's leaving is seen at once. Fails with the error to send back.
    pub fn receive(&self, message: Result<Frame, Broken>, post: Option<Post>) -> Result<(), String> {
        let frame = match message {
            Ok(frame) => frame,
            Err(broken) => return self.refuse_broken(&broken),
        };
        let (peer, work) = (&self.agent.peer, &self.agent.work);
        match (frame.method(), frame.id().cloned()) {
            (None, Some(id)) => peer.resolve(&id, Ok(frame)),
            (None, None) => {}
            // Nothing says which of the clients sent it.
            (Some(method::CANCELLED), None) if peer.is_shared() || peer.heed(&frame) => {}
            (Some(method::CANCELLED), None) => self.sessions().iter().for_each(|session| session.legs.cancel(&frame)),
            (Some(_), id) if work.len() >= MAX_IN_FLIGHT => {
                let problem = format!("{MAX_IN_FLIGHT} messages are already under way, which is the limit");
                return Err(self.refuse(&frame.envelope(), id.as_ref(), INVALID_REQUEST, &problem));
            }
            (Some(_), Some(id)) => return self.request(frame, &id, post),
            (Some(_), None) => match Plain::new(frame) {
                Ok(notification) => self.notify(&notification),
                Err(call) => return Err(self.refuse(&call.envelope(), None, INVALID_REQUEST, "it has no id")),
            },
        }
        Ok(())
    }

    /// The error for a message that is not passed on. If it might be taken for a call, that is recorded.
    pub fn refuse(&self, envelope: &Object<'_>, id: Option<&Id>, code: i64, problem: &str) -> String {
        if id.is_none() {
            log::note(format_args!("refused a message from the agent: {}", nodgate_gate::visible(problem)));
        }
        match self.record_if_call(envelope, problem) {
            Some(refusal) => message::error(id, code, &refusal.text, Some(decision(&refusal))),
            None => message::error(id, code, &format!("nodgate refused this message: {problem}"), None),
        }
    }

    fn request(&self, frame: Frame, id: &Id, post: Option<Post>) -> Result<(), String> {
        let name = frame.method().unwrap_or_default();
        let known = method::like(name, method::CALLS).or_else(|| method::like(name, method::HOUSEKEEPING));
        if let Some(meant) = known.filter(|known| *known != name) {
            let problem = format!("its method differs from {meant} only by letter case");
            return Err(self.refuse(&frame.envelope(), Some(id), INVALID_REQUEST, &problem));
        }
        let (outlet, mirrored) = post.map(|post| (post.outlet, post.mirrored)).unzip();
        let (frame, turn) = self.agent.peer.begin_turn(frame, outlet);
        let Some(turn) = turn else {
            // Under its id, the refusal would be taken for the reply to the earlier request.
            let problem = format!("the id {} belongs to a request that is still under way", id.json());
            return Err(self.refuse(&frame.envelope(), None, INVALID_REQUEST, &problem));
        };
        if known == Some(method::INITIALIZE) {
            *self.agent.introduced.lock() = Some(Arc::new(Client::from_initialize(&frame.body())));
        }
        if self.agent.first_modern.get().is_none()
            && let Some(client) = Client::from_meta(&frame.object("_meta"))
        {
            self.agent.first_modern.get_or_init(|| client);
        }
        match &self.reach {
            Reach::One(session) => session.serve(frame, turn, mirrored.flatten()),
            Reach::All(hub) => hub.serve(frame, turn, mirrored.flatten()),
        }
        Ok(())
    }

    fn notify(&self, notification: &Plain) {
        // Behind the combined endpoint, each server has a handshake of its own.
        if matches!(self.reach, Reach::One(_)) || notification.frame().method() != Some(method::INITIALIZED) {
            for session in self.sessions() {
                self.agent.work.spawn(housekeeping::notify(session, notification.clone()));
            }
        }
    }

    fn refuse_broken(&self, broken: &Broken) -> Result<(), String> {
        let (problem, envelope) = (broken.problem.to_string(), broken.envelope());
        let (id, has) = (envelope.get("id").and_then(Id::parse), |key| envelope.get(key).is_some());
        if let Some(id) = id.as_ref().filter(|_| !has("method") && (has("result") || has("error"))) {
            self.agent.peer.resolve(id, Err(Failure::Unreadable(broken.problem.clone())));
            return Ok(());
        }
        for member in broken.members().iter().take(MAX_IN_FLIGHT) {
            self.record_if_call(member, &problem);
        }
        Err(self.refuse(&envelope, id.as_ref(), broken.problem.code(), &problem))
    }

    fn record_if_call(&self, envelope: &Object<'_>, problem: &str) -> Option<Refusal> {
        let call = method::named_in(envelope, method::CALLS)?;
        let params = envelope.object("params");
        let name = params.text("name");
        let (session, name) = match &self.reach {
            Reach::One(session) => (session.clone(), name.as_deref()),
            Reach::All(hub) => hub.session_for(name.as_deref()?).map(|(session, name)| (session, Some(name)))?,
        };
        let (tool, agent) = (if call == method::CALL_TOOL { name } else { Some(call) }, &self.agent);
        Some(session.gate.refuse_invalid(&agent.caller, &session.upstream.server(), tool, &agent.chat, problem.into()))
    }
}
