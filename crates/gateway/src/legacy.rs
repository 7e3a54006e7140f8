//! The legacy era, in which `initialize` begins a session and a header names it.

use std::sync::Arc;

use http::{HeaderMap, HeaderValue, Method, StatusCode};
use nodgate_mcp::http::headers::{self, SESSION, VERSION};
use nodgate_mcp::message::HEADER_MISMATCH;
use nodgate_mcp::{Broken, Era, Frame, LEGACY_VERSIONS};

use crate::Gateway;
use crate::endpoints::Entry;
use crate::origin::sole;
use crate::outcome::Outcome;
use crate::response::{self, Fault, Response};
use crate::route::Visit;

impl Gateway {
    pub(crate) async fn begin_session(
        &self,
        visit: &Visit,
        hello: Frame,
        headers: &HeaderMap,
    ) -> Result<Response, Fault> {
        let (id, entry) = self.endpoints.begin_session(visit)?;
        let outcome = pass_on(&entry, Ok(hello), headers).await;
        let has_failed = outcome.error_code().is_some();
        let mut response = outcome.into_response(headers);
        if has_failed {
            self.endpoints.end_session(&id);
        } else {
            response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (SESSION, id)));
        }
        Ok(response)
    }

    pub(crate) async fn post_in_session(
        &self,
        visit: &Visit,
        message: Result<Frame, Broken>,
        headers: &HeaderMap,
    ) -> Result<Outcome, Fault> {
        let entry = match &message {
            _ if headers.contains_key(SESSION) => self.session(visit, headers)?.1,
            // Its era is unknown, and its refusal is to be recorded.
            Err(_) => self.endpoints.shared(visit)?,
            Ok(_) => {
                let text = "send the Mcp-Session-Id that initialize gave, or the protocol version in _meta";
                return Err(Fault::new(StatusCode::BAD_REQUEST, text));
            }
        };
        Ok(pass_on(&entry, message, headers).await)
    }

    /// Opens a session's own stream, or ends the session.
    pub(crate) fn manage_session(&self, visit: &Visit, verb: &Method, headers: &HeaderMap) -> Result<Response, Fault> {
        match *verb {
            Method::GET if headers.contains_key(SESSION) => {
                Ok(response::events(None, self.session(visit, headers)?.1.mailbox.open()))
            }
            Method::DELETE if headers.contains_key(SESSION) => {
                self.endpoints.end_session(self.session(visit, headers)?.0);
                Ok(response::empty(StatusCode::OK))
            }
            _ => {
                let text = "this is Streamable HTTP: POST a message, or GET or DELETE with an Mcp-Session-Id";
                Err(Fault::new(StatusCode::METHOD_NOT_ALLOWED, text))
            }
        }
    }

    fn session<'a>(&self, visit: &Visit, headers: &'a HeaderMap) -> Result<(&'a str, Arc<Entry>), Fault> {
        let id = sole(headers, &SESSION).unwrap_or_default();
        let unknown = || Fault::new(StatusCode::NOT_FOUND, "this session has ended; send initialize again");
        let entry = self.endpoints.session(id, visit).ok_or_else(unknown)?;
        if headers.get_all(VERSION).iter().any(|given| !LEGACY_VERSIONS.iter().any(|known| given == known)) {
            let text = format!("a session's MCP-Protocol-Version must be one of {}", LEGACY_VERSIONS.join(", "));
            return Err(Fault::new(StatusCode::BAD_REQUEST, text));
        }
        Ok((id, entry))
    }
}

async fn pass_on(entry: &Entry, message: Result<Frame, Broken>, headers: &HeaderMap) -> Outcome {
    if let Ok(frame) = &message
        && let Err(problem) = headers::check_present(frame, headers)
    {
        return Outcome::refusal(&entry.endpoint, frame, HEADER_MISMATCH, &problem);
    }
    Outcome::of(&entry.endpoint, message, headers, Era::Legacy).await
}
