//! The HTTP transports: what both ends share, and the client's end.

mod dial;
mod events;
pub mod headers;
mod mirrors;
mod pool;
mod remote;
mod response;

use std::time::Duration;

use ::http::header::CONTENT_TYPE;
pub use ::http::{HeaderMap, StatusCode};
use bytes::Bytes;
pub use events::Events;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
pub use mirrors::Mirrors;
pub use remote::{Credentials, Remote, SessionId};
pub use response::Answer;

use crate::MAX_MESSAGE_BYTES;

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("it is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    #[error("it did not arrive in time")]
    TooSlow,
    #[error(transparent)]
    Broken(#[from] hyper::Error),
}

/// How long a body may pause, and how long it may take in all.
#[derive(Clone, Copy)]
pub struct Patience {
    pub pause: Duration,
    pub whole: Duration,
}

/// Reads a body that holds one message.
pub async fn read_body(mut body: Incoming, patience: Patience) -> Result<Vec<u8>, BodyError> {
    let announced = usize::try_from(body.size_hint().lower()).ok().filter(|size| *size <= MAX_MESSAGE_BYTES);
    // The room to spare is for a longer id. Untouched pages cost nothing, so a false size wastes no memory.
    let mut bytes = Vec::with_capacity(announced.ok_or(BodyError::TooLarge)? + 64);
    let mut deadline = None;
    while !body.is_end_stream() {
        let now = tokio::time::Instant::now();
        let deadline = *deadline.get_or_insert(now + patience.whole);
        let frame = tokio::time::timeout_at(deadline.min(now + patience.pause), body.frame()).await;
        let Some(frame) = frame.map_err(|_| BodyError::TooSlow)? else { break };
        let data: Bytes = frame?.into_data().unwrap_or_default();
        if bytes.len() + data.len() > MAX_MESSAGE_BYTES {
            return Err(BodyError::TooLarge);
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}

pub fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(wanted))
}

/// For every use of TLS.
#[expect(deprecated, reason = "the other provider needs a large C library")]
pub fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// An error with its causes, since the outermost is often only "connection error".
fn in_full(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
