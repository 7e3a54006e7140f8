//! A link over HTTP: each request is posted, and its reply read from the response.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use nodgate_mcp::http::{Answer, Events, HeaderMap, Remote, SessionId, StatusCode, headers};
use nodgate_mcp::message::{self, SERVER_FAILED};
use nodgate_mcp::{Broken, Failure, Frame, Id, Lane, MODERN_VERSION, Reply, Secrets, Turn, method};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Link, Resend};
use crate::listeners::REOPEN;
use crate::upstream::HANDSHAKE;
use crate::{from_server, own};

const ENDED: &str = "the session with the server has ended";

pub(super) struct Posting {
    remote: Arc<Remote>,
    /// Held while an expired session is replaced.
    renewing: tokio::sync::Mutex<()>,
    /// Reads the stream of what belongs to no request.
    listener: Mutex<Option<AbortOnDropHandle<()>>>,
    closed: CancellationToken,
}

impl Posting {
    pub(super) fn new(remote: Arc<Remote>) -> Self {
        let (renewing, listener, closed) = Default::default();
        Self { remote, renewing, listener, closed }
    }

    /// On the old transport all replies come on one stream, as they do on stdio.
    pub(super) fn is_streamable(&self) -> bool {
        !self.remote.is_old_transport()
    }

    pub(super) fn secrets(&self) -> Secrets {
        self.remote.secrets()
    }

    pub(super) fn close(&self) {
        self.closed.cancel();
        self.listener.lock().take();
    }

    fn listen(&self, listener: impl Future<Output = ()> + Send + 'static) {
        *self.listener.lock() = (!self.closed.is_cancelled()).then(|| AbortOnDropHandle::new(tokio::spawn(listener)));
    }
}

impl Link {
    /// Fails where a call could not be sent for want of a sign-in.
    pub(crate) async fn check_credentials(&self) -> Result<(), Failure> {
        let Some(posting) = &self.posting else { return Ok(()) };
        posting.remote.check_credentials().await
    }

    /// The version in which `request` is posted, if that is a modern one.
    pub(crate) fn posts_modern(&self, request: &Frame) -> Option<String> {
        self.posting.as_ref().filter(|_| self.to_legacy.get().is_none())?;
        if self.to_modern.get().is_some() { Some(MODERN_VERSION.into()) } else { request.modern_version() }
    }

    pub(super) async fn post(
        self: &Arc<Self>,
        posting: &Posting,
        request: &Frame,
        line: String,
        turn: Option<&Turn>,
        resend: Resend,
    ) -> Reply {
        let id = request.id().filter(|_| !self.is_down()).ok_or_else(|| Failure::NotRun(ENDED.into()))?;
        let body = Bytes::from(line);
        let (mut may_renew, mut may_repeat) = (resend != Resend::Never, resend == Resend::EvenIfLost);
        loop {
            if may_renew && posting.renewing.try_lock().is_err() {
                drop(posting.renewing.lock().await);
            }
            let (session, modern) = (posting.remote.session(), self.modern_headers(request));
            let is_modern = modern.is_some();
            let reply = tokio::select! {
                biased;
                reply = self.post_once(posting, request, id, body.clone(), modern, turn) => reply,
                params = Turn::cancellation_of(turn) => {
                    // A modern server is told by the closing of the stream.
                    if !is_modern {
                        self.peer.withdraw(id, &params).await;
                    }
                    return Err(Failure::Cancelled);
                }
                () = posting.closed.cancelled() => return Err(Failure::Lost(ENDED.into())),
            };
            match reply {
                Err(Failure::Expired) if std::mem::take(&mut may_renew) => self.renew(posting, session).await?,
                Err(Failure::Lost(_)) if std::mem::take(&mut may_repeat) => {}
                reply => return reply,
            }
        }
    }

    /// Listens to the legacy session's own stream, if the server offers one.
    pub(super) fn open_stream(self: &Arc<Self>) {
        if let Some(posting) = self.posting.as_ref().filter(|posting| posting.is_streamable()) {
            posting.listen(self.clone().follow_stream(posting.remote.clone()));
        }
    }

    fn modern_headers(&self, request: &Frame) -> Option<HeaderMap> {
        let mut headers = headers::of(request, &self.posts_modern(request)?);
        if let Some(mirrors) = self.tools.mirrors_for(request) {
            mirrors.add_to(&mut headers, request.field("arguments").unwrap_or_default());
        }
        Some(headers)
    }

    async fn post_once(
        self: &Arc<Self>,
        posting: &Posting,
        request: &Frame,
        id: &Id,
        body: Bytes,
        modern: Option<HeaderMap>,
        turn: Option<&Turn>,
    ) -> Reply {
        if request.method() == Some(method::INITIALIZE) {
            return Box::pin(self.initialize(posting, id, body, turn)).await;
        }
        let answer = posting.remote.post(body, modern).await?;
        self.reply_in(answer, posting, id, turn.map(Turn::lane)).await
    }

