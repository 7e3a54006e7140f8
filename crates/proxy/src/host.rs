//! What all the sessions of one process share.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Gate, remarks, visible};
use nodgate_mcp::log;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use crate::clerk::Clerk;
use crate::lookout::Lookout;

const TICK: Duration = Duration::from_secs(1);
const TICKS_BETWEEN_TIDYING: u32 = 60;

pub struct Host {
    pub gate: Arc<Gate>,
    pub(crate) clerk: Clerk,
    pub(crate) lookout: Lookout,
}

impl Host {
    /// Its tasks last as long as the runtime.
    pub fn start(gate: Arc<Gate>) -> Arc<Self> {
        let host = Arc::new(Self { gate, clerk: Clerk::default(), lookout: Lookout::default() });
        let [working, watching] = [(); 2].map(|()| host.clone());
        tokio::spawn(async move { working.clerk.work(&working.gate).await });
        tokio::spawn(async move { watching.lookout.keep_watch(&watching.gate).await });
        host
    }

    /// Loads the policy and opens the store. Calls are refused for as long as either fails, each with the cause.
    pub fn prepare(&self) {
        let notes = self.gate.take_in_policy().map_or_else(|error| vec![error.to_string()], |policy| remarks(&policy));
        let unprepared = self.gate.prepare().err().map(|error| error.to_string());
        notes.iter().chain(&unprepared).for_each(|note| log::note(visible(note)));
    }

    /// Looks after the store, and never ends. Each second, `tick` is told whether the policy has changed.
    pub async fn keep_up(&self, mut tick: impl FnMut(bool)) {
        let (mut digest, mut ticks_until_tidying) = (None, 0);
        loop {
            sleep(TICK).await;
            let now = self.gate.take_in_policy().ok().map(|policy| policy.digest().to_owned());
            tick(std::mem::replace(&mut digest, now) != digest);
            // A store that fails here also fails each call, and is reported there.
            let _ = self.gate.catch_up();
            ticks_until_tidying = match ticks_until_tidying {
                0 if self.gate.tidy().unwrap_or(false) => 0,
                0 => TICKS_BETWEEN_TIDYING,
                more => more - 1,
            };
        }
    }

    /// Once the last session has ended.
    pub async fn close(&self) {
        if let Err(error) = self.gate.tidy() {
            log::note(error);
        }
        log::flush().await;
    }
}

/// Resolves when the process is asked to end.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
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
