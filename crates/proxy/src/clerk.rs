//! Taking the calls of all sessions to the gate, so that those that arrive together share one transaction.

use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Admission, Call, Gate, Receipt, Waiting};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

/// How long an outcome waits for an admission whose transaction it can share.
const LINGER: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(crate) struct Clerk {
    queue: Mutex<Queue>,
    has_calls: Notify,
    has_outcomes: Notify,
}

#[derive(Default)]
struct Queue {
    calls: Vec<(Call, Option<Box<Waiting>>)>,
    callers: Vec<oneshot::Sender<Admission>>,
}

impl Clerk {
    /// `None` only while the process ends.
    pub(crate) async fn admit(&self, call: Call, waited: Option<Box<Waiting>>) -> Option<Admission> {
        let (caller, admission) = oneshot::channel();
        {
            let mut queue = self.queue.lock();
            queue.calls.push((call, waited));
            queue.callers.push(caller);
        }
        self.has_calls.notify_one();
        admission.await.ok()
    }

    /// Writes the noted outcome behind the reply.
    pub(crate) fn settle(&self, receipt: Receipt) {
        receipt.defer();
        self.has_outcomes.notify_one();
    }

    pub(crate) async fn admit_batches(&self, gate: &Arc<Gate>) {
        loop {
            self.has_calls.notified().await;
            let Queue { calls, callers } = std::mem::take(&mut *self.queue.lock());
            if !calls.is_empty() {
                gate.admit_all(calls)
                    .into_iter()
                    .zip(callers)
                    .for_each(|(admission, caller)| drop(caller.send(admission)));
            }
        }
    }

    pub(crate) async fn record_outcomes(&self, gate: &Gate) {
        loop {
            self.has_outcomes.notified().await;
            tokio::time::sleep(LINGER).await;
            gate.record_endings();
        }
    }
}
