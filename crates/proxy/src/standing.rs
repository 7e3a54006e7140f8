//! What a legacy session has set up, which a new run of the server or a new session with it must be told again.

use std::collections::BTreeMap;
use std::sync::Arc;

use nodgate_mcp::{Failure, method};

use crate::bridge::{to_legacy, to_modern};
use crate::link::{Link, Plain};

#[derive(Clone, Default)]
pub(crate) struct Standing {
    initialize: Option<Plain>,
    log_level: Option<Plain>,
    subscriptions: BTreeMap<String, Plain>,
}

impl Standing {
    /// Takes note of a request that succeeded, if it sets up something that lasts.
    pub(crate) fn remember(&mut self, request: &Plain) {
        let uri = || request.frame().text("uri").unwrap_or_default().into_owned();
        match request.frame().method() {
            Some(method::INITIALIZE) => self.initialize = Some(request.clone()),
            Some(method::SET_LOG_LEVEL) => self.log_level = Some(request.clone()),
            Some(method::SUBSCRIBE) => drop(self.subscriptions.insert(uri(), request.clone())),
            Some(method::UNSUBSCRIBE) => drop(self.subscriptions.remove(&uri())),
            _ => {}
        }
    }

    /// JSON.
    pub(crate) fn log_level(&self) -> Option<&str> {
        self.log_level.as_ref()?.frame().field("level")
    }

    /// The URIs that are subscribed to, each as JSON.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &str> {
        self.subscriptions.values().filter_map(|request| request.frame().field("uri"))
    }
}

impl Link {
    /// Brings the server to where the session had got.
    pub(crate) async fn restore(self: &Arc<Self>) -> Result<(), Failure> {
        let Standing { initialize, log_level, subscriptions } = self.standing.lock().clone();
        match initialize {
            _ if self.to_legacy.get().is_some() => to_legacy::greet(self).await?,
            Some(initialize) => {
                self.complete_handshake(self.replay(&initialize).await, &initialize.frame().body()).await?
            }
            None => return Ok(()),
        }
        for request in log_level.iter().chain(subscriptions.values()).filter(|_| self.to_modern.get().is_none()) {
            let _ = self.replay(request).await;
        }
        to_modern::listen(self);
        Ok(())
    }
}
