//! What a person does to policy files: edit, lock, trust and check them.

mod approvals;
mod changes;
mod check;
mod connection;
mod editing;
mod fit;
mod locking;
mod remarks;
mod settings;
mod trust;

pub use approvals::Edit;
pub use check::{Problem, Report, Severity};
pub use connection::{Disconnected, Prospect, Remote};
pub use remarks::remarks;
pub use trust::{Proposal, ProposedLayer};
