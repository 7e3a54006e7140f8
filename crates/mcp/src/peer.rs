//! The other end of a connection, and the requests that we put to it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nodgate_json::Object;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::http::Remote;
use crate::turn::Open;
use crate::{Failure, Id, Mailbox, Outlet, Part, Reply, Writer, message, method};

pub struct Peer {
    channel: Channel,
    /// `None` once no more replies can come.
    awaited: Mutex<Option<HashMap<Id, oneshot::Sender<Reply>>>>,
    pub(crate) turns: Mutex<HashMap<Id, Open>>,
    id_prefix: String,
    ids_made: AtomicU64,
}

/// How a message that belongs to no request reaches the peer.
pub enum Channel {
    Lines(Writer),
    /// A server over HTTP.
    Remote(Arc<Remote>),
    /// A legacy client over HTTP.
    Session(Arc<Mailbox>),
    /// Modern clients over HTTP. Each hears only of its own requests, whose ids may be those of another's.
    Shared,
}

/// The way to the peer for what belongs to one request: its own stream while it has one, or else the channel.
#[derive(Clone)]
pub struct Lane {
    pub(crate) peer: Arc<Peer>,
    pub(crate) outlet: Option<Outlet>,
}

/// Stops awaiting a reply, however the wait ends.
struct Awaiting<'a>(&'a Peer, &'a Id);

impl Peer {
    /// `id_prefix` must be one that no other sender on this connection would use.
    pub fn new(channel: Channel, id_prefix: String) -> Arc<Self> {
        let awaited = Mutex::new(Some(HashMap::new()));
        Arc::new(Self { channel, awaited, turns: Mutex::default(), id_prefix, ids_made: AtomicU64::new(0) })
    }

    pub fn fresh_id(&self) -> Id {
        Id::from_text(&format!("{}-{}", self.id_prefix, self.ids_made.fetch_add(1, Ordering::Relaxed)))
    }

    /// Sends a message that needs no reply. A peer that has gone is noticed by its reader.
    pub async fn tell(&self, line: String) {
        let _ = self.send(line, None).await;
    }

    /// Sends a request and awaits its reply. If `cancelled` first gives the `params` of a notice, that is sent on.
    pub async fn ask(&self, id: &Id, line: String, cancelled: impl Future<Output = String>) -> Reply {
        self.ask_on(None, id, line, cancelled).await
    }

    /// Tells the peer that we no longer want the reply to a request. `params` are JSON.
    pub async fn withdraw(&self, id: &Id, params: &str) {
        self.tell(cancellation(id, params)).await;
    }

    /// Hands a reply to whoever awaits it. One that nobody awaits is dropped.
    pub fn resolve(&self, id: &Id, reply: Reply) {
        if let Some(sender) = self.stop_awaiting(id) {
            let _ = sender.send(reply);
        }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.channel, Channel::Shared)
    }

    /// Whether a client holds the session's own stream open.
    pub fn is_listening(&self) -> bool {
        matches!(&self.channel, Channel::Session(mailbox) if mailbox.outlet().is_some())
    }

    /// The peer will say no more, so all that awaits a reply is lost.
    pub fn fall_silent(&self) {
        self.awaited.lock().take();
    }

    pub fn is_silent(&self) -> bool {
        self.awaited.lock().is_none()
    }

    /// Closes our side of the stream, or ends the session. Replies may still come.
    pub async fn hang_up(&self) {
        match &self.channel {
            Channel::Lines(writer) => writer.close().await,
            Channel::Remote(remote) => Box::pin(remote.end_session()).await,
            Channel::Session(mailbox) => mailbox.close(),
            Channel::Shared => {}
        }
    }

    async fn ask_on(
        &self,
        outlet: Option<&Outlet>,
        id: &Id,
        line: String,
        cancelled: impl Future<Output = String>,
    ) -> Reply {
        let (sender, reply) = oneshot::channel();
        self.awaited.lock().as_mut().ok_or_else(Failure::stopped)?.insert(id.clone(), sender);
        let _awaiting = Awaiting(self, id);
        self.send(line, outlet).await?;
        tokio::select! {
            biased;
            reply = reply => reply.unwrap_or_else(|_| Err(Failure::stopped_midway())),
            params = cancelled => {
                let _ = self.send(cancellation(id, &params), outlet).await;
                Err(Failure::Cancelled)
            }
        }
    }

    async fn send(&self, line: String, outlet: Option<&Outlet>) -> Result<(), Failure> {
        let Some(line) = offer(line, outlet).await else { return Ok(()) };
        match &self.channel {
            Channel::Lines(writer) => writer.send(line).await.map_err(|_| Failure::stopped()),
            Channel::Remote(remote) => Box::pin(remote.deliver(line)).await,
            Channel::Session(mailbox) => {
                let open = || self.turns.lock().values().filter_map(|turn| turn.outlet.clone()).find(Outlet::is_open);
                let Some(line) = offer(line, mailbox.outlet().or_else(open).as_ref()).await else { return Ok(()) };
                mailbox.keep(line).then_some(()).ok_or_else(Failure::stopped)
            }
            Channel::Shared => Err(Failure::stopped()),
        }
    }

    fn stop_awaiting(&self, id: &Id) -> Option<oneshot::Sender<Reply>> {
        self.awaited.lock().as_mut()?.remove(id)
    }
}

impl Lane {
    pub async fn tell(&self, line: String) {
        let _ = self.peer.send(line, self.outlet.as_ref()).await;
    }

    /// As `Peer::ask`.
    pub async fn ask(&self, id: &Id, line: String, cancelled: impl Future<Output = String>) -> Reply {
        self.peer.ask_on(self.outlet.as_ref(), id, line, cancelled).await
    }

    pub fn leads_to_same_peer(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.peer, &other.peer)
    }

    /// Whether the request has a stream of its own, which the client holds open until there is a reply.
    pub fn is_own_stream(&self) -> bool {
        self.outlet.is_some()
    }
}

impl Drop for Awaiting<'_> {
    fn drop(&mut self) {
        self.0.stop_awaiting(self.1);
    }
}

/// Gives the line back unless the outlet took it.
async fn offer(line: String, outlet: Option<&Outlet>) -> Option<String> {
    let Some(outlet) = outlet else { return Some(line) };
    let (Part::Aside(line) | Part::Reply(line)) = outlet.send(Part::Aside(line)).await.err()?;
    Some(line)
}

fn cancellation(id: &Id, params: &str) -> String {
    message::notification(method::CANCELLED, Object::parse(params).unwrap_or_default().with("requestId", id.json()))
}
