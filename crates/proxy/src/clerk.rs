//! Taking the calls of all sessions to the gate, so that those that arrive together share one transaction.

use std::sync::Arc;

use nodgate_gate::{Admission, Call, Gate, Receipt, Waiting};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::task::yield_now;

/// In a round, every task that is ready runs, and the sockets are looked at. It takes no time where nothing happens.
const ROUNDS_FOR_REPLY: usize = 2;
/// Where calls have been arriving together. A larger batch means fewer commits and flushes.
const ROUNDS_FOR_COMPANY: usize = 6;

#[derive(Default)]
pub(crate) struct Clerk {
    queue: Mutex<Queue>,
    has_work: Notify,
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
        self.has_work.notify_one();
        admission.await.ok()
    }

    /// Writes the noted outcome behind the reply.
    pub(crate) fn settle(&self, receipt: Receipt) {
        receipt.defer();
        self.has_work.notify_one();
    }

    /// Never ends.
    pub(crate) async fn work(&self, gate: &Arc<Gate>) {
        let mut last_batch = 0;
        loop {
            self.has_work.notified().await;
            let waiting = self.queue.lock().calls.len();
            let rounds = match waiting {
                _ if waiting.max(last_batch) > 1 => ROUNDS_FOR_COMPANY,
                0 => ROUNDS_FOR_REPLY,
                _ => 0,
            };
            for _ in 0..rounds {
                yield_now().await;
            }
            let Queue { calls, callers } = std::mem::take(&mut *self.queue.lock());
            if calls.is_empty() {
                gate.record_endings();
                continue;
            }
            last_batch = calls.len();
            gate.admit_all(calls).into_iter().zip(callers).for_each(|(admission, caller)| drop(caller.send(admission)));
        }
    }
}
