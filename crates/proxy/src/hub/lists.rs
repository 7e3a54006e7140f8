//! The four lists of the combined endpoint, each put together from those of the servers.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use nodgate_json::{Object, array, quote};
use nodgate_mcp::{Frame, Reply, Turn, method};

use super::member::Member;
use super::{Hub, alias};
use crate::own;

/// How long a list waits for a slow server. What comes later follows with a change notice.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Tools,
    Prompts,
    Resources,
    Templates,
}

#[derive(PartialEq, Eq)]
pub(super) struct Item {
    /// The name, URI or template by which the server knows it.
    pub(super) key: String,
    /// The one by which the agent does.
    pub(super) shown_as: String,
    json: String,
}

impl Hub {
    pub(super) async fn list(&self, list: List, request: &Frame, turn: &Turn) -> Reply {
        let gathered = self.gather(list, request).await;
        let mut seen = HashSet::new();
        let items = gathered.iter().flat_map(|(_, items)| items.iter()).filter(|item| seen.insert(&item.shown_as));
        let result = Object::default().with(list.field(), array(items.map(|item| &*item.json)));
        own::reply(turn.id(), if request.modern_version().is_some() { own::complete(result, request) } else { result })
    }

    /// Each server's list, asked for in the era of `request`.
    pub(super) async fn gather(&self, list: List, request: &Frame) -> Vec<(Arc<Member>, Arc<[Item]>)> {
        self.follow_policy();
        let members = self.switched_on();
        let lists = join_all(members.iter().map(|member| member.refreshed(list, request, Some(PATIENCE)))).await;
        members.into_iter().zip(lists).collect()
    }
}

impl List {
    pub(super) fn asked_by(name: &str) -> Option<Self> {
        [Self::Tools, Self::Prompts, Self::Resources, Self::Templates].into_iter().find(|list| list.method() == name)
    }

    pub(super) fn method(self) -> &'static str {
        match self {
            Self::Tools => method::LIST_TOOLS,
            Self::Prompts => method::LIST_PROMPTS,
            Self::Resources => method::LIST_RESOURCES,
            Self::Templates => method::LIST_TEMPLATES,
        }
    }

    pub(super) fn field(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    pub(super) fn change_notice(self) -> &'static str {
        match self {
            Self::Tools => method::TOOLS_CHANGED,
            Self::Prompts => method::PROMPTS_CHANGED,
            Self::Resources | Self::Templates => method::RESOURCES_CHANGED,
        }
    }

    /// `None` for one that the agent could not name. URIs stay as they are, since results refer to them.
    pub(super) fn item(self, prefix: &str, json: &str) -> Option<Item> {
        let object = Object::parse(json)?;
        let key = match self {
            Self::Tools | Self::Prompts => {
                let key = object.text("name")?.into_owned();
                let shown_as = alias::join(prefix, &key);
                return Some(Item { json: object.with("name", quote(&shown_as)).to_string(), key, shown_as });
            }
            Self::Resources => object.text("uri")?,
            Self::Templates => object.text("uriTemplate")?,
        };
        Some(Item { key: key.to_string(), shown_as: key.into(), json: json.into() })
    }
}
