//! Starting a server only to learn its tools.

use std::sync::{Arc, Weak};

use nodgate_gate::{Catalog, Error, Gate, Result, Server};
use nodgate_mcp::{Client, Failure, log};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::link::{Link, Own};
use crate::own;
use crate::upstream::HANDSHAKE;

pub async fn survey(gate: &Arc<Gate>, server: Arc<Server>) -> Result<Arc<Catalog>> {
    let runs = TaskTracker::new();
    let link = Link::start(gate, server, Weak::new(), Arc::default(), &runs);
    let link = link.map_err(|failure| Error::Usage(failure.to_string()))?;
    let timed_out = Err(Failure::NotRun("it did not answer in time".into()));
    let catalog = timeout(HANDSHAKE, list(gate, &link)).await.unwrap_or(timed_out);
    link.hang_up().await;
    runs.close();
    runs.wait().await;
    log::flush().await;
    catalog.map_err(|problem| Error::Refused(format!("cannot list the tools of {}: {problem}", link.server.name)))
}

async fn list(gate: &Gate, link: &Arc<Link>) -> Result<Arc<Catalog>, Failure> {
    // Some servers list more tools to a client that can do more.
    let params = own::greeting(r#"{"elicitation":{"form":{},"url":{}},"roots":{},"sampling":{}}"#);
    let client = Client::from_initialize(&params);
    link.complete_handshake(link.ask(Own::Initialize, params.clone(), &client, None).await, &params).await?;
    link.catalog_with(gate, None, &client).await
}
