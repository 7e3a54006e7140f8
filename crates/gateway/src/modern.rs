//! The modern era, in which each request stands alone and its headers repeat its body.

use http::{HeaderMap, StatusCode};
use nodgate_json::{Object, quote};
use nodgate_mcp::http::headers::{self, SESSION, VERSION};
use nodgate_mcp::message::{
    self, HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, MISSING_CAPABILITY, PARSE_ERROR,
    UNSUPPORTED_VERSION,
};
use nodgate_mcp::{Era, Frame, MODERN_VERSION, is_modern, meta, method};
use nodgate_proxy::Endpoint;

use crate::Gateway;
use crate::outcome::Outcome;
use crate::response::Fault;
use crate::route::Visit;

/// Whether a message is meant as a modern one, even if it lacks something.
pub(crate) fn is_meant(frame: &Frame, headers: &HeaderMap) -> bool {
    if headers.contains_key(SESSION) || frame.method() == Some(method::INITIALIZE) {
        return frame.modern_version().is_some();
    }
    headers.get(VERSION).is_some_and(|version| version.to_str().is_ok_and(is_modern))
        || frame.object("_meta").get(meta::VERSION).is_some()
}

impl Gateway {
    pub(crate) async fn post_alone(&self, visit: &Visit, frame: Frame, headers: &HeaderMap) -> Result<Outcome, Fault> {
        let entry = self.endpoints.shared(visit)?;
        if let Some(refusal) = refusal(&entry.endpoint, &frame, headers) {
            return Ok(refusal);
        }
        let outcome = Outcome::of(&entry.endpoint, Ok(frame), headers, Era::Modern).await;
        Ok(match outcome.error_code() {
            Some(METHOD_NOT_FOUND) => outcome.under(StatusCode::NOT_FOUND),
            Some(
                PARSE_ERROR | INVALID_REQUEST | INVALID_PARAMS | HEADER_MISMATCH | MISSING_CAPABILITY
                | UNSUPPORTED_VERSION,
            ) => outcome.under(StatusCode::BAD_REQUEST),
            _ => outcome,
        })
    }
}

fn refusal(endpoint: &Endpoint, frame: &Frame, headers: &HeaderMap) -> Option<Outcome> {
    let refuse = |code, problem: &str| Some(Outcome::refusal(endpoint, frame, code, problem));
    let (Some(name), Some(id)) = (frame.method(), frame.id()) else {
        return refuse(HEADER_MISMATCH, &headers::check_present(frame, headers).err()?);
    };
    let given = frame.object("_meta");
    let Some(version) = given.text(meta::VERSION) else {
        return refuse(INVALID_PARAMS, &format!("its _meta lacks {}", meta::VERSION));
    };
    if let Err(problem) = headers::check(frame, &version, headers) {
        return refuse(HEADER_MISMATCH, &problem);
    }
    if version != MODERN_VERSION {
        let supported = format!("[{}]", quote(MODERN_VERSION));
        let data = Object::default().with("supported", supported).with("requested", quote(&version));
        let error = message::error(Some(id), UNSUPPORTED_VERSION, "nodgate does not know this version", Some(data));
        return Some(Outcome::Refused(StatusCode::BAD_REQUEST, error));
    }
    if !given.get(meta::CAPABILITIES).is_some_and(|capabilities| capabilities.starts_with('{')) {
        return refuse(INVALID_PARAMS, &format!("its _meta lacks {}", meta::CAPABILITIES));
    }
    method::LEGACY_ONLY.contains(&name).then(|| {
        let error = message::error(Some(id), METHOD_NOT_FOUND, &format!("{MODERN_VERSION} has no {name}"), None);
        Outcome::Refused(StatusCode::NOT_FOUND, error)
    })
}
