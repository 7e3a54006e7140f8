//! What comes of a request.

use crate::{Frame, Problem};

pub type Reply = Result<Frame, Failure>;

/// Why there is no reply. Each reads as a clause in a message to the agent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It never left, or the server turned it away unread.
    #[error("{0}")]
    NotRun(String),
    /// The same, for want of a credential. The text says how to get one.
    #[error("{0}")]
    NoCredential(String),
    /// The same, because the server has forgotten the session.
    #[error("the server has ended the session")]
    Expired,
    /// It was sent, and may have run.
    #[error("{0}")]
    Lost(String),
    /// It was sent, and then cancelled.
    #[error("the request was cancelled")]
    Cancelled,
    #[error("the server's reply is unusable, since {0}")]
    Unreadable(Problem),
}

impl Failure {
    /// For a request that was never sent, because this failure came first.
    #[must_use]
    pub fn before_sending(self, context: &str) -> Self {
        if matches!(self, Self::NoCredential(_)) { self } else { Self::NotRun(format!("{context}: {self}")) }
    }

    pub(crate) fn stopped() -> Self {
        Self::NotRun("the server has stopped; its log may say why".into())
    }

    pub(crate) fn stopped_midway() -> Self {
        Self::Lost("the server stopped before it replied".into())
    }
}
