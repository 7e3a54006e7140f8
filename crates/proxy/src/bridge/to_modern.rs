//! A legacy agent on a server that is only modern. We keep the session that the server does not.

use std::sync::Arc;
use std::time::Duration;

use nodgate_json::{Object, array};
use nodgate_mcp::{Client, Errand, Failure, Turn, meta, method};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::link::{Link, Own};
use crate::listeners::REOPEN;
use crate::own::Introduction;

/// A legacy server that refused `initialize` may never answer the probe.
const PROBE: Duration = Duration::from_secs(5);

pub(crate) struct ToModern {
    client: Client,
    /// The filter of the open `subscriptions/listen`.
    listening: Mutex<Option<(String, Errand)>>,
}

/// Bridges the link if the server is modern.
pub(crate) async fn open(link: &Arc<Link>, initialize: &Object<'_>) -> Option<Introduction> {
    let client = Client::from_initialize(initialize);
    let found = timeout(PROBE, link.ask(Own::Discover, Object::default(), &client, None)).await.ok()?;
    let found = found.ok().filter(super::offers_modern)?;
    link.to_modern.get_or_init(|| ToModern { client, listening: Mutex::default() });
    Some(Introduction::of(&found, &link.server.name))
}

/// Listens for the notices that a legacy agent expects unasked, and for the resources that it has subscribed to.
pub(crate) fn listen(link: &Arc<Link>) {
    let Some(bridge) = link.to_modern.get() else { return };
    let filter = method::LIST_CHANGES.into_iter().map(|(_, list)| (list, "true")).collect::<Object<'_>>();
    let filter = filter.with("resourceSubscriptions", array(link.standing.lock().resources())).to_string();
    let mut listening = bridge.listening.lock();
    if listening.as_ref().is_some_and(|(open, _)| *open == filter) {
        return;
    }
    let (turn, errand) = Turn::of_errand(&link.fresh_id());
    *listening = Some((filter.clone(), errand));
    let link = link.clone();
    tokio::spawn(async move {
        let (params, client) = (Object::default().with("notifications", filter), Client::default());
        while let Err(Failure::Lost(_) | Failure::NotRun(_)) =
            link.ask(Own::Listen, params.clone(), &client, Some(&turn)).await
            && !link.is_down()
            && !turn.is_cancelled()
        {
            sleep(REOPEN).await;
        }
    });
}

impl ToModern {
    /// A legacy request, with what a modern one must carry. `log_level` is JSON.
    pub(crate) fn adapt_request(&self, line: &str, log_level: Option<&str>) -> String {
        super::edit_meta(line, |meta| self.client.introduce(meta).with_some(meta::LOG_LEVEL, log_level).to_string())
    }
}
