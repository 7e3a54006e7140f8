//! The official MCP conformance suite, against the real binary.
//!
//! The first run installs the suite under `target/tmp`. It needs what `tests/interop` does, and either Node.js 22 or
//! `micromamba`, which then installs that.

#![expect(clippy::panic, clippy::unwrap_used, reason = "a helper fails its test by panicking")]

mod client;
#[path = "../common/mod.rs"]
mod common;
mod server;
mod suite;
