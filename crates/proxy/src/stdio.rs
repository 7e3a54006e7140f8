//! A session with the agent that started us, from start to end.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Caller, Conversation, Error, Gate, Result, Server, visible};
use nodgate_mcp::{Channel, Era, Failure, Reader, Writer, log, own_stdio};
use tokio::time::timeout;

use crate::{Endpoint, Host, stop_signal};

/// How long the requests in flight get to finish once the agent has closed its side, as a script does at once.
const DRAIN: Duration = Duration::from_secs(2);
/// The same, for a server that has not yet said a word.
const DRAIN_WHILE_STARTING: Duration = Duration::from_secs(8);

/// Serves the agent on our standard streams until it leaves. Fails only where the server cannot be started at all.
pub async fn serve_stdio(gate: Arc<Gate>, server: Arc<Server>) -> Result<()> {
    let (reader, writer) = own_stdio().map_err(failed)?;
    serve(gate, server, reader, writer).await
}

pub(crate) async fn serve(gate: Arc<Gate>, server: Arc<Server>, reader: Reader, writer: Writer) -> Result<()> {
    let (stop, host) = (stop_signal().map_err(failed)?, Host::start(gate));
    let (caller, channel) = (Caller::local(), Channel::Lines(writer));
    let endpoint = Arc::new(Endpoint::new(host.clone(), caller, Some(server), channel, Conversation::Connection));
    for session in endpoint.sessions() {
        match session.link(Era::Legacy).await {
            Ok(_) => {}
            Err(Failure::NoCredential(problem)) => log::note(visible(&problem)),
            Err(failure) => return Err(Error::Usage(failure.to_string())),
        }
    }
    // While the server starts.
    host.prepare();
    let mut serving = tokio::spawn(take_messages(endpoint.clone(), reader));
    tokio::select! {
        _ = &mut serving => {}
        () = stop => serving.abort(),
        () = host.keep_up(|has_changed| if has_changed { endpoint.follow_policy() }) => {}
    }
    endpoint.end(Duration::ZERO).await;
    host.close().await;
    Ok(())
}

async fn take_messages(endpoint: Arc<Endpoint>, mut reader: Reader) {
    let agent = &endpoint.agent;
    while let Some(message) = reader.next().await {
        if let Err(refusal) = endpoint.receive(message, None) {
            agent.peer.tell(refusal).await;
        }
    }
    agent.leave();
    let is_starting = || endpoint.sessions().iter().any(|session| session.upstream.is_starting());
    if timeout(DRAIN, agent.work.wait()).await.is_err() && is_starting() {
        let _ = timeout(DRAIN_WHILE_STARTING, agent.work.wait()).await;
    }
}

fn failed(error: io::Error) -> Error {
    Error::Refused(error.to_string())
}
