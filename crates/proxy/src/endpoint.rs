//! What an agent is connected to: one server, or all of them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use nodgate_gate::{Caller, Conversation, Server};
use nodgate_mcp::Channel;
use tokio::time::timeout;

use crate::agent::Agent;
use crate::hub::Hub;
use crate::link::Link;
use crate::session::Session;
use crate::standing::Standing;
use crate::{Host, listing};

/// For the calls that are left to be told that their server has gone.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub struct Endpoint {
    pub(crate) agent: Arc<Agent>,
    pub(crate) reach: Reach,
}

pub(crate) enum Reach {
    One(Arc<Session>),
    All(Arc<Hub>),
}

/// A server's process that no call needs just now.
pub struct IdleProcess(Arc<Link>);

impl Endpoint {
    /// For all servers, where none is given. `chat` stands for the chat where a request names none.
    pub fn new(
        host: Arc<Host>,
        caller: Arc<Caller>,
        server: Option<Arc<Server>>,
        channel: Channel,
        chat: Conversation,
    ) -> Self {
        let agent = Agent::new(host, caller, channel, chat);
        let reach = match server {
            Some(server) => Reach::One(Session::new(agent.clone(), server, Standing::default())),
            None => Reach::All(Hub::new(agent.clone())),
        };
        Self { agent, reach }
    }

    pub fn caller(&self) -> &Arc<Caller> {
        &self.agent.caller
    }

    /// Tells the agent if a change of policy has changed its lists.
    pub fn follow_policy(&self) {
        if let Reach::All(hub) = &self.reach {
            hub.follow_policy();
        }
        self.sessions().iter().for_each(|session| listing::announce_changes(session));
    }

    /// Whether a request is under way, or a stream is open.
    pub fn is_in_use(&self) -> bool {
        !self.agent.work.is_empty() || self.agent.peer.is_listening()
    }

    /// For an endpoint that is not in use.
    pub fn idle_processes(&self) -> Vec<IdleProcess> {
        let links = self.sessions().into_iter().filter_map(|session| session.upstream.current());
        links.filter(|link| !link.is_remote() && !link.is_down() && link.tasks.is_empty()).map(IdleProcess).collect()
    }

    /// Withdraws the calls that wait for a person, gives those that run up to `drain`, and ends the servers.
    pub async fn end(&self, drain: Duration) {
        let agent = &self.agent;
        agent.leave();
        let _ = timeout(drain, agent.work.wait()).await;
        join_all(self.sessions().iter().map(|session| session.upstream.stop(&agent.leaving))).await;
        // Only an agent that has stopped reading can hold up what is left.
        let _ = timeout(LAST_WORDS, agent.work.wait()).await;
        agent.peer.hang_up().await;
        let _ = timeout(LAST_WORDS, agent.work.wait()).await;
        agent.host.gate.end_chat(&agent.caller, &agent.chat);
    }

    pub(crate) fn sessions(&self) -> Vec<Arc<Session>> {
        match &self.reach {
            Reach::One(session) => vec![session.clone()],
            Reach::All(hub) => hub.sessions(),
        }
    }
}

impl IdleProcess {
    pub fn server(&self) -> &str {
        &self.0.server.name
    }

    /// It is started again at the next request.
    pub fn stop(self) {
        self.0.give_up();
        tokio::spawn(async move { self.0.hang_up().await });
    }
}
