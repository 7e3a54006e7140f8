//! A modern agent on a server that is only legacy. We hold the session for it.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use nodgate_json::{Object, items};
use nodgate_mcp::message::{INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND};
use nodgate_mcp::{Client, Failure, Frame, Reply, message, meta, method};
use tokio::time::timeout;

use crate::link::{Link, Own, Plain};
use crate::own::{self, Introduction};

/// Some legacy servers never answer a request that they do not know.
const SILENCE: Duration = Duration::from_secs(2);

/// Finds out the server's era, and bridges the link if that is the legacy one.
pub(crate) async fn probe(link: &Arc<Link>) -> Result<(), Failure> {
    let client = own::client();
    let mut discovery = pin!(link.ask(Own::Discover, Object::default(), &client, None));
    let found = if link.is_remote() { Ok(discovery.as_mut().await) } else { timeout(SILENCE, &mut discovery).await };
    match found {
        Ok(Err(failure @ Failure::NoCredential(_))) => Err(failure),
        Ok(found) if is_modern(&found) => Ok(()),
        Ok(_) => greet(link).await,
        // It may only be slow to start.
        Err(_) => tokio::select! {
            biased;
            true = async { is_modern(&discovery.await) } => Ok(()),
            greeted = greet(link) => greeted,
        },
    }
}

/// Begins the session. A server that does not understand that is left to answer the agent's requests as it will.
pub(crate) async fn greet(link: &Arc<Link>) -> Result<(), Failure> {
    let agent = link.session.upgrade().and_then(|session| session.agent.first_modern.get().map(Client::answerable));
    let capabilities = agent.unwrap_or("{}".into());
    let reply = link.ask(Own::Initialize, own::greeting(&capabilities), &Client::default(), None).await?;
    match reply.error_code() {
        _ if !reply.is_error() => {
            link.to_legacy.get_or_init(|| Introduction::of(&reply, &link.server.name));
            link.confirm_handshake().await;
            Ok(())
        }
        code if reply.is_modern_error()
            || matches!(code, Some(INVALID_REQUEST | METHOD_NOT_FOUND | INVALID_PARAMS)) =>
        {
            Ok(())
        }
        _ => Err(Failure::NotRun(format!("it refused the handshake ({})", reply.error_message().unwrap_or_default()))),
    }
}

/// Has the server send notices of the resources that a `subscriptions/listen` names.
pub(crate) async fn subscribe(link: &Arc<Link>, filter: &Object<'_>) {
    for uri in filter.get("resourceSubscriptions").and_then(items).into_iter().flatten() {
        let request = message::request(&link.fresh_id(), method::SUBSCRIBE, Object::default().with("uri", uri));
        let Some(request) = Plain::parse(request) else { continue };
        if link.relay(&request, None).await.is_ok_and(|reply| !reply.is_error()) {
            link.standing.lock().remember(&request);
        }
    }
}

pub(crate) fn adapt_request(line: &str) -> String {
    super::edit_meta(line, |meta| meta.without(meta::OF_CLIENT).to_string())
}

pub(crate) fn adapt_reply(reply: Frame, request: &Frame) -> Frame {
    if reply.is_error() { reply } else { reply.with_body(|result| own::complete(result, request)) }
}

fn is_modern(found: &Reply) -> bool {
    found.as_ref().is_ok_and(|reply| super::offers_modern(reply) || reply.is_modern_error())
}
