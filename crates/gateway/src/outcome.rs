//! Handing a message to its endpoint, and waiting for the first sign of what comes of it.

use http::header::ACCEPT;
use http::{HeaderMap, StatusCode};
use nodgate_mcp::http::{EVENT_STREAM, Mirrors};
use nodgate_mcp::{Broken, Era, Frame, Outlet, Part};
use nodgate_proxy::{DECISION, Endpoint, Post};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use crate::response::{self, LONGEST_SILENCE, Response};

/// The errors that change a status are short, so a long reply is not read again.
const LONGEST_ERROR: usize = 64 << 10;

pub(crate) enum Outcome {
    /// It is no request.
    Accepted,
    /// It was not passed on. This is the error.
    Refused(StatusCode, String),
    /// There is no first part where none has come for long, or the request was cancelled.
    Begun { first: Option<Part>, rest: Receiver<Part> },
}

impl Outcome {
    pub(crate) async fn of(endpoint: &Endpoint, message: Result<Frame, Broken>, headers: &HeaderMap, era: Era) -> Self {
        let is_request = message.as_ref().is_ok_and(|frame| frame.method().is_some() && frame.id().is_some());
        let (outlet, mut rest) = Outlet::new();
        let mirrored = (era == Era::Modern).then(|| Mirrors::among(headers));
        match endpoint.receive(message, Some(Post { outlet, mirrored })) {
            Err(error) => Self::Refused(StatusCode::BAD_REQUEST, error),
            Ok(()) if !is_request => Self::Accepted,
            Ok(()) => Self::Begun { first: timeout(LONGEST_SILENCE, rest.recv()).await.ok().flatten(), rest },
        }
    }

    pub(crate) fn refusal(endpoint: &Endpoint, frame: &Frame, code: i64, problem: &str) -> Self {
        Self::Refused(StatusCode::BAD_REQUEST, endpoint.refuse(&frame.envelope(), frame.id(), code, problem))
    }

    /// The code, where the request has ended in an error.
    pub(crate) fn error_code(&self) -> Option<i64> {
        Frame::parse(self.short_reply().filter(|reply| reply.contains(r#""error""#))?.into()).ok()?.error_code()
    }

    /// False only where the gate has let the call through, or is asking about it.
    pub(crate) fn may_be_refusal(&self) -> bool {
        !matches!(self, Self::Begun { first: Some(_), .. })
            || self.short_reply().is_some_and(|reply| reply.contains(DECISION) || reply.contains(r#""error""#))
    }

    /// Sends an error that has come as the first part under this status.
    pub(crate) fn under(self, status: StatusCode) -> Self {
        match self {
            Self::Begun { first: Some(Part::Reply(error)), .. } => Self::Refused(status, error),
            other => other,
        }
    }

    pub(crate) fn into_response(self, request: &HeaderMap) -> Response {
        let prefers_events =
            || request.get(ACCEPT).is_some_and(|it| it.as_bytes().starts_with(EVENT_STREAM.as_bytes()));
        match self {
            Self::Accepted => response::empty(StatusCode::ACCEPTED),
            Self::Refused(status, error) => response::json(status, error),
            Self::Begun { first: Some(Part::Reply(reply)), .. } if !prefers_events() => {
                response::json(StatusCode::OK, reply)
            }
            Self::Begun { first, rest } => response::events(first, rest),
        }
    }

    fn short_reply(&self) -> Option<&str> {
        match self {
            Self::Refused(_, reply) | Self::Begun { first: Some(Part::Reply(reply)), .. } => {
                Some(reply.as_str()).filter(|reply| reply.len() <= LONGEST_ERROR)
            }
            _ => None,
        }
    }
}
