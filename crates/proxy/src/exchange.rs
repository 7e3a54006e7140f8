//! A call's current request, and the ways to reply to it.

use std::borrow::Cow;
use std::sync::Arc;

use nodgate_gate::{Conversation, Fingerprint, Kind, Refusal};
use nodgate_json::Object;
use nodgate_mcp::http::HeaderMap;
use nodgate_mcp::message::{self, REFUSED, SERVER_FAILED};
use nodgate_mcp::{Client, Frame, Lane, Turn, method};

use crate::agent::Agent;
use crate::own;
use crate::session::Session;

/// Claude Desktop. One server process serves all its chats, and it may declare forms and show none.
const DESKTOP: &str = "claude-ai";

const SESSION_ENDED: &str = "nodgate ended the session while this call waited for an answer, so it was not finished.";

/// The key of a refusal's decision in `_meta`.
pub const DECISION: &str = "nodgate/decision";

pub(crate) struct Exchange {
    pub(crate) frame: Frame,
    pub(crate) turn: Turn,
    pub(crate) client: Arc<Client>,
    pub(crate) conversation: Conversation,
    /// As in `Post`.
    pub(crate) mirrored: Option<HeaderMap>,
    /// Set where the turn is the server's.
    agents_lane: Option<Lane>,
}

/// Why a call ends without the server's result.
pub(crate) enum Stop {
    Refused(Refusal),
    /// A refusal that the protocol wants as an error with this code.
    Invalid(i64, Refusal),
    Failed(String),
    /// Nobody is left to reply to.
    Abandoned,
}

impl Exchange {
    pub(crate) fn new(agent: &Agent, frame: Frame, turn: Turn, mirrored: Option<HeaderMap>) -> Self {
        let meta = frame.object("_meta");
        let client = Client::from_meta(&meta).map_or_else(|| agent.legacy_client(), Arc::new);
        let chat = meta.text("sessionId").or_else(|| meta.text("threadId")).filter(|id| (1..=256).contains(&id.len()));
        let conversation = chat.map_or_else(|| connection(agent, &client), |id| Conversation::Named(id.into()));
        Self { frame, turn, client, conversation, mirrored, agents_lane: None }
    }

    /// A legacy server's request, which names no chat, and whose `_meta` says nothing of the agent.
    pub(crate) fn from_server(agent: &Agent, frame: Frame, turn: Turn, lane: Lane) -> Self {
        let client = agent.legacy_client();
        Self { frame, turn, conversation: connection(agent, &client), client, mirrored: None, agents_lane: Some(lane) }
    }

    /// The way to the agent.
    pub(crate) fn lane(&self) -> &Lane {
        self.agents_lane.as_ref().unwrap_or(self.turn.lane())
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.frame.method() {
            Some(method::CALL_TOOL) => Kind::Tool,
            Some(method::READ_RESOURCE | method::GET_PROMPT) => Kind::Fetch,
            _ => Kind::Method,
        }
    }

    /// `None` for a `tools/call` that names no tool.
    pub(crate) fn tool(&self) -> Option<Cow<'_, str>> {
        if self.kind() == Kind::Tool { self.frame.text("name") } else { self.frame.method().map(Into::into) }
    }

    pub(crate) fn arguments(&self) -> Cow<'_, str> {
        match self.kind() {
            Kind::Tool => self.frame.field("arguments").filter(|json| *json != "null").unwrap_or("{}").into(),
            _ => self.frame.body().without(&["_meta", "requestState", "inputResponses"]).into(),
        }
    }

    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        Fingerprint::of(self.kind(), &self.tool()?, &self.arguments()).ok()
    }

    pub(crate) fn may_hide_forms(&self) -> bool {
        self.client.is_named(DESKTOP)
    }

    /// Replaces the two fields with which a modern request carries on an earlier one.
    pub(crate) fn set_input(&mut self, state: Option<&str>, responses: Option<&str>) {
        let [state, responses] = [state, responses].map(|json| json.map(String::from));
        let edit = self.frame.clone();
        self.frame =
            edit.with_body(|body| body.with_some("requestState", state).with_some("inputResponses", responses));
    }

    /// Records that the request was malformed.
    pub(crate) fn refuse_invalid(&self, session: &Session, problem: String) -> Refusal {
        let (caller, server) = (&session.agent.caller, session.upstream.server());
        session.gate.refuse_invalid(caller, &server, self.tool().as_deref(), &self.conversation, problem)
    }

    pub(crate) async fn stop(&mut self, stop: Stop) {
        let (code, text, meta) = match &stop {
            Stop::Refused(refusal) => (REFUSED, &*refusal.text, Some(decision(refusal))),
            Stop::Invalid(code, refusal) => (*code, &*refusal.text, Some(decision(refusal))),
            Stop::Failed(text) => (SERVER_FAILED, &**text, None),
            // Over HTTP it is we who left, and the client still waits.
            Stop::Abandoned if self.turn.lane().is_own_stream() => (SERVER_FAILED, SESSION_ENDED, None),
            Stop::Abandoned => return,
        };
        let line = match self.kind() {
            Kind::Tool if !matches!(stop, Stop::Invalid(..)) => {
                message::tool_error(self.turn.id(), self.client.era, text, meta)
            }
            _ => message::error(Some(self.turn.id()), code, text, meta),
        };
        self.turn.reply(line).await;
    }
}

pub(crate) fn decision(refusal: &Refusal) -> Object<'static> {
    Object::default().with(DECISION, serde_json::json!(refusal).to_string())
}

/// Each `nodgate call` is a connection but no chat, or a limit for each session would never be reached.
fn connection(agent: &Agent, client: &Client) -> Conversation {
    if client.is_named(DESKTOP) || client.is_named(own::NAME) { Conversation::Unknown } else { agent.chat.clone() }
}
