//! What a server asks for in `WWW-Authenticate`.

use http_auth::ChallengeParser;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::authorization::Scopes;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Challenge {
    pub(crate) scopes: Scopes,
    /// Where the server's own metadata is.
    pub(crate) metadata: Option<Url>,
}

impl Challenge {
    /// `None` unless the header has the scheme `Bearer`.
    pub(crate) fn parse(header: &str) -> Option<Self> {
        let mut challenges = ChallengeParser::new(header).map_while(Result::ok);
        let bearer = challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
        let value =
            |name| bearer.params.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1.to_unescaped());
        Some(Self {
            scopes: value("scope").iter().flat_map(|text| text.split_whitespace()).map(String::from).collect(),
            metadata: value("resource_metadata").and_then(|text| text.parse().ok()),
        })
    }

    pub(crate) fn followed_by(self, later: Self) -> Self {
        Self { scopes: &self.scopes | &later.scopes, metadata: later.metadata.or(self.metadata) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bearer_challenge_is_read() {
        let header = r#"Basic scope="x", bearer error="a, scope=y", Scope="b a", resource_metadata="https://a.test/m""#;
        let challenge = Challenge::parse(header).unwrap();
        assert_eq!(Vec::from_iter(challenge.scopes), ["a", "b"]);
        assert_eq!(challenge.metadata.unwrap().as_str(), "https://a.test/m");
        assert_eq!(["Bearer", "Basic", "\""].map(Challenge::parse), [Some(Challenge::default()), None, None]);
    }
}
