//! MCP's frames, transports and two protocol eras. Knows nothing of policy.

mod broken;
mod era;
mod frame;
pub mod http;
mod id;
pub mod keeper;
mod lines;
pub mod log;
pub mod message;
pub mod method;
mod peer;
mod reply;
mod secrets;
mod stdio;
mod streams;
mod turn;

pub use broken::{Broken, Problem};
pub use era::{Client, Era, LEGACY_VERSIONS, MODERN_VERSION, agreed_version, is_modern, meta};
pub use frame::Frame;
pub use id::Id;
pub use lines::{MAX_MESSAGE_BYTES, Reader, Writer};
pub use peer::{Channel, Lane, Peer};
pub use reply::{Failure, Reply};
pub use secrets::Secrets;
pub use stdio::{ServerProcess, own_stdio};
pub use streams::{Mailbox, Outlet, Part};
pub use turn::{Errand, Turn};
