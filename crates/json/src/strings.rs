//! Finding the end of a JSON string. Most of a large message is text, and often text that is full of escapes.

const BLOCK: usize = 64;

/// The length, with its quotes, of the string that `json` begins with, and whether it is valid. `None` if it has no end.
pub(crate) fn measure(json: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut is_valid) = (1, true);
    loop {
        let next_block = at + BLOCK;
        while at < next_block {
            match json.get(at)? {
                b'"' => return Some((at + 1, is_valid)),
                b'\\' => {
                    is_valid &= is_escape(&json[at + 1..]);
                    at += 1;
                }
                byte => is_valid &= *byte >= b' ',
            }
            at += 1;
        }
        while let Some(block) = json.get(at..).and_then(<[u8]>::first_chunk).filter(|block| is_plain(block)) {
            at += BLOCK + usize::from(block[BLOCK - 1] == b'\\');
        }
    }
}

fn is_escape(rest: &[u8]) -> bool {
    match rest {
        [b'u', digits @ ..] => digits.first_chunk::<4>().is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
        _ => rest.first().is_some_and(|byte| br#""\/bfnrt"#.contains(byte)),
    }
}

/// Whether a block, given with the byte after it, is valid text that does not end the string.
///
/// It has no branch, so that the compiler turns it into vector instructions. Rarer escapes count as not plain.
fn is_plain(block: &[u8; BLOCK + 1]) -> bool {
    let faults = block.iter().zip(&block[1..]).map(|(&byte, &next)| {
        let is_common_escape = (next == b'"') | (next == b'n') | (next == b't') | (next == b'r');
        let is_backslash = byte == b'\\';
        u8::from((byte < b' ') | (is_backslash & !is_common_escape) | (!is_backslash & (next == b'"')))
    });
    faults.fold(u8::from(block[0] == b'"'), |any, fault| any | fault) == 0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::value::RawValue;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_string_ends_where_a_full_parser_ends_it(
            text in r#""(a|é|\\n|\\"){0,200}(\\|\\\\|\\u00e9|\\u0|"|\t|\\x|\\/){0,3}(a|\\n|\\"){0,150}" *"#,
        ) {
            let parsed = serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>().next().unwrap();
            let measured = measure(text.as_bytes()).filter(|(_, is_valid)| *is_valid).map(|(length, _)| length);
            prop_assert_eq!(measured, parsed.ok().map(|string| string.get().len()));
        }
    }
}
