//! JSON read and edited as text, so that unknown fields, key order and number spelling survive.

mod abridged;
mod canonical;
mod object;
mod outline;
mod strings;
mod tokens;

use std::borrow::Cow;

pub use abridged::{Abridged, MAX_DEPTH};
pub use canonical::{Flaw, canonical};
pub use object::{Name, Object};
pub use outline::Outline;
use serde_json::value::RawValue;
pub use tokens::{Token, Tokens};

/// The text of a JSON string, or `None` for any other value.
pub fn text(json: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str::<Name<'_>>(json).ok().map(|name| name.0)
}

/// Like `text`, but half a surrogate pair, as JavaScript leaves when it cuts an emoji, becomes replacement characters.
pub fn lossy_text(json: &str) -> Option<Cow<'_, str>> {
    let bytes = || serde_json::from_str::<serde_bytes::ByteBuf>(json).ok().filter(|_| json.starts_with('"'));
    text(json).or_else(|| Some(String::from_utf8_lossy(&bytes()?).into_owned().into()))
}

/// Compares as the servers that ignore case do: `ſ` is an `s`, and the Kelvin sign a `k`.
pub fn same_but_for_case(a: &str, b: &str) -> bool {
    fn fold(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase)
    }
    if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { fold(a).eq(fold(b)) }
}

/// The JSON string that holds `text`.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The items of a JSON array, each as it was written, or `None` for any other value.
pub fn items(json: &str) -> Option<Vec<&str>> {
    // Wording the error for another value would cost more than reading a short array.
    let items: Vec<&RawValue> = json.trim_start().starts_with('[').then(|| serde_json::from_str(json))?.ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The JSON array of `items`, which are JSON already.
pub fn array<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}
