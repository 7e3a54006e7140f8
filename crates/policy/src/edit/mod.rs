//! Changes to a file's text that keep its comments and layout.

mod approval;
mod comments;
mod defaults;
mod entries;
mod list;
mod own;
mod removal;
mod scope;
mod setting;

pub use approval::{ApprovalChange, Edited};
pub use removal::remove_server;
pub use scope::Scope;
pub use setting::Change;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::Mistake;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// The file was wrong before, and the change does not mend it.
    #[error(transparent)]
    File(Mistake),
    /// The change makes no sense.
    #[error("{0}")]
    Usage(String),
    /// The change makes sense, but cannot be honoured.
    #[error("{0}")]
    Refused(String),
}

fn rewrite(text: &str, change: impl FnOnce(&mut Table) -> Result<(), String>) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|_| "the file is not TOML")?;
    // Comments in a file with no entries would otherwise end up below the first one.
    let heading = if document.is_empty() { std::mem::take(&mut document).to_string() } else { String::new() };
    change(document.as_table_mut())?;
    let edited = format!("{}{document}", comments::with_last_line_ended(&heading)).replace("\r\n", "\n");
    Ok(with_line_endings_of(text, comments::keep_with_their_table(&text.replace("\r\n", "\n"), edited)))
}

fn with_line_endings_of(original: &str, edited: String) -> String {
    if original.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }
}

/// Replaces a value where it stands, with the comments around it.
fn put(table: &mut dyn TableLike, key: &str, mut value: Value) {
    let slot = table.entry(key).or_insert(Item::None);
    if let Some(old) = slot.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *slot = value.into();
}

fn child<'a>(parent: &'a mut dyn TableLike, key: &str, implicit: bool) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(implicit);
        parent.insert(key, table.into());
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or(format!("`{key}` is not a table"))
}
