//! Sealing and signing, each purpose under its own key, derived from the home's.

use nodgate_store::{Durability, Store, Transaction, Vault};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::error::Unspecified;
use ring::rand::{SystemRandom, generate};

use crate::call::hash;
use crate::{Error, Gate, Result};

/// What a vault holds under a name.
pub(crate) enum Held {
    Value(String),
    Nothing,
    /// It was sealed under another key, or has been altered.
    Unopenable,
}

impl Gate {
    /// 32 hexadecimal digits that only a holder of the key can make from these parts.
    pub fn sign(&self, parts: &[&str]) -> Result<String> {
        let key = blake3::derive_key("nodgate signatures, format 1", self.key()?);
        Ok(hash(blake3::Hasher::new_keyed(&key), parts).to_hex()[..32].to_owned())
    }

    pub(crate) fn held(&self, vault: Vault, name: &str) -> Result<Held> {
        let Some(sealed) = self.read(|tx| tx.sealed(vault, name))? else { return Ok(Held::Nothing) };
        Ok(open(self.key()?, vault, name, sealed).map_or(Held::Unopenable, Held::Value))
    }

    /// Keeps a value, or deletes it. `then` runs in the same transaction, and is told whether there was one before.
    pub(crate) fn hold<T>(
        &self,
        vault: Vault,
        name: &str,
        value: Option<&str>,
        then: impl FnOnce(&Transaction<'_>, bool) -> nodgate_store::Result<T>,
    ) -> Result<T> {
        let failed = |Unspecified| Error::Refused("the system gave no random numbers with which to seal".into());
        let sealed = value.map(|value| seal(self.key()?, vault, name, value).map_err(failed)).transpose()?;
        let (had_value, done) = self.write(Durability::Flushed, |tx| {
            let had_value = tx.replace_sealed(vault, name, sealed.as_deref())?;
            Ok((had_value, then(tx, had_value)?))
        })?;
        if had_value {
            self.with_store(Store::scrub)?;
        }
        Ok(done)
    }
}

/// The nonce, the cipher text and the tag. This is a stored format.
fn seal(key: &[u8; 32], vault: Vault, name: &str, value: &str) -> Result<Vec<u8>, Unspecified> {
    // Random nonces of 96 bits are safe for billions of values under one key.
    let nonce: [u8; NONCE_LEN] = generate(&SystemRandom::new())?.expose();
    let mut text = Vec::from(value);
    cipher(key, vault)?.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(name), &mut text)?;
    Ok([&nonce[..], &text].concat())
}

fn open(key: &[u8; 32], vault: Vault, name: &str, mut sealed: Vec<u8>) -> Option<String> {
    let (nonce, text) = sealed.split_first_chunk_mut()?;
    let value = cipher(key, vault).ok()?.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(name), text);
    String::from_utf8(value.ok()?.into()).ok()
}

fn cipher(key: &[u8; 32], vault: Vault) -> Result<LessSafeKey, Unspecified> {
    let purpose = match vault {
        Vault::Secrets => "nodgate secrets, format 1",
        Vault::SignIns => "nodgate sign-ins, format 1",
    };
    UnboundKey::new(&CHACHA20_POLY1305, &blake3::derive_key(purpose, key)).map(LessSafeKey::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_whole_and_under_its_own_key_vault_and_name() {
        let (key, vault) = (&[1; 32], Vault::Secrets);
        let sealed = seal(key, vault, "mail", "hunter2").unwrap();
        assert_eq!(open(key, vault, "mail", sealed.clone()).as_deref(), Some("hunter2"));
        assert_ne!(seal(key, vault, "mail", "hunter2").unwrap(), sealed);
        assert_eq!(open(&[2; 32], vault, "mail", sealed.clone()), None);
        assert_eq!(open(key, Vault::SignIns, "mail", sealed.clone()), None);
        assert_eq!(open(key, vault, "chat", sealed.clone()), None);
        for at in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered[at] ^= 1;
            assert_eq!(open(key, vault, "mail", altered), None);
            assert_eq!(open(key, vault, "mail", sealed[..at].into()), None);
        }
    }
}
