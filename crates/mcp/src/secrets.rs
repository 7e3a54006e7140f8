//! Keeping the secrets that a server was given out of what is quoted from it.

use std::cmp::Reverse;

const STAND_IN: &str = "[secret]";

#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Each is also looked for as it would stand in a JSON string.
    #[must_use]
    pub fn with(mut self, values: impl IntoIterator<Item = String>) -> Self {
        for value in values.into_iter().filter(|value| !value.is_empty()) {
            let quoted = nodgate_json::quote(&value);
            self.0.extend([quoted[1..quoted.len() - 1].to_owned(), value]);
        }
        self.0.dedup();
        // Where one begins with another, the longer must go as a whole.
        self.0.sort_by_key(|secret| Reverse(secret.len()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, secret| text.replace(secret, STAND_IN))
    }

    /// Takes what a stream has given so far, but for an end that may yet turn out to be a secret.
    pub(crate) fn take_redacted(&self, unsent: &mut Vec<u8>) -> Vec<u8> {
        let (mut clean, mut rest) = (Vec::with_capacity(unsent.len()), &unsent[..]);
        while let [first, others @ ..] = rest {
            let may_begin =
                |secret: &&String| rest.starts_with(secret.as_bytes()) || secret.as_bytes().starts_with(rest);
            let Some(secret) = self.0.iter().find(may_begin) else {
                clean.push(*first);
                rest = others;
                continue;
            };
            let Some(after) = rest.get(secret.len()..) else { break };
            clean.extend(STAND_IN.as_bytes());
            rest = after;
        }
        unsent.drain(..unsent.len() - rest.len());
        clean
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_the_stream_is_cut() {
        let secrets = Secrets::default().with(["tok".into(), "tok\"en".into()]);
        let log = r#"a tok"en, {"key":"tok\"en"}, to tok."#;
        for size in 1..log.len() {
            let (mut unsent, mut sent) = (Vec::new(), Vec::new());
            for chunk in log.as_bytes().chunks(size) {
                unsent.extend(chunk);
                sent.extend(secrets.take_redacted(&mut unsent));
            }
            assert_eq!(String::from_utf8(sent).unwrap(), r#"a [secret], {"key":"[secret]"}, to [secret]."#);
        }
    }
}
