//! The connection to one run of a server. A call can be sent on it only with a `Permit`.

use std::future::pending;
use std::sync::{Arc, OnceLock};

use nodgate_gate::{Permit, Receipt, Server, Way, random_hex, visible};
use nodgate_json::{Object, quote};
use nodgate_mcp::{
    Client, Failure, Frame, Id, LEGACY_VERSIONS, Peer, Reader, Reply, ServerProcess, Turn, message, method,
};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::bridge::{self, Bridge};
use crate::tasks::Tasks;
use crate::tool_list::ToolList;

pub(crate) struct Link {
    pub(crate) server: Arc<Server>,
    pub(crate) tools: ToolList,
    /// Set where the agent is legacy and the server only modern.
    pub(crate) bridge: OnceLock<Bridge>,
    pub(crate) tasks: Tasks,
    peer: Arc<Peer>,
    calls: TaskTracker,
}

/// A message from the agent that is not a call, and so needs no permit.
#[derive(Clone)]
pub(crate) struct Plain(Frame);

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

    pub(crate) fn frame(&self) -> &Frame {
        &self.0
    }
}

impl Link {
    pub(crate) fn start(server: Arc<Server>) -> Result<(Arc<Self>, ServerProcess, Reader), String> {
        let Way::Command { program, args, env } = &server.launch.way else {
            return Err(format!("{} is a remote server, which cannot be started", server.name));
        };
        let (child, reader, writer) = ServerProcess::start(program, args, env, &server.launch.folder)
            .map_err(|error| format!("cannot start `{}` for {}: {error}", visible(program), server.name))?;
        // Our ids share the connection with the agent's, so it must not be able to guess them.
        let peer = Peer::new(writer, format!("nodgate-{}", random_hex(8).map_err(|error| error.to_string())?));
        let (tools, bridge, tasks, calls) = Default::default();
        Ok((Arc::new(Self { server, tools, bridge, tasks, peer, calls }), child, reader))
    }

    pub(crate) async fn call(&self, permit: Permit, id: &Id, turn: &Turn) -> (Reply, Receipt) {
        let (line, receipt) = permit.redeem();
        (self.calls.track_future(self.send(id, line, turn)).await, receipt)
    }

    pub(crate) async fn relay(&self, request: &Plain, turn: &Turn) -> Reply {
        self.send(turn.id(), request.0.line().into(), turn).await
    }

    pub(crate) async fn notify(&self, notification: Plain) {
        self.peer.tell(notification.0.into_line()).await;
    }

    /// Sends a request that the agent sent to an earlier run of the server.
    pub(crate) async fn replay(&self, request: &Plain) -> Reply {
        let id = self.fresh_id();
        self.peer.ask(&id, self.for_server(request.0.clone().into_line_with_id(&id)), pending()).await
    }

    /// A request of our own, made in the era and with the capabilities of `client`.
    pub(crate) async fn ask(&self, request: Own, params: Object<'_>, client: &Client) -> Reply {
        self.ask_until(request, params, client, pending()).await
    }

    pub(crate) async fn ask_until(
        &self,
        request: Own,
        params: Object<'_>,
        client: &Client,
        cancelled: impl Future<Output = String>,
    ) -> Reply {
        let is_modern = client.era == nodgate_mcp::Era::Modern || request == Own::Discover;
        let params = params.with_some("_meta", is_modern.then(|| client.introduce(Object::default()).to_string()));
        let id = self.fresh_id();
        self.peer.ask(&id, self.for_server(message::request(&id, request.method(), params)), cancelled).await
    }

    /// Follows up the reply to an `initialize` that we sent with `params`: confirms it, or else bridges the link.
    pub(crate) async fn complete_handshake(&self, reply: Reply, params: &Object<'_>) -> Result<(), String> {
        if reply.map_err(|failure| explain(&failure))?.is_error() {
            return bridge::open(self, params).await.map(drop).ok_or("it refused the handshake".into());
        }
        self.peer.tell(message::notification(method::INITIALIZED, Object::default())).await;
        Ok(())
    }

    pub(crate) fn fresh_id(&self) -> Id {
        self.peer.fresh_id()
    }

    /// Takes in a response or a cancellation. Gives back any other message.
    pub(crate) fn absorb(&self, frame: Frame) -> Option<Frame> {
        match (frame.method(), frame.id().cloned()) {
            (None, Some(id)) => self.peer.resolve(&id, Ok(frame)),
            (Some(method::CANCELLED), None) if self.peer.cancel_turn(&frame) => {}
            _ => return Some(frame),
        }
        None
    }

    pub(crate) fn fail(&self, id: &Id, failure: Failure) {
        self.peer.resolve(id, Err(failure));
    }

    pub(crate) fn begin_turn(&self, id: &Id) -> Option<Turn> {
        self.peer.begin_turn(id)
    }

    pub(crate) fn is_down(&self) -> bool {
        self.peer.is_silent()
    }

    /// The server's output has ended.
    pub(crate) async fn go_down(&self) {
        self.peer.fall_silent();
        self.peer.cancel_all_turns();
        self.tasks.abandon_all();
        self.hang_up().await;
    }

    /// Ends a server that has been replaced, once its calls have their replies or the session ends.
    pub(crate) async fn retire(self: Arc<Self>, leaving: CancellationToken) {
        self.calls.close();
        leaving.run_until_cancelled(self.calls.wait()).await;
        self.hang_up().await;
    }

    /// Closes the server's input, which ends it.
    pub(crate) async fn hang_up(&self) {
        self.peer.hang_up().await;
    }

    async fn send(&self, id: &Id, line: String, turn: &Turn) -> Reply {
        if turn.is_cancelled() {
            return Err(Failure::NotSent);
        }
        self.peer.ask(id, self.for_server(line), turn.cancelled()).await
    }

    fn for_server(&self, line: String) -> String {
        match self.bridge.get() {
            Some(bridge) => bridge.modernise(&line),
            None => line,
        }
    }
}

/// The requests that we make by ourselves. None is a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Own {
    Initialize,
    Discover,
    ListTools,
    Listen,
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

/// How nodgate names itself where it is the client.
pub(crate) const OWN_NAME: &str = "nodgate";

/// The `params` of an `initialize` of our own. `capabilities` are JSON.
pub(crate) fn greeting(capabilities: &'static str) -> Object<'static> {
    Object::default()
        .with("protocolVersion", quote(LEGACY_VERSIONS[0]))
        .with("capabilities", capabilities)
        .with("clientInfo", json!({ "name": OWN_NAME, "version": env!("CARGO_PKG_VERSION") }).to_string())
}

/// Why there is no reply, for a message to the agent.
pub(crate) fn explain(failure: &Failure) -> String {
    match failure {
        Failure::NotSent | Failure::Lost => "the server stopped before it replied; its log may say why".into(),
        Failure::Cancelled => "the request was cancelled".into(),
        Failure::Unreadable(problem) => format!("the server's reply is unusable, since {problem}"),
    }
}
