//! The way of a request: its site, its caller, its server, its era.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method, Request, StatusCode};
use hyper::body::Incoming;
use nodgate_gate::Caller;
use nodgate_mcp::http::{BodyError, JSON, Patience, has_type, read_body};
use nodgate_mcp::{Broken, Frame, method};

use crate::response::{self, Fault, Response};
use crate::{Gateway, callers, modern, origin};

const PATIENCE: Patience = Patience { pause: Duration::from_secs(10), whole: Duration::from_secs(120) };

/// Who asks, and of which server.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Visit {
    pub(crate) caller: Arc<Caller>,
    /// In lower case. `None` for all of them.
    pub(crate) server: Option<String>,
}

impl Gateway {
    pub(crate) async fn answer(&self, request: Request<Incoming>, local: IpAddr) -> Response {
        // A balancer asks under any name, and the answer tells nothing.
        if request.uri().path() == "/healthz" {
            return response::json(StatusCode::OK, r#"{"status":"ok"}"#.into());
        }
        let other_site = match self.origins.check(&request, local) {
            Ok(other_site) => other_site,
            Err(fault) => return fault.into_response(None),
        };
        let mut response = if other_site.is_some() && request.method() == Method::OPTIONS {
            origin::preflight(request.headers())
        } else {
            self.route(request).await.unwrap_or_else(|fault| fault.into_response(None))
        };
        if let Some(site) = other_site {
            origin::share_with(site, &mut response);
        }
        response
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response, Fault> {
        let (head, body) = request.into_parts();
        let server = server_in(head.uri.path())?;
        let visit = Visit { caller: self.callers.identify(&self.gate, &head.headers)?, server };
        if head.method != Method::POST {
            self.require_standing(&visit)?;
            return self.manage_session(&visit, &head.method, &head.headers);
        }
        let message = match read_message(&head.headers, body).await {
            Ok(message) => message,
            Err(fault) => return self.require_standing(&visit).and(Err(fault)),
        };
        let id = message.as_ref().ok().filter(|frame| frame.method().is_some()).and_then(Frame::id).cloned();
        Ok(self.post(&visit, message, &head.headers).await.unwrap_or_else(|fault| fault.into_response(id.as_ref())))
    }

    async fn post(
        &self,
        visit: &Visit,
        message: Result<Frame, Broken>,
        headers: &HeaderMap,
    ) -> Result<Response, Fault> {
        // The gate checks a call's token and server as it decides. Here they only matter for a refusal's status.
        let is_call = message.as_ref().is_ok_and(|frame| frame.method() == Some(method::CALL_TOOL));
        if !is_call {
            self.require_standing(visit)?;
        }
        let outcome = match message {
            Ok(frame) if modern::is_meant(&frame, headers) => self.post_alone(visit, frame, headers).await,
            Ok(frame) if frame.method() == Some(method::INITIALIZE) && frame.id().is_some() => {
                return Box::pin(self.begin_session(visit, frame, headers)).await;
            }
            message => self.post_in_session(visit, message, headers).await,
        };
        if is_call && !outcome.as_ref().is_ok_and(|outcome| !outcome.may_be_refusal()) {
            self.require_standing(visit)?;
        }
        Ok(outcome?.into_response(headers))
    }

    /// The token still holds, and the policy has not dropped the server.
    fn require_standing(&self, visit: &Visit) -> Result<(), Fault> {
        callers::require_current(&self.gate, &visit.caller)?;
        // While the policy is broken, sessions go on and the gate refuses their calls.
        let fault = visit.server.as_ref().and_then(|name| self.gate.server(name, None).err()).map(Fault::from);
        fault.filter(Fault::is_not_found).map_or(Ok(()), Err)
    }
}

fn server_in(path: &str) -> Result<Option<String>, Fault> {
    match path.strip_suffix('/').unwrap_or(path).strip_prefix("/mcp") {
        Some("") => Ok(None),
        Some(rest) if rest.starts_with('/') => Ok(Some(rest[1..].to_ascii_lowercase())),
        _ => Err(Fault::new(StatusCode::NOT_FOUND, "one server is at /mcp/NAME, and all of them are at /mcp")),
    }
}

async fn read_message(headers: &HeaderMap, body: Incoming) -> Result<Result<Frame, Broken>, Fault> {
    if !has_type(headers, JSON) {
        return Err(Fault::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json"));
    }
    read_body(body, PATIENCE).await.map(Frame::from_bytes).map_err(|error| {
        let status = match error {
            BodyError::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            BodyError::TooSlow => StatusCode::REQUEST_TIMEOUT,
            BodyError::Broken(_) => StatusCode::BAD_REQUEST,
        };
        Fault::new(status, format!("the body cannot be read: {error}"))
    })
}
