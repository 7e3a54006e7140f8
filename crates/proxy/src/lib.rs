//! Sessions between an agent and its MCP servers, with the gate in between.
//!
//! Each request runs as a task of its own, so a call that waits for a person holds up no other.

mod admission;
mod agent;
mod bridge;
mod calls;
mod cards;
mod clerk;
mod consent;
mod endpoint;
mod exchange;
mod form;
mod from_agent;
mod from_server;
mod host;
mod housekeeping;
mod hub;
mod legs;
mod link;
mod listeners;
mod listing;
mod lookout;
mod notices;
mod one_call;
mod own;
mod pages;
mod rounds;
mod sampling;
mod session;
mod standing;
mod stdio;
mod survey;
mod tasks;
mod tool_list;
mod upstream;

pub use endpoint::{Endpoint, IdleProcess};
pub use exchange::DECISION;
pub use from_agent::Post;
pub use host::{Host, stop_signal};
pub use one_call::{CallResult, call_once};
pub use stdio::serve_stdio;
pub use survey::survey;
