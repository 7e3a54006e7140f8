//! What `connect` and `disconnect` do to the policy, the grants and the record.

use std::path::PathBuf;
use std::sync::Arc;

use nodgate_policy::{Change, Document, Policy, Role, ServerSettings, Start, check_server_name, remove_server};
use nodgate_store::{Durability, GrantChange};

use super::editing::Deed;
use crate::layers::{Disk, Draft, Loader, Purpose};
use crate::{Error, Gate, Result, Server, Way};

/// A remote server, as the command line describes it.
pub struct Remote {
    pub name: String,
    pub url: Option<String>,
    /// Each with its key as `set` spells it: `app`, `account` or `headers.NAME`.
    pub settings: Vec<(String, String)>,
}

/// What connecting would leave in the user's file.
pub struct Prospect {
    pub server: Arc<Server>,
    pub is_new: bool,
    /// The whole entry, if it changes.
    pub entry: Option<ServerSettings>,
    draft: Draft,
}

/// What `disconnect` removed.
pub struct Disconnected {
    /// The file that defined the server.
    pub file: Option<PathBuf>,
    /// A project's file is shared with others, and is left as it is.
    pub is_entry_removed: bool,
    pub grants: usize,
}

impl Gate {
    /// Changes nothing.
    pub fn prospect(&self, remote: &Remote) -> Result<Prospect> {
        let (name, file) = (&remote.name, self.home.policy_file());
        check_server_name(name).map_err(Error::Usage)?;
        let is_new = !self.is_configured(name)?;
        let text = Disk::default().text(&file)?.unwrap_or_default();
        let before = Document::parse(&text, Role::User).map_err(|mistake| Error::policy(&file, mistake))?;
        let mut changes = if is_new { remote.first_settings(before.server(name))? } else { self.check_same(remote)? };
        changes.extend(remote.settings.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        let after = changes.iter().try_fold(before.clone(), |document, &(key, value)| {
            Change::Set { key, value }.apply(&document.text, Role::User, name).map_err(|it| Error::of_edit(&file, it))
        })?;

        let mut draft = Draft::default();
        let entry = (after.text != before.text).then(|| after.server(name).clone());
        entry.iter().for_each(|_| draft.put_text(&file, &after.text, true));
        let mut loader = Loader::new(&self.home, Purpose::Looking);
        loader.disk.draft = Some(&draft);
        let server = self.configured(&loader.policy(&self.folder)?, name)?;
        Ok(Prospect { server, is_new, entry, draft })
    }

    /// Writes the entry that was `shown`, into the file as it is by now, and records that.
    pub fn connect(&self, remote: &Remote, shown: &Prospect, is_signed_in: bool) -> Result<()> {
        let _turn = self.take_turn()?;
        self.policy_before_change()?;
        let Prospect { server, is_new, entry, draft } = self.prospect(remote)?;
        if server.launch != shown.server.launch || entry.is_some() && entry != shown.entry {
            return Err(Error::Refused(format!("the entry of {} has changed meanwhile; try again", remote.name)));
        }
        let deeds = [(is_new, "connected"), (!is_new && entry.is_some(), "entry changed"), (is_signed_in, "signed in")];
        let words = Vec::from_iter(deeds.into_iter().filter_map(|(is_done, words)| is_done.then_some(words)));
        if words.is_empty() { Ok(()) } else { self.carry_out_for(&server, draft, words.join(", ")) }
    }

    /// The remote server that `name` stands for, or else the one at `url`, which may outlive its entry in a sign-in.
    pub fn remote_server(&self, name: &str, url: Option<&str>) -> Result<Arc<Server>> {
        let server = match url {
            Some(url) => self.server(name, Some(Way::Url { url: url.into(), headers: <_>::default() }))?,
            None if self.is_configured(name)? => self.server(name, None)?,
            None => return Err(Error::Usage(format!("no server is connected as `{name}`"))),
        };
        match server.launch.way {
            Way::Url { .. } => Ok(server),
            Way::Command { .. } => Err(Error::Usage(format!("`{name}` is started by a command, and has no URL"))),
        }
    }

    /// Revokes the server's grants, and removes its entry from the user's file.
    pub fn disconnect(&self, server: &Server) -> Result<Disconnected> {
        let (_turn, name) = (self.take_turn()?, &server.name);
        let policy = self.policy_before_change()?;
        let is_defined = self.configured(&policy, name).is_ok_and(|it| it.origin == server.origin);
        let is_entry_removed = is_defined && is_users(&policy, name);
        let (mut draft, users) = (Draft::default(), self.home.policy_file());
        if is_entry_removed {
            let edited = remove_server(&Disk::default().text(&users)?.unwrap_or_default(), name);
            draft.put_text(&users, &edited.map_err(|error| Error::of_edit(&users, error))?.text, true);
        }
        let grants = self.write(Durability::Flushed, |tx| {
            let mut grants = tx.grants()?;
            // One given in advance has no origin yet, and would pass to the next server of this name.
            let is_unbound = |server: &str| is_defined && server.eq_ignore_ascii_case(name);
            grants.retain(|it| it.origin.as_ref().map_or(is_unbound(&it.server), |origin| *origin == server.origin));
            grants.iter().try_for_each(|grant| tx.remove_grant(grant, GrantChange::Revoked)).map(|()| grants.len())
        })?;
        self.carry_out_for(server, draft, "disconnected".into())?;
        let file = is_defined.then(|| policy.server(name, Start::Configured).owner.path.clone());
        Ok(Disconnected { file, is_entry_removed, grants })
    }

    /// A name keeps its URL, or its permissions would pass to another server.
    fn check_same(&self, remote: &Remote) -> Result<Vec<(&'static str, &'static str)>> {
        let name = &remote.name;
        let server = self.remote_server(name, None)?;
        if matches!((&server.launch.way, &remote.url), (Way::Url { url, .. }, Some(given)) if url != given) {
            let advice = format!("choose another name, or first run `nodgate disconnect {name}`");
            return Err(Error::Refused(format!("`{name}` already stands for another URL; {advice}")));
        }
        if !remote.settings.is_empty() && !is_users(&*self.policy()?, name) {
            return Err(Error::Usage(format!("a project's file defines `{name}`; change it with `nodgate set`")));
        }
        Ok(Vec::new())
    }

    fn carry_out_for(&self, server: &Server, draft: Draft, words: String) -> Result<()> {
        self.carry_out(draft, &[Deed { file: &self.home.policy_file(), server: Some(&server.name), tool: None, words }])
    }
}

impl Remote {
    /// What the user has already chosen for this name stays.
    fn first_settings(&self, chosen: &ServerSettings) -> Result<Vec<(&str, &str)>> {
        let missing = || Error::Usage(format!("no server is connected as `{}`; give its --url", self.name));
        // Setting the level would clear the switches, and this one is the default anyway.
        let level = (chosen.level.is_none() && chosen.off.is_empty()).then_some(("level", "read-write"));
        let ask = chosen.ask.is_none().then_some(("ask", "every-time"));
        Ok([("url", self.url.as_deref().ok_or_else(missing)?)].into_iter().chain(level).chain(ask).collect())
    }
}

impl Server {
    /// Its entry has an `Authorization` header, in place of a sign-in.
    pub fn has_own_credential(&self) -> bool {
        let Way::Url { headers, .. } = &self.launch.way else { return false };
        headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }

    /// The command that signs in to it. A URL with a query, which may be a credential, is left for the user to add.
    pub fn connect_command(&self) -> String {
        let is_plain = |url: &str| url.chars().all(|c| c.is_ascii_alphanumeric() || "%-./:_~".contains(c));
        match &self.launch.way {
            Way::Url { url, .. } if self.start == Start::Given => {
                format!("nodgate connect {} --url {}", self.name, if is_plain(url) { url } else { "URL" })
            }
            _ => format!("nodgate connect {}", self.name),
        }
    }
}

fn is_users(policy: &Policy, name: &str) -> bool {
    policy.server(name, Start::Configured).is_owned_by_user()
}
