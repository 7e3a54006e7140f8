//! The endpoints that are open, and when each ends.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::StatusCode;
use nodgate_gate::{Caller, Conversation, random_hex};
use nodgate_mcp::{Channel, Mailbox};
use nodgate_proxy::{Endpoint, Host};
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use crate::Options;
use crate::response::Fault;
use crate::route::Visit;

const MAX_SESSIONS: usize = 10_000;
/// For each server. Many clients leave without a word, and each of their sessions has a process.
const MAX_IDLE_PROCESSES: usize = 16;
/// Before that, a process does not count as idle.
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Endpoints {
    host: Arc<Host>,
    open: Mutex<Open>,
    ending: TaskTracker,
    idle: Duration,
    drain: Duration,
}

#[derive(Default)]
struct Open {
    /// The legacy era's, by id.
    sessions: HashMap<String, Arc<Entry>>,
    /// The modern era's. Two callers never share one, and so never a server's process or session.
    shared: HashMap<Visit, Arc<Entry>>,
}

pub(crate) struct Entry {
    pub(crate) endpoint: Endpoint,
    /// Only a session's is ever opened.
    pub(crate) mailbox: Arc<Mailbox>,
    visit: Visit,
    used: Mutex<Instant>,
}

impl Endpoints {
    pub(crate) fn new(host: Arc<Host>, options: &Options) -> Self {
        Self { host, open: Mutex::default(), ending: TaskTracker::new(), idle: options.idle, drain: options.drain }
    }

    pub(crate) fn begin_session(&self, visit: &Visit) -> Result<(String, Arc<Entry>), Fault> {
        let id = random_hex(16).map_err(|error| unavailable(error.to_string()))?;
        let entry = self.entry(visit, Some(&id))?;
        let sessions = &mut self.open.lock().sessions;
        if sessions.len() >= MAX_SESSIONS {
            let unused = sessions.iter().filter(|(_, it)| it.visit.caller == visit.caller && !it.endpoint.is_in_use());
            let oldest = unused.min_by_key(|(_, entry)| *entry.used.lock()).map(|(id, _)| id.clone());
            let full = || unavailable(format!("{MAX_SESSIONS} sessions are open, which is the limit"));
            self.end(oldest.and_then(|id| sessions.remove(&id)).ok_or_else(full)?);
        }
        sessions.insert(id.clone(), entry.clone());
        Ok((id, entry))
    }

    /// To any other caller, and at any other path, a session does not exist.
    pub(crate) fn session(&self, id: &str, visit: &Visit) -> Option<Arc<Entry>> {
        self.open.lock().sessions.get(id).filter(|entry| entry.visit == *visit).map(Entry::touched)
    }

    pub(crate) fn end_session(&self, id: &str) {
        self.open.lock().sessions.remove(id).into_iter().for_each(|entry| self.end(entry));
    }

    pub(crate) fn shared(&self, visit: &Visit) -> Result<Arc<Entry>, Fault> {
        let shared = &mut self.open.lock().shared;
        if let Some(entry) = shared.get(visit) {
            return Ok(entry.touched());
        }
        let entry = self.entry(visit, None)?;
        shared.insert(visit.clone(), entry.clone());
        Ok(entry)
    }

    /// Ends those that are idle, or whose token or server has gone.
    pub(crate) fn look_after(&self, has_policy_changed: bool) {
        let gate = &self.host.gate;
        let mut is_current: HashMap<Arc<Caller>, bool> = HashMap::new();
        let mut stays = |entry: &Arc<Entry>| {
            if entry.endpoint.is_in_use() {
                entry.touched();
            }
            let Visit { caller, server } = &entry.visit;
            let is_dropped = |name| gate.known_server(name).is_err_and(|error| Fault::from(error).is_not_found());
            entry.used.lock().elapsed() < self.idle
                && *is_current.entry(caller.clone()).or_insert_with(|| gate.is_current(caller).unwrap_or(true))
                && !(has_policy_changed && server.as_deref().is_some_and(is_dropped))
        };
        let Open { sessions, shared } = &mut *self.open.lock();
        sessions.extract_if(|_, entry| !stays(entry)).for_each(|(_, entry)| self.end(entry));
        shared.extract_if(|_, entry| !stays(entry)).for_each(|(_, entry)| self.end(entry));
        let entries = sessions.values().chain(shared.values());
        if has_policy_changed {
            entries.clone().for_each(|entry| entry.endpoint.follow_policy());
        }
        stop_spare_processes(entries);
    }

    /// No further one can be opened.
    pub(crate) async fn end_all(&self) {
        self.ending.close();
        let Open { sessions, shared } = std::mem::take(&mut *self.open.lock());
        sessions.into_values().chain(shared.into_values()).for_each(|entry| self.end(entry));
        self.ending.wait().await;
    }

    fn entry(&self, visit: &Visit, session: Option<&str>) -> Result<Arc<Entry>, Fault> {
        if self.ending.is_closed() {
            return Err(unavailable("the gateway is shutting down".into()));
        }
        let gate = &self.host.gate;
        let server = match &visit.server {
            Some(name) => Some(gate.server(name, None)?),
            None => gate.policy().map(|_| None)?,
        };
        let mailbox = Arc::new(Mailbox::default());
        let (channel, chat) = match session {
            Some(id) => (Channel::Session(mailbox.clone()), Conversation::Session(id.into())),
            None => (Channel::Shared, Conversation::Unknown),
        };
        let endpoint = Endpoint::new(self.host.clone(), visit.caller.clone(), server, channel, chat);
        Ok(Arc::new(Entry { endpoint, mailbox, visit: visit.clone(), used: Mutex::new(Instant::now()) }))
    }

    fn end(&self, entry: Arc<Entry>) {
        let drain = self.drain;
        self.ending.spawn(async move { entry.endpoint.end(drain).await });
    }
}

impl Entry {
    fn touched(self: &Arc<Self>) -> Arc<Self> {
        *self.used.lock() = Instant::now();
        self.clone()
    }
}

/// Those that were used last are kept.
fn stop_spare_processes<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) {
    let mut idle: Vec<_> = entries.filter(|entry| entry.used.lock().elapsed() >= GRACE).collect();
    idle.sort_unstable_by_key(|entry| Reverse(*entry.used.lock()));
    let mut counts: HashMap<String, usize> = HashMap::new();
    for process in idle.into_iter().flat_map(|entry| entry.endpoint.idle_processes()) {
        let count = counts.entry(process.server().into()).or_default();
        *count += 1;
        if *count > MAX_IDLE_PROCESSES {
            process.stop();
        }
    }
}

fn unavailable(text: String) -> Fault {
    Fault::new(StatusCode::SERVICE_UNAVAILABLE, text)
}
