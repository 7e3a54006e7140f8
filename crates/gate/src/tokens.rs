//! Creating, listing and revoking agent tokens.

use std::sync::Arc;
use std::time::Duration;

use nodgate_policy::{Level, check_name};
use nodgate_store::{ConsentState, Durability, GrantChange, Token, Transaction, random_hex};

use crate::caller::digest;
use crate::entries::record_change;
use crate::{Caller, Error, Gate, Result};

/// So that people and secret scanners know a token when they see one.
const PREFIX: &str = "nodgate_";

impl Gate {
    /// The tokens in force, by name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.read(|tx| tx.tokens())
    }

    /// Also gives the token's text, which is kept nowhere.
    pub fn create_token(&self, name: &str, level: Level, life: Option<Duration>) -> Result<(Token, String)> {
        check_name(name, "token").map_err(Error::Usage)?;
        let created = self.write(Durability::Flushed, |tx| {
            if tx.token_named(name)?.is_some() {
                return Ok(None);
            }
            self.end_token(tx, name)?;
            let (text, expires) = (format!("{PREFIX}{}", random_hex(32)?), life.map(|life| tx.now + life));
            let token = Token { name: name.into(), digest: digest(&text), level, created: tx.now, expires };
            tx.add_token(&token)?;
            let until = expires.map(|time| format!(", until {time}")).unwrap_or_default();
            record_change(tx, format!("token {name} created ({level}{until})")).map(|()| Some((token, text)))
        })?;
        // The token can be shown only now, so failed upkeep must not hide it.
        let _ = self.catch_up();
        created.ok_or_else(|| {
            Error::Refused(format!(
                "the token {name} exists; choose another name, or run `nodgate tokens revoke {name}`"
            ))
        })
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        check_name(name, "token").map_err(Error::Usage)?;
        let revoked = self.write(Durability::Flushed, |tx| match self.end_token(tx, name)? {
            true => record_change(tx, format!("token {name} revoked")).map(Some),
            false => Ok(None),
        })?;
        revoked.ok_or_else(|| no_token(name)).and_then(|()| self.catch_up())
    }

    /// For a command that speaks of a token's holder or, with no name, of the local user.
    pub fn caller_for(&self, token_name: Option<&str>) -> Result<Arc<Caller>> {
        let Some(name) = token_name else { return Ok(Caller::local()) };
        check_name(name, "token").map_err(Error::Usage)?;
        self.read(|tx| tx.token_named(name))?.map(Caller::holding).ok_or_else(|| no_token(name))
    }

    /// Leaves nothing for a later token of this name to inherit. Returns whether there was a token.
    fn end_token(&self, tx: &Transaction<'_>, name: &str) -> nodgate_store::Result<bool> {
        let caller = Caller::name_for(name);
        for grant in tx.grants()?.iter().filter(|grant| grant.caller == caller) {
            tx.remove_grant(grant, GrantChange::Revoked)?;
        }
        for request in tx.live_requests()?.iter().filter(|request| request.target.caller == caller) {
            self.note_ended_request();
            tx.end_request(&request.id, &ConsentState::Withdrawn.into(), None)?;
        }
        tx.remove_token(name)
    }
}

fn no_token(name: &str) -> Error {
    Error::Refused(format!("there is no token {name}; `nodgate tokens` lists them"))
}
