//! One server's sealed sign-in, which all processes share.
//!
//! Its lock file gives one process at a time the right to change it. That file also grows by a byte with each change,
//! so that one `stat` tells whether a copy is still good.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nodgate_gate::Gate;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::authorization::Authorization;
use crate::challenge::Challenge;
use crate::{Result, web};

/// Long enough for the holder's one request.
const PATIENCE: Duration = web::TIMEOUT.saturating_add(Duration::from_secs(10));
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(crate) struct Vault<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) origin: &'a str,
}

/// The system releases it when its process dies.
pub(crate) struct Turn<'a> {
    vault: Vault<'a>,
    file: File,
}

pub(crate) struct Watch(PathBuf);

/// It differs after each change.
pub(crate) type Mark = Option<(u64, u64)>;

impl<'a> Vault<'a> {
    pub(crate) fn read(self) -> Result<Option<Authorization>> {
        self.open(self.origin)
    }

    /// What the server has asked for since the last sign-in. It is held apart, so noting it can harm no token.
    pub(crate) fn challenge(self) -> Result<Option<Challenge>> {
        self.open(&self.challenge_name())
    }

    pub(crate) fn keep_challenge(self, challenge: Option<&Challenge>) -> Result<()> {
        self.seal(&self.challenge_name(), challenge)
    }

    pub(crate) fn watch(self) -> Watch {
        Watch(self.gate.home().sign_in_lock(self.origin))
    }

    pub(crate) async fn turn(self) -> Result<Turn<'a>> {
        let (Watch(path), start) = (self.watch(), Instant::now());
        let failed = |error| format!("{} cannot be locked: {error}", path.display());
        self.gate.prepare().map_err(|error| error.to_string())?;
        let file = File::options().append(true).create(true).mode(0o600).open(&path).map_err(failed)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Turn { vault: self, file }),
                Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => tokio::time::sleep(POLL).await,
                Err(TryLockError::WouldBlock) => return Err(format!("another process holds {}", path.display())),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
    }

    fn challenge_name(self) -> String {
        format!("{} challenge", self.origin)
    }

    /// One that cannot be understood counts as none, since a new sign-in mends both.
    fn open<T: DeserializeOwned>(self, name: &str) -> Result<Option<T>> {
        let text = self.gate.sign_in(name).map_err(|error| error.to_string())?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    fn seal(self, name: &str, value: Option<&impl Serialize>) -> Result<()> {
        let text = value.map(serde_json::to_string).transpose().map_err(|error| error.to_string())?;
        self.gate.keep_sign_in(name, text.as_deref()).map_err(|error| error.to_string())
    }
}

impl Turn<'_> {
    /// It is on the disk before any process hears of it.
    pub(crate) fn write(&mut self, authorization: Option<&Authorization>) -> Result<()> {
        self.vault.seal(self.vault.origin, authorization)?;
        self.file.write_all(b".").map_err(|error| format!("running chats cannot be told of the change: {error}"))
    }
}

impl Watch {
    pub(crate) fn mark(&self) -> Mark {
        fs::metadata(&self.0).ok().map(|file| (file.ino(), file.len()))
    }
}