    /// A refusal is given as an error reply, since the server may yet be a modern one.
    async fn initialize(self: &Arc<Self>, posting: &Posting, id: &Id, body: Bytes, turn: Option<&Turn>) -> Reply {
        let answer = posting.remote.begin_session(body.clone()).await?;
        let Answer::Rejected { status, error, failure } = answer else {
            let reply = self.reply_in(answer, posting, id, turn.map(Turn::lane)).await?;
            reply.text("protocolVersion").inspect(|version| posting.remote.agree_on(version));
            return Ok(reply);
        };
        let may_be_old =
            [StatusCode::BAD_REQUEST, StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED].contains(&status);
        if may_be_old
            && !error.as_ref().is_some_and(Frame::is_modern_error)
            && let Some(events) = posting.remote.open_old_transport().await?
        {
            posting.listen(self.clone().follow_old_stream(events));
            return self.peer.ask(id, String::from_utf8_lossy(&body).into(), Turn::cancellation_of(turn)).await;
        }
        let worded = || own::frame(message::error(Some(id), SERVER_FAILED, &format!("nodgate: {failure}"), None));
        error.map_or_else(worded, Ok)
    }

    async fn reply_in(self: &Arc<Self>, answer: Answer, posting: &Posting, id: &Id, lane: Option<&Lane>) -> Reply {
        let unanswered = || Err(Failure::Lost("the server's response held no reply".into()));
        match answer {
            Answer::Accepted => unanswered(),
            Answer::Message(Ok(reply)) if is_reply_to(id, &reply) => Ok(reply),
            Answer::Message(Err(broken)) => Err(Failure::Unreadable(broken.problem)),
            Answer::Message(Ok(_)) => unanswered(),
            Answer::Events(events) => Box::pin(self.reply_among(*events, &posting.remote, id, lane)).await,
            Answer::Rejected { error: Some(error), .. } if error.id() == Some(id) || error.is_modern_error() => {
                Ok(error)
            }
            Answer::Rejected { failure, .. } => Err(failure),
        }
    }

    async fn reply_among(self: &Arc<Self>, mut events: Events, remote: &Remote, id: &Id, lane: Option<&Lane>) -> Reply {
        loop {
            let failure = match events.next().await {
                Ok(Some(Ok(reply))) if is_reply_to(id, &reply) => {
                    events.finish();
                    return Ok(reply);
                }
                Ok(Some(Err(broken))) if was_reply_to(id, &broken) => return Err(Failure::Unreadable(broken.problem)),
                Ok(Some(message)) => {
                    from_server::receive(self, message, lane).await;
                    continue;
                }
                Ok(None) => Failure::Lost("the server ended its stream before it replied".into()),
                Err(lost @ Failure::Lost(_)) => lost,
                Err(failure) => return Err(failure),
            };
            if !events.resume(remote).await {
                return Err(failure);
            }
        }
    }

    /// Of all the requests that find `expired` gone, only the first begins another session.
    fn renew<'a>(
        self: &'a Arc<Self>,
        posting: &'a Posting,
        expired: Option<SessionId>,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        let renewal = async move {
            let _others_wait = posting.renewing.lock().await;
            if posting.remote.session() != expired {
                return Ok(());
            }
            self.tools.note_change();
            match timeout(HANDSHAKE, self.restore()).await.unwrap_or(Err(Failure::NotRun("it timed out".into()))) {
                Ok(()) => Ok(()),
                Err(failure) => {
                    self.give_up();
                    Err(failure.before_sending("the server ended the session, and a new one could not be begun"))
                }
            }
        };
        renewal.boxed()
    }

    fn follow_stream(self: Arc<Self>, remote: Arc<Remote>) -> BoxFuture<'static, ()> {
        let following = async move {
            let mut stream: Option<Events> = None;
            loop {
                let opened = match &mut stream {
                    Some(events) => events.reconnect(&remote).await,
                    None => remote.open_stream(None).await.map(|events| events.map(|it| stream = Some(it)).is_some()),
                };
                match (opened, &mut stream) {
                    (Ok(true), Some(events)) => self.take_in(events).await,
                    // The next request renews the session. Doing so here would never end where a GET always gets 404.
                    (Ok(_) | Err(Failure::Expired), _) => return,
                    (Err(_), _) => sleep(REOPEN).await,
                }
            }
        };
        following.boxed()
    }

    fn follow_old_stream(self: Arc<Self>, mut events: Events) -> BoxFuture<'static, ()> {
        async move {
            self.take_in(&mut events).await;
            self.hang_up().await;
        }
        .boxed()
    }

    async fn take_in(self: &Arc<Self>, events: &mut Events) {
        while let Ok(Some(message)) = events.next().await {
            from_server::receive(self, message, None).await;
        }
    }
}

/// An error without an id can only be about the request that it answers.
fn is_reply_to(id: &Id, message: &Frame) -> bool {
    message.method().is_none() && message.id().map_or(message.is_error(), |own| own == id)
}

fn was_reply_to(id: &Id, broken: &Broken) -> bool {
    let envelope = broken.envelope();
    envelope.get("method").is_none() && envelope.get("id").and_then(Id::parse).as_ref() == Some(id)
}
