//! Who is calling: the local user, or the holder of an agent token.

use std::fmt;
use std::sync::{Arc, LazyLock};

use nodgate_policy::Level;
use nodgate_store::{Token, Transaction};

use crate::{Gate, Result};

/// Stdio, the command line and anonymous HTTP all act for the one local user.
pub(crate) const LOCAL_USER: &str = "local";

/// Two tokens are two callers, even where the later one has taken over the name.
#[derive(PartialEq, Eq, Hash)]
pub struct Caller {
    /// `local` or `token:NAME`.
    pub name: String,
    /// The digest of its token.
    token: Option<String>,
    pub(crate) level: Level,
}

impl Gate {
    /// `None` for a token that is unknown, revoked or expired.
    pub fn identify(&self, token: &str) -> Result<Option<Arc<Caller>>> {
        Ok(self.read(|tx| tx.token_with_digest(&digest(token)))?.map(Caller::holding))
    }

    /// Whether the caller's token is still in force.
    pub fn is_current(&self, caller: &Caller) -> Result<bool> {
        if caller.is_local() { Ok(true) } else { self.read(|tx| caller.is_current(tx)) }
    }
}

impl Caller {
    pub fn local() -> Arc<Self> {
        static LOCAL: LazyLock<Arc<Caller>> =
            LazyLock::new(|| Arc::new(Caller { name: LOCAL_USER.into(), token: None, level: Level::Everything }));
        LOCAL.clone()
    }

    pub fn is_local(&self) -> bool {
        self.token.is_none()
    }

    /// A stored caller's name, unless it is the local user's, which goes without saying.
    pub fn worth_showing(name: &str) -> Option<&str> {
        (name != LOCAL_USER).then_some(name)
    }

    pub(crate) fn holding(token: Token) -> Arc<Self> {
        Arc::new(Self { name: Self::name_for(&token.name), token: Some(token.digest), level: token.level })
    }

    pub(crate) fn name_for(token_name: &str) -> String {
        format!("token:{token_name}")
    }

    pub(crate) fn is_current(&self, tx: &Transaction<'_>) -> nodgate_store::Result<bool> {
        self.token.as_ref().map_or(Ok(true), |digest| Ok(tx.token_with_digest(digest)?.is_some()))
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

/// A token is 256 random bits, so neither a key nor a slow hash would make it harder to guess.
pub(crate) fn digest(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}
