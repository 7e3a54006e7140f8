//! Arguments as a person may see them and the store may hold them: secrets masked, invisible characters spelt out.

use std::borrow::Cow;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use nodgate_json::{Token, Tokens, quote};
use regex::Regex;
use serde_json::value::RawValue;

use crate::visible::visible_in_json;

const MASK: &str = "[masked]";

/// A key that ends in one of these, or in its plural, holds a secret. `token_id` does not.
const SECRET_ENDINGS: &str = "password passwd pwd pass passphrase passcode secret token jwt bearer auth authorization \
    credential cookie otp cvv cvc apikey apitoken accesstoken api_key access_key secret_key private_key signing_key \
    encryption_key license_key card_number";
/// These may follow such an ending.
const SUFFIXES: &str = "value confirmation confirm again";
/// These only mark a place in a list.
const PAGING_ENDINGS: &str = "page_token next_token continuation_token pagination_token sync_token";

/// Credentials that can be told by their shape. Each group is the label before one, which is kept.
#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)
          \b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|npm_|hf_|AIza)[\w-]{20,}
        | \bnodgate_[0-9a-f]{64}
        | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
        | \beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
        | (-----BEGIN[A-Z\x20]*PRIVATE\x20KEY-----\s*(?:[\w-]+:[\x20-~]*\s+)*)(?:[A-Za-z0-9+/=]+\r?\n?)+
        | (\b(?i:bearer|authorization:\x20*basic)\x20+)[\w.~+/=-]{12,}
        | (://[\w.~%+-]*:)[\w.~%+=!*$^-]+(@)
        | ((?i:(?:password|passwd|secret|token|api[_-]?key|(?:secret|access|private)_key)(?:=|"?:\x20*)
          |--(?:password|token|api-key)\x20+)["']?)[\w.~%+/=!@\#*$^-]{4,}
        "#,
    )
    .unwrap()
});

/// An object or array that is open.
struct Container {
    /// It lies under a secret key.
    is_secret: bool,
    /// It is a pair such as `{"name": "X-Api-Key", "value": …}`.
    names_a_secret: bool,
}

/// `arguments` must be valid JSON. Their order and the spelling of their numbers are kept.
pub(crate) fn masked(arguments: &str) -> serde_json::Result<Box<RawValue>> {
    let mut out = String::with_capacity(arguments.len());
    let mut containers: Vec<Container> = Vec::new();
    let mut key = String::new();
    for token in Tokens::new(arguments) {
        let key_of_value = std::mem::take(&mut key);
        let is_secret = containers.last().is_some_and(|container| container.hides(&key_of_value, token));
        if !matches!(token, Token::CloseObject | Token::CloseArray) && out.ends_with(|c| !"{[:".contains(c)) {
            out.push(',');
        }
        match token {
            Token::OpenObject | Token::OpenArray => {
                out.push(if token == Token::OpenObject { '{' } else { '[' });
                containers.push(Container { is_secret, names_a_secret: false });
            }
            Token::CloseObject | Token::CloseArray => {
                out.push(if token == Token::CloseObject { '}' } else { ']' });
                containers.pop();
            }
            Token::Key(name) => {
                let name = decoded(name);
                key = name.to_snake_case();
                out.push_str(&quote(&visible_in_json(&name)));
                out.push(':');
            }
            Token::Scalar(word @ ("true" | "false" | "null")) => out.push_str(word),
            Token::Scalar(_) | Token::String(_) if is_secret => out.push_str(&quote(MASK)),
            Token::Scalar(number) => out.push_str(number),
            Token::String(string) => {
                let text = decoded(string);
                if let ("name" | "key", Some(container)) = (key_of_value.as_str(), containers.last_mut()) {
                    container.names_a_secret = text.len() < 100 && is_secret_key(&text.to_snake_case());
                }
                out.push_str(&quote(&visible_in_json(&without_credentials(&text))));
            }
        }
    }
    RawValue::from_string(out)
}

/// A string with half a surrogate pair has no text, so it is shown as it was written.
fn decoded(string: &str) -> Cow<'_, str> {
    nodgate_json::text(string).unwrap_or(string[1..string.len() - 1].into())
}

