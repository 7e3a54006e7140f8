//! Removing a server's entry.

use std::sync::Arc;

use toml_edit::{Item, TableLike};

use super::entries::{add_spans, cut};
use super::{child, rewrite, with_line_endings_of};
use crate::{Document, EditError, Role};

/// The user's file without its entry for `server`. The comments in and around a `[servers.NAME]` table stay.
pub fn remove_server(text: &str, server: &str) -> Result<Arc<Document>, EditError> {
    let spelt = |servers: &dyn TableLike| {
        servers.iter().map(|(name, _)| name.to_owned()).find(|name| name.eq_ignore_ascii_case(server))
    };
    let document = toml_edit::Document::parse(text).map_err(|_| EditError::Usage("the file is not TOML".into()))?;
    let servers = document.get("servers").and_then(Item::as_table_like);
    let edited = match servers.and_then(|servers| servers.get_key_value(&spelt(servers)?)) {
        Some((_, Item::Table(entry))) if !entry.is_dotted() && !entry.is_implicit() => {
            let mut spans = Vec::new();
            add_spans(entry, &mut spans);
            spans.sort_by_key(|span| span.start);
            with_line_endings_of(text, cut(text, &spans))
        }
        Some((name, _)) => {
            rewrite(text, |top| child(top, "servers", true).map(|it| _ = it.remove(name))).map_err(EditError::Usage)?
        }
        None => text.into(),
    };
    Document::parse(&edited, Role::User).map_err(EditError::File)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_goes_with_those_under_it_and_leaves_its_comments() {
        let before =
            "# top\n[servers.Mail] # work\nurl = 'https://a.test'\n\n[servers.b]\n\n[servers.Mail.headers]\nA = 'b'\n";
        assert_eq!(remove_server(before, "mail").unwrap().text, "# top\n# work\n\n[servers.b]\n");
    }

    #[test]
    fn only_that_entry_goes_in_any_layout() {
        let layouts = [
            "servers = { mail = { app = 'x' }, b = {} }",
            "servers.mail.app = 'x'\nservers.b.app = 'y'\nservers.mail.ask = 'never'",
            "[servers]\r\nmail = { app = 'x' }\r\nb.app = 'y'\r\n",
            "[servers.mail.classes]\na = 'read'\n[servers.b]",
            "[servers.b]",
        ];
        for text in layouts {
            assert_eq!(Vec::from_iter(remove_server(text, "mail").unwrap().servers.keys()), ["b"], "{text}");
        }
    }
}
