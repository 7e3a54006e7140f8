//! The streams on which messages reach a client over HTTP: one for each request, and one for the session.

use parking_lot::Mutex;
use tokio::sync::mpsc;

/// Past this many unread messages their sender waits, so a slow client slows the server and fills no memory.
const UNREAD: usize = 8;
/// Kept for a session's stream that is not open yet.
const BACKLOG: usize = 32;

#[derive(Debug)]
pub enum Part {
    /// A notification or a request that comes before the reply.
    Aside(String),
    Reply(String),
}

/// The response stream of one request.
#[derive(Clone)]
pub struct Outlet(mpsc::Sender<Part>);

/// The stream for what belongs to no request, which a client may open and close as it likes.
#[derive(Default)]
pub struct Mailbox(Mutex<(Option<Outlet>, Vec<String>)>);

impl Outlet {
    pub fn new() -> (Self, mpsc::Receiver<Part>) {
        let (sender, receiver) = mpsc::channel(UNREAD);
        (Self(sender), receiver)
    }

    /// Gives the part back if the client has closed the stream.
    pub(crate) async fn send(&self, part: Part) -> Result<(), Part> {
        self.0.send(part).await.map_err(|unsent| unsent.0)
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.0.is_closed()
    }

    pub(crate) async fn closed(&self) {
        self.0.closed().await;
    }
}

impl Mailbox {
    /// A stream that begins with the backlog. Any earlier one ends.
    pub fn open(&self) -> mpsc::Receiver<Part> {
        let (outlet, backlog) = &mut *self.0.lock();
        let (sender, receiver) = mpsc::channel(UNREAD + backlog.len());
        backlog.drain(..).for_each(|line| drop(sender.try_send(Part::Aside(line))));
        *outlet = Some(Outlet(sender));
        receiver
    }

    pub(crate) fn outlet(&self) -> Option<Outlet> {
        self.0.lock().0.clone().filter(Outlet::is_open)
    }

    /// False once the backlog is full. A client need not open this stream, and its calls must not depend on that.
    pub(crate) fn keep(&self, line: String) -> bool {
        let backlog = &mut self.0.lock().1;
        (backlog.len() < BACKLOG).then(|| backlog.push(line)).is_some()
    }

    pub(crate) fn close(&self) {
        self.0.lock().0 = None;
    }
}
