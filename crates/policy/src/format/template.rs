//! Text in which `${secret:NAME}` stands for a stored secret.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

const OPENING: &str = "${secret:";

// Every reference in it is well formed. A doc comment would show in the schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct Template(String);

/// For a secret or a token. The name is printed in commands that people paste, so it must need no quoting in a shell.
pub fn check_name(name: &str, of: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if (1..=64).contains(&name.len()) && !name.starts_with('-') && name.chars().all(is_plain) {
        return Ok(());
    }
    // The name is left out, in case it is a credential that was typed in its place.
    Err(format!("a {of}'s name is 1 to 64 ASCII letters, digits and _ - ."))
}

impl Template {
    /// As written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The names of its secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.references().map(|(name, _)| name)
    }

    /// Puts in each secret's `value`, in which nothing counts as a further reference.
    pub fn fill(&self, mut value: impl FnMut(&str) -> String) -> String {
        self.references().fold(self.start().into(), |filled: String, (name, after)| filled + &value(name) + after)
    }

    /// The text before the first reference.
    pub(super) fn start(&self) -> &str {
        self.0.split(OPENING).next().unwrap_or_default()
    }

    pub(super) fn has_reference(text: &str) -> bool {
        text.contains(OPENING)
    }

    /// Each name, with the text that follows it. A reference that is never closed has an empty name.
    fn references(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split(OPENING).skip(1).map(|rest| rest.split_once('}').unwrap_or_default())
    }
}

/// Through a visitor, so that a mistake gets the line of its own item and not that of its list.
impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Reader)
    }
}

struct Reader;

impl Visitor<'_> for Reader {
    type Value = Template;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Template, E> {
        let template = Template(text.into());
        let checked = template.secrets().try_for_each(|name| check_name(name, "secret"));
        checked
            .map(|()| template)
            .map_err(|rule| E::custom(format!("write a secret as `${{secret:NAME}}`, where {rule}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_are_filled_and_only_once() {
        let template = Template("$A {${secret:a}}${secret:b.2} ${SECRET:-c}".into());
        assert_eq!(Vec::from_iter(template.secrets()), ["a", "b.2"]);
        assert_eq!(
            template.fill(|name| format!("${{secret:x{name}}}")),
            "$A {${secret:xa}}${secret:xb.2} ${SECRET:-c}"
        );
    }
}
