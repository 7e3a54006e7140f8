//! A call that waits for an answer.

use std::sync::Arc;
use std::time::Duration;

use nodgate_policy::Policy;
use nodgate_store::{EventId, Time};

use crate::upkeep::Ending;
use crate::{Gate, Pending};

/// A call that waits for a person. Dropping it withdraws the call, which then never runs.
pub struct Waiting {
    place: Place,
    request: Arc<Pending>,
    policy: Arc<Policy>,
}

/// A call's place in the queue for one request.
pub(crate) struct Place {
    gate: Arc<Gate>,
    pub(crate) event: EventId,
    /// `None` once the place is vacated.
    pub(crate) request: Option<String>,
}

/// Changes whenever a waiting call might have reason to stop waiting, so that one look serves them all.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    requests: Option<(i64, i64)>,
    policy: Option<String>,
    is_attended: bool,
}

impl Gate {
    pub fn outlook(&self) -> Outlook {
        let policy = self.policy().ok().map(|policy| policy.digest().into());
        Outlook { requests: self.read(|tx| tx.requests_stamp()).ok(), policy, is_attended: self.is_attended() }
    }
}

impl Waiting {
    pub(crate) fn new(gate: Arc<Gate>, event: EventId, request: Pending, policy: Arc<Policy>) -> Box<Self> {
        let place = Place { gate, event, request: Some(request.id.clone()) };
        Box::new(Self { place, request: Arc::new(request), policy })
    }

    pub fn request(&self) -> &Arc<Pending> {
        &self.request
    }

    pub fn may_ask_in_chat(&self) -> bool {
        self.policy.consent().in_chat
    }

    /// How long to wait for an answer given outside the chat.
    pub fn hold(&self) -> Duration {
        self.policy.consent().hold
    }

    pub fn time_left(&self) -> Duration {
        self.request.expires.since(Time::now())
    }

    /// False once there is reason to admit the call again: an answer, expiry, or a change of policy.
    pub fn is_open(&self) -> bool {
        let gate = &self.place.gate;
        !self.time_left().is_zero()
            && gate.policy().is_ok_and(|policy| policy.digest() == self.policy.digest())
            && gate.read(|tx| tx.request(&self.request.id)).is_ok_and(|request| request.is_some_and(|r| r.is_open()))
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    /// The call has been decided again, so there is nothing left to withdraw.
    pub(crate) fn vacate(mut self) {
        self.place.request = None;
        self.place.gate.note_ended_request();
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some(request) = self.request.take() {
            self.gate.unrecorded.lock().push(Ending::Withdrawal { request, event: self.event });
            self.gate.record_endings();
            self.gate.note_ended_request();
        }
    }
}
