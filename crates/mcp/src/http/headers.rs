//! The headers that repeat what a modern request's body says.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::{Frame, method};

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// Those for a modern request in this `version`.
pub fn of(request: &Frame, version: &str) -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(3);
    headers.insert(VERSION, encode(version));
    headers.insert(METHOD, encode(request.method().unwrap_or_default()));
    if let Some(name) = name_in(request) {
        headers.insert(NAME, encode(&name));
    }
    headers
}

/// Fails, with the cause, where a header is missing or says something else than the body.
pub fn check(request: &Frame, version: &str, headers: &HeaderMap) -> Result<(), String> {
    expect(headers, &VERSION, |given| given == Some(version))?;
    expect(headers, &METHOD, |given| given == request.method())?;
    match name_in(request) {
        // For a task the name only helps a balancer, and may be left out.
        Some(name) if request.method().is_some_and(is_about_task) => {
            expect(headers, &NAME, |given| given.is_none_or(|given| given == name))
        }
        Some(name) => expect(headers, &NAME, |given| given == Some(&name)),
        None => Ok(()),
    }
}

/// The same for a legacy request, which need have none of them.
pub fn check_present(request: &Frame, headers: &HeaderMap) -> Result<(), String> {
    expect(headers, &METHOD, |given| given.is_none() || given == request.method())?;
    expect(headers, &NAME, |given| given.is_none_or(|given| name_in(request).is_none_or(|name| name == given)))
}

/// `fits` is given the decoded value. A header that is repeated could be read in two ways, and never fits.
pub(super) fn expect(
    headers: &HeaderMap,
    name: &HeaderName,
    fits: impl FnOnce(Option<&str>) -> bool,
) -> Result<(), String> {
    let mut values = headers.get_all(name).iter();
    let fault = match (values.next().map(decode), values.next()) {
        (_, Some(_)) => "is repeated",
        (Some(None), _) => "is not well encoded",
        (given, _) if fits(given.clone().flatten().as_deref()) => return Ok(()),
        (None, _) => "is missing",
        (Some(_), _) => "disagrees with the body",
    };
    Err(format!("its header {name} {fault}"))
}

pub(super) fn encode(text: &str) -> HeaderValue {
    let is_plain =
        text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && inside(text).is_none();
    let (start, end) = ENCODED;
    let value = if is_plain { text.into() } else { Cow::from(format!("{start}{}{end}", BASE64_STANDARD.encode(text))) };
    HeaderValue::from_str(&value).unwrap_or(HeaderValue::from_static(""))
}

fn decode(value: &HeaderValue) -> Option<Cow<'_, str>> {
    let text = value.to_str().ok()?;
    match inside(text) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Into::into),
        None => Some(text.into()),
    }
}

fn inside(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

fn name_in(request: &Frame) -> Option<Cow<'_, str>> {
    request.text(match request.method()? {
        method::CALL_TOOL | method::GET_PROMPT => "name",
        method::READ_RESOURCE => "uri",
        other if is_about_task(other) => "taskId",
        _ => return None,
    })
}

fn is_about_task(method: &str) -> bool {
    method.starts_with("tasks/")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_survives_a_header(text in r"(=\?base64\?)?[ a\r\n\té世=?]{0,6}(\?=)?") {
            let value = encode(&text);
            prop_assert_eq!(value.as_bytes().trim_ascii(), value.as_bytes());
            prop_assert_eq!(decode(&value), Some(text.into()));
        }
    }
}
