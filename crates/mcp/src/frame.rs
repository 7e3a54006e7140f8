//! One JSON-RPC message: its bytes as they came, and where its parts lie in them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use nodgate_json::{Abridged, Name, Object, Outline};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::message::{HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION};
use crate::{Broken, Id, Problem, meta};

const ENVELOPE_KEYS: &[&str] = &["jsonrpc", "id", "method", "params", "result", "error"];
/// The keys that say which call a request is.
const PARAMS_KEYS: &[&str] = &["name", "arguments", "uri", "_meta", "requestState", "inputResponses"];

#[derive(Clone, Debug)]
pub struct Frame {
    line: String,
    id: Option<(Id, Range<usize>)>,
    method: Option<String>,
    is_error: bool,
    has_version: bool,
    body: Vec<(String, Range<usize>)>,
}

impl Frame {
    /// Refuses whatever another parser might read as a different message.
    pub fn parse(line: String) -> Result<Self, Broken> {
        match Self::locate(&line) {
            Ok(frame) => Ok(Self { line, ..frame }),
            Err(problem) => Err(Broken::new(problem, line)),
        }
    }

    /// Like `parse`, for a message that may have a byte order mark or span lines.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Result<Self, Broken> {
        // To JSON both are white space, but a reader of lines would end one there, and read a message we never saw.
        if memchr::memchr2(b'\r', b'\n', &bytes).is_some() {
            bytes.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
        }
        match String::from_utf8(bytes) {
            Ok(line) if line.starts_with('\u{feff}') => Self::parse(line.trim_start_matches('\u{feff}').into()),
            Ok(line) => Self::parse(line),
            Err(error) => Err(Broken::outlined(Problem::NotText, Outline::of(error.as_bytes()))),
        }
    }

    /// Refuses a message that does not call itself JSON-RPC.
    pub fn require_version(self) -> Result<Self, Broken> {
        if self.has_version { Ok(self) } else { Err(Broken::new(Problem::Shape("it has no `jsonrpc` key"), self.line)) }
    }

    pub fn id(&self) -> Option<&Id> {
        self.id.as_ref().map(|(id, _)| id)
    }

    /// The request that a cancellation names.
    pub fn cancelled_id(&self) -> Option<Id> {
        Id::parse(self.field("requestId")?)
    }

    /// With which a request asks for notices of progress.
    pub fn progress_token(&self) -> Option<Id> {
        self.field("_meta").filter(|meta| meta.contains(meta::PROGRESS_TOKEN))?;
        Id::parse(self.object("_meta").get(meta::PROGRESS_TOKEN)?)
    }

    /// The version that a modern request names. `None` for a legacy one.
    pub fn modern_version(&self) -> Option<String> {
        Some(self.object("_meta").text(meta::VERSION).filter(|version| crate::is_modern(version))?.into())
    }

    /// `None` in a response.
    pub fn method(&self) -> Option<&str> {
        self.method.as_deref()
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// What an error response says.
    pub fn error_message(&self) -> Option<String> {
        self.is_error.then(|| self.envelope().object("error").text("message").unwrap_or_default().into())
    }

    pub fn error_code(&self) -> Option<i64> {
        self.is_error.then(|| self.envelope().object("error").get("code")?.parse().ok())?
    }

    /// Whether it is an error that only a modern server gives.
    pub fn is_modern_error(&self) -> bool {
        matches!(self.error_code(), Some(HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION))
    }

    /// A member of `params` or `result`.
    pub fn field(&self, key: &str) -> Option<&str> {
        self.body.iter().rfind(|(name, _)| name == key).map(|(_, range)| &self.line[range.clone()])
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        nodgate_json::text(self.field(key)?)
    }

    /// A member of `params` or `result`, or an empty object where it is missing or something else.
    pub fn object(&self, key: &str) -> Object<'_> {
        self.field(key).and_then(Object::parse).unwrap_or_default()
    }

    /// `params` or `result`.
    pub fn body(&self) -> Object<'_> {
        self.body.iter().map(|(name, range)| (name.as_str(), &self.line[range.clone()])).collect()
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn into_line(self) -> String {
        self.line
    }

    /// The same message under another id.
    #[must_use]
    pub fn with_id(mut self, id: &Id) -> Self {
        let Some((_, old)) = self.id.take_if(|(old, _)| old != id) else {
            return if self.id.is_some() {
                self
            } else {
                self.edited(|envelope| envelope.with("id", id.json().to_owned()))
            };
        };
        self.line.replace_range(old.clone(), id.json());
        let end = old.start + id.json().len();
        for (_, range) in self.body.iter_mut().filter(|(_, range)| range.start > old.start) {
            *range = range.start - old.end + end..range.end - old.end + end;
        }
        Self { id: Some((id.clone(), old.start..end)), ..self }
    }

    pub fn into_line_with_id(self, id: &Id) -> String {
        self.with_id(id).line
    }

    /// The same message with its `params` or `result` edited.
    #[must_use]
    pub fn with_body(self, edit: impl for<'a> FnOnce(Object<'a>) -> Object<'a>) -> Self {
        let (key, body) = (self.body_key(), edit(self.body()).to_string());
        self.edited(|envelope| envelope.with(key, body))
    }

    /// The same message with a member of its `_meta` set to `json`.
    #[must_use]
    pub fn with_meta(self, key: &str, json: &str) -> Self {
        let meta = self.object("_meta").with(key, json).to_string();
        self.with_body(|body| body.with("_meta", meta))
    }

    pub fn line_with_body(&self, body: Object<'_>) -> String {
        self.envelope().with(self.body_key(), body).to_string()
    }

    pub fn envelope(&self) -> Object<'_> {
        Object::parse(&self.line).unwrap_or_default()
    }

    fn body_key(&self) -> &'static str {
        if self.method.is_some() { "params" } else { "result" }
    }

    /// Edits only replace whole values of a valid frame. Should one nest too deep, the frame stays as it was.
    fn edited(self, edit: impl for<'a> FnOnce(Object<'a>) -> Object<'a>) -> Self {
        let line = edit(self.envelope()).to_string();
        Self::parse(line).unwrap_or(self)
    }

    fn locate(line: &str) -> Result<Self, Problem> {
        let abridged = Abridged::of(line);
        let mut reader = serde_json::Deserializer::from_str(abridged.text());
        let parts = reader.deserialize_map(Parts::default()).and_then(|parts| reader.end().map(|()| parts));
        let parts = parts.map_err(|error| Problem::of_parser(&error, line))?;
        if abridged.is_too_deep() {
            return Err(Problem::TooDeep);
        }
        check_keys(parts.keys.iter().map(|key| &**key), ENVELOPE_KEYS)?;
        let is_response = parts.keys.iter().any(|key| key == "result" || key == "error");
        let body = match (&parts.method, is_response) {
            (Some(_), false) => parts.params,
            (None, true) => parts.result,
            (Some(_), true) => return Err(Problem::Shape("it is both a request and a response")),
            (None, false) => return Err(Problem::Shape("it has no method, result or error")),
        };
        let body = body.map(|Members(members)| members).unwrap_or_default();
        if !is_response {
            check_keys(body.iter().map(|(key, _)| key.as_str()), PARAMS_KEYS)?;
        }
        let id = parts.id.map(RawValue::get).map(|json| Id::parse(json).map(|id| (id, abridged.place_of(json))));
        let id = id.map(|id| id.ok_or(Problem::Shape("its id is not a string or a number")));
        let body = body.into_iter().map(|(key, value)| (key, abridged.place_of(value.get()))).collect();
        let (is_error, has_version) = (parts.is_error, parts.keys.iter().any(|key| key == "jsonrpc"));
        Ok(Self { line: String::new(), id: id.transpose()?, method: parts.method, is_error, has_version, body })
    }
}

