//! Values that the gate has sealed.

use nodgate_policy::keywords;
use serde::Serialize;

use crate::{Result, Time, Transaction};

keywords! {
    /// Each has names of its own, so that a policy cannot name a sign-in as a secret.
    pub enum Vault { Secrets, SignIns }
}

/// What may be shown of a sealed value.
#[derive(Debug, Serialize)]
pub struct Label {
    pub name: String,
    pub changed: Time,
}

impl Transaction<'_> {
    pub fn sealed(&self, vault: Vault, name: &str) -> Result<Option<Vec<u8>>> {
        self.value("SELECT value FROM sealed WHERE vault = ?1 AND name = ?2", (<&str>::from(vault), name))
    }

    /// `None` deletes. Returns whether there was a value before.
    pub fn replace_sealed(&self, vault: Vault, name: &str, value: Option<&[u8]>) -> Result<bool> {
        let vault = <&str>::from(vault);
        let deleted = self.execute("DELETE FROM sealed WHERE vault = ?1 AND name = ?2", (vault, name))?;
        if let Some(value) = value {
            let sql = "INSERT INTO sealed (vault, name, value, changed) VALUES (?1, ?2, ?3, ?4)";
            self.execute(sql, (vault, name, value, self.now))?;
        }
        Ok(deleted > 0)
    }

    /// By name.
    pub fn labels(&self, vault: Vault) -> Result<Vec<Label>> {
        let sql = "SELECT name, changed FROM sealed WHERE vault = ?1 ORDER BY name";
        self.rows(sql, [<&str>::from(vault)], |row| Ok(Label { name: row.get(0)?, changed: row.get(1)? }))
    }
}
