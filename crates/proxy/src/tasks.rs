//! Calls that the server runs as tasks. Their outcome comes later, in a status or a result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nodgate_gate::{Outcome, Receipt};
use nodgate_mcp::{Failure, Frame, Reply, method};
use parking_lot::Mutex;

use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::session::Session;
use crate::{calls, sampling};

#[derive(Default)]
pub(crate) struct Tasks {
    running: Mutex<HashMap<String, Receipt>>,
    /// A task repeats its requests for input in each status until they are met, and each is gated once.
    /// It holds every task that has been started, so it also tells whose a task is.
    sampled: Mutex<HashMap<String, HashSet<String>>>,
}

/// The task that a call's reply stands for, if it is not the call's result.
pub(crate) fn started_by(reply: &Frame) -> Option<String> {
    match reply.text("resultType").as_deref() {
        Some("task") => reply.text("taskId").map(Into::into),
        _ if reply.field("content").is_some_and(|content| content != "[]") => None,
        _ => reply.object("task").text("taskId").map(Into::into),
    }
}

impl Tasks {
    /// Keeps the receipt until `task` ends.
    pub(crate) fn adopt(&self, task: String, mut receipt: Receipt) {
        receipt.note(Outcome::Unknown);
        self.sampled.lock().entry(task.clone()).or_default();
        self.running.lock().insert(task, receipt);
    }

    pub(crate) fn knows(&self, task: &str) -> bool {
        self.sampled.lock().contains_key(task)
    }

    /// Whether none is running.
    pub(crate) fn is_empty(&self) -> bool {
        self.running.lock().is_empty()
    }

    /// Learns from the reply to a request about a task.
    pub(crate) fn observe_reply(&self, request: &Frame, reply: &Reply) {
        let Some(task) = request.text("taskId") else { return };
        match (request.method(), reply) {
            (Some(method::TASK_RESULT), Ok(reply)) => self.settle(&task, calls::outcome(reply)),
            (Some(method::TASK_RESULT), Err(Failure::Unreadable(_))) => self.settle(&task, Outcome::Withheld),
            (Some(method::CANCEL_TASK), Ok(reply)) if !reply.is_error() => self.settle(&task, Outcome::Unknown),
            (Some(method::GET_TASK), Ok(status)) => self.observe_status(status),
            _ => {}
        }
    }

    pub(crate) fn observe_status(&self, status: &Frame) {
        let Some(task) = status.text("taskId") else { return };
        match status.text("status").as_deref() {
            Some("failed") => self.settle(&task, Outcome::Error),
            Some("cancelled") => self.settle(&task, Outcome::Unknown),
            Some("completed") if status.object("result").flag("isError") == Some(true) => {
                self.settle(&task, Outcome::Error)
            }
            Some("completed") if status.field("result").is_some() => self.settle(&task, Outcome::Ok),
            // A legacy status holds no result. This stands unless the agent fetches one that says otherwise.
            Some("completed") => self.running.lock().get_mut(&*task).map_or((), |receipt| receipt.note(Outcome::Ok)),
            _ => {}
        }
    }

    /// The server has gone, and its tasks with it as far as we can know.
    pub(crate) fn abandon_all(&self) {
        self.running.lock().clear();
        self.sampled.lock().clear();
    }

    fn settle(&self, task: &str, outcome: Outcome) {
        self.sampled.lock().get_mut(task).map(std::mem::take);
        if let Some(receipt) = self.running.lock().remove(task) {
            receipt.settle(outcome);
        }
    }
}

/// Gates the sampling that a modern task's status asks for.
pub(crate) async fn admit_sampling(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    link: &Arc<Link>,
    status: &Frame,
) -> Result<(), Stop> {
    let (task, requests) = (status.text("taskId").unwrap_or_default(), status.object("inputRequests"));
    for (_, request) in sampling::among(&requests) {
        if !link.tasks.sampled.lock().get(&*task).is_some_and(|sampled| sampled.contains(request)) {
            sampling::admit(session, exchange, link, request).await?.1.settle(Outcome::Ok);
            link.tasks.sampled.lock().entry(task.to_string()).or_default().insert(request.into());
        }
    }
    Ok(())
}
