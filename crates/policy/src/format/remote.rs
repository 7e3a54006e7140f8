//! A remote server's `url` and `headers`. No message here repeats a value, which may be a credential.

use std::collections::{BTreeMap, BTreeSet};

use http::{HeaderName, HeaderValue, Uri};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::Template;

/// With those that begin with `mcp-`, these frame a request or carry the protocol.
const TRANSPORT_HEADERS: [&str; 6] =
    ["accept", "connection", "content-length", "content-type", "host", "transfer-encoding"];

pub fn check_url(text: &str) -> Result<(), String> {
    let is_web = text.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    match Url::parse(text) {
        Ok(url) if is_web && url.username().is_empty() && url.password().is_none() => Ok(()),
        Ok(_) if is_web => Err("a `url` cannot hold a user or password; use an Authorization header".into()),
        _ => Err(r#"a `url` is an http or https address, such as "https://example.com/mcp""#.into()),
    }
}

pub fn check_headers<'a>(headers: impl IntoIterator<Item = (&'a String, &'a str)>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for (name, value) in headers {
        let lower = name.to_ascii_lowercase();
        let problem = match HeaderName::try_from(name) {
            Err(_) => return Err("a header's name is one word with no colon, such as Authorization".into()),
            _ if TRANSPORT_HEADERS.contains(&&*lower) || lower.starts_with("mcp-") => "is set by nodgate; remove it",
            _ if HeaderValue::try_from(value).is_err() => "has a line break or another control character in its value",
            _ if !seen.insert(lower) => "is given twice; names ignore letter case",
            _ => continue,
        };
        return Err(format!("the header `{name}` {problem}"));
    }
    Ok(())
}

pub(super) fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Template>, D::Error> {
    let template = Template::deserialize(deserializer)?;
    let sample = template.fill(|_| "x".into());
    // Whoever reviews the file must see where its calls go, and a host's name is sent in the clear.
    let origin = |text| Url::parse(text).ok().map(|url| url.origin());
    if template.secrets().next().is_some() && origin(template.start()).is_none_or(|it| Some(it) != origin(&sample)) {
        return Err(Error::custom("a secret may stand in the path or query of a `url`, but not in its host"));
    }
    check_url(&sample).map(|()| Some(template)).map_err(Error::custom)
}

pub(super) fn headers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Template>, D::Error> {
    let headers = BTreeMap::<String, Template>::deserialize(deserializer)?;
    check_headers(headers.iter().map(|(name, value)| (name, value.as_str()))).map(|()| headers).map_err(Error::custom)
}
