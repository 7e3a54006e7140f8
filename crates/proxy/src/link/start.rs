//! Starting a local server, or getting ready to reach a remote one.

use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use nodgate_gate::{Gate, Server, Way, random_hex, visible};
use nodgate_mcp::http::{Credentials, Remote};
use nodgate_mcp::{Channel, Failure, Peer, Secrets, ServerProcess};
use nodgate_oauth::SignIn;
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use super::{Link, Posting};
use crate::from_server;
use crate::session::Session;
use crate::standing::Standing;

struct SignedIn(SignIn);

impl Link {
    /// `runs` tracks a local server until it and its descendants have ended.
    pub(crate) fn start(
        gate: &Arc<Gate>,
        server: Arc<Server>,
        session: Weak<Session>,
        standing: Arc<Mutex<Standing>>,
        runs: &TaskTracker,
    ) -> Result<Arc<Self>, Failure> {
        let supplied = gate.supply(&server).map_err(Failure::NoCredential)?;
        let secrets = Secrets::default().with(supplied.secrets.iter().cloned());
        let failed = |problem: String| Failure::NotRun(secrets.redact(&problem));
        // Our ids share the connection with the agent's, so it must not be able to guess them.
        let id_prefix = format!("nodgate-{}", random_hex(8).map_err(|error| failed(error.to_string()))?);
        let (channel, posting, process) = match &supplied.way {
            Way::Command { program, args, env } => {
                let started = ServerProcess::start(program, args, env, &server.launch.folder, secrets.clone());
                let cannot =
                    |error| failed(format!("cannot start `{}` for {}: {error}", visible(program), server.name));
                let (process, reader, writer) = started.map_err(cannot)?;
                (Channel::Lines(writer), None, Some((process, reader)))
            }
            Way::Url { url, headers } => {
                let credentials = Box::new(SignedIn(SignIn::new(gate.clone(), server.clone())));
                let remote = Remote::new(url, headers, credentials, secrets.clone());
                let remote = remote.map_err(|error| failed(format!("cannot reach {}: {error}", server.name)))?;
                (Channel::Remote(remote.clone()), Some(Posting::new(remote)), None)
            }
        };
        let (peer, supplied) = (Peer::new(channel, id_prefix), server.names_secrets().then_some(supplied));
        let (tools, to_modern, to_legacy, askable, is_probed, tasks, calls) = Default::default();
        let link = Arc::new(Self {
            server,
            supplied,
            session,
            standing,
            tools,
            to_modern,
            to_legacy,
            askable,
            is_probed,
            tasks,
            peer,
            posting,
            secrets,
            calls,
        });
        if let Some((process, reader)) = process {
            runs.spawn(from_server::listen(link.clone(), reader, process));
        }
        Ok(link)
    }
}

impl Credentials for SignedIn {
    fn token(&self) -> BoxFuture<'_, Result<Option<String>, String>> {
        self.0.token().boxed()
    }

    fn rejected<'a>(
        &'a self,
        used: Option<&'a str>,
        status: u16,
        challenge: Option<&'a str>,
    ) -> BoxFuture<'a, Result<(), String>> {
        self.0.rejected(used, status, challenge).boxed()
    }

    fn given_up(&self) -> String {
        self.0.given_up()
    }
}
