//! The server across its runs: one that has died is started again, and brought to where the session had got.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nodgate_gate::Server;
use nodgate_mcp::method;
use parking_lot::Mutex;
use tokio::sync::{MutexGuard, watch};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::link::{Link, Plain};
use crate::session::Session;
use crate::{bridge, from_server};

const HANDSHAKE: Duration = Duration::from_secs(30);

pub(crate) struct Upstream {
    server: Mutex<Arc<Server>>,
    /// The newest link that is ready for the agent's messages.
    ready: watch::Sender<Option<Arc<Link>>>,
    /// Held while a link is got ready, so that messages stay in order behind it.
    turnstile: tokio::sync::Mutex<()>,
    /// The newest link, even before it is ready.
    newest: Mutex<Option<Arc<Link>>>,
    runs: TaskTracker,
    standing: Mutex<Standing>,
    has_spoken: AtomicBool,
}

/// What a legacy session has set up, which a new run of the server must be told again.
#[derive(Clone, Default)]
struct Standing {
    initialize: Option<Plain>,
    log_level: Option<Plain>,
    subscriptions: BTreeMap<String, Plain>,
}

impl Session {
    /// The link to a running server.
    pub(crate) async fn link(self: &Arc<Self>) -> Result<Arc<Link>, String> {
        self.link_in_turn().await.map(|(link, _)| link)
    }

    /// Later messages wait until the guard is dropped.
    pub(crate) async fn link_in_turn(self: &Arc<Self>) -> Result<(Arc<Link>, MutexGuard<'_, ()>), String> {
        let turn = self.upstream.turnstile.lock().await;
        self.running_link().await.map(|link| (link, turn))
    }

    async fn running_link(self: &Arc<Self>) -> Result<Arc<Link>, String> {
        let upstream = &self.upstream;
        if let Some(replacement) = self.gate.reconfigured(&upstream.server()) {
            *upstream.server.lock() = replacement;
        }
        let is_fit = |link: &Arc<Link>| !link.is_down() && link.server.launch == upstream.server().launch;
        if let Some(link) = upstream.current().filter(is_fit) {
            return Ok(link);
        }
        if upstream.runs.is_closed() {
            return Err("the session is ending".into());
        }
        let (link, process, reader) = Link::start(upstream.server())?;
        from_server::spawn_listener(&upstream.runs, self.clone(), link.clone(), reader, process);
        if let Some(old) = upstream.newest.lock().replace(link.clone()) {
            upstream.runs.spawn(old.retire(self.leaving.clone()));
        }
        let restored = timeout(HANDSHAKE, Box::pin(self.restore(&link))).await;
        if let Err(problem) = restored.unwrap_or(Err("it did not answer in time".into())) {
            link.go_down().await;
            return Err(format!("the server could not be started again: {problem}"));
        }
        upstream.ready.send_replace(Some(link.clone()));
        Ok(link)
    }

    async fn restore(self: &Arc<Self>, link: &Arc<Link>) -> Result<(), String> {
        let Standing { initialize, log_level, subscriptions } = self.upstream.standing.lock().clone();
        let Some(initialize) = initialize else { return Ok(()) };
        link.complete_handshake(link.replay(&initialize).await, &initialize.frame().body()).await?;
        for request in log_level.iter().chain(subscriptions.values()) {
            if !bridge::stand_in(link, request.frame()) {
                let _ = link.replay(request).await;
            }
        }
        bridge::listen(link);
        Ok(())
    }
}

impl Upstream {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        let (ready, turnstile, newest, runs, standing, has_spoken) = Default::default();
        Self { server: Mutex::new(server), ready, turnstile, newest, runs, standing, has_spoken }
    }

    pub(crate) fn server(&self) -> Arc<Server> {
        self.server.lock().clone()
    }

    pub(crate) fn current(&self) -> Option<Arc<Link>> {
        self.ready.borrow().clone()
    }

    /// The link, once earlier messages have gone. It starts no server.
    pub(crate) async fn current_in_turn(&self) -> Option<Arc<Link>> {
        let _turn = self.turnstile.lock().await;
        self.current()
    }

    /// Waits until something else has started the server again.
    pub(crate) async fn successor(&self, old: &Arc<Link>) -> Option<Arc<Link>> {
        let is_new = |link: &Option<Arc<Link>>| link.as_ref().is_some_and(|link| !Arc::ptr_eq(link, old));
        self.ready.subscribe().wait_for(is_new).await.ok()?.clone()
    }

    /// Takes note of a request that succeeded, if it sets up something that lasts.
    pub(crate) fn remember(&self, request: &Plain) {
        let mut standing = self.standing.lock();
        let uri = || request.frame().text("uri").unwrap_or_default().into_owned();
        match request.frame().method() {
            Some(method::INITIALIZE) => standing.initialize = Some(request.clone()),
            Some(method::SET_LOG_LEVEL) => standing.log_level = Some(request.clone()),
            Some(method::SUBSCRIBE) => drop(standing.subscriptions.insert(uri(), request.clone())),
            Some(method::UNSUBSCRIBE) => drop(standing.subscriptions.remove(&uri())),
            _ => {}
        }
    }

    /// Whether the agent has begun a legacy session.
    pub(crate) fn is_initialized(&self) -> bool {
        self.standing.lock().initialize.is_some()
    }

    pub(crate) fn note_speech(&self) {
        self.has_spoken.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_starting(&self) -> bool {
        !self.has_spoken.load(Ordering::Relaxed)
    }

    /// Ends the server, and waits until it and its descendants have gone.
    pub(crate) async fn stop(&self) {
        self.runs.close();
        let newest = self.newest.lock().clone();
        if let Some(link) = newest {
            link.hang_up().await;
            // The keeper needs no more than this, but an agent that has stopped reading holds up our listener.
            let _ = timeout(Duration::from_secs(3), self.runs.wait()).await;
            link.go_down().await;
        }
    }
}
