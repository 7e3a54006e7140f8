//! The combined endpoint: one agent, and a session with each server of the policy.

mod alias;
mod listening;
mod lists;
mod member;
mod routing;

use std::collections::BTreeMap;
use std::sync::Arc;

use nodgate_json::Object;
use nodgate_mcp::http::HeaderMap;
use nodgate_mcp::{Frame, Reply, Turn, method};
use parking_lot::Mutex;
use tokio::sync::watch;

use self::lists::List;
use self::member::Member;
use crate::agent::Agent;
use crate::housekeeping::finish;
use crate::link::Plain;
use crate::listeners::Listeners;
use crate::own::{self, Introduction};
use crate::session::Session;
use crate::standing::Standing;

/// All that any server might offer, since servers come and go while a session lasts.
const CAPABILITIES: &str = concat!(
    r#"{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"#,
    r#""logging":{},"completions":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}},"#,
    r#""extensions":{"io.modelcontextprotocol/tasks":{}}}"#,
);

/// By prefix.
type Members = BTreeMap<String, Arc<Member>>;

pub(crate) struct Hub {
    agent: Arc<Agent>,
    /// `None` until the policy is first read.
    members: watch::Sender<Option<Members>>,
    /// What each new member starts with.
    standing: Mutex<Standing>,
    listeners: Listeners,
}

impl Hub {
    pub(crate) fn new(agent: Arc<Agent>) -> Arc<Self> {
        let (members, standing, listeners) = Default::default();
        Arc::new(Self { agent, members, standing, listeners })
    }

    pub(crate) fn serve(self: &Arc<Self>, request: Frame, mut turn: Turn, mirrored: Option<HeaderMap>) {
        // At once, so that no member is made before it.
        if matches!(request.method(), Some(method::INITIALIZE | method::SET_LOG_LEVEL)) {
            Plain::new(request.clone()).iter().for_each(|request| self.tell_all(request));
        }
        let hub = self.clone();
        self.agent.work.spawn(async move {
            match Box::pin(hub.answer(&request, &turn)).await {
                Some(reply) => finish(&mut turn, reply).await,
                None => match hub.route(request).await {
                    Ok((member, request)) => member.session.serve(request, turn, mirrored),
                    Err(unroutable) => turn.reply(unroutable.error(turn.id())).await,
                },
            }
        });
    }

    pub(crate) fn sessions(&self) -> Vec<Arc<Session>> {
        self.members().iter().map(|member| member.session.clone()).collect()
    }

    /// Takes in the servers that the policy has gained, and lets go of those that it has lost.
    pub(crate) fn follow_policy(&self) {
        // Calls are refused while the policy is broken, and the servers will be wanted again once it is mended.
        let Ok(servers) = self.agent.host.gate.servers() else { return };
        let mut is_news = false;
        self.members.send_if_modified(|members| {
            let is_first = members.is_none();
            let mut before = members.take().unwrap_or_default();
            let mut has_changed = false;
            let now = servers.into_iter().map(|server| {
                let prefix = alias::prefix(&server.name);
                let kept = before.remove(&prefix);
                let new =
                    || Member::new(&prefix, Session::new(self.agent.clone(), server, self.standing.lock().clone()));
                let member = kept.unwrap_or_else(new);
                has_changed |= member.follow_policy();
                (prefix, member)
            });
            *members = Some(now.collect());
            is_news = !is_first && (has_changed || !before.is_empty());
            before.into_values().for_each(Member::retire);
            is_first || is_news
        });
        if is_news {
            method::LIST_CHANGES.iter().for_each(|(change, _)| self.listeners.announce(&self.agent, change));
        }
    }

    /// The session that an alias belongs to, and the rest of the alias.
    pub(crate) fn session_for<'a>(&self, alias: &'a str) -> Option<(Arc<Session>, &'a str)> {
        self.owner_of(alias).map(|(member, name)| (member.session.clone(), name))
    }

    /// `None` for a request that is one server's to answer.
    async fn answer(&self, request: &Frame, turn: &Turn) -> Option<Reply> {
        Some(match request.method()? {
            method::INITIALIZE | method::DISCOVER => {
                own::reply(turn.id(), Introduction::ours(CAPABILITIES, None).result_for(request))
            }
            method::PING | method::SET_LOG_LEVEL => own::reply(turn.id(), Object::default()),
            method::LISTEN => self.listen(request, turn).await,
            other => self.list(List::asked_by(other)?, request, turn).await,
        })
    }

    fn tell_all(&self, request: &Plain) {
        self.standing.lock().remember(request);
        for session in self.sessions() {
            session.upstream.standing.lock().remember(request);
            if let Some(link) = session.upstream.current().filter(|link| link.to_modern.get().is_none()) {
                let request = request.clone();
                tokio::spawn(async move { link.replay(&request).await });
            }
        }
    }

    fn owner_of<'a>(&self, alias: &'a str) -> Option<(Arc<Member>, &'a str)> {
        let (prefix, name) = alias::split(alias)?;
        let find = || self.members.borrow().as_ref()?.get(prefix).cloned();
        let member = find().or_else(|| {
            self.follow_policy();
            find()
        });
        Some((member?, name))
    }

    fn switched_on(&self) -> Vec<Arc<Member>> {
        self.members().into_iter().filter(|member| member.is_switched_on()).collect()
    }

    fn members(&self) -> Vec<Arc<Member>> {
        self.members.borrow().iter().flat_map(Members::values).cloned().collect()
    }
}
