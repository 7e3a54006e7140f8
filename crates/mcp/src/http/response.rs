//! What a server's HTTP response means for the message that was posted.

use std::time::Duration;

use http::{Response, StatusCode};
use hyper::body::Incoming;

use super::pool::{Lease, broke};
use super::{BodyError, EVENT_STREAM, Events, Patience, has_type, read_body};
use crate::message::{INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::{Broken, Failure, Frame, Problem, Secrets};

const PATIENCE: Patience = Patience { pause: Duration::from_mins(10), whole: Duration::from_hours(1) };
const MAX_QUOTED_CHARS: usize = 200;
/// How the official SDKs and their examples word it, where they give the error an id.
const EXPIRY: [&str; 5] = [
    "no valid session id",
    "session not found",
    "expired session",
    "session has been terminated",
    "invalid session id",
];

pub enum Answer {
    /// With no body.
    Accepted,
    Message(Result<Frame, Broken>),
    Events(Box<Events>),
    /// A client error, so nothing ran. `error` is the body, if that is a JSON-RPC error.
    Rejected {
        status: StatusCode,
        error: Option<Frame>,
        failure: Failure,
    },
}

/// `in_session` is whether the request named one.
pub(super) async fn read(
    response: Response<Incoming>,
    lease: Lease,
    in_session: bool,
    secrets: impl FnOnce() -> Secrets,
) -> Result<Answer, Failure> {
    let (head, body) = response.into_parts();
    let status = head.status;
    if status.is_success() && has_type(&head.headers, EVENT_STREAM) {
        return Ok(Answer::Events(Events::new(body, lease).into()));
    }
    let body = read_body(body, PATIENCE).await.inspect(|_| lease.give_back());
    if status.is_success() {
        return match body {
            Ok(body) if status == StatusCode::ACCEPTED || body.trim_ascii().is_empty() => Ok(Answer::Accepted),
            Ok(body) => Ok(Answer::Message(Frame::from_bytes(body))),
            Err(BodyError::TooLarge) => Err(Failure::Unreadable(Problem::TooLarge)),
            Err(error) => Err(broke(&error)),
        };
    }
    // An error page may well quote the request, with its headers and URL.
    let text = secrets().redact(&String::from_utf8_lossy(&body.unwrap_or_default()));
    let error = Frame::from_bytes(text.clone().into()).ok().filter(Frame::is_error);
    let said = error.as_ref().and_then(Frame::error_message).unwrap_or(text);
    if in_session && tells_of_expiry(status, error.as_ref(), &said.to_ascii_lowercase()) {
        return Err(Failure::Expired);
    }
    let words: String = said.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED_CHARS).collect();
    let detail = if words.is_empty() || words.starts_with('<') { String::new() } else { format!(" ({words})") };
    let cause = format!("the server answered HTTP {status}{detail}");
    match status {
        // After a 303, or a balancer's timeout, the request may well have been carried out.
        StatusCode::SEE_OTHER | StatusCode::REQUEST_TIMEOUT => Err(Failure::Lost(cause)),
        _ if status.is_server_error() => Err(Failure::Lost(cause)),
        _ if status.is_redirection() => {
            Err(Failure::NotRun(format!("{cause}, a redirect that nodgate does not follow")))
        }
        _ => Ok(Answer::Rejected { status, error, failure: Failure::NotRun(cause) }),
    }
}

/// The request is then sent again, even a write, so a tool's own error must never pass for this.
fn tells_of_expiry(status: StatusCode, error: Option<&Frame>, said: &str) -> bool {
    let may_be_reply = error.is_some_and(|error| error.id().is_some());
    match status {
        StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST if may_be_reply => {
            error.and_then(Frame::error_code) != Some(INVALID_PARAMS) && EXPIRY.iter().any(|words| said.contains(words))
        }
        StatusCode::NOT_FOUND => error.and_then(Frame::error_code) != Some(METHOD_NOT_FOUND),
        // The specification has 404, but many servers do this.
        StatusCode::BAD_REQUEST => said.contains("session"),
        _ => false,
    }
}
