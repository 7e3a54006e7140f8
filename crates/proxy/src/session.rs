//! What lies between an agent and one server.

use std::sync::Arc;

use nodgate_gate::{Gate, Listing, Server};
use nodgate_mcp::http::HeaderMap;
use nodgate_mcp::{Frame, Turn};
use parking_lot::Mutex;

use crate::agent::Agent;
use crate::cards::Cards;
use crate::exchange::Exchange;
use crate::legs::Legs;
use crate::link::Plain;
use crate::listeners::Listeners;
use crate::notices::Notices;
use crate::standing::Standing;
use crate::upstream::Upstream;
use crate::{calls, housekeeping};

pub(crate) struct Session {
    pub(crate) gate: Arc<Gate>,
    pub(crate) agent: Arc<Agent>,
    pub(crate) upstream: Upstream,
    pub(crate) cards: Cards,
    pub(crate) legs: Legs,
    pub(crate) listeners: Listeners,
    pub(crate) notices: Notices,
    /// Which tools the agent is known to be shown.
    pub(crate) shown: Mutex<Option<Listing>>,
}

impl Session {
    /// Starts nothing yet.
    pub(crate) fn new(agent: Arc<Agent>, server: Arc<Server>, standing: Standing) -> Arc<Self> {
        let (gate, upstream) = (agent.host.gate.clone(), Upstream::new(server, standing));
        let (cards, legs, listeners, notices, shown) = Default::default();
        Arc::new(Self { gate, agent, upstream, cards, legs, listeners, notices, shown })
    }

    /// `mirrored` is as in `Post`.
    pub(crate) fn serve(self: &Arc<Self>, request: Frame, turn: Turn, mirrored: Option<HeaderMap>) {
        match Plain::new(request) {
            Ok(request) => self.agent.work.spawn(housekeeping::serve(self.clone(), request, turn)),
            Err(call) => {
                let exchange = Exchange::new(&self.agent, *call, turn, mirrored);
                self.agent.work.spawn(calls::serve(self.clone(), exchange))
            }
        };
    }
}
