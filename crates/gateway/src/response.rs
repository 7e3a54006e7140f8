//! The forms that a response takes.

use std::borrow::Cow;
use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use http::StatusCode;
use http::header::{self, HeaderName, HeaderValue};
use http_body_util::{Either, Full, StreamBody};
use hyper::body::Frame;
use nodgate_gate::Error;
use nodgate_mcp::http::{EVENT_STREAM, JSON};
use nodgate_mcp::message::{self, INVALID_REQUEST, SERVER_FAILED, UNAUTHORIZED};
use nodgate_mcp::{Id, Part};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

/// Proxies and clients drop a response that is silent for long, often after a minute.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(15);

pub(crate) type Response = http::Response<Either<Full<Bytes>, StreamBody<Chunks>>>;
type Chunks = BoxStream<'static, Result<Frame<Bytes>, Infallible>>;

/// Why a request gets no further than the gateway.
pub(crate) struct Fault {
    status: StatusCode,
    text: Cow<'static, str>,
}

impl Fault {
    pub(crate) fn new(status: StatusCode, text: impl Into<Cow<'static, str>>) -> Self {
        Self { status, text: text.into() }
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.status == StatusCode::NOT_FOUND
    }

    pub(crate) fn into_response(self, id: Option<&Id>) -> Response {
        let (code, advice) = match self.status {
            StatusCode::UNAUTHORIZED => (UNAUTHORIZED, Some((header::WWW_AUTHENTICATE, r#"Bearer realm="nodgate""#))),
            StatusCode::METHOD_NOT_ALLOWED => (INVALID_REQUEST, Some((header::ALLOW, "GET, POST, DELETE"))),
            StatusCode::SERVICE_UNAVAILABLE => (SERVER_FAILED, None),
            _ => (INVALID_REQUEST, None),
        };
        let mut response = json(self.status, message::error(id, code, &format!("nodgate: {}", self.text), None));
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(_) => Self::new(StatusCode::NOT_FOUND, "the policy has no server of this name"),
            // It waits for trust.
            Error::Refused(text) => Self::new(StatusCode::NOT_FOUND, text),
            other => Self::new(StatusCode::SERVICE_UNAVAILABLE, other.to_string()),
        }
    }
}

pub(crate) fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Either::Left(Full::default()));
    *response.status_mut() = status;
    response
}

pub(crate) fn json(status: StatusCode, text: String) -> Response {
    let mut response = empty(status).map(|_| Either::Left(Full::from(text)));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
    response
}

/// Each part as an event, up to the reply. The next is taken only when the connection has room for it.
pub(crate) fn events(first: Option<Part>, rest: Receiver<Part>) -> Response {
    let chunks = stream::unfold(Some((first, rest)), async |state| {
        let (first, mut rest) = state?;
        let part = if first.is_some() { Ok(first) } else { timeout(LONGEST_SILENCE, rest.recv()).await };
        match part {
            Ok(Some(Part::Reply(line))) => Some((event(&line), None)),
            Ok(Some(Part::Aside(line))) => Some((event(&line), Some((None, rest)))),
            Ok(None) => None,
            Err(_) => Some((Bytes::from_static(b":\n\n"), Some((None, rest)))),
        }
    });
    let chunks = chunks.map(|chunk| Ok(Frame::data(chunk))).boxed();
    let mut response = Response::new(Either::Right(StreamBody::new(chunks)));
    let headers = [
        (header::CONTENT_TYPE, EVENT_STREAM),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn event(line: &str) -> Bytes {
    ["event: message\ndata: ", line, "\n\n"].concat().into()
}
