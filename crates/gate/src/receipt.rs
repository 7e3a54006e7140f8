//! Settling: the record of what came of a call.

use std::sync::Arc;

use nodgate_policy::Finding;
use nodgate_store::{Booking, EventId, Outcome};

use crate::refusal::Subject;
use crate::upkeep::Ending;
use crate::{Fingerprint, Gate};

/// Records a call's outcome when it is dropped: `unknown`, unless it was told better.
pub struct Receipt {
    gate: Arc<Gate>,
    pub(crate) event: EventId,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) subject: Subject,
    dues: Dues,
    outcome: Outcome,
    is_deferred: bool,
}

/// What a call's admission leaves to be done when it ends.
#[derive(Default)]
pub(crate) struct Dues {
    /// The call's digest, unless it only reads.
    pub(crate) write: Option<String>,
    /// Refunded if the call never leaves.
    pub(crate) bookings: Vec<Booking>,
    /// What an allowlist that only observes would have refused it for.
    pub(crate) observed: Option<Box<Finding>>,
}

impl Receipt {
    pub(crate) fn new(gate: Arc<Gate>, event: EventId, dues: Dues, fingerprint: Fingerprint, subject: Subject) -> Self {
        Self { gate, event, fingerprint, subject, dues, outcome: Outcome::Unknown, is_deferred: false }
    }

    pub fn only_reads(&self) -> bool {
        self.dues.write.is_none()
    }

    /// Whether the call ran only because an allowlist is in observe mode.
    pub fn is_observed(&self) -> bool {
        self.dues.observed.is_some()
    }

    /// Words that for the agent.
    pub fn notice(&self) -> Option<String> {
        self.dues.observed.as_ref().map(|finding| self.subject.notice(finding))
    }

    /// Sets the outcome without writing it yet, so that the reply can go first.
    pub fn note(&mut self, outcome: Outcome) {
        self.outcome = outcome;
    }

    pub fn settle(mut self, outcome: Outcome) {
        self.note(outcome);
    }

    /// Queues the noted outcome, to share a transaction with the next admission or `Gate::record_endings`.
    pub fn defer(mut self) {
        self.is_deferred = true;
    }

    /// Settles a call that never left, and words that for the agent.
    pub fn not_sent(mut self, cause: &str) -> String {
        self.note(Outcome::NotRun);
        format!("nodgate could not send {}: {cause}. It did not run, so it is safe to try again.", self.subject)
    }

    /// Settles a call whose reply will never come, and words that for the agent.
    pub fn lost(self, cause: &str) -> String {
        let advice = match self.dues.write {
            Some(_) => {
                "Its outcome is unknown: it may have taken effect. nodgate will not send it again. Check whether it \
                 did before you repeat it; the user will be asked before the same call runs again."
            }
            None => "It only reads, so it is safe to try again.",
        };
        format!("nodgate sent {}, but {cause}. {advice}", self.subject)
    }

    /// Settles a call whose result cannot be passed on, and words that for the agent.
    pub fn withheld(mut self, cause: &str) -> String {
        self.note(Outcome::Withheld);
        let advice = if self.dues.write.is_some() {
            "Do not repeat it; check its effect."
        } else {
            "If it was too large, ask for less."
        };
        format!("The call of {} did run, but nodgate held back its result: {cause}. {advice}", self.subject)
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let Dues { write, bookings, .. } = std::mem::take(&mut self.dues);
        let refunds = if self.outcome == Outcome::NotRun { bookings } else { Vec::new() };
        let ending = Ending::Outcome { event: self.event, write, refunds, outcome: self.outcome };
        self.gate.unrecorded.lock().push(ending);
        if !self.is_deferred {
            self.gate.record_endings();
        }
    }
}
