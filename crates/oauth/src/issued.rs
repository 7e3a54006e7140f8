//! A token endpoint's answer. It is read leniently, since a refresh whose answer is dropped has burnt its token.

use std::time::{Duration, SystemTime};

use oauth2::basic::BasicTokenType;
use oauth2::{AccessToken, RefreshToken, Scope, TokenResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::authorization::{Life, Scopes, Tokens};

/// A token is renewed this long before its end, or a tenth of its life before if that is less.
const MARGIN: Duration = Duration::from_secs(30);

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Issued {
    access_token: AccessToken,
    refresh_token: Option<RefreshToken>,
    #[serde(default)]
    expires_in: Value,
    #[serde(default)]
    scope: Value,
}

impl Issued {
    pub(crate) fn granted(&self) -> Scopes {
        self.scope.as_str().unwrap_or_default().split_whitespace().map(String::from).collect()
    }

    /// An issuer that does not rotate leaves the `earlier` refresh token in force.
    pub(crate) fn into_tokens(self, earlier: Option<String>) -> Result<Tokens> {
        let life = self.expires_in().and_then(|length| {
            let end = SystemTime::now().checked_add(length)?;
            Some(Life { due: end - MARGIN.min(length / 10), end })
        });
        let access = self.access_token.into_secret();
        if access.is_empty() || !access.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("the issuer gave a token that a header cannot carry".into());
        }
        let refresh = self.refresh_token.map(RefreshToken::into_secret).filter(|it| !it.is_empty()).or(earlier);
        Ok(Tokens { stamp: nodgate_gate::random_hex(8).map_err(|error| error.to_string())?, access, refresh, life })
    }
}

impl TokenResponse for Issued {
    type TokenType = BasicTokenType;

    fn access_token(&self) -> &AccessToken {
        &self.access_token
    }

    fn token_type(&self) -> &BasicTokenType {
        &BasicTokenType::Bearer
    }

    /// Some issuers write it as a string, and some write 0 for a token with no end.
    fn expires_in(&self) -> Option<Duration> {
        let seconds = self.expires_in.as_f64().or_else(|| self.expires_in.as_str()?.parse().ok())?;
        Duration::try_from_secs_f64(seconds).ok().filter(|length| !length.is_zero())
    }

    fn refresh_token(&self) -> Option<&RefreshToken> {
        self.refresh_token.as_ref()
    }

    fn scopes(&self) -> Option<&Vec<Scope>> {
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_odd_lifetime_loses_no_token() {
        let margin = |expires_in: Value| {
            let issued: Issued =
                serde_json::from_value(json!({"access_token": "a", "expires_in": expires_in})).unwrap();
            let tokens = issued.into_tokens(Some("r".into())).unwrap();
            assert_eq!(tokens.refresh.as_deref(), Some("r"));
            tokens.life.map(|life| life.end.duration_since(life.due).unwrap().as_secs())
        };
        assert_eq!([json!(3600), json!("3600"), json!(50.0)].map(margin), [Some(30), Some(30), Some(5)]);
        assert_eq!([json!(0), json!(-1), json!(1e19), json!("soon"), json!(null)].map(margin), [None; 5]);
    }
}
