//! Filling in a server's secrets, at the moment that it is started or reached.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use nodgate_policy::Template;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::secrets::unusable;
use crate::{Gate, Server, Way};

/// All but the characters that mean nothing in any part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, PartialEq, Eq)]
pub struct Supplied {
    pub way: Way,
    /// Each secret's value, in every form that `way` holds it.
    pub secrets: Vec<String>,
}

impl Gate {
    /// Fails with words that name the secret, and say what to do.
    pub fn supply(&self, server: &Server) -> Result<Supplied, String> {
        let Some(entry) = &server.with_secrets else {
            return Ok(Supplied { way: server.launch.way.clone(), secrets: Vec::new() });
        };
        let values = entry.secrets().into_iter().map(|name| Ok((name, self.secret(name)?)));
        let values: BTreeMap<&str, String> = values.collect::<Result<_, String>>()?;
        let value = |name: &str| values.get(name).cloned().unwrap_or_default();
        let encoded = |name: &str| utf8_percent_encode(&value(name), RESERVED).to_string();

        let mut in_headers = entry.headers.values().flat_map(Template::secrets);
        if let Some(name) = in_headers.find(|name| value(name).contains(|c: char| c.is_ascii_control())) {
            return Err(unusable(name, "has a line break or another control character, which a header cannot carry"));
        }
        let in_url = entry.url.iter().flat_map(Template::secrets).map(encoded);
        let secrets = values.values().cloned().chain(in_url).unique().collect();
        Ok(Supplied { way: Way::of(entry, |text| text.fill(value), |url| url.fill(encoded)), secrets })
    }
}

impl fmt::Debug for Supplied {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Supplied").field("way", &self.way).finish_non_exhaustive()
    }
}
