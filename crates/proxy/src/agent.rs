//! The agent's side of a session. On the combined endpoint, the sessions with all servers share it.

use std::sync::{Arc, OnceLock};

use nodgate_gate::{Caller, Conversation};
use nodgate_mcp::{Channel, Client, Peer};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Host;

pub(crate) struct Agent {
    pub(crate) host: Arc<Host>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) peer: Arc<Peer>,
    /// What stands for the chat where a request names none.
    pub(crate) chat: Conversation,
    /// The agent as it introduced itself in `initialize`.
    pub(crate) introduced: Mutex<Option<Arc<Client>>>,
    /// The agent as its first modern request showed it. A legacy server is told of this one.
    pub(crate) first_modern: OnceLock<Client>,
    pub(crate) work: TaskTracker,
    /// The agent has gone, so nothing may wait for it or for a person.
    pub(crate) leaving: CancellationToken,
}

impl Agent {
    pub(crate) fn new(host: Arc<Host>, caller: Arc<Caller>, channel: Channel, chat: Conversation) -> Arc<Self> {
        let peer = Peer::new(channel, format!("nodgate-{}", host.gate.process()));
        let (introduced, first_modern, work, leaving) = Default::default();
        Arc::new(Self { host, caller, peer, chat, introduced, first_modern, work, leaving })
    }

    pub(crate) fn legacy_client(&self) -> Arc<Client> {
        self.introduced.lock().clone().unwrap_or_default()
    }

    pub(crate) fn leave(&self) {
        self.leaving.cancel();
        self.peer.fall_silent();
        self.work.close();
    }
}
