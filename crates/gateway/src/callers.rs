//! Who a request is from.

use std::collections::HashMap;
use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, StatusCode};
use nodgate_gate::{Caller, Gate};
use parking_lot::Mutex;

use crate::origin::sole;
use crate::response::Fault;

pub(crate) struct Callers {
    is_anonymous: bool,
    /// By token. It only says who is calling: whether the token still holds is asked again for each request.
    recent: Mutex<HashMap<String, Arc<Caller>>>,
}

impl Callers {
    pub(crate) fn new(is_anonymous: bool) -> Self {
        Self { is_anonymous, recent: Mutex::default() }
    }

    pub(crate) fn identify(&self, gate: &Gate, headers: &HeaderMap) -> Result<Arc<Caller>, Fault> {
        if !headers.contains_key(AUTHORIZATION) {
            let text = "send a token as `Authorization: Bearer TOKEN`; `nodgate tokens create NAME` makes one";
            return self.is_anonymous.then(Caller::local).ok_or_else(|| Fault::new(StatusCode::UNAUTHORIZED, text));
        }
        let given = sole(headers, &AUTHORIZATION).and_then(|value| value.split_once(' '));
        let (_, token) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")).ok_or_else(invalid)?;
        let (token, mut recent) = (token.trim(), self.recent.lock());
        if let Some(caller) = recent.get(token) {
            return Ok(caller.clone());
        }
        let caller = gate.identify(token)?.ok_or_else(invalid)?;
        recent.insert(token.into(), caller.clone());
        Ok(caller)
    }

    pub(crate) fn forget(&self) {
        self.recent.lock().clear();
    }
}

pub(crate) fn require_current(gate: &Gate, caller: &Caller) -> Result<(), Fault> {
    gate.is_current(caller)?.then_some(()).ok_or_else(invalid)
}

fn invalid() -> Fault {
    Fault::new(StatusCode::UNAUTHORIZED, "this token is unknown, revoked or expired")
}
