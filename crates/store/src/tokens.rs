//! Agent tokens, each known only by its digest.

use nodgate_policy::Level;
use rusqlite::Params;
use serde::Serialize;

use crate::sqlite::Word;
use crate::{Result, Time, Transaction};

#[derive(Clone, Debug, Serialize)]
pub struct Token {
    pub name: String,
    #[serde(skip)]
    pub digest: String,
    pub level: Level,
    pub created: Time,
    pub expires: Option<Time>,
}

impl Transaction<'_> {
    pub fn add_token(&self, token: &Token) -> Result<()> {
        let Token { name, digest, level, created, expires } = token;
        let sql = "INSERT INTO tokens (name, digest, level, created, expires) VALUES (?1, ?2, ?3, ?4, ?5)";
        self.execute(sql, (name, digest, <&str>::from(level), created, expires)).map(drop)
    }

    /// Returns whether there was one, expired or not.
    pub fn remove_token(&self, name: &str) -> Result<bool> {
        Ok(self.execute("DELETE FROM tokens WHERE name = ?1", [name])? > 0)
    }

    /// The tokens in force, by name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.tokens_where("ORDER BY name", [self.now])
    }

    /// While it is in force.
    pub fn token_with_digest(&self, digest: &str) -> Result<Option<Token>> {
        Ok(self.tokens_where("AND digest = ?2", (self.now, digest))?.pop())
    }

    /// While it is in force.
    pub fn token_named(&self, name: &str) -> Result<Option<Token>> {
        Ok(self.tokens_where("AND name = ?2", (self.now, name))?.pop())
    }

    fn tokens_where(&self, rest: &str, params: impl Params) -> Result<Vec<Token>> {
        let sql = "SELECT name, digest, level, created, expires FROM tokens WHERE (expires IS NULL OR expires > ?1) ";
        self.rows(&[sql, rest].concat(), params, |row| {
            let (name, digest, Word(level), created, expires) = row.try_into()?;
            Ok(Token { name, digest, level, created, expires })
        })
    }
}
