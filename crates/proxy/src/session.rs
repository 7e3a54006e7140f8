//! A session's state, and its life from start to end.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Caller, Error, Gate, Result, Server, remarks, visible};
use nodgate_mcp::{Client, Peer, Reader, Writer, log, own_stdio};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::cards::Cards;
use crate::legs::Legs;
use crate::listeners::Listeners;
use crate::lookout::Lookout;
use crate::notices::Notices;
use crate::upstream::Upstream;
use crate::{from_agent, listing};

/// How long the requests in flight get to finish once the agent has closed its side, as a script does at once.
const DRAIN: Duration = Duration::from_secs(2);
/// The same, for a server that has not yet said a word.
const DRAIN_WHILE_STARTING: Duration = Duration::from_secs(8);
const TICK: Duration = Duration::from_secs(1);
const TICKS_BETWEEN_TIDYING: u32 = 60;

pub(crate) struct Session {
    pub(crate) gate: Arc<Gate>,
    pub(crate) agent: Arc<Peer>,
    /// The agent as it introduced itself in `initialize`.
    pub(crate) legacy_client: Mutex<Arc<Client>>,
    pub(crate) upstream: Upstream,
    pub(crate) cards: Cards,
    pub(crate) legs: Legs,
    pub(crate) listeners: Listeners,
    pub(crate) lookout: Lookout,
    pub(crate) notices: Notices,
    pub(crate) work: TaskTracker,
    /// The agent has gone, so nothing may wait for it or for a person.
    pub(crate) leaving: CancellationToken,
}

/// Serves the agent on our standard streams until it leaves. Fails only where the server cannot be started at all.
pub async fn serve_stdio(gate: Arc<Gate>, server: Arc<Server>) -> Result<()> {
    let (reader, writer) = own_stdio().map_err(failed)?;
    serve(gate, server, reader, writer).await
}

pub(crate) async fn serve(gate: Arc<Gate>, server: Arc<Server>, reader: Reader, writer: Writer) -> Result<()> {
    let stop = stop_signal().map_err(failed)?;
    let session = Arc::new(Session {
        agent: Peer::new(writer, format!("nodgate-{}", gate.process())),
        gate,
        legacy_client: Mutex::default(),
        upstream: Upstream::new(server),
        cards: Cards::default(),
        legs: Legs::default(),
        listeners: Listeners::default(),
        lookout: Lookout::default(),
        notices: Notices::default(),
        work: TaskTracker::new(),
        leaving: CancellationToken::new(),
    });
    session.link().await.map_err(Error::Usage)?;
    // While the server starts. Calls are refused for as long as either fails, each with the cause.
    let notes = session.gate.take_in_policy().map_or_else(|error| vec![error.to_string()], |policy| remarks(&policy));
    let unprepared = session.gate.prepare().err().map(|error| error.to_string());
    notes.iter().chain(&unprepared).for_each(|note| log::note(visible(note)));
    let keeping = session.clone();
    let upkeep =
        tokio::spawn(async move { tokio::join!(keeping.keep_up(), keeping.lookout.keep_watch(&keeping.gate)) });
    let mut serving = tokio::spawn(session.clone().serve(reader));
    tokio::select! {
        _ = &mut serving => {}
        () = stop => serving.abort(),
    }
    upkeep.abort();
    session.end().await;
    Ok(())
}

impl Session {
    async fn serve(self: Arc<Self>, mut reader: Reader) {
        while let Some(message) = reader.next().await {
            from_agent::receive(&self, message).await;
        }
        self.leave();
        if timeout(DRAIN, self.work.wait()).await.is_err() && self.upstream.is_starting() {
            let _ = timeout(DRAIN_WHILE_STARTING, self.work.wait()).await;
        }
    }

    fn leave(&self) {
        self.leaving.cancel();
        self.agent.fall_silent();
        self.work.close();
    }

    async fn end(&self) {
        self.leave();
        self.upstream.stop().await;
        // Only an agent that has stopped reading can hold up what is left.
        if timeout(TICK, self.work.wait()).await.is_err() {
            self.agent.hang_up().await;
            let _ = timeout(TICK, self.work.wait()).await;
        }
        if let Err(error) = self.gate.tidy() {
            log::note(error);
        }
        log::flush().await;
    }

    async fn keep_up(self: &Arc<Self>) {
        let mut shown = self.gate.listing(&Caller::local(), &self.upstream.server());
        let mut ticks_until_tidying = 0;
        loop {
            sleep(TICK).await;
            shown = listing::announce_changes(self, &shown);
            // A store that fails here also fails each call, and is reported there.
            let _ = self.gate.catch_up();
            ticks_until_tidying = match ticks_until_tidying {
                0 if self.gate.tidy().unwrap_or(false) => 0,
                0 => TICKS_BETWEEN_TIDYING,
                more => more - 1,
            };
        }
    }
}

fn failed(error: io::Error) -> Error {
    Error::Refused(error.to_string())
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    // With a handler in place, a write past the file size limit fails like any other and does not kill us.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    let [terminate, interrupt, hangup] =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let (mut terminate, mut interrupt, mut hangup) = (terminate?, interrupt?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
