//! What all commands that change a policy share: taking turns, and recording the change before it is made.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nodgate_policy::{EditError, Policy};
use nodgate_store::{Durability, Note, Transaction};

use crate::caller::LOCAL_USER;
use crate::layers::{Draft, Loader, Purpose};
use crate::{Error, Gate, Result};

/// Locks on folders, so that two commands at once lose nothing.
#[derive(Default)]
pub(super) struct Turn(Vec<(PathBuf, File)>);

/// What the record is told of a change to one file.
pub(super) struct Deed<'a> {
    pub(super) file: &'a Path,
    pub(super) server: Option<&'a str>,
    pub(super) tool: Option<&'a str>,
    pub(super) words: String,
}

impl Gate {
    pub(super) fn take_turn(&self) -> Result<Turn> {
        self.home.create().map_err(|error| self.home_error(error))?;
        let mut turn = Turn::default();
        turn.add(self.home.folder()).map(|()| turn)
    }

    /// An edit by hand that nothing has recorded yet must not pass for part of this one.
    pub(super) fn policy_before_change(&self) -> Result<Arc<Policy>> {
        let policy = self.policy();
        if policy.is_ok() {
            self.record_policy(&policy);
        }
        policy
    }

    /// Writes the draft, once the record holds each deed with the digest of the policy that results.
    pub(super) fn carry_out(&self, draft: Draft, deeds: &[Deed<'_>]) -> Result<()> {
        let mut loader = Loader::new(&self.home, Purpose::Looking);
        loader.disk.draft = Some(&draft);
        // Another file may have a mistake. That refuses calls, but need not hold up this change.
        let policy = loader.policy(&self.folder).ok();
        draft.write(|| {
            self.write(Durability::Flushed, |tx| {
                deeds.iter().try_for_each(|deed| {
                    let file = deed.file.display().to_string();
                    let layer = policy.iter().flat_map(Policy::layers).find(|layer| layer.path == deed.file);
                    tx.swap_policy_state(&file, &layer.map(|layer| layer.digest().to_string()).unwrap_or_default())?;
                    deed.record(tx, policy.as_ref())
                })
            })
        })?;
        self.write(Durability::Committed, |tx| self.sweep_requests(tx))?;
        self.catch_up()
    }
}

impl Deed<'_> {
    /// `policy` is the one that results, unless that has a mistake.
    pub(super) fn record(&self, tx: &Transaction<'_>, policy: Option<&Policy>) -> nodgate_store::Result<()> {
        let (file, policy) = (Some(self.file.display().to_string()), policy.map(|policy| policy.digest().into()));
        let note = Note { caller: LOCAL_USER.into(), change: self.words.clone(), grant: None, policy, file };
        tx.record_policy_change(self.server, self.tool, &note).map(drop)
    }
}

impl Turn {
    pub(super) fn add(&mut self, folder: &Path) -> Result<()> {
        let lock = |turn: &mut Self| -> io::Result<()> {
            let folder = fs::canonicalize(folder)?;
            if turn.0.iter().all(|(locked, _)| *locked != folder) {
                let handle = File::open(&folder)?;
                handle.lock()?;
                turn.0.push((folder, handle));
            }
            Ok(())
        };
        lock(self).map_err(|error| Error::policy(folder, format!("cannot be locked for editing: {error}")))
    }
}

impl Error {
    pub(super) fn of_edit(file: &Path, error: EditError) -> Self {
        match error {
            EditError::File(mistake) => Self::policy(file, mistake),
            EditError::Usage(problem) => Self::Usage(problem),
            EditError::Refused(problem) => Self::Refused(problem),
        }
    }
}
