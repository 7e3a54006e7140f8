//! What is wrong in a policy file, where, and what was probably meant.

use serde_json::json;

use crate::{AllowlistSettings, ConsentSettings, RecordSettings, ServerSettings};

/// Never quotes a line or a free value of the file: those may hold secrets, and agents read refusals.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Mistake {
    pub line: usize,
    pub problem: String,
}

/// The candidate that `word` is most like.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

impl Mistake {
    pub(crate) fn at(text: &str, offset: usize, problem: String) -> Self {
        Self { line: 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count(), problem }
    }

    /// Text that was pasted from a page or a chat fails for reasons that are hard to see, so those are named.
    pub(crate) fn from_syntax(text: &str, error: &toml::de::Error) -> Self {
        let Self { line, problem } = Self::from_toml(text, error);
        let source = text.split('\n').nth(line - 1).unwrap_or_default();
        let problem = match source.starts_with("```") {
            true => "this is a Markdown code fence, not TOML; delete the line".into(),
            false => with_lookalike(problem, "this line", source),
        };
        Self { line, problem }
    }

    pub(crate) fn from_toml(text: &str, error: &toml::de::Error) -> Self {
        let message = error.message();
        let missing = || Some(format!("this entry needs the key {}", message.strip_prefix("missing field ")?));
        let problem = reword_unknown(message).or_else(|| reword_wrong_type(message)).or_else(missing);
        Self::at(text, error.span().map_or(0, |span| span.start), problem.unwrap_or_else(|| message.to_owned()))
    }
}

/// Adds the first character of `source` that only looks like a space or a quote.
pub(super) fn with_lookalike(problem: String, place: &str, source: &str) -> String {
    let is_lookalike = |c: &char| !c.is_ascii() && (c.is_whitespace() || "“”‘’\u{200b}\u{feff}".contains(*c));
    match source.chars().find(is_lookalike) {
        Some(c) => format!("{problem}; {place} has U+{:04X}, which is not a plain space or quote", u32::from(c)),
        None => problem,
    }
}

/// serde gives the valid names only inside its message.
fn reword_unknown(message: &str) -> Option<String> {
    let key = message.strip_prefix("unknown field `").map(|rest| ("key", rest));
    let (noun, rest) = key.or(message.strip_prefix("unknown variant `").map(|rest| ("value", rest)))?;
    let (word, expected) = rest.rsplit_once("`, expected ")?;
    let valid: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let nearest = nearest(word, valid.iter().copied())?;
    if let Some(section) = section_of(word).filter(|_| noun == "key" && strsim::levenshtein(word, nearest) > 1) {
        return Some(format!("unknown key `{word}` here; it belongs under {section} in nodgate.toml"));
    }
    let word: String = word.escape_debug().take(100).collect();
    Some(format!("unknown {noun} `{word}`; did you mean `{nearest}`? Valid here: {}", valid.join(", ")))
}

fn section_of(key: &str) -> Option<&'static str> {
    let sections = [
        ("[servers.NAME]", json!(ServerSettings::default())),
        ("[servers.NAME]", json!({ "url": "", "headers": {} })),
        ("[approvals]", json!(AllowlistSettings::default())),
        ("[consent]", json!(ConsentSettings::default())),
        ("[record]", json!(RecordSettings::default())),
    ];
    sections.into_iter().find(|(_, keys)| keys.get(key).is_some()).map(|(section, _)| section)
}

/// Leaves out the value, which serde gives after its type.
fn reword_wrong_type(message: &str) -> Option<String> {
    let (found, expected) = message.strip_prefix("invalid type: ")?.rsplit_once(", expected ")?;
    let kind = found.split(['`', '"']).next()?.trim_end();
    let expected = match expected {
        "a sequence" => "a list in [brackets]",
        "u64" => "a whole number",
        other => other,
    };
    Some(format!("expected {expected}, found {} {kind}", if kind.starts_with('i') { "an" } else { "a" }))
}
