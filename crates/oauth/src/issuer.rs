//! A client's requests to its issuer: the link, the code, a refresh and a revocation.

use std::pin::Pin;
use std::{fmt, io};

use oauth2::basic::BasicTokenIntrospectionResponse;
use oauth2::{
    AccessToken, AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    ErrorResponse, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken,
    RequestTokenError, RevocationUrl, Scope, StandardRevocableToken, TokenUrl,
};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::authorization::{Authorization, Client, Tokens};
use crate::issued::Issued;
use crate::{Result, quote, web};

type Library = oauth2::Client<Objection, Issued, BasicTokenIntrospectionResponse, StandardRevocableToken, Objection>;

/// One sign-in, from its link to its code.
pub(crate) struct Attempt {
    pub(crate) link: Url,
    pub(crate) state: String,
    back: RedirectUrl,
    verifier: PkceCodeVerifier,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the issuer answered {0}")]
    Refused(Objection),
    #[error("{0}")]
    Other(String),
}

/// It shows only its code, since the description may repeat a credential that was sent.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Objection {
    pub(crate) error: String,
    pub(crate) error_description: Option<String>,
}

struct Endpoint<'a>(&'a Url);

impl Authorization {
    pub(crate) fn attempt(&self, endpoint: &Url, back: &Url) -> Attempt {
        let (back, (challenge, verifier)) =
            (RedirectUrl::from_url(back.clone()), PkceCodeChallenge::new_random_sha256());
        let library = self.client.library().set_auth_uri(AuthUrl::from_url(endpoint.clone()));
        let (link, state) = (library.set_redirect_uri(back.clone()).authorize_url(CsrfToken::new_random))
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", &self.resource)
            .set_pkce_challenge(challenge)
            .url();
        Attempt { link, state: state.into_secret(), back, verifier }
    }

    pub(crate) async fn redeem(&self, attempt: Attempt, code: String) -> Result<Issued, Failure> {
        let endpoint = Endpoint(&self.client.token_endpoint);
        let library = self.client.library().set_token_uri(TokenUrl::from_url(endpoint.0.clone()));
        let library = library.set_redirect_uri(attempt.back);
        let request = library.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(attempt.verifier);
        Ok(request.add_extra_param("resource", &self.resource).request_async(&endpoint).await?)
    }

    pub(crate) async fn refresh(&self, token: &str) -> Result<Issued, Failure> {
        let (endpoint, token) = (Endpoint(&self.client.token_endpoint), RefreshToken::new(token.into()));
        let library = self.client.library().set_token_uri(TokenUrl::from_url(endpoint.0.clone()));
        let request = library.exchange_refresh_token(&token);
        Ok(request.add_extra_param("resource", &self.resource).request_async(&endpoint).await?)
    }
}

impl Client {
    /// The refresh token, if there is one: RFC 7009 has its access tokens end with it.
    pub(crate) async fn revoke(&self, tokens: Tokens) -> Result<(), Failure> {
        let url = self.revocation_endpoint.as_ref().ok_or(Failure::Other("the issuer offers no way to".into()))?;
        let token = tokens.refresh.map_or(AccessToken::new(tokens.access).into(), |it| RefreshToken::new(it).into());
        // The library takes only https, while `Reach` has also let loopback pass. `Endpoint` goes to the true address.
        let mut nominal = url.clone();
        let _ = nominal.set_scheme("https");
        let library = self.library().set_revocation_url(RevocationUrl::from_url(nominal));
        let request = library.revoke_token(token).map_err(|error| Failure::Other(error.to_string()))?;
        Ok(request.request_async(&Endpoint(url)).await?)
    }

    fn library(&self) -> Library {
        let method = if self.is_secret_in_body { AuthType::RequestBody } else { AuthType::BasicAuth };
        let library = Library::new(ClientId::new(self.id.clone())).set_auth_type(method);
        self.secret.iter().cloned().map(ClientSecret::new).fold(library, Library::set_client_secret)
    }
}

impl Objection {
    /// For the answer to a request that held no credential.
    pub(crate) fn in_full(&self) -> String {
        self.error_description.as_ref().map_or(self.to_string(), |words| format!("{self}: {}", quote(words)))
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&quote(&self.error))
    }
}

impl ErrorResponse for Objection {}

impl<'c> AsyncHttpClient<'c> for Endpoint<'_> {
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<HttpResponse>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async {
            match web::fetch(self.0, request).await.map_err(io::Error::other)? {
                // Whatever the body of another status says, it is no verdict on the grant.
                reply if matches!(reply.status().as_u16(), 200 | 400 | 401 | 403) => Ok(reply),
                reply => Err(io::Error::other(format!("{} answered HTTP {}", web::site(self.0), reply.status()))),
            }
        })
    }
}

impl From<RequestTokenError<io::Error, Objection>> for Failure {
    fn from(error: RequestTokenError<io::Error, Objection>) -> Self {
        let unreadable = || Self::Other("the issuer's answer cannot be read".into());
        match error {
            RequestTokenError::ServerResponse(objection) => Self::Refused(objection),
            RequestTokenError::Request(cause) => Self::Other(cause.to_string()),
            // Some issuers object with a 200.
            RequestTokenError::Parse(_, body) => serde_json::from_slice(&body).map_or(unreadable(), Self::Refused),
            RequestTokenError::Other(_) => unreadable(),
        }
    }
}
