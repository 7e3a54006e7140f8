//! A stream of server-sent events, which carries on over a new connection where the server allows that.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::HeaderValue;
use http_body_util::BodyDataStream;
use hyper::body::Incoming;
use sse_stream::{Sse, SseByteStream};
use tokio::time::{sleep, timeout};

use super::pool::{Lease, broke};
use super::{BodyError, Remote};
use crate::{Broken, Failure, Frame, MAX_MESSAGE_BYTES, Problem};

/// Before connecting again, where the server has named no time.
const RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Failed attempts in a row, after which a reply counts as lost.
const MAX_ATTEMPTS: usize = 3;
/// The parser is handed a read's worth at a time, which may reach into the next event.
const SLACK: usize = 1 << 20;

pub struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    lease: Option<Lease>,
    /// Bytes since the last event.
    unparsed: Arc<AtomicUsize>,
    last_id: Option<HeaderValue>,
    retry: Duration,
}

impl Events {
    pub(super) fn new(body: Incoming, lease: Lease) -> Self {
        let unparsed = Arc::new(AtomicUsize::new(0));
        let counted = unparsed.clone();
        let bounded = BodyDataStream::new(body).map_err(BodyError::from).map(move |data| {
            let data = data?;
            let is_within = counted.fetch_add(data.len(), Ordering::Relaxed) <= MAX_MESSAGE_BYTES + SLACK;
            is_within.then_some(data).ok_or(BodyError::TooLarge)
        });
        Self { stream: SseByteStream::new(bounded).boxed(), lease: Some(lease), unparsed, last_id: None, retry: RETRY }
    }

    /// The next message, or `None` once this connection has ended.
    pub async fn next(&mut self) -> Result<Option<Result<Frame, Broken>>, Failure> {
        while let Some(event) = self.next_event().await? {
            let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
            match event.data.filter(|data| is_message && !data.trim_ascii().is_empty()) {
                Some(data) if data.len() > MAX_MESSAGE_BYTES => return Err(Failure::Unreadable(Problem::TooLarge)),
                Some(data) => return Ok(Some(Frame::from_bytes(data.into_bytes()))),
                None => {}
            }
        }
        Ok(None)
    }

    /// Takes the stream up where it ended. Nothing is sent again: the server replays what came since.
    pub async fn resume(&mut self, remote: &Remote) -> bool {
        for _ in 0..MAX_ATTEMPTS * usize::from(self.last_id.is_some()) {
            match self.reconnect(remote).await {
                Ok(is_open) => return is_open,
                Err(Failure::Expired | Failure::NoCredential(_)) => break,
                Err(_) => {}
            }
        }
        false
    }

    /// Waits as long as the server asked, and opens the session's stream again. False if it no longer offers one.
    pub async fn reconnect(&mut self, remote: &Remote) -> Result<bool, Failure> {
        sleep(self.retry).await;
        let Some(next) = remote.open_stream(self.last_id.clone()).await? else { return Ok(false) };
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..next };
        Ok(true)
    }

    /// After the reply. The stream's end follows closely, and then its connection can be used again.
    pub fn finish(mut self) {
        tokio::spawn(timeout(RETRY, async move { while let Ok(Some(_)) = self.next_event().await {} }));
    }

    pub(super) async fn next_event(&mut self) -> Result<Option<Sse>, Failure> {
        let Some(event) = self.stream.next().await else {
            self.lease.take().into_iter().for_each(Lease::give_back);
            return Ok(None);
        };
        let event = event.map_err(|error| match error {
            sse_stream::Error::Body(cause) if matches!(cause.downcast_ref(), Some(BodyError::TooLarge)) => {
                Failure::Unreadable(Problem::TooLarge)
            }
            sse_stream::Error::Body(cause) => broke(&*cause),
            _ => Failure::Unreadable(Problem::NotText),
        });
        let event = event.inspect_err(|_| self.lease = None)?;
        self.unparsed.store(0, Ordering::Relaxed);
        if let Some(id) = &event.id {
            self.last_id = id.parse().ok().filter(|_| !id.is_empty());
        }
        self.retry = event.retry.map_or(self.retry, Duration::from_millis).clamp(RETRY / 20, LONGEST_RETRY);
        Ok(Some(event))
    }
}
