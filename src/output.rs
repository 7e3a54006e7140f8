//! Data goes to standard output, and notes to standard error. Nothing that reaches a terminal can command it.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{Table, presets};
use nodgate_gate::{Caller, Reason, Time, Verdict, visible, visible_json};
use serde::Serialize;

pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "nodgate: {}", visible(&text.to_string()));
}

/// Each line of `text`. Whatever in it came from outside must already be on one line.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    text.to_string().split('\n').try_for_each(|line| writeln!(io::stdout(), "{}", visible(line)))
}

pub(crate) fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", visible_json(&serde_json::to_string(value)?))
}

/// One JSON object a line, or a table. An empty table is a note instead.
pub(crate) fn list<T: Serialize, const COLUMNS: usize>(
    items: &[T],
    as_json: bool,
    if_empty: &str,
    header: [&str; COLUMNS],
    row: impl Fn(&T) -> [String; COLUMNS],
) -> io::Result<()> {
    if as_json {
        return items.iter().try_for_each(|item| json_line(&mut io::stdout(), item));
    }
    if items.is_empty() {
        note(if_empty);
        return Ok(());
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(items.iter().map(|item| row(item).map(|cell| visible(&cell).into_owned())));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    writeln!(io::stdout(), "{}", table.trim_fmt())
}

/// A cell for a value that may be missing.
pub(crate) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A cell that also names the caller, unless that is the local user.
pub(crate) fn for_caller(text: &str, caller: &str) -> String {
    Caller::worth_showing(caller).map_or(text.into(), |caller| format!("{text} (for {caller})"))
}

/// A verdict, with the check that decided it.
pub(crate) fn verdict(verdict: Verdict, reason: Option<Reason>) -> String {
    reason.map_or(verdict.to_string(), |reason| format!("{verdict} ({reason})"))
}

/// To the second, in UTC.
pub(crate) fn moment(time: Time) -> String {
    format!("{:.19}Z", time.to_string())
}
