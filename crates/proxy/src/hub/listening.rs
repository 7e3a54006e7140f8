//! A modern agent's `subscriptions/listen` on the combined endpoint, which is one with each server.

use std::collections::HashMap;
use std::sync::Arc;

use nodgate_json::{array, items, text};
use nodgate_mcp::{Errand, Failure, Frame, Reply, Turn};

use super::Hub;
use super::member::Member;
use crate::link::Plain;
use crate::listeners::{self, Listener};

const RESOURCES: &str = "resourceSubscriptions";

impl Hub {
    pub(super) async fn listen(&self, request: &Frame, turn: &Turn) -> Reply {
        let filter = request.object("notifications");
        let mut holders = Vec::new();
        for uri in filter.get(RESOURCES).and_then(items).unwrap_or_default() {
            holders.extend(self.holder_of(&text(uri).unwrap_or_default(), request).await.map(|holder| (holder, uri)));
        }
        self.follow_policy();
        let _entry = self.listeners.enter(turn.key(), Listener::new(request, turn));
        let listener = self.listeners.acknowledge(turn.key()).await.ok_or(Failure::Cancelled)?;
        let (mut changes, mut errands) = (self.members.subscribe(), HashMap::new());
        loop {
            let members = self.switched_on();
            errands.retain(|prefix, _| members.iter().any(|member| member.prefix == *prefix));
            for member in members {
                errands.entry(member.prefix.clone()).or_insert_with(|| {
                    // No server learns which of another's resources the agent follows.
                    let own = holders.iter().filter(|(holder, _)| holder.prefix == member.prefix).map(|(_, uri)| *uri);
                    let own =
                        filter.clone().with_some(RESOURCES, filter.get(RESOURCES).map(|_| array(own))).to_string();
                    follow(
                        member,
                        request.clone().with_body(|params| params.with("notifications", own)),
                        turn,
                        &listener,
                    )
                });
            }
            tokio::select! {
                _ = changes.changed() => {}
                _ = turn.cancelled() => return Err(Failure::Cancelled),
                () = self.agent.leaving.cancelled() => return listeners::farewell(turn, request),
            }
        }
    }
}

fn follow(member: Arc<Member>, request: Frame, turn: &Turn, listener: &Listener) -> Errand {
    let ((turn, errand), listener) = (Turn::of_errand(turn.key()), listener.clone());
    member.session.agent.work.clone().spawn(async move {
        let Ok(request) = Plain::new(request) else { return };
        tokio::select! {
            // First, so that it can tell the server.
            biased;
            _ = listeners::listen(&member.session, &request, &turn, listener) => {}
            _ = turn.cancelled() => {}
        }
    });
    errand
}
