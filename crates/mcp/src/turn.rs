//! A request from the peer, which is owed one reply unless it is cancelled.

use std::collections::hash_map::Entry;
use std::future::pending;
use std::sync::Arc;

use tokio::sync::watch;

use crate::{Channel, Frame, Id, Lane, Outlet, Part, Peer, meta, method};

pub struct Turn {
    lane: Lane,
    /// The id in the request as it is passed on, which no other request under way has.
    key: Id,
    /// The id that the peer gave it, where that is another.
    given: Option<Id>,
    /// The `params` of the notice that cancelled it.
    cancellation: watch::Receiver<Option<String>>,
}

/// Cancels a turn of our own when it is dropped.
pub struct Errand(Arc<Peer>);

/// What the peer keeps of a turn that is under way.
pub(crate) struct Open {
    cancellation: watch::Sender<Option<String>>,
    pub(crate) outlet: Option<Outlet>,
    /// As the peer gave it.
    progress_token: Option<Id>,
    is_subscription: bool,
}

impl Peer {
    /// Gives the request as it is to be passed on, and its turn. There is none while its id is already under way.
    pub fn begin_turn(self: &Arc<Self>, mut request: Frame, outlet: Option<Outlet>) -> (Frame, Option<Turn>) {
        let progress_token = outlet.as_ref().and_then(|_| request.progress_token());
        let given = request.id().filter(|_| self.is_shared()).cloned();
        if given.is_some() {
            // Even where it is free: the reply to a cancelled request may still come, and must find nobody.
            let key = self.fresh_id();
            request = request.with_id(&key);
            if progress_token.is_some() {
                request = request.with_meta(meta::PROGRESS_TOKEN, key.json());
            }
        }
        let is_subscription = request.method() == Some(method::LISTEN);
        let mut turn = request.id().and_then(|key| self.begin(key, outlet, progress_token, is_subscription));
        if let Some(turn) = &mut turn {
            turn.given = given;
        }
        (request, turn)
    }

    /// For a request that has no stream of its own.
    pub fn begin_bare_turn(self: &Arc<Self>, id: &Id) -> Option<Turn> {
        self.begin(id, None, None, false)
    }

    /// Acts on a cancellation notice, and returns whether its request was under way.
    pub fn heed(&self, notice: &Frame) -> bool {
        let turns = self.turns.lock();
        let turn = notice.cancelled_id().and_then(|id| turns.get(&id));
        turn.map(|turn| turn.cancellation.send_replace(Some(notice.body().to_string()))).is_some()
    }

    pub fn cancel_all_turns(&self) {
        self.turns.lock().values().for_each(|turn| drop(turn.cancellation.send_replace(Some("{}".into()))));
    }

    /// The lane for a message from the other side, and the message as the peer is to get it.
    ///
    /// `came_with` is the request on whose stream it came. On stdio, only progress says which one it belongs to.
    pub fn route(self: &Arc<Self>, mut message: Frame, came_with: Option<&Lane>) -> (Lane, Frame) {
        let turns = self.turns.lock();
        let turn = if message.method() == Some(method::PROGRESS) {
            let token = message.field(meta::PROGRESS_TOKEN).and_then(Id::parse);
            match token.as_ref().filter(|_| self.is_shared()) {
                Some(key) => turns.get(key),
                None => turns.values().find(|turn| token.is_some() && turn.progress_token == token),
            }
        } else if let Some(lane) = came_with.filter(|lane| lane.is_own_stream()) {
            return (lane.clone(), message);
        } else {
            let mut calls = turns.values().filter(|turn| !turn.is_subscription);
            let may_belong = message.id().is_some() || message.method() == Some(method::LOG);
            calls.next().filter(|_| may_belong && calls.next().is_none())
        };
        let given = turn.and_then(|turn| turn.progress_token.as_ref()).filter(|_| self.is_shared());
        if let Some(token) = given.filter(|_| message.method() == Some(method::PROGRESS)) {
            message = message.with_body(|params| params.with(meta::PROGRESS_TOKEN, token.json().to_owned()));
        }
        (Lane { peer: self.clone(), outlet: turn.and_then(|turn| turn.outlet.clone()) }, message)
    }

    fn begin(
        self: &Arc<Self>,
        id: &Id,
        outlet: Option<Outlet>,
        progress_token: Option<Id>,
        is_subscription: bool,
    ) -> Option<Turn> {
        let mut turns = self.turns.lock();
        let Entry::Vacant(entry) = turns.entry(id.clone()) else { return None };
        let (sender, cancellation) = watch::channel(None);
        entry.insert(Open { cancellation: sender, outlet: outlet.clone(), progress_token, is_subscription });
        Some(Turn { lane: Lane { peer: self.clone(), outlet }, key: id.clone(), given: None, cancellation })
    }
}

impl Turn {
    /// For a request of our own, whose reply goes nowhere.
    pub fn of_errand(id: &Id) -> (Self, Errand) {
        let peer = Peer::new(Channel::Shared, String::new());
        let (sender, cancellation) = watch::channel(None);
        let open = Open { cancellation: sender, outlet: None, progress_token: None, is_subscription: false };
        peer.turns.lock().insert(id.clone(), open);
        let lane = Lane { peer: peer.clone(), outlet: None };
        (Self { lane, key: id.clone(), given: None, cancellation }, Errand(peer))
    }

    /// For the reply.
    pub fn id(&self) -> &Id {
        self.given.as_ref().unwrap_or(&self.key)
    }

    pub fn key(&self) -> &Id {
        &self.key
    }

    /// For what comes before the reply.
    pub fn lane(&self) -> &Lane {
        &self.lane
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.borrow().is_some() || self.lifeline().is_some_and(|stream| !stream.is_open())
    }

    /// Gives the `params` of the notice, once there is one.
    pub async fn cancelled(&self) -> String {
        if let Some(stream) = self.lifeline() {
            stream.closed().await;
            return String::new();
        }
        let mut cancellation = self.cancellation.clone();
        cancellation.wait_for(Option::is_some).await.ok().and_then(|params| params.clone()).unwrap_or_default()
    }

    /// As `cancelled`, and never where there is no turn.
    pub async fn cancellation_of(turn: Option<&Self>) -> String {
        match turn {
            Some(turn) => turn.cancelled().await,
            None => pending().await,
        }
    }

    /// Sends the reply, unless the request was cancelled. The id is free again before the peer can know it.
    pub async fn reply(&mut self, line: String) {
        if self.end() && !self.is_cancelled() {
            match self.lane.outlet.take() {
                Some(outlet) => drop(outlet.send(Part::Reply(line)).await),
                None => self.lane.peer.tell(line).await,
            }
        }
    }

    /// Sends a reply that came under the id with which the request was passed on.
    pub async fn relay(&mut self, reply: Frame) {
        self.reply(reply.into_line_with_id(self.id())).await;
    }

    /// The stream by whose closing a modern client cancels.
    fn lifeline(&self) -> Option<&Outlet> {
        self.lane.outlet.as_ref().filter(|_| self.lane.peer.is_shared())
    }

    fn end(&mut self) -> bool {
        // The sender goes with the entry, and after that the id may belong to a later request.
        self.cancellation.has_changed().is_ok() && self.lane.peer.turns.lock().remove(&self.key).is_some()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.end();
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        self.0.cancel_all_turns();
    }
}
