//! The real binary, between a scripted agent and a server that misbehaves to order.

#![expect(clippy::unwrap_used, clippy::panic, reason = "in a test's helpers, a panic is the report")]

mod allowlist;
mod approve;
mod bad_input;
mod bridge;
mod cards;
mod consent;
mod explain;
mod grants;
mod guide;
mod layers;
mod limits;
mod lock;
mod packages;
mod permissions;
mod processes;
mod record;
mod refusals;
mod relay;
mod rules;
mod secrets;
mod server_requests;
mod sign_in;
mod support;
mod tokens;
mod trust;
