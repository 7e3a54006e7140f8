//! Times `nodgate serve` against nginx, which decides nothing. `docs/speed.md` gives the method.
//!
//! Run it with `cargo bench --bench http [-- WORD…]`. Words pick the rows whose names contain one of them.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod contest;
mod load;
mod nginx;
mod rows;
mod server;
#[expect(clippy::panic, clippy::unwrap_used, reason = "a test's helpers fail by panicking")]
#[path = "../../tests/common/mod.rs"]
mod support;

fn main() -> anyhow::Result<()> {
    common::main(rows::ALL, server::serve)
}
