//! The connection to one run of a server. A call can be sent on it only with a `Permit`.

mod remote;
mod start;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};

use nodgate_gate::{Outcome, Permit, Receipt, Server, Supplied};
use nodgate_json::Object;
use nodgate_mcp::{Client, Era, Failure, Frame, Id, Peer, Reply, Secrets, Turn, message, method};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::remote::Posting;
use crate::bridge::pushed::Askable;
use crate::bridge::to_legacy;
use crate::bridge::to_modern::{self, ToModern};
use crate::own::{self, Introduction};
use crate::session::Session;
use crate::standing::Standing;
use crate::tasks::Tasks;
use crate::tool_list::ToolList;

pub(crate) struct Link {
    pub(crate) server: Arc<Server>,
    /// What it was started with, where the server names secrets.
    pub(crate) supplied: Option<Supplied>,
    /// Gone, where the server is only surveyed.
    pub(crate) session: Weak<Session>,
    pub(crate) standing: Arc<Mutex<Standing>>,
    pub(crate) tools: ToolList,
    /// Set where the agent is legacy and the server only modern.
    pub(crate) to_modern: OnceLock<ToModern>,
    /// Set where the agent is modern and the server only legacy.
    pub(crate) to_legacy: OnceLock<Introduction>,
    pub(crate) askable: Askable,
    /// Whether the server has been asked which of the two it is.
    pub(crate) is_probed: AtomicBool,
    pub(crate) tasks: Tasks,
    peer: Arc<Peer>,
    posting: Option<Posting>,
    secrets: Secrets,
    calls: TaskTracker,
}

/// A message that is not a call, and so needs no permit.
#[derive(Clone)]
pub(crate) struct Plain(Frame);

/// The requests that we make by ourselves. None is a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Own {
    Initialize,
    Discover,
    ListTools,
    Listen,
}

/// When a request to a remote server may be sent a second time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Resend {
    /// It is itself part of setting up a session.
    Never,
    /// Only if the server turned it away because the session had expired.
    IfUnread,
    /// It only reads.
    EvenIfLost,
}

impl Plain {
    /// Gives the frame back if it is, or might be taken for, a call.
    pub(crate) fn new(frame: Frame) -> Result<Self, Box<Frame>> {
        let name = frame.method().unwrap_or_default();
        let is_plain = match frame.id() {
            Some(_) => method::HOUSEKEEPING.contains(&name),
            None => method::like(name, method::CALLS).is_none(),
        };
        if is_plain { Ok(Self(frame)) } else { Err(frame.into()) }
    }

    pub(crate) fn parse(line: String) -> Option<Self> {
        Self::new(Frame::parse(line).ok()?).ok()
    }

    #[must_use]
    pub(crate) fn with_id(&self, id: &Id) -> Self {
        Self(self.0.clone().with_id(id))
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.0
    }

    pub(crate) fn era(&self) -> Era {
        if self.0.modern_version().is_some() { Era::Modern } else { Era::Legacy }
    }
}

impl Link {
    /// `request` is the frame that the permit is for.
    pub(crate) fn call(
        self: &Arc<Self>,
        permit: Permit,
        request: &Frame,
        turn: &Turn,
    ) -> (impl Future<Output = Reply>, Receipt) {
        let (line, receipt) = permit.redeem();
        let resend = if receipt.only_reads() { Resend::EvenIfLost } else { Resend::IfUnread };
        (self.calls.track_future(self.send(request, line, Some(turn), resend)), receipt)
    }

    pub(crate) async fn relay(self: &Arc<Self>, request: &Plain, turn: Option<&Turn>) -> Reply {
        let resend = match request.0.method().unwrap_or_default() {
            method::INITIALIZE => Resend::Never,
            name if method::CACHEABLE.contains(&name) => Resend::EvenIfLost,
            _ => Resend::IfUnread,
        };
        self.send(&request.0, request.0.line().into(), turn, resend).await
    }

    pub(crate) async fn notify(self: &Arc<Self>, notification: Plain) {
        let ends_handshake = notification.0.method() == Some(method::INITIALIZED);
        self.peer.tell(notification.0.into_line()).await;
        if ends_handshake {
            self.open_stream();
        }
    }

    /// Sends a request that the agent sent to an earlier run of the server, or in an earlier session with it.
    pub(crate) async fn replay(self: &Arc<Self>, request: &Plain) -> Reply {
        let Plain(request) = request.with_id(&self.fresh_id());
        self.send(&request, request.line().into(), None, Resend::Never).await
    }

