//! What one run of a server lists: learnt from the agent's requests, or fetched by ourselves.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nodgate_gate::{Catalog, Gate, Lookup};
use nodgate_json::Object;
use nodgate_mcp::http::Mirrors;
use nodgate_mcp::{Client, Failure, Frame, method};
use parking_lot::Mutex;
use tokio::time::timeout;

use crate::link::{Link, Own};
use crate::pages::Pages;

const FETCH: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(crate) struct ToolList {
    state: Mutex<State>,
    /// Held while fetching, so that calls that arrive together share one fetch. Holds when and why the last one failed.
    fetching: tokio::sync::Mutex<Option<(Instant, Failure)>>,
}

#[derive(Default)]
struct State {
    whole: Option<Whole>,
    /// Those of the whole list.
    mirrors: HashMap<String, Option<Arc<Mirrors>>>,
    /// The pages that the agent has asked for so far.
    partial: Option<Pages>,
    /// When the server last said that its list had changed.
    changed: Option<Instant>,
}

#[derive(Clone)]
struct Whole {
    catalog: Arc<Catalog>,
    asked: Instant,
    life: Duration,
}

impl Link {
    pub(crate) async fn look_up(self: &Arc<Self>, gate: &Gate, tool: &str, client: &Client) -> Result<Lookup, Failure> {
        if let Some(definition) = self.tools.fresh().and_then(|whole| whole.catalog.get(tool).cloned()) {
            return Ok(Lookup::Found(definition));
        }
        let catalog = Box::pin(self.catalog_with(gate, Some(tool), client)).await?;
        Ok(match catalog.get(tool) {
            Some(definition) => Lookup::Found(definition.clone()),
            None => Lookup::NotListed { nearest: catalog.nearest(tool).map(Into::into) },
        })
    }

    /// A list that has `tool`, or else one from after this moment, since a server may add a tool without notice.
    pub(crate) async fn catalog_with(
        self: &Arc<Self>,
        gate: &Gate,
        tool: Option<&str>,
        client: &Client,
    ) -> Result<Arc<Catalog>, Failure> {
        let wanted = Instant::now();
        let mut failure = self.tools.fetching.lock().await;
        let will_do =
            |whole: &Whole| whole.asked >= wanted || tool.is_some_and(|tool| whole.catalog.get(tool).is_some());
        if let Some(whole) = self.tools.fresh().filter(will_do) {
            return Ok(whole.catalog);
        }
        if let Some((_, problem)) = failure.as_ref().filter(|(when, _)| *when >= wanted) {
            return Err(problem.clone());
        }
        let fetched = timeout(FETCH, self.fetch(client))
            .await
            .unwrap_or(Err(Failure::NotRun("the server did not list its tools in time".into())));
        let pages = fetched.inspect_err(|problem| *failure = Some((Instant::now(), problem.clone())))?;
        Ok(self.install(gate, pages))
    }

    /// Takes in the pages that the agent has fetched, from the first.
    pub(crate) fn learn(&self, gate: &Gate, pages: Pages) {
        match pages.next {
            Some(_) => self.tools.state.lock().partial = Some(pages),
            None => drop(self.install(gate, pages)),
        }
    }

    async fn fetch(self: &Arc<Self>, client: &Client) -> Result<Pages, Failure> {
        let mut pages = Pages::new(Instant::now());
        loop {
            let params = Object::default().with_some("cursor", pages.next.as_deref().map(nodgate_json::quote));
            let reply = self.ask(Own::ListTools, params, client, None).await?;
            if let Some(message) = reply.error_message() {
                return Err(Failure::NotRun(format!("the server said: {message}")));
            }
            pages.add(&reply).map_err(Failure::NotRun)?;
            if pages.next.is_none() {
                return Ok(pages);
            }
        }
    }

    fn install(&self, gate: &Gate, pages: Pages) -> Arc<Catalog> {
        let Pages { catalog, mirrors, asked, life, .. } = pages;
        // A store that cannot take the list cannot take a call either, and that is where it is reported.
        let _ = gate.keep_catalog(&self.server, &catalog);
        let mut state = self.tools.state.lock();
        state.mirrors = mirrors;
        state.whole.insert(Whole { catalog: Arc::new(catalog), asked, life }).catalog.clone()
    }
}

impl ToolList {
    pub(crate) fn note_change(&self) {
        self.state.lock().changed = Some(Instant::now());
    }

    /// The earlier pages, if `cursor` is the one that follows them.
    pub(crate) fn pages_before(&self, cursor: &str) -> Option<Pages> {
        self.state.lock().partial.take_if(|pages| pages.next.as_deref() == Some(cursor))
    }

    /// The last whole list, however old.
    pub(crate) fn latest(&self) -> Option<Arc<Catalog>> {
        self.state.lock().whole.as_ref().map(|whole| whole.catalog.clone())
    }

    /// Those of the tool that `request` calls, if it has any.
    pub(crate) fn mirrors_for(&self, request: &Frame) -> Option<Arc<Mirrors>> {
        let state = self.state.lock();
        let is_call = request.method() == Some(method::CALL_TOOL) && !state.mirrors.is_empty();
        state.mirrors.get(&*is_call.then(|| request.text("name"))??)?.clone()
    }

    fn fresh(&self) -> Option<Whole> {
        let state = self.state.lock();
        let is_fresh = |whole: &Whole| state.changed < Some(whole.asked) && whole.asked.elapsed() < whole.life;
        state.whole.clone().filter(is_fresh)
    }
}
