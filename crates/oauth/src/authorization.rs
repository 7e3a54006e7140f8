//! What a sign-in leaves behind. It is a stored format, and nothing here can be printed.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use url::Url;

pub(crate) type Scopes = BTreeSet<String>;

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Authorization {
    pub(crate) client: Client,
    /// The server's name at the issuer, as the server spells it.
    pub(crate) resource: String,
    /// Those that were asked for.
    pub(crate) scopes: Scopes,
    /// `None` once the issuer has ended the sign-in. The rest serves the next one.
    pub(crate) tokens: Option<Tokens>,
}

/// Credentials, together with the only places to which they may go.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Client {
    pub(crate) issuer: String,
    pub(crate) token_endpoint: Url,
    pub(crate) revocation_endpoint: Option<Url>,
    pub(crate) id: String,
    pub(crate) secret: Option<String>,
    pub(crate) is_secret_in_body: bool,
    pub(crate) source: Source,
    /// The port of the redirect address, if the user chose one.
    pub(crate) port: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    Preset,
    Document,
    Dynamic,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Tokens {
    /// New with each issue, since the tokens themselves need not be. It is no secret.
    pub(crate) stamp: String,
    pub(crate) access: String,
    pub(crate) refresh: Option<String>,
    pub(crate) life: Option<Life>,
}

/// By the wall clock, which all processes share and which runs on while a laptop sleeps.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Life {
    pub(crate) due: SystemTime,
    pub(crate) end: SystemTime,
}

impl Tokens {
    pub(crate) fn is_due(&self) -> bool {
        self.life.is_some_and(|life| life.due <= SystemTime::now())
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.life.is_some_and(|life| life.end <= SystemTime::now())
    }
}
