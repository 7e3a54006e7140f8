//! A kind of call, and the server that answers it.

use std::ffi::OsString;

use nodgate_mcp::Era;

pub(crate) struct Work {
    /// The server's command.
    pub(crate) server: Vec<OsString>,
    pub(crate) era: Era,
    pub(crate) tool: &'static str,
    /// Takes the call's number, so that calls can differ as real ones do. Gives JSON.
    pub(crate) arguments: Box<dyn Fn(usize) -> String>,
    /// The text that every call must return.
    pub(crate) result: String,
    /// Timed calls in each round.
    pub(crate) calls: usize,
}

impl Work {
    /// The untimed calls that go first.
    pub(crate) fn warm_up(&self) -> usize {
        self.calls / 10
    }

    pub(crate) fn calls_with_warm_up(&self) -> usize {
        self.warm_up() + self.calls
    }
}
