//! Adding, changing and removing `[[approvals.mcp]]` entries, however the file spells them.

use std::collections::HashSet;
use std::ops::Range;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::{child, comments, list, put, rewrite, with_line_endings_of};
use crate::Mode;

/// Makes the entries for exactly this scope say `approved`, and adds one if there is none.
pub(super) fn decide(text: &str, server: &str, tool: &str, approved: bool) -> Result<String, String> {
    rewrite(text, |top| {
        let section = child(top, "approvals", true)?;
        let mut is_present = false;
        for entry in entries(section) {
            // A denial in another letter case would go on denying.
            let is_denial = entry.get("approved").and_then(Item::as_bool) == Some(false);
            if !is_for(entry, server, |named| named == tool || is_denial && named.eq_ignore_ascii_case(tool)) {
                continue;
            }
            is_present = true;
            if !is_for(entry, server, |named| named == tool) {
                put(entry, "tool", tool.into());
            }
            if entry.contains_key("approved") || !approved {
                put(entry, "approved", approved.into());
            }
        }
        if !is_present {
            let mut entry = Table::from_iter([("server", server), ("tool", tool)]);
            entry.extend((!approved).then_some(("approved", false)));
            push(section, entry);
        }
        Ok(())
    })
}

/// Removes the entries of `server` that `is_removed` picks by their tool and whether they approve. Comments stay.
pub(super) fn remove(text: &str, server: &str, is_removed: impl Fn(&str, bool) -> bool) -> Result<String, String> {
    let is_removed = |entry: &dyn TableLike| {
        let approves = entry.get("approved").and_then(Item::as_bool) != Some(false);
        is_for(entry, server, |tool| is_removed(tool, approves))
    };
    let document = toml_edit::Document::parse(text).map_err(|_| "the file is not TOML")?;
    match document.get("approvals").and_then(|section| section.get("mcp")) {
        Some(Item::ArrayOfTables(tables)) => {
            let mut spans = Vec::new();
            tables.iter().filter(|entry| is_removed(*entry)).for_each(|entry| add_spans(entry, &mut spans));
            spans.sort_by_key(|span| span.start);
            Ok(with_line_endings_of(text, cut(text, &spans)))
        }
        Some(_) => rewrite(text, |top| {
            if let Some(inline) = child(top, "approvals", true)?.get_mut("mcp").and_then(Item::as_array_mut) {
                list::remove(inline, |entry| entry.as_inline_table().is_some_and(|entry| is_removed(entry)));
            }
            Ok(())
        }),
        None => Ok(text.into()),
    }
}

/// Gives the file an `[approvals]` section if it has none, and sets its mode if one is given.
pub(super) fn keep_section(text: &str, mode: Option<Mode>) -> Result<String, String> {
    rewrite(text, |top| {
        let section = child(top, "approvals", false)?;
        mode.inspect(|mode| put(section, "mode", mode.to_string().into()));
        Ok(())
    })
}

/// Adds the entries of an `approvals.toml` to a manifest, with their comments.
pub(super) fn adopt(manifest: &str, approvals_file: &str) -> Result<String, String> {
    // Comments that belong to no entry, or that an inline list has no room for, go to the manifest's end.
    let trial = add_entries(manifest, approvals_file)?;
    let carried: HashSet<&str> = comments::of(&trial).collect();
    let mut widened = comments::with_last_line_ended(manifest);
    widened.extend(comments::of(approvals_file).filter(|it| !carried.contains(it)).flat_map(|it| [it, "\n"]));
    add_entries(&widened, approvals_file)
}

fn add_entries(manifest: &str, approvals_file: &str) -> Result<String, String> {
    let mut old: DocumentMut = approvals_file.parse().map_err(|_| "the file is not TOML")?;
    let moved = old.remove("mcp").and_then(|entries| entries.into_array_of_tables().ok()).unwrap_or_default();
    rewrite(manifest, |top| {
        let section = child(top, "approvals", true)?;
        for mut entry in moved {
            forget_position(&mut entry);
            push(section, entry);
        }
        Ok(())
    })
}

fn is_for(entry: &dyn TableLike, server: &str, is_tool: impl Fn(&str) -> bool) -> bool {
    let text = |key| entry.get(key).and_then(Item::as_str).unwrap_or_default();
    text("server").eq_ignore_ascii_case(server) && is_tool(text("tool"))
}

fn entries(section: &mut dyn TableLike) -> Vec<&mut dyn TableLike> {
    match section.get_mut("mcp") {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|entry| entry as _).collect(),
        Some(Item::Value(Value::Array(inline))) => {
            inline.iter_mut().filter_map(Value::as_inline_table_mut).map(|entry| entry as _).collect()
        }
        _ => Vec::new(),
    }
}

