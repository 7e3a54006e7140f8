//! The official MCP conformance suite, against the real binary.
//!
//! The first run installs the suite under `target/tmp`. It needs what `tests/interop` does.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod server;
mod suite;
