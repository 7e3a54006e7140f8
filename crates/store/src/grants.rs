//! Remembered answers.

use nodgate_policy::{Class, keywords};
use rusqlite::{Params, Row};
use serde::Serialize;

use crate::sqlite::Word;
use crate::{Consent, ConsentState, EventType, Note, Result, Roster, Time, Transaction, Via};

/// One tool of one server, for one caller.
#[derive(Clone, Debug)]
pub struct Target {
    pub caller: String,
    pub server: String,
    /// Tells apart servers of one name that have different commands.
    pub origin: String,
    pub tool: String,
    pub class: Class,
}

/// One conversation with an agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chat {
    pub id: String,
    /// The process with which it ends, where it is only known as a connection.
    pub host: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Grant {
    pub id: String,
    pub server: String,
    pub tool: String,
    pub scope: Scope,
    /// `None`, like `origin`, until first use, if the grant was given before the tool was ever seen.
    pub class: Option<Class>,
    #[serde(skip)]
    pub origin: Option<String>,
    pub caller: String,
    #[serde(rename = "session", serialize_with = "chat_id")]
    pub chat: Option<Chat>,
    pub by: String,
    pub created: Time,
    pub expires: Option<Time>,
}

keywords! {
    /// `timed` holds in every chat, like `always`, until it expires.
    pub enum Scope { Session, Timed, Always }
}

keywords! {
    pub enum GrantChange { Added, Revoked, Replaced, Lapsed }
}

impl Transaction<'_> {
    pub fn add_grant(&self, grant: &Grant) -> Result<()> {
        let Grant { id, caller, server, origin, tool, by, created, expires, .. } = grant;
        let (class, scope) = (grant.class.map(<&str>::from), <&str>::from(grant.scope));
        let (session, host) = Chat::columns(grant.chat.as_ref());
        self.execute(
            "INSERT INTO grants
                 (id, caller, server, origin, tool, class, scope, session, session_host, granted_by, created, expires)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            (id, caller, server, origin, tool, class, scope, session, host, by, created, expires),
        )?;
        self.record_grant(grant, GrantChange::Added)
    }

    pub fn remove_grant(&self, grant: &Grant, change: GrantChange) -> Result<()> {
        self.execute("DELETE FROM grants WHERE id = ?1", [&grant.id])?;
        self.record_grant(grant, change)
    }

    /// Ties a grant that was given in advance to the server and class that first use it.
    pub fn bind_grant(&self, grant: &Grant, target: &Target) -> Result<()> {
        let sql = "UPDATE grants SET origin = ?2, class = ?3 WHERE id = ?1";
        self.execute(sql, (&grant.id, &target.origin, <&str>::from(target.class))).map(drop)
    }

    /// The grants in force, oldest first.
    pub fn grants(&self) -> Result<Vec<Grant>> {
        self.grants_where("ORDER BY created, id", [self.now])
    }

    /// The grants in force for a tool, whatever their class and session.
    pub fn grants_for(&self, caller: &str, server: &str, tool: &str) -> Result<Vec<Grant>> {
        self.grants_where(
            "AND tool = ?2 AND caller = ?3 AND lower(server) = lower(?4)",
            (self.now, tool, caller, server),
        )
    }

    /// Forgets the grants that have run out or whose connection has closed.
    pub fn sweep_grants(&self, roster: &Roster) -> Result<()> {
        let hosts: Vec<String> =
            self.values("SELECT DISTINCT session_host FROM grants WHERE session_host IS NOT NULL", ())?;
        for host in hosts.iter().filter(|host| !roster.is_alive(host)) {
            self.execute("DELETE FROM grants WHERE session_host = ?1", [host])?;
        }
        self.execute("DELETE FROM grants WHERE expires <= ?1", [self.now]).map(drop)
    }

    /// Forgets a chat that has ended: its grants, and its place in the requests that outlive it.
    pub fn forget_chat(&self, caller: &str, chat: &Chat) -> Result<()> {
        let is_its = "WHERE caller = ?1 AND session = ?2 AND session_host IS ?3";
        let params = (caller, &chat.id, &chat.host);
        self.execute(&format!("DELETE FROM grants {is_its}"), params)?;
        let sql = format!("UPDATE requests SET session = NULL, session_host = NULL {is_its} AND binding > ''");
        self.execute(&sql, params).map(drop)
    }

    fn grants_where(&self, rest: &str, params: impl Params) -> Result<Vec<Grant>> {
        let sql = format!(
            "SELECT id, server, tool, scope, class, origin, caller, session, session_host, granted_by, created, expires
             FROM grants WHERE (expires IS NULL OR expires > ?1) {rest}"
        );
        self.rows(&sql, params, |row| {
            let (id, server, tool, Word(scope), class, origin, caller) = row.try_into()?;
            let (chat, by, created, expires) = (Chat::read(row, 7)?, row.get(9)?, row.get(10)?, row.get(11)?);
            let class = Option::map(class, |Word(class)| class);
            Ok(Grant { id, server, tool, scope, class, origin, caller, chat, by, created, expires })
        })
    }

    fn record_grant(&self, grant: &Grant, change: GrantChange) -> Result<()> {
        let change = format!("{change} ({})", grant.scope);
        let note = Note { caller: grant.caller.clone(), change, grant: Some(grant.id.clone()), ..Note::default() };
        self.record(EventType::Grant, Some(&grant.server), Some(&grant.tool), &note).map(drop)
    }
}

impl Grant {
    /// Whether it is about this tool of this very server, in any class.
    pub fn concerns(&self, target: &Target) -> bool {
        (&self.caller, &self.tool) == (&target.caller, &target.tool)
            && self.server.eq_ignore_ascii_case(&target.server)
            && self.origin.as_ref().is_none_or(|origin| *origin == target.origin)
    }

    pub fn covers(&self, target: &Target, chat: Option<&Chat>) -> bool {
        self.concerns(target)
            && self.class.is_none_or(|class| class == target.class)
            && self.chat.as_ref().is_none_or(|own| Some(own) == chat)
    }

    /// The answer that it remembers. One with a time limit counts as `always`.
    pub fn consent(&self) -> Consent {
        let answer = if self.scope == Scope::Session { ConsentState::Session } else { ConsentState::Always };
        Consent { answer, by: Some(self.by.clone()), via: Some(Via::Grant) }
    }
}

impl Chat {
    pub(crate) fn columns(chat: Option<&Self>) -> (Option<&str>, Option<&str>) {
        (chat.map(|chat| chat.id.as_str()), chat.and_then(|chat| chat.host.as_deref()))
    }

    pub(crate) fn read(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Self>> {
        let (id, host): (Option<String>, _) = (row.get(column)?, row.get(column + 1)?);
        Ok(id.map(|id| Self { id, host }))
    }
}

fn chat_id<S: serde::Serializer>(chat: &Option<Chat>, serializer: S) -> Result<S::Ok, S::Error> {
    Chat::columns(chat.as_ref()).0.serialize(serializer)
}
