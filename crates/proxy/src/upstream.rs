//! The server across its runs: one that has died is started again, and brought to where the session had got.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nodgate_gate::Server;
use nodgate_mcp::{Era, Failure};
use parking_lot::Mutex;
use tokio::sync::{MutexGuard, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::bridge::to_legacy;
use crate::link::Link;
use crate::session::Session;
use crate::standing::Standing;

/// Long enough for a package runner to download the server.
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(60);

pub(crate) struct Upstream {
    pub(crate) standing: Arc<Mutex<Standing>>,
    server: Mutex<Arc<Server>>,
    /// The newest link that is ready for the agent's messages.
    ready: watch::Sender<Option<Arc<Link>>>,
    /// Held while a link is got ready, so that messages stay in order behind it.
    turnstile: tokio::sync::Mutex<LastFailure>,
    /// The newest link, even before it is ready.
    newest: Mutex<Option<Arc<Link>>>,
    runs: TaskTracker,
    has_spoken: AtomicBool,
}

/// When and why getting a link ready last failed. The messages that were waiting for it then fail with it.
type LastFailure = Option<(Instant, Failure)>;

/// Later messages wait until it is dropped.
pub(crate) type InTurn<'a> = MutexGuard<'a, LastFailure>;

impl Session {
    /// The link to a running server, for a request of this era.
    pub(crate) async fn link(self: &Arc<Self>, era: Era) -> Result<Arc<Link>, Failure> {
        self.link_in_turn(era).await.map(|(link, _)| link)
    }

    pub(crate) async fn link_in_turn(self: &Arc<Self>, era: Era) -> Result<(Arc<Link>, InTurn<'_>), Failure> {
        let wanted = Instant::now();
        let mut turn = self.upstream.turnstile.lock().await;
        if let Some(link) = self.fit_link()?.filter(|link| !self.must_probe(link, era)) {
            return Ok((link, turn));
        }
        if let Some((_, failure)) = turn.as_ref().filter(|(when, _)| *when > wanted) {
            return Err(failure.clone());
        }
        let link = Box::pin(self.ready_link(era)).await;
        Ok((link.inspect_err(|failure| *turn = Some((Instant::now(), failure.clone())))?, turn))
    }

    /// The present link, unless it is down, or the server's command or secrets have changed.
    fn fit_link(&self) -> Result<Option<Arc<Link>>, Failure> {
        let upstream = &self.upstream;
        let mut server = upstream.server.lock();
        if let Some(replacement) = self.gate.reconfigured(&server) {
            *server = replacement;
        }
        let supplied = server.names_secrets().then(|| self.gate.supply(&server)).transpose();
        let supplied = supplied.map_err(Failure::NoCredential)?;
        let is_same = |link: &Link| Arc::ptr_eq(&link.server, &server) && link.supplied == supplied;
        Ok(upstream.current().filter(|link| !link.is_down() && is_same(link)))
    }

    /// An agent on stdio can fall back to the era of a local server by itself, and then loses none of its features.
    fn must_probe(&self, link: &Link, era: Era) -> bool {
        let is_alone = !link.is_remote() && !self.agent.peer.is_shared();
        era == Era::Modern && !is_alone && !link.is_probed.load(Ordering::Relaxed)
    }

    async fn ready_link(self: &Arc<Self>, era: Era) -> Result<Arc<Link>, Failure> {
        // No server is started on the word of a policy that has since changed.
        let _ = self.gate.policy();
        let mut link = self.fit_link()?.map_or_else(|| self.start(), Ok)?;
        let handshake = async {
            if !self.must_probe(&link, era) {
                return link.restore().await;
            }
            match to_legacy::probe(&link).await {
                // Some legacy servers exit when they are probed.
                Err(_) if link.is_down() => {
                    link = self.start()?;
                    to_legacy::greet(&link).await
                }
                probed => probed,
            }
            .inspect(|()| link.is_probed.store(true, Ordering::Relaxed))
        };
        let timed_out = Err(Failure::NotRun("it did not answer in time".into()));
        if let Err(failure) = timeout(HANDSHAKE, handshake).await.unwrap_or(timed_out) {
            link.give_up();
            link.hang_up().await;
            return Err(failure.before_sending("the server could not be started or reached"));
        }
        self.upstream.ready.send_replace(Some(link.clone()));
        Ok(link)
    }

    fn start(self: &Arc<Self>) -> Result<Arc<Link>, Failure> {
        let upstream = &self.upstream;
        if upstream.runs.is_closed() {
            return Err(Failure::NotRun("the session is ending".into()));
        }
        let (server, standing) = (upstream.server(), upstream.standing.clone());
        let link = Link::start(&self.gate, server, Arc::downgrade(self), standing, &upstream.runs)?;
        if let Some(old) = upstream.newest.lock().replace(link.clone()) {
            upstream.runs.spawn(old.retire(self.agent.leaving.clone()));
        }
        self.shown.lock().get_or_insert_with(|| self.gate.listing(&self.agent.caller, &link.server));
        Ok(link)
    }
}

impl Upstream {
    pub(crate) fn new(server: Arc<Server>, standing: Standing) -> Self {
        let (ready, turnstile, newest, runs, has_spoken) = Default::default();
        let (server, standing) = (Mutex::new(server), Arc::new(Mutex::new(standing)));
        Self { standing, server, ready, turnstile, newest, runs, has_spoken }
    }

    pub(crate) fn server(&self) -> Arc<Server> {
        self.server.lock().clone()
    }

    pub(crate) fn current(&self) -> Option<Arc<Link>> {
        self.ready.borrow().clone()
    }

    /// The link, once earlier messages have gone. It starts no server.
    pub(crate) async fn current_in_turn(&self) -> Option<(Arc<Link>, InTurn<'_>)> {
        let turn = self.turnstile.lock().await;
        Some((self.current().filter(|link| !link.is_down())?, turn))
    }

    /// Waits until something else has started the server again.
    pub(crate) async fn successor(&self, old: Option<&Arc<Link>>) -> Option<Arc<Link>> {
        let is_new = |link: &Option<Arc<Link>>| link.as_ref().map(Arc::as_ptr) != old.map(Arc::as_ptr);
        self.ready.subscribe().wait_for(is_new).await.ok()?.clone()
    }

    pub(crate) fn note_speech(&self) {
        self.has_spoken.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_starting(&self) -> bool {
        !self.has_spoken.load(Ordering::Relaxed)
    }

    /// Ends the server as `Link::retire` does, and waits until it and its descendants have gone.
    pub(crate) async fn stop(&self, leaving: &CancellationToken) {
        self.runs.close();
        let newest = self.newest.lock().clone();
        if let Some(link) = newest {
            link.clone().retire(leaving.clone()).await;
            // The keeper needs no more than this, but an agent that has stopped reading holds up our listener.
            let _ = timeout(Duration::from_secs(3), self.runs.wait()).await;
            link.give_up();
        }
    }
}
