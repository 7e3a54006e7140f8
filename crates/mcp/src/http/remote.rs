//! One session with a server over Streamable HTTP, or over the older HTTP+SSE.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION, USER_AGENT, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, Uri};
use http_body_util::Full;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use url::Url;

use super::dial::Error;
use super::headers::{SESSION, VERSION};
use super::pool::Pool;
use super::{Answer, EVENT_STREAM, Events, JSON, response};
use crate::{Failure, Secrets};

const MAX_REDIRECTS: usize = 5;
/// Anything shorter would be found in ordinary text.
const SHORTEST_CREDENTIAL: usize = 8;
/// For a message that has no reply to wait for.
const DELIVERY: Duration = Duration::from_secs(30);
/// For the first event of the old transport.
const GREETING: Duration = Duration::from_secs(5);
const FAREWELL: Duration = Duration::from_secs(1);

pub type SessionId = HeaderValue;

pub struct Remote {
    pool: Arc<Pool>,
    /// Sent with every request.
    headers: HeaderMap,
    credentials: Box<dyn Credentials>,
    secrets: Secrets,
    state: Mutex<State>,
}

/// Where the bearer token comes from. An error says how the user can get one.
pub trait Credentials: Send + Sync {
    fn token(&self) -> BoxFuture<'_, Result<Option<String>, String>>;

    /// The server has turned down `used`. Succeeds if there is now another token to try.
    fn rejected<'a>(
        &'a self,
        used: Option<&'a str>,
        status: u16,
        challenge: Option<&'a str>,
    ) -> BoxFuture<'a, Result<(), String>>;

    /// The words for when it has turned down that one too.
    fn given_up(&self) -> String;
}

struct State {
    /// Where messages are posted.
    url: Url,
    target: Uri,
    session: Option<HeaderValue>,
    version: Option<HeaderValue>,
    is_old_transport: bool,
    /// The latest, and the one before it, which a call that is under way may have carried.
    tokens: [String; 2],
}