    /// A request of our own, made in the era and with the capabilities of `client`.
    pub(crate) async fn ask(
        self: &Arc<Self>,
        request: Own,
        params: Object<'_>,
        client: &Client,
        turn: Option<&Turn>,
    ) -> Reply {
        let is_modern = client.era == Era::Modern || request == Own::Discover;
        let params = params.with_some("_meta", is_modern.then(|| client.introduce(Object::default()).to_string()));
        let request = own::frame(message::request(&self.fresh_id(), request.method(), params))?;
        self.relay(&Plain(request), turn).await
    }

    /// Follows up the reply to an `initialize` that we sent with `params`: confirms it, or else bridges the link.
    pub(crate) async fn complete_handshake(self: &Arc<Self>, reply: Reply, params: &Object<'_>) -> Result<(), Failure> {
        if let Some(said) = reply?.error_message() {
            let refused = || Failure::NotRun(format!("it refused the handshake ({said})"));
            return to_modern::open(self, params).await.map(drop).ok_or_else(refused);
        }
        self.confirm_handshake().await;
        Ok(())
    }

    pub(crate) async fn confirm_handshake(self: &Arc<Self>) {
        if let Some(notification) = Plain::parse(message::notification(method::INITIALIZED, Object::default())) {
            self.notify(notification).await;
        }
    }

    pub(crate) fn fresh_id(&self) -> Id {
        self.peer.fresh_id()
    }

    /// Takes in a response or a cancellation. Gives back any other message.
    pub(crate) fn absorb(&self, frame: Frame) -> Option<Frame> {
        match (frame.method(), frame.id().cloned()) {
            (None, Some(id)) => self.peer.resolve(&id, Ok(frame)),
            (Some(method::CANCELLED), None) if self.peer.heed(&frame) => {}
            _ => return Some(frame),
        }
        None
    }

    pub(crate) fn fail(&self, id: &Id, failure: Failure) {
        self.peer.resolve(id, Err(failure));
    }

    pub(crate) fn begin_turn(&self, id: &Id) -> Option<Turn> {
        self.peer.begin_bare_turn(id)
    }

    /// `text` without the secrets and tokens that the server was given.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.posting.as_ref().map_or_else(|| self.secrets.redact(text), |posting| posting.secrets().redact(text))
    }

    /// A server that fails or logs is apt to quote what it was given.
    pub(crate) fn without_secrets(&self, message: Frame) -> Reply {
        let may_quote = match message.method() {
            Some(name) => name == method::LOG || name == method::PROGRESS,
            None => crate::calls::outcome(&message) != Outcome::Ok,
        };
        let clean = may_quote.then(|| self.redact(message.line())).filter(|clean| clean != message.line());
        clean.map_or(Ok(message), own::frame)
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.posting.is_some()
    }

    pub(crate) fn is_down(&self) -> bool {
        self.peer.is_silent()
    }

    /// Nothing more will be heard from the server, so all that waits for it is lost.
    pub(crate) fn give_up(&self) {
        self.peer.fall_silent();
        self.peer.cancel_all_turns();
        self.tasks.abandon_all();
    }

    /// Ends a server that is no longer wanted, once its calls have their replies or the session ends.
    pub(crate) async fn retire(self: Arc<Self>, leaving: CancellationToken) {
        self.calls.close();
        leaving.run_until_cancelled(self.calls.wait()).await;
        self.hang_up().await;
    }

    /// Closes a local server's input, which ends it, or ends the session with a remote one.
    pub(crate) async fn hang_up(&self) {
        self.peer.hang_up().await;
        if let Some(posting) = &self.posting {
            self.give_up();
            posting.close();
        }
    }

    async fn send(self: &Arc<Self>, request: &Frame, line: String, turn: Option<&Turn>, resend: Resend) -> Reply {
        let id = request.id().filter(|_| !turn.is_some_and(Turn::is_cancelled));
        let id = id.ok_or_else(|| Failure::NotRun("it was cancelled".into()))?;
        let (line, is_bridged_to_legacy) = match (self.to_modern.get(), self.to_legacy.get()) {
            (Some(bridge), _) => (bridge.adapt_request(&line, self.standing.lock().log_level()), false),
            (_, Some(_)) => (to_legacy::adapt_request(&line), true),
            _ => (line, false),
        };
        let reply = match self.posting.as_ref().filter(|posting| posting.is_streamable()) {
            Some(posting) => Box::pin(self.post(posting, request, line, turn, resend)).await?,
            None => self.peer.ask(id, line, Turn::cancellation_of(turn)).await?,
        };
        self.without_secrets(if is_bridged_to_legacy { to_legacy::adapt_reply(reply, request) } else { reply })
    }
}

impl Own {
    fn method(self) -> &'static str {
        match self {
            Self::Initialize => method::INITIALIZE,
            Self::Discover => method::DISCOVER,
            Self::ListTools => method::LIST_TOOLS,
            Self::Listen => method::LISTEN,
        }
    }
}
