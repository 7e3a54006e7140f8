//! `nodgate serve`, between scripted agents on HTTP and servers that misbehave to order.

mod bad_input;
mod callers;
mod combined;
mod consent;
mod credentials;
mod legacy_server;
mod lifetime;
mod remote;
mod sessions;
mod stateless;
mod streams;
mod tokens;

use crate::support::World;

/// A world whose server `notes` has these flags, and these further lines in its entry.
fn notes(flags: &[&str], settings: &str) -> World {
    let world = World::new();
    world.write_policy(format!("[servers.notes]\n{}{settings}\n", world.server_entry_with(flags)));
    world
}
