//! The files that people write, each parsed and checked on its own.

mod amount;
mod approvals;
mod dependency;
mod document;
mod file;
mod glob;
mod limit;
mod lock;
mod mistake;
mod remote;
mod resources;
mod rule;
mod settings;
mod template;

use std::borrow::Cow;

pub use amount::Amount;
pub use approvals::{AllowlistSettings, Approval, Approvals, Mode, WHOLE_SERVER};
pub use dependency::Dependency;
pub use document::{Document, MAX_POLICY_BYTES, Role};
pub use file::schema;
pub use glob::Glob;
pub(crate) use glob::Name;
pub use limit::{Limit, LimitEffect, LimitScope, Period, Unit};
pub use lock::{LOCK_FILE, Lock, Locked};
pub use mistake::{Mistake, nearest};
pub use remote::{check_headers, check_url};
pub use resources::Resources;
pub use rule::Rule;
pub use settings::{
    Ask, ConsentSettings, Level, RecordSettings, RecordedArguments, ServerSettings, check_server_name, parse_duration,
};
pub use template::{Template, check_name};

/// A name from a file, quoted unless it is plain, so that it cannot pass for other words of its sentence.
pub(crate) fn word(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@*?{},".contains(c));
    if is_plain { name.into() } else { nodgate_json::quote(name) }
}

/// For lookups on every call, where most names need no copy.
fn in_lower_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}
