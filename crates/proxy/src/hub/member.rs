//! One server behind the combined endpoint, and what it last listed.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nodgate_gate::{MAX_TOOLS, visible};
use nodgate_json::{Object, items, quote};
use nodgate_mcp::message::{self, METHOD_NOT_FOUND};
use nodgate_mcp::{Frame, Turn, log, meta};
use tokio::sync::watch;
use tokio::time::timeout;

use super::lists::{Item, List};
use crate::housekeeping;
use crate::link::Plain;
use crate::session::Session;

/// Longer than a server may take to start.
const FETCH: Duration = Duration::from_secs(90);

pub(super) struct Member {
    pub(super) session: Arc<Session>,
    pub(super) prefix: String,
    /// As the policy last had it.
    is_on: AtomicBool,
    lists: [watch::Sender<Listed>; 4],
}

#[derive(Default)]
struct Listed {
    /// They stay when a fetch fails, so that a hiccup takes no tool from a running chat.
    items: Arc<[Item]>,
    is_fetching: bool,
    /// The agent has been given a list without waiting for this fetch.
    is_late: bool,
    problem: Option<String>,
}

impl Member {
    pub(super) fn new(prefix: &str, session: Arc<Session>) -> Arc<Self> {
        Arc::new(Self { session, prefix: prefix.into(), is_on: AtomicBool::default(), lists: Default::default() })
    }

    pub(super) fn is_switched_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// Returns whether it has been switched on or off.
    pub(super) fn follow_policy(&self) -> bool {
        let Session { gate, agent, upstream, .. } = &*self.session;
        let is_on = gate.listing(&agent.caller, &upstream.server()).shows_any();
        self.is_on.swap(is_on, Ordering::Relaxed) != is_on
    }

    pub(super) fn last(&self, list: List) -> Arc<[Item]> {
        self.lists[list as usize].borrow().items.clone()
    }

    /// Fetches the list in the era of `request`, and gives the last one if that takes longer than `patience`.
    pub(super) async fn refreshed(
        self: &Arc<Self>,
        list: List,
        request: &Frame,
        patience: Option<Duration>,
    ) -> Arc<[Item]> {
        let listed = &self.lists[list as usize];
        if listed.send_if_modified(|listed| !std::mem::replace(&mut listed.is_fetching, true)) {
            let meta = request.object("_meta").without(&[meta::PROGRESS_TOKEN]).to_string();
            self.session.agent.work.spawn(self.clone().refresh(list, meta));
        }
        // A server holds up one list, and not every one.
        let patience =
            patience.map_or(FETCH, |patience| if listed.borrow().is_late { Duration::ZERO } else { patience });
        if timeout(patience, listed.subscribe().wait_for(|listed| !listed.is_fetching)).await.is_err() {
            listed.send_modify(|listed| listed.is_late = true);
        }
        self.last(list)
    }

    /// Ends the server once its calls have their replies.
    pub(super) fn retire(self: Arc<Self>) {
        let agent = self.session.agent.clone();
        agent.work.spawn(async move { self.session.upstream.stop(&self.session.agent.leaving).await });
    }

    async fn refresh(self: Arc<Self>, list: List, meta: String) {
        let (session, listed) = (&self.session, &self.lists[list as usize]);
        let fetched = session.agent.leaving.run_until_cancelled(timeout(FETCH, self.fetch(list, &meta))).await;
        let fetched = fetched.map(|fetched| fetched.unwrap_or(Err("it did not answer in time".into())));
        listed.send_modify(|listed| {
            let was_late = std::mem::take(&mut listed.is_late);
            listed.is_fetching = false;
            match fetched {
                Some(Ok(items)) => {
                    if was_late && *listed.items != items {
                        session.listeners.announce(&session.agent, list.change_notice());
                    }
                    (listed.items, listed.problem) = (items.into(), None);
                }
                Some(Err(problem)) if listed.problem.as_ref() != Some(&problem) => {
                    let server = session.upstream.server();
                    log::note(format_args!(
                        "cannot list the {} of {}: {}",
                        list.field(),
                        server.name,
                        visible(&problem)
                    ));
                    listed.problem = Some(problem);
                }
                _ => {}
            }
        });
    }

    async fn fetch(&self, list: List, meta: &str) -> Result<Vec<Item>, String> {
        let (mut found, mut cursors, mut cursor) = (Vec::new(), HashSet::new(), None);
        loop {
            let params =
                Object::default().with_some("_meta", (meta != "{}").then_some(meta)).with_some("cursor", cursor);
            let id = self.session.agent.peer.fresh_id();
            let request =
                Plain::parse(message::request(&id, list.method(), params)).ok_or("the request is malformed")?;
            let (turn, _errand) = Turn::of_errand(&id);
            let page =
                housekeeping::answer(&self.session, &request, &turn).await.map_err(|failure| failure.to_string())?;
            if let Some(said) = page.error_message() {
                return if page.error_code() == Some(METHOD_NOT_FOUND) { Ok(found) } else { Err(said) };
            }
            let listed = page.field(list.field()).and_then(items).unwrap_or_default();
            found.extend(listed.into_iter().filter_map(|json| list.item(&self.prefix, json)));
            if found.len() > MAX_TOOLS {
                return Err(format!("there are more than {MAX_TOOLS}, which is the limit"));
            }
            let next = page.text("nextCursor").filter(|next| !next.is_empty()).map(|next| quote(&next));
            cursor = next.filter(|next| cursors.insert(next.clone()));
            if cursor.is_none() {
                return Ok(found);
            }
        }
    }
}
