//! Gathering the calls that arrive together onto one card.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Card, Conversation, Pending, Response};
use nodgate_mcp::log;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use crate::agent::Agent;

/// How long a card takes further calls. Once it is shown, it takes none.
const GATHERING: Duration = Duration::from_millis(50);
const MAX_CALLS: usize = 20;

#[derive(Default)]
pub(crate) struct Cards(Mutex<HashMap<Conversation, mpsc::Sender<Seat>>>);

pub(crate) struct Gathering {
    chat: Conversation,
    seats: mpsc::Receiver<Seat>,
}

/// A card that is ready to be shown, and the calls on it.
pub(crate) struct Sitting {
    pub(crate) card: Card,
    chat: Conversation,
    seats: Vec<Seat>,
}

struct Seat {
    request: Arc<Pending>,
    closed: oneshot::Sender<()>,
}

impl Cards {
    /// Gives a signal for when the card is closed and, to the first call on it, the duty of showing it.
    pub(crate) fn join(
        &self,
        agent: &Agent,
        chat: &Conversation,
        request: &Arc<Pending>,
    ) -> (oneshot::Receiver<()>, Option<Gathering>) {
        let (closed, signal) = oneshot::channel();
        let seat = Seat { request: request.clone(), closed };
        let mut cards = self.0.lock();
        cards.retain(|_, card| !card.is_closed() && card.capacity() > 0);
        let mut gathering = None;
        let card = cards.entry(chat.clone()).or_insert_with(|| {
            let (card, seats) = mpsc::channel(MAX_CALLS);
            gathering = Some(Gathering { chat: chat.clone(), seats });
            card
        });
        let _ = card.try_send(seat);
        // The next call may be another client's, which must not have to wait for this one's answer.
        if agent.peer.is_shared() && *chat == Conversation::Unknown {
            cards.remove(chat);
        }
        (signal, gathering)
    }
}

impl Gathering {
    /// `None` if no call is still waiting.
    pub(crate) async fn finish(mut self) -> Option<Sitting> {
        tokio::time::sleep(GATHERING).await;
        self.seats.close();
        let seats: Vec<Seat> = std::iter::from_fn(|| self.seats.try_recv().ok()).filter(Seat::is_taken).collect();
        let mut requests: Vec<&Pending> = Vec::new();
        for seat in &seats {
            if requests.iter().all(|request| request.id != seat.request.id) {
                requests.push(&seat.request);
            }
        }
        (!seats.is_empty()).then(|| Card::new(&requests)).map(|card| Sitting { card, chat: self.chat, seats })
    }
}

impl Sitting {
    /// Waits until no call needs the card any more.
    pub(crate) async fn deserted(&mut self) {
        for seat in &mut self.seats {
            seat.closed.closed().await;
        }
    }

    /// `None` where the form was dismissed, which is no answer.
    pub(crate) fn close(self, agent: &Agent, response: Option<Response>) {
        let taken = self.seats.iter().filter(|seat| seat.is_taken());
        let ids: BTreeSet<&str> = taken.map(|seat| seat.request.id.as_str()).collect();
        let ids = Vec::from_iter(ids);
        if let Some(Err(error)) =
            response.map(|response| agent.host.gate.answer_form(&agent.caller, &self.card, &ids, response, &self.chat))
        {
            log::note(error);
        }
        self.seats.into_iter().for_each(|seat| _ = seat.closed.send(()));
    }
}

impl Seat {
    fn is_taken(&self) -> bool {
        !self.closed.is_closed()
    }
}
