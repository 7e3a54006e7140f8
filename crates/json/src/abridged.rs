//! A message without the long strings deep inside it, which a parser then need not read.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Token, Tokens};

/// The deepest nesting that nodgate accepts.
pub const MAX_DEPTH: usize = 128;
/// The levels whose strings all stay: the envelope, and its `params` or `result`.
const KEPT_DEPTH: usize = 2;
const LONG: usize = 256;

/// It is valid JSON exactly if the whole is, and has the same structure.
pub struct Abridged<'a> {
    text: Cow<'a, str>,
    /// For each cut, its place in `text` and the bytes cut up to there.
    cuts: Vec<(usize, usize)>,
    is_too_deep: bool,
}

impl<'a> Abridged<'a> {
    pub fn of(json: &'a str) -> Self {
        let mut abridged = Self { text: json.into(), cuts: Vec::new(), is_too_deep: false };
        let brackets = || memchr::memchr2_iter(b'{', b'[', json.as_bytes()).count();
        if json.len() < 8 * LONG && brackets() <= MAX_DEPTH {
            return abridged;
        }
        let (mut tokens, mut depth) = (Tokens::new(json), 0_usize);
        let (mut text, mut taken) = (String::new(), 0);
        while let Some(token) = tokens.next() {
            match token {
                Token::OpenObject | Token::OpenArray => depth += 1,
                Token::CloseObject | Token::CloseArray => depth = depth.saturating_sub(1),
                Token::String(string) if string.len() >= LONG && depth > KEPT_DEPTH && tokens.has_valid_strings => {
                    let quoted = place(string, json);
                    text.push_str(&json[taken..=quoted.start]);
                    taken = quoted.end - 1;
                    abridged.cuts.push((text.len(), taken - text.len()));
                }
                _ => {}
            }
            abridged.is_too_deep |= depth > MAX_DEPTH;
        }
        if taken > 0 {
            abridged.text = (text + &json[taken..]).into();
        }
        abridged
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_too_deep(&self) -> bool {
        self.is_too_deep
    }

    /// Where a value that is a slice of `text` lies in the whole.
    pub fn place_of(&self, value: &str) -> Range<usize> {
        let Range { start, end } = place(value, &self.text);
        let cut_before = |at| self.cuts[..self.cuts.partition_point(|cut| cut.0 <= at)].last().map_or(0, |cut| cut.1);
        start + cut_before(start)..end + cut_before(end)
    }
}

fn place(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_depth_limit_is_exact() {
        let nested = |depth| format!("{}\"[[[\"{}", "[".repeat(depth), "]".repeat(depth));
        assert!(!Abridged::of(&nested(MAX_DEPTH)).is_too_deep());
        assert!(Abridged::of(&nested(MAX_DEPTH + 1)).is_too_deep());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn damaged_or_not_it_reads_as_the_whole_does(
            at in 0_usize..3000, cut in 0_usize..3, insert in r#"[\[\]{}",:\\ a1\t]{0,3}"#,
        ) {
            let long = format!("\"{}\"", r#"some \"text\"\n"#.repeat(40));
            let mut json = format!("[[[{long},1,{long}]],{long},[{{{long}:{long}}}],2]");
            json.replace_range(at..at + cut, &insert);
            let abridged = Abridged::of(&json);
            let items = crate::items(abridged.text());
            let restored = items.map(|items| items.iter().map(|item| &json[abridged.place_of(item)]).collect());
            prop_assert_eq!(restored, crate::items(&json));
            prop_assert!(at < 700 || abridged.text().len() < json.len() - 500, "nothing was left out");
        }
    }
}
