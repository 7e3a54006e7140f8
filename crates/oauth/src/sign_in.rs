//! The token for each request to a server, and what follows when the server turns one down.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use nodgate_gate::{Gate, Server};
use parking_lot::Mutex;

use crate::authorization::{Authorization, Tokens};
use crate::challenge::Challenge;
use crate::vault::{Mark, Vault, Watch};
use crate::{Result, quote, renewal};

/// A server that turns down the very token that was fetched to please it gets no other for this long.
const PAUSE: Duration = Duration::from_secs(10);
/// How long a server is taken to have no sign-in. One that needs it says so, and is then given it at once.
const ABSENCE: Duration = Duration::from_secs(1);

pub struct SignIn {
    gate: Arc<Gate>,
    server: Arc<Server>,
    /// `None` where the entry has an `Authorization` header.
    watch: Option<Watch>,
    copy: Mutex<Option<Reading>>,
    /// The stamp that the last 401 led to, and when.
    remedy: Mutex<Option<(String, Instant)>>,
    /// When the last renewal ended, and how. Holding it is this process's turn to renew.
    renewed: tokio::sync::Mutex<Option<(Instant, Result<()>)>>,
}

type Held = Option<Arc<Authorization>>;

struct Reading {
    held: Held,
    mark: Mark,
    read: Instant,
}

impl SignIn {
    pub fn new(gate: Arc<Gate>, server: Arc<Server>) -> Self {
        let watch = (!server.has_own_credential()).then(|| Vault { gate: &gate, origin: server.origin() }.watch());
        Self { gate, server, watch, copy: Mutex::default(), remedy: Mutex::default(), renewed: <_>::default() }
    }

    /// The bearer token to send now, or `None` if the server has no sign-in.
    pub async fn token(&self) -> Result<Option<String>> {
        let Some(held) = self.held()? else { return Ok(None) };
        let tokens = self.tokens_of(Some(&held))?;
        if !tokens.is_due() {
            return Ok(Some(tokens.access.clone()));
        }
        match Box::pin(self.renew(tokens)).await {
            Ok(renewed) => Ok(Some(renewed.access)),
            Err(_) if !tokens.has_expired() => Ok(Some(tokens.access.clone())),
            Err(problem) => Err(problem),
        }
    }

    /// For a 401 or 403 to a request that carried the token `used`. `Ok` means that there is another to try.
    pub async fn rejected(&self, used: Option<&str>, status: u16, www_authenticate: Option<&str>) -> Result<()> {
        let name = &self.server.name;
        if self.watch.is_none() {
            return Err(format!(
                "{name} answered HTTP {status} to its entry's Authorization header; the user can check it"
            ));
        }
        let (held, challenge) = (self.read()?, www_authenticate.and_then(Challenge::parse));
        let Some(held) = held else {
            if status == 403 && challenge.is_none() {
                return Err(format!("{name} answered HTTP 403 Forbidden"));
            }
            self.note(challenge.unwrap_or_default())?;
            return Err(self.missing());
        };
        let tokens = self.tokens_of(Some(&held))?;
        match status {
            _ if used != Some(&tokens.access) => Ok(()),
            403 => Err(self.step_up(&held, challenge.unwrap_or_default())?),
            _ => self.replace(tokens).await,
        }
    }

    /// The words for a server that takes none of our tokens.
    pub fn given_up(&self) -> String {
        self.again("is no longer accepted")
    }

    async fn replace(&self, rejected: &Tokens) -> Result<()> {
        let is_futile = self.remedy.lock().as_ref().is_some_and(|it| it.0 == rejected.stamp && it.1.elapsed() < PAUSE);
        if !is_futile && rejected.refresh.is_some() {
            let renewed = self.renew(rejected).await?;
            *self.remedy.lock() = Some((renewed.stamp, Instant::now()));
            if renewed.access != rejected.access {
                return Ok(());
            }
        }
        Err(self.given_up())
    }

    /// Only a person can widen a sign-in, so this leaves a note for the next one, and gives the words for them.
    fn step_up(&self, held: &Authorization, challenge: Challenge) -> Result<String> {
        let (name, command) = (&self.server.name, self.server.connect_command());
        let (is_new, scopes) = (!challenge.scopes.is_subset(&held.scopes), quote(&challenge.scopes.iter().join(" ")));
        Ok(match is_new {
            true => self.note(challenge).map(|()| self.again(&format!("lacks the scope {scopes}")))?,
            false if challenge.scopes.is_empty() => format!("{name} answered HTTP 403: this account may not do that"),
            false => format!(
                "{name} wants the scope {scopes}, which was asked for and not given; if the user declined it, \
                 `{command}` asks again, and otherwise this account may not do that"
            ),
        })
    }

    fn note(&self, challenge: Challenge) -> Result<()> {
        let known = self.vault().challenge()?;
        let all = Some(known.clone().unwrap_or_default().followed_by(challenge));
        if all == known { Ok(()) } else { self.vault().keep_challenge(all.as_ref()) }
    }

    async fn renew(&self, old: &Tokens) -> Result<Tokens> {
        if old.refresh.is_none() {
            return Err(self.again("has expired"));
        }
        let asked = Instant::now();
        let mut last = self.renewed.lock().await;
        let outcome = match &*last {
            // Calls that waited together share one outcome, or each would wait out a dead issuer in turn.
            Some((ended, outcome)) if *ended > asked => outcome.clone(),
            _ => {
                let outcome = renewal::run(self.vault(), &old.stamp).await;
                last.insert((Instant::now(), outcome)).1.clone()
            }
        };
        match (self.tokens_of(self.read()?.as_ref())?, outcome) {
            (tokens, Err(cause)) if tokens.stamp == old.stamp => {
                Err(self.again(&format!("could not be renewed just now ({cause})")))
            }
            (tokens, _) => Ok(tokens.clone()),
        }
    }

    fn held(&self) -> Result<Held> {
        let Some(watch) = &self.watch else { return Ok(None) };
        let is_good = |copy: &&Reading| match copy.held {
            Some(_) => copy.mark == watch.mark(),
            None => copy.read.elapsed() < ABSENCE,
        };
        let copy = self.copy.lock().as_ref().filter(is_good).map(|copy| copy.held.clone());
        copy.map_or_else(|| self.read(), Ok)
    }

    fn read(&self) -> Result<Held> {
        // The mark comes first, so that a change in between is read again and not missed.
        let mark = self.watch.as_ref().and_then(Watch::mark);
        let unreadable = |cause| format!("the sign-in to {} cannot be read: {cause}", self.server.name);
        let held = self.vault().read().map_err(unreadable)?.map(Arc::new);
        *self.copy.lock() = Some(Reading { held: held.clone(), mark, read: Instant::now() });
        Ok(held)
    }

    fn tokens_of<'a>(&self, held: Option<&'a Arc<Authorization>>) -> Result<&'a Tokens> {
        held.ok_or_else(|| self.missing())?.tokens.as_ref().ok_or_else(|| self.again("was ended by its issuer"))
    }

    fn vault(&self) -> Vault<'_> {
        Vault { gate: &self.gate, origin: self.server.origin() }
    }

    fn missing(&self) -> String {
        format!("{} needs a sign-in; the user can sign in with `{}`", self.server.name, self.server.connect_command())
    }

    fn again(&self, problem: &str) -> String {
        let (name, command) = (&self.server.name, self.server.connect_command());
        format!("the sign-in to {name} {problem}; the user can sign in again with `{command}`")
    }
}