fn check_keys<'a>(keys: impl Iterator<Item = &'a str>, known: &[&'static str]) -> Result<(), Problem> {
    let mut keys: Vec<&str> = keys.collect();
    keys.sort_unstable();
    if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Problem::DuplicateKey(pair[0].chars().take(100).collect()));
    }
    for key in keys.into_iter().filter(|key| !known.contains(key)) {
        // Go's parser ignores letter case in keys.
        if let Some(meant) = known.iter().find(|known| nodgate_json::same_but_for_case(known, key)) {
            return Err(Problem::KeyCase { found: key.into(), meant });
        }
    }
    Ok(())
}

/// The envelope and the level below it, so that one pass over a large message finds all that is needed.
#[derive(Default)]
struct Parts<'a> {
    keys: Vec<Cow<'a, str>>,
    id: Option<&'a RawValue>,
    method: Option<String>,
    params: Option<Members<'a>>,
    result: Option<Members<'a>>,
    is_error: bool,
}

#[derive(Default)]
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Visitor<'de> for Parts<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Name(key)) = map.next_key()? {
            match &*key {
                "id" => self.id = map.next_value()?,
                "method" => self.method = map.next_value()?,
                "params" => self.params = map.next_value()?,
                "result" => self.result = map.next_value()?,
                other => self.is_error |= map.next_value::<Option<&RawValue>>()?.is_some() && other == "error",
            }
            self.keys.push(key);
        }
        Ok(self)
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<'de> serde::Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_message_with_two_readings_is_refused() {
        let cases = [
            (r#"{"id":1,"method":"ping","method":"tools/call"}"#, r#"the key "method" appears twice"#),
            (r#"{"id":1,"method":"a","params":{"name":"a","n\u0061me":"b"}}"#, r#"the key "name" appears twice"#),
            (r#"{"id":1,"method":"ping","Method":"tools/call"}"#, r#"the key "Method" differs from "method""#),
            (r#"{"id":1,"method":"a","paramſ":{}}"#, r#"the key "paramſ" differs from "params""#),
            (r#"{"id":1,"method":"a","params":{"NAME":"b"}}"#, r#"the key "NAME" differs from "name""#),
            (r#"{"id":1,"method":"a","result":{}}"#, "it is both"),
            (r#"{"id":[],"method":"a"}"#, "its id"),
            (r#"{"id":1,"method":"a"}{"id":2,"method":"b"}"#, "it is not JSON"),
            (r#"{"id":1,"method":"a","params":["b"]}"#, "it must be an object"),
            (r#"[{"id":1,"method":"a"}]"#, "it is a batch"),
        ];
        for (line, expected) in cases {
            let problem = Frame::parse(line.into()).unwrap_err().problem.to_string();
            assert!(problem.starts_with(expected), "{line} gave {problem}");
        }
    }

    #[test]
    fn a_new_id_of_any_length_moves_nothing_else() {
        for line in [r#"{"id": 77 ,"result":{"a":1.50}}"#, r#"{"result":{"a":1.50},"id": 77 }"#] {
            for id in ["1", r#""a long one""#] {
                let frame = Frame::parse(line.into()).unwrap().with_id(&Id::parse(id).unwrap());
                assert_eq!((frame.line(), frame.field("a")), (&*line.replace("77", id), Some("1.50")));
                assert_eq!(frame.into_line_with_id(&Id::parse("77").unwrap()), line);
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_damaged_message_is_refused_or_read_as_a_full_parser_reads_it(
            at in 0_usize..90, cut in 0_usize..4, insert in r#"[\[\]{}",:\\ a1é]{0,4}"#,
        ) {
            let mut line = r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"a","arguments":{"b":[1,"c"]}}}"#.to_owned();
            line.replace_range(at..at + cut, &insert);
            if let Ok(frame) = Frame::parse(line.clone()) {
                let whole: serde_json::Value = serde_json::from_str(&line).unwrap();
                prop_assert_eq!(frame.method(), whole["method"].as_str());
                for key in ["name", "arguments"] {
                    let field = frame.field(key).map(|json| serde_json::from_str(json).unwrap());
                    prop_assert_eq!(field.as_ref(), whole["params"].get(key));
                }
            }
        }
    }
}