impl Container {
    /// Whether `value` is masked, under `key` in snake case.
    fn hides(&self, key: &str, value: Token<'_>) -> bool {
        let is_innocent = match value {
            // A working folder, a count, and settings that are judged key by key.
            Token::String(path) => key == "pwd" && path.starts_with("\"/"),
            Token::Scalar(_) => key.ends_with("tokens"),
            _ => key == "auth",
        };
        self.is_secret || (self.names_a_secret && key == "value") || (is_secret_key(key) && !is_innocent)
    }
}

/// `key` is in snake case.
fn is_secret_key(key: &str) -> bool {
    fn before<'a>(key: &'a str, endings: &str) -> Option<&'a str> {
        let is_whole_word = |rest: &&str| rest.is_empty() || rest.ends_with('_');
        endings.split_whitespace().find_map(|ending| key.strip_suffix(ending).filter(is_whole_word))
    }
    let key = before(key, SUFFIXES).unwrap_or(key).trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let is_secret = |key| before(key, SECRET_ENDINGS).is_some() && before(key, PAGING_ENDINGS).is_none();
    is_secret(key) || key.strip_suffix('s').is_some_and(is_secret)
}

fn without_credentials(text: &str) -> Cow<'_, str> {
    CREDENTIAL.replace_all(text, format!("${{1}}${{2}}${{3}}${{5}}{MASK}${{4}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_all_else_is_kept() {
        let key = format!("ghp_{}", "a1".repeat(18));
        let cases = [
            (r#"{"job":"prod","token":"abc"}"#.into(), r#"{"job":"prod","token":"[masked]"}"#),
            (r#"{"X-Api-Key":"a","newPassword":1234}"#.into(), r#"{"X-Api-Key":"[masked]","newPassword":"[masked]"}"#),
            (
                r#"{"secrets":{"a":["b",true]},"c":[{},[]]}"#.into(),
                r#"{"secrets":{"a":["[masked]",true]},"c":[{},[]]}"#,
            ),
            (format!(r#"{{"body":"use {key}; rm x"}}"#), r#"{"body":"use [masked]; rm x"}"#),
            (r#"{"url":"postgres://me:pw@db/x"}"#.into(), r#"{"url":"postgres://me:[masked]@db/x"}"#),
            (r#"{"env":"DB_PASSWORD=hunter2\nA=1"}"#.into(), r#"{"env":"DB_PASSWORD=[masked]\nA=1"}"#),
            (r#"{"h":"Bearer abcdefghijklmnop"}"#.into(), r#"{"h":"Bearer [masked]"}"#),
            (r#"{"a\u200b":"x\u202Ey","b":"\ud83d"}"#.into(), r#"{"a<U+200B>":"x<U+202E>y","b":"\\ud83d"}"#),
        ];
        for (arguments, expected) in cases {
            assert_eq!(masked(&arguments).unwrap().get(), expected);
        }
        for hidden in [
            r#"{"api_keys":["hunter2"],"password2":"hunter2","password_confirmation":"hunter2","pwd":"hunter2"}"#,
            r#"{"headers":[{"name":"X-Api-Key","value":"hunter2"}],"auth":{"pass":"hunter2"},"tokens":"hunter2"}"#,
            r#"{"a":"password: hunter2","b":"db --password hunter2","c":"password=p$hunter2 x://me:p$hunter2@db"}"#,
            r#"{"a":"bearer hunter2hunter2","b":"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nhunter2\n"}"#,
        ] {
            let shown = masked(hidden).unwrap();
            assert!(!shown.get().contains("hunter2"), "{shown}");
        }
        let settings = r#"{"pwd":"/etc","auth":{"mode":"off"},"h":[{"name":"Accept","value":"a"}],"token_id":"7"}"#;
        assert_eq!(masked(settings).unwrap().get(), settings);
        let plain =
            r#"{"key":"WEB-1","max_tokens":5,"pageToken":"p","author":"a","n":9007199254740993.0,"t":"task-list"}"#;
        assert_eq!(masked(plain).unwrap().get(), plain);
    }
}
