//! The arguments that a tool's schema asks to have repeated in `Mcp-Param-*` headers.

use std::borrow::Cow;

use http::{HeaderMap, HeaderName};
use nodgate_json::Object;
use serde_json::Value;

use super::headers::{encode, expect};

const MARK: &str = "x-mcp-header";
const PREFIX: &str = "mcp-param-";
/// Their values are data, in which the mark means nothing.
const LITERALS: [&str; 4] = ["const", "default", "enum", "examples"];

/// Each header, with the path of its argument.
#[derive(Debug, Default)]
pub struct Mirrors(Vec<(HeaderName, Vec<String>)>);

impl Mirrors {
    /// `None` for a tool that has none. An error where the marks break the specification's rules.
    pub fn of(definition: &str) -> Option<Result<Self, &'static str>> {
        let tool: Value = definition.contains(MARK).then(|| serde_json::from_str(definition).ok())??;
        let mut mirrors = Self::default();
        Some(mirrors.gather(tool.get("inputSchema")?, Some(&[])).map(|()| mirrors))
    }

    /// Those of a request's headers that may be mirrors.
    pub fn among(headers: &HeaderMap) -> HeaderMap {
        let mirrors = headers.iter().filter(|(name, _)| name.as_str().starts_with(PREFIX));
        mirrors.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub fn add_to(&self, headers: &mut HeaderMap, arguments: &str) {
        for (name, path) in &self.0 {
            headers.extend(value_at(arguments, path).map(|json| (name.clone(), encode(&spelt(&json)))));
        }
    }

    /// Fails, with the cause, where a header is missing or says something else than the arguments.
    pub fn check(&self, headers: &HeaderMap, arguments: &str) -> Result<(), String> {
        self.0.iter().try_for_each(|(name, path)| {
            let json = value_at(arguments, path);
            expect(headers, name, |given| match (given, &json) {
                (Some(given), Some(json)) if !json.starts_with('"') => spelt(given) == spelt(json),
                _ => given == json.as_deref().map(spelt).as_deref(),
            })
        })
    }

    /// `path` is `None` once the way here has led through anything but `properties`.
    fn gather(&mut self, schema: &Value, path: Option<&[String]>) -> Result<(), &'static str> {
        for item in schema.as_array().into_iter().flatten() {
            self.gather(item, None)?;
        }
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                MARK => self.add(value, &schema["type"], path)?,
                "properties" => value.as_object().into_iter().flatten().try_for_each(|(name, property)| {
                    self.gather(property, path.map(|path| [path, std::slice::from_ref(name)].concat()).as_deref())
                })?,
                literal if LITERALS.contains(&literal) => {}
                _ => self.gather(value, None)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, mark: &Value, kind: &Value, path: Option<&[String]>) -> Result<(), &'static str> {
        let path = path.filter(|path| !path.is_empty()).ok_or("it marks something that is not a plain property")?;
        let name =
            mark.as_str().filter(|name| !name.is_empty()).and_then(|name| format!("{PREFIX}{name}").parse().ok());
        let name: HeaderName = name.ok_or("it names a header that HTTP does not allow")?;
        let kinds = kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice);
        let mut kinds = kinds.iter().filter(|kind| *kind != "null").peekable();
        if kinds.peek().is_none() || !kinds.all(|kind| matches!(kind.as_str(), Some("string" | "integer" | "boolean")))
        {
            return Err("it marks a property that is not a string, an integer or a boolean");
        }
        if self.0.iter().any(|(other, _)| *other == name) {
            return Err("it names one header twice");
        }
        self.0.push((name, path.into()));
        Ok(())
    }
}

/// JSON. `None` unless there is a string, a number or a boolean.
fn value_at(json: &str, path: &[String]) -> Option<String> {
    match path {
        [] => (json != "null" && !json.starts_with(['{', '['])).then(|| json.into()),
        [key, rest @ ..] => value_at(Object::parse(json)?.get(key)?, rest),
    }
}

/// `42.0` is the integer 42.
fn spelt(json: &str) -> Cow<'_, str> {
    let number = || json.parse::<f64>().ok().filter(|_| json.contains(['.', 'e', 'E'])).map(|it| it.to_string().into());
    nodgate_json::lossy_text(json).or_else(number).unwrap_or(json.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(properties: &str) -> Result<Mirrors, &'static str> {
        Mirrors::of(&format!(r#"{{"inputSchema":{{"properties":{properties}}}}}"#)).unwrap()
    }

    #[test]
    fn what_is_added_passes_the_check_and_nothing_else_does() {
        let properties = r#"{"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"s":{"type":"string","x-mcp-header":"S"}}"#;
        let (mirrors, mut headers) = (of(properties).unwrap(), HeaderMap::new());
        mirrors.add_to(&mut headers, r#"{"a":{"n":42.0},"s":null}"#);
        assert_eq!(format!("{headers:?}"), r#"{"mcp-param-n": "42"}"#);
        assert_eq!(mirrors.check(&headers, r#"{"a":{"n":42}}"#), Ok(()));
        for other in [r#"{"a":{"n":43}}"#, r#"{"a":{"n":42},"s":"x"}"#, "{}"] {
            assert!(mirrors.check(&headers, other).is_err(), "{other}");
        }
    }

    #[test]
    fn a_mark_that_breaks_the_rules_is_refused() {
        let broken = [
            r#"{"a":{"type":"string","x-mcp-header":""}}"#,
            r#"{"a":{"type":"string","x-mcp-header":"A\r\nB"}}"#,
            r#"{"a":{"type":"number","x-mcp-header":"A"}}"#,
            r#"{"a":{"items":{"type":"string","x-mcp-header":"A"}}}"#,
            r#"{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}"#,
        ];
        broken.into_iter().for_each(|properties| assert!(of(properties).is_err(), "{properties}"));
        assert!(of(r#"{"x-mcp-header":{"type":"string","default":{"x-mcp-header":1}}}"#).is_ok());
    }
}
