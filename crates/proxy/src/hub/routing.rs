//! Which server a request on the combined endpoint is for. None is ever tried on several.

use std::sync::Arc;

use nodgate_gate::visible;
use nodgate_json::quote;
use nodgate_mcp::message::{self, INVALID_PARAMS, METHOD_NOT_FOUND};
use nodgate_mcp::{Frame, Id, method};

use super::lists::{Item, List};
use super::member::Member;
use super::{Hub, alias};

pub(super) enum Unroutable {
    Method,
    /// What was asked for, and its name.
    Unknown(&'static str, String),
}

type Found<T> = Result<(Arc<Member>, T), Unroutable>;

impl Hub {
    /// Gives the request as the server is to get it, with the true name in place of an alias.
    pub(super) async fn route(&self, request: Frame) -> Found<Frame> {
        let text = |key| request.text(key).unwrap_or_default().into_owned();
        let list = match request.method().unwrap_or_default() {
            method::CALL_TOOL => List::Tools,
            method::GET_PROMPT => List::Prompts,
            method::READ_RESOURCE | method::SUBSCRIBE | method::UNSUBSCRIBE => {
                return Ok((Box::pin(self.holder_of(&text("uri"), &request)).await?, request));
            }
            method::COMPLETE => return Box::pin(self.route_completion(request)).await,
            _ if request.field("taskId").is_some() => return Ok((self.runner_of(text("taskId"))?, request)),
            _ => return Err(Unroutable::Method),
        };
        let (member, name) = self.true_name(list, &text("name"), &request).await?;
        Ok((member, request.with_body(|params| params.with("name", quote(&name)))))
    }

    async fn route_completion(&self, request: Frame) -> Found<Frame> {
        let subject = request.object("ref");
        let Some(alias) = subject.text("name").filter(|_| subject.get("uri").is_none()) else {
            let holder = self.holder_of(&subject.text("uri").unwrap_or_default(), &request).await?;
            return Ok((holder, request));
        };
        let (member, name) = self.true_name(List::Prompts, &alias, &request).await?;
        let subject = subject.with("name", quote(&name)).to_string();
        Ok((member, request.with_body(|params| params.with("ref", subject))))
    }

    async fn true_name(&self, list: List, alias: &str, request: &Frame) -> Found<String> {
        let what = if list == List::Tools { "tool" } else { "prompt" };
        let (member, name) = self.owner_of(alias).ok_or_else(|| Unroutable::Unknown(what, alias.into()))?;
        let among = |items: Arc<[Item]>| items.iter().find(|item| item.shown_as == alias).map(|item| item.key.clone());
        let listed = match alias::is_shortened(name).then(|| among(member.last(list))) {
            Some(None) => among(Box::pin(member.refreshed(list, request, None)).await),
            known => known.flatten(),
        };
        // A name that is not listed is still the gate's to refuse and record.
        Ok((member, listed.unwrap_or_else(|| name.into())))
    }

    /// The server that lists the URI, or else has the template that fits most of it, or else alone has its scheme.
    pub(super) async fn holder_of(&self, uri: &str, request: &Frame) -> Result<Arc<Member>, Unroutable> {
        let lists_it = |member: &&Arc<Member>| member.last(List::Resources).iter().any(|item| item.key == uri);
        if let Some(member) = self.members().iter().find(lists_it) {
            return Ok(member.clone());
        }
        tokio::join!(self.gather(List::Resources, request), self.gather(List::Templates, request));
        let members = self.members();
        let fit = |member: &Member| {
            let templates = member.last(List::Templates);
            let starts = templates.iter().filter_map(|template| template.key.split('{').next());
            starts.filter(|start| !start.is_empty() && uri.starts_with(start)).map(str::len).max()
        };
        let by_template =
            || members.iter().rev().filter(|member| fit(member).is_some()).max_by_key(|member| fit(member));
        let by_scheme = || {
            let has_scheme = |item: &Item| item.key.split(':').next() == uri.split(':').next();
            let mut holders = members.iter().filter(|member| member.last(List::Resources).iter().any(has_scheme));
            holders.next().filter(|_| holders.next().is_none())
        };
        let holder = members.iter().find(lists_it).or_else(by_template).or_else(by_scheme);
        holder.cloned().ok_or_else(|| Unroutable::Unknown("resource", uri.into()))
    }

    fn runner_of(&self, task: String) -> Result<Arc<Member>, Unroutable> {
        let runs = |member: &Arc<Member>| member.session.upstream.current().is_some_and(|link| link.tasks.knows(&task));
        self.members().into_iter().find(runs).ok_or(Unroutable::Unknown("task", task))
    }
}

impl Unroutable {
    pub(super) fn error(&self, id: &Id) -> String {
        let (code, text) = match self {
            Self::Method => (METHOD_NOT_FOUND, "nodgate: this method names no server; send it to /mcp/NAME".into()),
            Self::Unknown(what, name) => {
                let name: String = name.chars().take(200).collect();
                (INVALID_PARAMS, format!("nodgate: no server has the {what} `{}`; list them again", visible(&name)))
            }
        };
        message::error(Some(id), code, &text, None)
    }
}
