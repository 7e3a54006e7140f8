//! A modern agent's `subscriptions/listen` requests, which stay open across runs of the server.

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use nodgate_json::{Object, items, text};
use nodgate_mcp::{Era, Failure, Frame, Id, Lane, Reply, Turn, message, meta, method};
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::agent::Agent;
use crate::bridge::to_legacy;
use crate::link::{Link, Plain};
use crate::own;
use crate::session::Session;

/// Before a remote server's stream of notices is opened again.
pub(crate) const REOPEN: Duration = Duration::from_secs(2);

/// By the id under which the server knows each.
#[derive(Default)]
pub(crate) struct Listeners(Mutex<HashMap<Id, Listener>>);

#[derive(Clone)]
pub(crate) struct Listener {
    /// The id under which the agent knows it.
    id: Id,
    lane: Lane,
    /// JSON.
    filter: String,
    is_acknowledged: bool,
}

/// Ends a listener's entry, however the wait ends.
pub(crate) struct Entry<'a>(&'a Listeners, &'a Id);

/// Gives the reply with which the subscription ends, if it is to have one.
pub(crate) async fn listen(session: &Arc<Session>, request: &Plain, turn: &Turn, listener: Listener) -> Option<Reply> {
    // Behind the combined endpoint it is acknowledged already, and waits for a server that cannot be started yet.
    let is_patient = listener.is_acknowledged;
    let _entry = session.listeners.enter(turn.key(), listener);
    let across_runs = async {
        let mut link = match session.link(Era::Modern).await {
            Ok(link) => link,
            Err(_) if is_patient => session.upstream.successor(session.upstream.current().as_ref()).await?,
            Err(failure) => return Some(Err(failure)),
        };
        loop {
            let reply = match link.to_legacy.get() {
                Some(_) => {
                    to_legacy::subscribe(&link, &request.frame().object("notifications")).await;
                    session.listeners.acknowledge(turn.key()).await;
                    None
                }
                None => Some(link.relay(request, Some(turn)).await),
            };
            match reply {
                None | Some(Err(Failure::Lost(_) | Failure::NotRun(_))) => {}
                Some(Err(Failure::Cancelled)) => return None,
                Some(reply) => return Some(reply.map(|reply| with_subscription(reply, turn.id()))),
            }
            let may_reopen = link.is_remote() && !link.is_down() && reply.is_some();
            tokio::select! {
                next = session.upstream.successor(Some(&link)) => link = next?,
                () = async { if may_reopen { sleep(REOPEN).await } else { pending().await } } => {}
                _ = turn.cancelled() => return None,
            }
        }
    };
    session
        .agent
        .leaving
        .run_until_cancelled(across_runs)
        .await
        .unwrap_or_else(|| Some(farewell(turn, request.frame())))
}

/// The reply that ends a subscription in good order.
pub(crate) fn farewell(turn: &Turn, request: &Frame) -> Reply {
    own::reply(turn.id(), own::complete(Object::default().with("_meta", tag(turn.id())), request))
}

impl Listener {
    pub(crate) fn new(request: &Frame, turn: &Turn) -> Self {
        let filter = request.object("notifications").to_string();
        Self { id: turn.id().clone(), lane: turn.lane().clone(), filter, is_acknowledged: false }
    }

    fn wants(&self, notice: &Frame) -> bool {
        let filter = Object::parse(&self.filter).unwrap_or_default();
        let uris = || filter.get("resourceSubscriptions").and_then(items).unwrap_or_default();
        match method::LIST_CHANGES.iter().find(|(change, _)| notice.method() == Some(change)) {
            Some((_, list)) => filter.flag(list) == Some(true),
            None => {
                notice.method() == Some(method::RESOURCE_UPDATED)
                    && uris().iter().any(|uri| text(uri) == notice.text("uri"))
            }
        }
    }

    async fn tell(&self, notice: Frame) {
        self.lane.tell(notice.with_meta(meta::SUBSCRIPTION, self.id.json()).into_line()).await;
    }
}

impl Listeners {
    pub(crate) fn enter<'a>(&'a self, key: &'a Id, listener: Listener) -> Entry<'a> {
        self.0.lock().insert(key.clone(), listener);
        Entry(self, key)
    }

    /// Acknowledges in our own name, unless that has been done. Gives the listener as it then is.
    pub(crate) async fn acknowledge(&self, key: &Id) -> Option<Listener> {
        let (listener, is_news) = self.mark_acknowledged(key)?;
        if is_news {
            let params = Object::default().with("notifications", &*listener.filter).with("_meta", tag(&listener.id));
            listener.lane.tell(message::notification(method::LISTENING, params)).await;
        }
        Some(listener)
    }

    /// Passes on a notice that belongs to one of the agent's subscriptions. Gives back any other.
    pub(crate) async fn pass_on(&self, notice: Frame) -> Option<Frame> {
        let is_acknowledgement = notice.method() == Some(method::LISTENING);
        let key = notice.object("_meta").get(meta::SUBSCRIPTION).and_then(Id::parse);
        match key.and_then(|key| self.mark_acknowledged(&key)) {
            // The agent has had one from an earlier run.
            Some((_, false)) if is_acknowledgement => {}
            Some((listener, _)) => listener.lane.tell(with_subscription(notice, &listener.id).into_line()).await,
            None => return (!is_acknowledgement).then_some(notice),
        }
        None
    }

    /// A modern server on stdio ends a subscription by cancelling the request that opened it.
    pub(crate) async fn end(&self, link: &Link, cancellation: Frame) {
        let Some(key) = cancellation.cancelled_id() else { return };
        let Some(listener) = self.0.lock().remove(&key) else { return };
        link.fail(&key, Failure::Cancelled);
        // On a stream of its own, the end of the stream says so.
        if !listener.lane.is_own_stream() {
            listener.lane.tell(cancellation.into_line()).await;
        }
    }

    /// Gives a notice that names no subscription to each that asks for its kind.
    pub(crate) async fn share(&self, notice: &Frame) {
        for listener in self.wanting(notice) {
            listener.tell(notice.clone()).await;
        }
    }

    /// Tells the agent, in whichever era it listens, that a list has changed.
    pub(crate) fn announce(&self, agent: &Agent, change: &str) {
        let Ok(notice) = Frame::parse(message::notification(change, Object::default())) else { return };
        for listener in self.wanting(&notice) {
            let notice = notice.clone();
            agent.work.spawn(async move { listener.tell(notice).await });
        }
        if agent.introduced.lock().is_some() {
            let peer = agent.peer.clone();
            agent.work.spawn(async move { peer.tell(notice.into_line()).await });
        }
    }

    fn wanting(&self, notice: &Frame) -> Vec<Listener> {
        self.0.lock().values().filter(|listener| listener.is_acknowledged && listener.wants(notice)).cloned().collect()
    }

    /// Gives the listener, and whether this is news to it.
    fn mark_acknowledged(&self, key: &Id) -> Option<(Listener, bool)> {
        let mut listeners = self.0.lock();
        let listener = listeners.get_mut(key)?;
        let is_news = !std::mem::replace(&mut listener.is_acknowledged, true);
        Some((listener.clone(), is_news))
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(self.1);
    }
}

/// The message with `id` in place of any other subscription that it names.
fn with_subscription(message: Frame, id: &Id) -> Frame {
    let is_other = message.object("_meta").get(meta::SUBSCRIPTION).is_some_and(|named| named != id.json());
    if is_other { message.with_meta(meta::SUBSCRIPTION, id.json()) } else { message }
}

fn tag(id: &Id) -> Object<'_> {
    Object::default().with(meta::SUBSCRIPTION, id.json())
}
