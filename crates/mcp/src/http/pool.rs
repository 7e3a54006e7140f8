//! The open connections to one origin, which all sessions share.
//!
//! It tells exactly whether a request that failed had left, since that decides whether a write may be sent again.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use parking_lot::Mutex;
use tokio::time::timeout;
use url::{Position, Url};

use super::dial::{Dialler, Error};
use super::in_full;
use crate::Failure;

const CONNECT: Duration = Duration::from_secs(10);
/// Balancers commonly drop a connection after a minute, and a write sent just then would end unknown.
const MAX_IDLE_TIME: Duration = Duration::from_secs(50);
const MAX_IDLE: usize = 64;

static POOLS: Mutex<BTreeMap<String, Weak<Pool>>> = Mutex::new(BTreeMap::new());

pub(super) struct Pool {
    dialler: Dialler,
    host: HeaderValue,
    /// The most recently used is last.
    idle: Mutex<Vec<(SendRequest<Full<Bytes>>, Instant)>>,
}

/// A connection that is busy with a response. Dropping it closes it.
pub(super) struct Lease(Arc<Pool>, SendRequest<Full<Bytes>>);

impl Pool {
    pub(super) fn of(url: &Url) -> Result<Arc<Self>, Error> {
        let mut pools = POOLS.lock();
        let slot = pools.entry(url.origin().ascii_serialization()).or_default();
        if let Some(pool) = slot.upgrade() {
            return Ok(pool);
        }
        let host = url[Position::BeforeHost..Position::AfterPort].parse()?;
        let pool = Arc::new(Self { dialler: Dialler::new(url)?, host, idle: Mutex::default() });
        *slot = Arc::downgrade(&pool);
        Ok(pool)
    }

    /// How a request names a URL of this origin.
    pub(super) fn target(&self, url: &Url) -> Result<Uri, Error> {
        let path = &url[Position::BeforePath..Position::AfterQuery];
        Ok(match self.dialler.forwarding() {
            Some(_) => (url.origin().ascii_serialization() + path).parse()?,
            None => path.parse()?,
        })
    }

    pub(super) async fn send(
        self: &Arc<Self>,
        mut request: Request<Full<Bytes>>,
    ) -> Result<(Response<Incoming>, Lease), Failure> {
        request.headers_mut().insert(HOST, self.host.clone());
        if let Some(Some(credentials)) = self.dialler.forwarding() {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        loop {
            let (mut connection, is_new) = match self.take_idle() {
                Some(connection) => (connection, false),
                None => (Box::pin(self.connect()).await?, true),
            };
            if connection.ready().await.is_err() && !is_new {
                continue;
            }
            let mut error = match connection.try_send_request(request).await {
                Ok(response) => return Ok((response, Lease(self.clone(), connection))),
                Err(error) => error,
            };
            request = match error.take_message() {
                Some(_) if is_new => return Err(self.unreachable(&in_full(error.error()))),
                Some(unsent) => unsent,
                None => return Err(broke(error.error())),
            };
        }
    }

    fn take_idle(&self) -> Option<SendRequest<Full<Bytes>>> {
        let mut idle = self.idle.lock();
        let newest = idle.pop().filter(|(_, since)| since.elapsed() < MAX_IDLE_TIME);
        if newest.is_none() {
            idle.clear();
        }
        newest.map(|(connection, _)| connection)
    }

    async fn connect(&self) -> Result<SendRequest<Full<Bytes>>, Failure> {
        let dialled = timeout(CONNECT, self.dialler.dial()).await.map_err(|_| self.unreachable("it timed out"))?;
        let socket = dialled.map_err(|error| self.unreachable(&in_full(&*error)))?;
        let (sender, connection) = handshake(socket).await.map_err(|error| self.unreachable(&in_full(&error)))?;
        tokio::spawn(connection);
        Ok(sender)
    }

    /// Names only the host, since the rest of a URL may hold a key.
    fn unreachable(&self, cause: &str) -> Failure {
        Failure::NotRun(format!("{} cannot be reached ({cause})", self.host.to_str().unwrap_or_default()))
    }
}

impl Lease {
    /// Once the response has been read to its end.
    pub(super) fn give_back(self) {
        let mut idle = self.0.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push((self.1, Instant::now()));
        }
    }
}

pub(super) fn broke(error: &(dyn std::error::Error + 'static)) -> Failure {
    Failure::Lost(format!("the connection broke before the server replied ({})", in_full(error)))
}
