//! The hash chain against a naive model: a list of the rows that should be there.

use std::time::Duration;

use nodgate_store::{Durability, Note, Store, Verification};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const TAMPERINGS: &[&str] = &[
    "DELETE FROM record",
    "UPDATE record SET time = time - 1",
    "UPDATE record SET type = 'grant'",
    "UPDATE record SET event = 1",
    "UPDATE record SET server = server || tool, tool = ''",
    "UPDATE record SET tool = NULL",
    "UPDATE record SET body = body || ' '",
    "UPDATE record SET body = x'ff'",
    "UPDATE record SET hash = zeroblob(32)",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_history_verifies_and_any_damage_is_found_where_it_is(
        batches in prop::collection::vec((any::<bool>(), 1_i64..5), 1..5),
        damaged in any::<Index>(),
        tampering in select(TAMPERINGS),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        let mut store = Store::open(&path).unwrap();
        let note = Note { caller: "a".into(), change: "b".into(), ..Note::default() };
        let mut rows = Vec::new();
        for (prunes_first, count) in batches {
            if prunes_first {
                let pruned = store.write(Durability::Committed, |tx| tx.prune(tx.now + Duration::from_hours(1))).unwrap();
                prop_assert_eq!(pruned, std::mem::take(&mut rows).len());
            }
            let appended = store.write(Durability::Committed, |tx| {
                for _ in 0..count {
                    rows.push(tx.record_policy_change(Some("s"), Some("t"), &note)?.0);
                }
                tx.head()
            });
            prop_assert_eq!(Some(&appended.unwrap()), rows.last());
        }
        let intact = store.read(|tx| tx.verify()).unwrap();
        prop_assert!(matches!(intact, Verification::Intact { rows: count, .. } if count == rows.len() as i64), "{:?}", intact);

        let damaged = *damaged.get(&rows);
        rusqlite::Connection::open(&path).unwrap().execute(&format!("{tampering} WHERE seq = {damaged}"), ()).unwrap();
        let broken = store.read(|tx| tx.verify()).unwrap();
        prop_assert!(matches!(broken, Verification::Broken { row, .. } if row == damaged), "{:?}", broken);
    }
}
