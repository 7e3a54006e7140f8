//! The names of tools and prompts on the combined endpoint: `SERVER__NAME`.
//!
//! An alias depends on those two names alone, so it is the same on every run and whatever else is listed.

/// Model APIs allow 64 characters, and an agent puts a prefix of its own before ours.
const MAX_ALIAS: usize = 48;
const MAX_PREFIX: usize = 24;
const SEPARATOR: &str = "__";
/// A dash and eight hex digits.
const SUFFIX: usize = 9;

/// It never holds the separator or ends in half of it, so an alias splits in one way only.
pub(super) fn prefix(server: &str) -> String {
    match is_fit(server, MAX_PREFIX) && !server.contains(SEPARATOR) && !server.ends_with('_') {
        true => server.into(),
        false => shortened(server, MAX_PREFIX).replace('_', "-"),
    }
}

pub(super) fn join(prefix: &str, name: &str) -> String {
    let room = MAX_ALIAS - prefix.len() - SEPARATOR.len();
    let name = if is_fit(name, room) { name.into() } else { shortened(name, room) };
    [prefix, SEPARATOR, &name].concat()
}

pub(super) fn split(alias: &str) -> Option<(&str, &str)> {
    alias.split_once(SEPARATOR)
}

/// Whether only the server's list can tell the true name.
pub(super) fn is_shortened(name: &str) -> bool {
    matches!(name.as_bytes().last_chunk::<SUFFIX>(), Some([b'-', digits @ ..]) if digits.iter().all(u8::is_ascii_hexdigit))
}

/// A name that looks shortened is not, or it could take the place of one that is.
fn is_fit(name: &str, room: usize) -> bool {
    (1..=room).contains(&name.len()) && name.chars().all(is_legal) && !is_shortened(name)
}

fn shortened(name: &str, room: usize) -> String {
    let start: String = name.chars().map(|it| if is_legal(it) { it } else { '_' }).take(room - SUFFIX).collect();
    format!("{start}-{}", &blake3::hash(name.as_bytes()).to_hex()[..SUFFIX - 1])
}

fn is_legal(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NAME: &str = "[a_.é-]{0,4}(x{40})?[ab_]{0,2}(-0123abcd)?";

    #[test]
    fn agents_remember_aliases_so_they_never_change() {
        let aliases = [("mail", "send"), ("mail", "files.read"), ("a__b", "c")].map(|(s, t)| join(&prefix(s), t));
        assert_eq!(aliases, ["mail__send", "mail__files_read-68129c56", "a--b-e01d17bd__c"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_alias_is_legal_short_and_its_own(servers in [NAME, NAME], names in [NAME, NAME]) {
            let alias = join(&prefix(&servers[0]), &names[0]);
            prop_assert!(alias.len() <= MAX_ALIAS && alias.chars().all(is_legal));
            let (start, end) = split(&alias).unwrap();
            prop_assert_eq!(start, prefix(&servers[0]));
            prop_assert!(is_shortened(end) || end == names[0]);
            for (server, name) in [(0, 1), (1, 0), (1, 1)].map(|(s, n)| (&servers[s], &names[n])) {
                prop_assert_eq!(join(&prefix(server), name) == alias, (server, name) == (&servers[0], &names[0]));
            }
        }
    }
}
