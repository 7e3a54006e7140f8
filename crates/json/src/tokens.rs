//! A flat walk over JSON that is known to be valid. It decodes nothing, so it copies nothing and loses nothing.

use crate::strings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    OpenObject,
    CloseObject,
    OpenArray,
    CloseArray,
    /// A member's name, with its quotes.
    Key(&'a str),
    /// A string value, with its quotes.
    String(&'a str),
    /// A number, `true`, `false` or `null`.
    Scalar(&'a str),
}

pub struct Tokens<'a> {
    rest: &'a str,
    /// Whether every string so far was valid JSON.
    pub(crate) has_valid_strings: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(json: &'a str) -> Self {
        Self { rest: json, has_valid_strings: true }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }

    fn take_string(&mut self) -> Option<Token<'a>> {
        let (length, is_valid) = strings::measure(self.rest.as_bytes())?;
        self.has_valid_strings &= is_valid;
        let string = self.take(length);
        Some(if self.rest.starts_with(':') { Token::Key(string) } else { Token::String(string) })
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.rest = self.rest.trim_start_matches(is_separator);
        let bracket = match self.rest.bytes().next()? {
            b'{' => Token::OpenObject,
            b'}' => Token::CloseObject,
            b'[' => Token::OpenArray,
            b']' => Token::CloseArray,
            b'"' => return self.take_string(),
            _ => {
                let end = self.rest.find(|c| is_separator(c) || matches!(c, '}' | ']'));
                return Some(Token::Scalar(self.take(end.unwrap_or(self.rest.len()))));
            }
        };
        self.take(1);
        Some(bracket)
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | ':') || c.is_ascii_whitespace()
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn quotes_and_brackets_inside_strings_are_text() {
        let tokens: Vec<_> = Tokens::new(r#" {"a\\" : ["]\"", -1e3 ,null]}"#).collect();
        let expected = [Key(r#""a\\""#), OpenArray, String(r#""]\"""#), Scalar("-1e3"), Scalar("null"), CloseArray];
        assert_eq!(tokens, [&[OpenObject][..], &expected, &[CloseObject]].concat());
    }
}
