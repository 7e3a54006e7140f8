//! Keeping secrets, which a policy can name, and sign-ins, which it cannot.

use nodgate_policy::check_name;
use nodgate_store::{Label, Vault};

use crate::entries::record_change;
use crate::seal::Held;
use crate::{Error, Gate, Result};

/// Linux passes no environment variable that is much longer.
pub const MAX_SECRET_BYTES: usize = 64 << 10;
pub(crate) const NOT_SET: &str = "is not set";

impl Gate {
    /// By name.
    pub fn secrets(&self) -> Result<Vec<Label>> {
        self.read(|tx| tx.labels(Vault::Secrets))
    }

    /// Returns the change in words.
    pub fn set_secret(&self, name: &str, value: &str) -> Result<String> {
        check_name(name, "secret").and_then(|()| check_value(value)).map_err(Error::Usage)?;
        self.hold(Vault::Secrets, name, Some(value), |tx, had_value| {
            let words = format!("secret {name} {}", if had_value { "replaced" } else { "set" });
            record_change(tx, words.clone()).map(|()| words)
        })
    }

    /// Returns the change in words.
    pub fn remove_secret(&self, name: &str) -> Result<String> {
        check_name(name, "secret").map_err(Error::Usage)?;
        let words = format!("secret {name} removed");
        let removed = self.hold(Vault::Secrets, name, None, |tx, had_value| {
            had_value.then(|| record_change(tx, words.clone()).map(|()| words)).transpose()
        })?;
        removed.ok_or_else(|| Error::Refused(format!("there is no secret {name}; `nodgate secret list` lists them")))
    }

    /// One that was sealed under another key counts as none, since the remedy is the same: to sign in.
    pub fn sign_in(&self, origin: &str) -> Result<Option<String>> {
        Ok(match self.held(Vault::SignIns, origin)? {
            Held::Value(value) => Some(value),
            Held::Nothing | Held::Unopenable => None,
        })
    }

    /// `None` deletes it.
    pub fn keep_sign_in(&self, origin: &str, value: Option<&str>) -> Result<()> {
        self.hold(Vault::SignIns, origin, value, |_, _| Ok(()))
    }

    /// Fails with words that say what to do.
    pub fn secret(&self, name: &str) -> Result<String, String> {
        let problem = match self.held(Vault::Secrets, name) {
            Ok(Held::Value(value)) => return Ok(value),
            Ok(Held::Nothing) => NOT_SET,
            Ok(Held::Unopenable) => "was sealed under another key, or is damaged",
            Err(error) => return Err(format!("the secret `{name}` cannot be read: {error}")),
        };
        Err(unusable(name, problem))
    }
}

pub(crate) fn unusable(name: &str, problem: &str) -> String {
    format!("the secret `{name}` {problem}; the user can set it with `nodgate secret set {name}`")
}

fn check_value(value: &str) -> Result<(), String> {
    match value {
        _ if value.trim().is_empty() => Err("the value is empty; give it on standard input".into()),
        _ if value.len() > MAX_SECRET_BYTES => Err(format!("the value is over {} KiB", MAX_SECRET_BYTES >> 10)),
        _ if value.contains('\0') => Err("the value has a NUL character; give it as UTF-8 text".into()),
        _ => Ok(()),
    }
}
