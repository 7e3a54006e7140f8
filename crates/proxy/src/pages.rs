//! A tool list, put together page by page.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nodgate_gate::{Catalog, Definition, MAX_TOOLS};
use nodgate_mcp::Frame;
use nodgate_mcp::http::Mirrors;

/// Many modern servers call their list stale at once, and fetching it before each call would double every call.
const MIN_LIFE: Duration = Duration::from_secs(10);

pub(crate) struct Pages {
    pub(crate) catalog: Catalog,
    /// Of the tools that have any. `None` where a tool's marks break the rules.
    pub(crate) mirrors: HashMap<String, Option<Arc<Mirrors>>>,
    pub(crate) asked: Instant,
    pub(crate) life: Duration,
    /// The cursor of the next page. `None` once the list is whole.
    pub(crate) next: Option<String>,
    cursors: HashSet<String>,
}

/// A page's items as they were written, each with its definition if it has a name.
pub(crate) type Items<'a> = Vec<(&'a str, Option<Arc<Definition>>)>;

impl Pages {
    pub(crate) fn new(asked: Instant) -> Self {
        let (catalog, mirrors, cursors) = Default::default();
        Self { catalog, mirrors, asked, life: Duration::MAX, next: None, cursors }
    }

    pub(crate) fn add<'a>(&mut self, page: &'a Frame) -> Result<Items<'a>, String> {
        let items =
            page.field("tools").and_then(nodgate_json::items).ok_or("the server's reply holds no list of tools")?;
        if self.catalog.size() + items.len() > MAX_TOOLS {
            return Err(format!("the server lists more than {MAX_TOOLS} tools, which is the limit"));
        }
        if let Some(millis) = page.field("ttlMs").and_then(|millis| millis.parse().ok()) {
            self.life = self.life.min(Duration::from_millis(millis).max(MIN_LIFE));
        }
        let cursor = page.text("nextCursor").filter(|cursor| !cursor.is_empty()).map(String::from);
        self.next = cursor.filter(|cursor| self.cursors.insert(cursor.clone()));
        Ok(items.into_iter().map(|json| (json, self.add_tool(json))).collect())
    }

    fn add_tool(&mut self, json: &str) -> Option<Arc<Definition>> {
        let tool = self.catalog.add(json)?;
        self.mirrors.extend(Mirrors::of(json).map(|mirrors| (tool.name.clone(), mirrors.ok().map(Arc::new))));
        Some(tool)
    }
}