fn push(section: &mut dyn TableLike, entry: Table) {
    match section.get_mut("mcp") {
        Some(Item::ArrayOfTables(tables)) => tables.push(entry),
        Some(Item::Value(Value::Array(inline))) => list::push(inline, entry.into_inline_table().into()),
        _ => drop(section.insert("mcp", ArrayOfTables::from_iter([entry]).into())),
    }
}

/// A table is written where it stood in the file that it was read from.
fn forget_position(table: &mut Table) {
    table.set_position(None);
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(forget_position);
}

/// From each header to its last value, for a table and those under it.
pub(super) fn add_spans(table: &Table, spans: &mut Vec<Range<usize>>) {
    let last_value = table.get_values().iter().filter_map(|(_, value)| Some(value.span()?.end)).max();
    spans.extend(table.span().map(|header| header.start..last_value.unwrap_or(0).max(header.end)));
    let headed = table.iter().filter_map(|(_, item)| item.as_table()).filter(|inner| !inner.is_dotted());
    headed.for_each(|inner| add_spans(inner, spans));
}

/// Takes out the lines of each span, but for their comments.
pub(super) fn cut(text: &str, spans: &[Range<usize>]) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for span in spans {
        let end = text[span.end..].find('\n').map_or(text.len(), |offset| span.end + offset + 1);
        kept.push_str(text[from..span.start].trim_end_matches([' ', '\t']));
        kept.extend(comments::of(&text[span.start..end]).flat_map(|comment| [comment, "\n"]));
        // The blank line that set the entry apart goes with it.
        let gap = ["\n\r\n", "\n\n"].into_iter().find(|gap| kept.ends_with(gap));
        if let Some(gap) = gap.filter(|_| end == text.len() || text[end..].starts_with(['\r', '\n'])) {
            kept.truncate(kept.len() + 1 - gap.len());
        }
        from = end;
    }
    kept + &text[from..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Document, Role};

    const LAYOUTS: [&str; 7] = [
        "",
        "# top",
        "[approvals] # top\n\n[[rules]]\nid = 'r'\neffect = 'ask'",
        "approvals = { mode = 'observe' } # top",
        "approvals.mcp = [\n  { server = 'a', tool = 'old' }, # top\n]\n",
        "approvals.mode = 'observe'\r\n# top\r\n[[approvals.mcp]]\r\nserver = 'a'\r\ntool = 'old'\r\n",
        "[[approvals.mcp]]\nserver = 'a'\ntool = 'old'\n[approvals.mcp.resources] # top\nx = ['y']\n[servers.a]",
    ];

    fn scopes(text: &str) -> Vec<String> {
        let document = Document::parse(text, Role::Project).unwrap_or_else(|mistake| panic!("{mistake} in {text}"));
        document.approvals.iter().map(|entry| format!("{} {}", entry.tool, entry.approved)).collect()
    }

    #[test]
    fn an_entry_is_added_flipped_and_removed_in_any_layout() {
        for before in LAYOUTS {
            let with = |entry: &str| [vec![entry.to_owned()], scopes(before)].concat();
            let added = decide(before, "a", "new", true).unwrap();
            assert_eq!(scopes(&added), with("new true"), "{added}");
            let denied = decide(&added, "A", "new", false).unwrap();
            assert_eq!(scopes(&denied), with("new false"), "{denied}");
            assert_eq!(scopes(&remove(&denied, "a", |tool, _| tool == "new").unwrap()), scopes(before));
            let emptied = remove(&denied, "a", |_, _| true).unwrap();
            assert!(scopes(&emptied).is_empty() && emptied.contains("# top") == before.contains("# top"), "{emptied}");
            assert!(!before.contains('\r') || !emptied.replace("\r\n", "").contains('\n'), "{emptied:?}");
        }
    }

    #[test]
    fn removing_an_entry_keeps_the_comments_in_and_around_it() {
        let before =
            "# one\n[[approvals.mcp]] # two\nserver = 'a'\n# three\ntool = 'b#c' # four\n\n# five\n[servers.a]\n";
        assert_eq!(remove(before, "a", |_, _| true).unwrap(), "# one\n# two\n# three\n# four\n\n# five\n[servers.a]\n");
    }

    #[test]
    fn approving_and_removing_gives_the_same_bytes_back() {
        for before in ["[approvals]\n", "[approvals]\r\nmode = 'observe'\r\n\r\n[servers.a]\r\n"] {
            assert_eq!(remove(&decide(before, "a", "b", true).unwrap(), "a", |_, _| true).unwrap(), before);
        }
    }
}