impl Remote {
    pub fn new(
        url: &str,
        given: &BTreeMap<String, String>,
        credentials: Box<dyn Credentials>,
        secrets: Secrets,
    ) -> Result<Arc<Self>, Error> {
        let url = Url::parse(url)?;
        let mut headers = HeaderMap::new();
        headers.insert(USER_AGENT, HeaderValue::from_static(concat!("nodgate/", env!("CARGO_PKG_VERSION"))));
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<u8>>());
            headers.insert(AUTHORIZATION, format!("Basic {encoded}").parse()?);
        }
        for (name, value) in given {
            let unfit = |_| format!("the value of its header {name} has a character that HTTP does not allow");
            headers.insert(name.parse::<HeaderName>()?, value.parse().map_err(unfit)?);
        }
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.rsplit(' ').next());
        let secrets = secrets.with(given.filter(|given| given.len() >= SHORTEST_CREDENTIAL).map(Into::into));
        let pool = Pool::of(&url)?;
        let state = State {
            target: pool.target(&url)?,
            url,
            session: None,
            version: None,
            is_old_transport: false,
            tokens: Default::default(),
        };
        Ok(Arc::new(Self { pool, headers, credentials, secrets, state: state.into() }))
    }

    /// All that the server has been given and may quote.
    pub fn secrets(&self) -> Secrets {
        self.secrets.clone().with(self.state.lock().tokens.clone())
    }

    /// Fails where a request could not be sent for want of a credential.
    pub async fn check_credentials(&self) -> Result<(), Failure> {
        self.credentials.token().await.map(drop).map_err(Failure::NoCredential)
    }

    /// Posts a message of the legacy session or, given its `modern` headers, one that stands alone.
    pub async fn post(&self, body: Bytes, modern: Option<HeaderMap>) -> Result<Answer, Failure> {
        let headers = modern.unwrap_or_else(|| self.session_headers());
        self.send(Method::POST, &headers, body).await.map(|(answer, _)| answer)
    }

    /// Posts an `initialize`. The session that it opens is ours from then on.
    pub async fn begin_session(&self, body: Bytes) -> Result<Answer, Failure> {
        let (answer, session) = self.send(Method::POST, &HeaderMap::new(), body).await?;
        if !matches!(answer, Answer::Rejected { .. }) {
            self.state.lock().session = session;
        }
        Ok(answer)
    }

    /// Notes the version that the handshake has settled on.
    pub fn agree_on(&self, version: &str) {
        self.state.lock().version = version.parse().ok();
    }

    /// Names the present session, so that of all who find it expired only the first begins another.
    pub fn session(&self) -> Option<SessionId> {
        self.state.lock().session.clone()
    }

    /// The session's own stream. `None` where the server offers none.
    pub async fn open_stream(&self, after: Option<HeaderValue>) -> Result<Option<Events>, Failure> {
        let mut headers = self.session_headers();
        headers.extend(after.map(|id| (HeaderName::from_static("last-event-id"), id)));
        match self.send(Method::GET, &headers, Bytes::new()).await?.0 {
            Answer::Events(events) => Ok(Some(*events)),
            // The server still takes an earlier stream for open, or is busy.
            Answer::Rejected { status: StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS, failure, .. } => {
                Err(failure)
            }
            _ => Ok(None),
        }
    }

    /// Changes over to HTTP+SSE if the server speaks that, and gives the stream on which all its messages then come.
    pub async fn open_old_transport(&self) -> Result<Option<Events>, Failure> {
        let Some(mut events) = self.open_stream(None).await? else { return Ok(None) };
        let first = timeout(GREETING, events.next_event()).await.unwrap_or(Ok(None))?;
        let Some(endpoint) = first.filter(|first| first.event.as_deref() == Some("endpoint")) else { return Ok(None) };
        let elsewhere = || Failure::NotRun("the server wants its messages sent to another host".into());
        self.move_to(self.place(None, endpoint.data.unwrap_or_default().trim()).ok_or_else(elsewhere)?);
        self.state.lock().is_old_transport = true;
        Ok(Some(events))
    }

    pub fn is_old_transport(&self) -> bool {
        self.state.lock().is_old_transport
    }

    /// Posts a message whose reply, if it has one, comes on another stream.
    pub(crate) async fn deliver(&self, line: String) -> Result<(), Failure> {
        match timeout(DELIVERY, self.post(line.into(), None)).await {
            Ok(Ok(Answer::Rejected { failure, .. }) | Err(failure)) => Err(failure),
            // A server on the old transport may hold its response until the call is done.
            Ok(Ok(_)) | Err(_) => Ok(()),
        }
    }

    pub(crate) async fn end_session(&self) {
        let headers = self.session_headers();
        if self.state.lock().session.take().is_some() {
            let _ = timeout(FAREWELL, self.send(Method::DELETE, &headers, Bytes::new())).await;
        }
    }

    fn session_headers(&self) -> HeaderMap {
        let (state, mut headers) = (self.state.lock(), HeaderMap::with_capacity(3));
        headers.extend(state.session.clone().map(|session| (SESSION, session)));
        headers.extend(state.version.clone().map(|version| (VERSION, version)));
        headers
    }

    /// Sends again only what the server has turned away unread: with a new token, or where it redirects.
    async fn send(
        &self,
        method: Method,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<(Answer, Option<HeaderValue>), Failure> {
        let (mut redirects, mut detour, mut has_renewed) = (0, None::<(Uri, Url)>, false);
        loop {
            let token = self.credentials.token().await.map_err(Failure::NoCredential)?;
            let mut request = self.request(&method, headers, body.clone());
            if let Some((target, _)) = &detour {
                request.uri_mut().clone_from(target);
            }
            request.headers_mut().extend(token.as_ref().and_then(|token| self.bearer(token)));
            let (response, lease) = self.pool.send(request).await?;
            let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
            let lacks_scope = || header(WWW_AUTHENTICATE).is_some_and(|it| it.contains("insufficient_scope"));
            if status == StatusCode::UNAUTHORIZED || status == StatusCode::FORBIDDEN && lacks_scope() {
                let renewed =
                    self.credentials.rejected(token.as_deref(), status.into(), header(WWW_AUTHENTICATE)).await;
                renewed.map_err(Failure::NoCredential)?;
                if std::mem::replace(&mut has_renewed, true) {
                    return Err(Failure::NoCredential(self.credentials.given_up()));
                }
            } else if matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT)
                && redirects < MAX_REDIRECTS
                && let Some(place) = header(LOCATION).and_then(|it| self.place(detour.as_ref().map(|last| &last.1), it))
            {
                if status == StatusCode::PERMANENT_REDIRECT && detour.is_none() {
                    self.move_to(place);
                } else {
                    detour = Some(place);
                }
                redirects += 1;
            } else {
                let session = response.headers().get(SESSION).cloned();
                let answer = response::read(response, lease, headers.contains_key(SESSION), || self.secrets()).await?;
                return Ok((answer, session));
            }
        }
    }

    fn request(&self, method: &Method, headers: &HeaderMap, body: Bytes) -> Request<Full<Bytes>> {
        let mut all = HeaderMap::with_capacity(headers.len() + self.headers.len() + 6);
        if method == Method::GET {
            all.insert(ACCEPT, const { HeaderValue::from_static(EVENT_STREAM) });
        } else {
            all.insert(ACCEPT, const { HeaderValue::from_static("application/json, text/event-stream") });
        }
        if method == Method::POST {
            all.insert(CONTENT_TYPE, const { HeaderValue::from_static(JSON) });
        }
        for (name, value) in headers.iter().chain(&self.headers) {
            all.insert(name, value.clone());
        }
        let mut request = Request::new(body.into());
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method.clone(), self.state.lock().target.clone(), all);
        request
    }

    fn bearer(&self, token: &str) -> Option<(HeaderName, HeaderValue)> {
        let [latest, earlier] = &mut self.state.lock().tokens;
        if latest != token {
            *earlier = std::mem::replace(latest, token.into());
        }
        Some((AUTHORIZATION, format!("Bearer {token}").parse().ok()?))
    }

    /// `None` for another origin, which must not be sent our credentials.
    fn place(&self, base: Option<&Url>, reference: &str) -> Option<(Uri, Url)> {
        let own = &self.state.lock().url;
        let url = base.unwrap_or(own).join(reference).ok().filter(|url| url.origin() == own.origin())?;
        Some((self.pool.target(&url).ok()?, url))
    }

    fn move_to(&self, place: (Uri, Url)) {
        let state = &mut *self.state.lock();
        (state.target, state.url) = place;
    }
}
