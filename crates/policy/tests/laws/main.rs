//! The laws of precedence, layers and trust, on generated files and calls.
#![cfg(test)]

mod model;
mod world;

use nodgate_policy::{Answer, ApprovalChange, Ask, Class, Layer, Level, Reason, Role, Scope, Start, Verdict, Version};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::world::{Call, File, calls, edit, file, world};

/// Whether some entry approves the tool, by the listing that users see.
fn is_approved(version: &Version, tool: &str) -> bool {
    let layer = Layer::new("file".into(), String::new(), version.clone(), None, true);
    layer.approval_rows(Some("mail"), Some(tool), None).iter().any(|row| row.approved)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_verdict_is_the_naive_models(world in world(2), calls in calls()) {
        for call in calls {
            prop_assert_eq!(world.verdict(call), model::verdict(&world, call), "{:?}", call);
        }
    }

    #[test]
    fn no_edit_of_a_working_file_allows_more_than_was_accepted(
        around in world(0), (accepted, working) in edit(), is_trusted: bool, calls in calls(),
    ) {
        // Two definitions are a mistake, which an edit may mend.
        prop_assume!(!(around.user.has_command && accepted.has_command));
        let [before, after] = [&accepted, &working].map(|file| around.with(&accepted, file, is_trusted));
        for call in calls {
            prop_assert!(after.verdict(call) >= before.verdict(call), "{:?}", call);
        }
    }

    #[test]
    fn tightening_needs_no_trust(around in world(0), (accepted, working) in edit(), calls in calls()) {
        let working = File { has_command: accepted.has_command, ..working };
        let [now, once_trusted] = [&accepted, &working].map(|file| around.with(file, &working, true));
        for call in calls {
            prop_assert!(now.verdict(call) >= once_trusted.verdict(call), "{:?}", call);
        }
    }

    #[test]
    fn a_project_that_was_never_trusted_only_restricts(around in world(1), (first, working) in edit(), calls in calls()) {
        for call in calls {
            prop_assert!(around.with(&first, &working, false).verdict(call) >= around.verdict(call), "{:?}", call);
        }
    }

    #[test]
    fn trust_shows_a_gain_whenever_it_would_allow_more(
        around in world(0), (accepted, working) in edit(), is_trusted: bool, calls in calls(),
    ) {
        let (now, trusted) = (around.with(&accepted, &working, is_trusted), around.with(&working, &working, true));
        let difference = now.projects[0].layer(0).difference();
        for call in calls {
            // A server that this project has started.
            let call = if accepted.has_command && call.start != Start::Given { Call { start: Start::Running, ..call } } else { call };
            prop_assert!(trusted.verdict(call) >= now.verdict(call) || !difference.gained.is_empty(), "{:?}", call);
        }
    }

    #[test]
    fn a_denial_is_never_overturned(mut world in world(1), calls in calls()) {
        let denied: Vec<Call> = calls.into_iter().filter(|call| world.verdict(*call) == Verdict::Deny).collect();
        world.user.ask = Some(Ask::Never);
        world.user.rules.push(world::Rule { tool: "se*", when: "true", effect: Verdict::Allow });
        for call in denied {
            prop_assert_eq!(world.verdict(Call { granted: true, uncertain: false, ..call }), Verdict::Deny);
        }
    }

    #[test]
    fn a_stricter_setting_or_a_worse_fact_never_allows_more(mild in world(1), other in file(), calls in calls()) {
        let mut strict = mild.clone();
        let user = &mut strict.user;
        user.level = user.level.zip(other.level).map(|(own, other)| own.min(other)).or(Some(Level::ReadOnly));
        user.ask = user.ask.zip(other.ask).map(|(own, other)| own.max(other)).or(Some(Ask::EveryTime));
        (user.is_off, user.is_disabled) = (user.is_off || other.is_off, user.is_disabled || other.is_disabled);
        for call in calls {
            prop_assert!(strict.verdict(call) >= mild.verdict(call));
            let worse = Call { granted: false, uncertain: true, used: call.used + 1, ..call };
            prop_assert!(mild.verdict(worse) >= mild.verdict(call));
        }
    }

    #[test]
    fn a_tokens_level_denies_what_is_above_it_and_changes_nothing_else(world in world(1), calls in calls()) {
        // With no `classes`, the class is the inferred one.
        let mut world = world;
        world.user.class = None;
        world.projects.iter_mut().for_each(|project| (project.accepted.class, project.working.class) = (None, None));
        for call in calls {
            let unlimited = world.decide(Call { ceiling: Level::Everything, ..call });
            for ceiling in [Level::ReadOnly, Level::ReadWrite] {
                let decision = world.decide(Call { ceiling, ..call });
                if call.inferred.is_none_or(|class| Level::needed_for(class) <= ceiling) {
                    prop_assert_eq!(&decision, &unlimited);
                } else {
                    prop_assert_eq!(decision.verdict(), Verdict::Deny);
                    prop_assert!(decision.reason() == Some(Reason::Level) || decision.reason() == unlimited.reason());
                }
            }
        }
    }

    #[test]
    fn always_is_offered_exactly_where_a_grant_would_silence_the_question(world in world(1), calls in calls()) {
        for call in calls.into_iter().filter(|call| world.verdict(*call) == Verdict::Ask) {
            let is_silenced = world.verdict(Call { granted: true, ..call }) == Verdict::Allow;
            prop_assert_eq!(world.decide(call).widest() == Answer::Always, is_silenced);
        }
    }

    #[test]
    fn approve_and_revoke_change_their_own_tool_and_no_other(
        file in file(), approves: bool, (tool, other) in select(&[("send", "other"), ("other", "send")][..]),
    ) {
        let before = file.version(Role::Project);
        let scope = Scope { server: "mail", tool, package: None };
        let change = if approves { ApprovalChange::Approve(scope) } else { ApprovalChange::Revoke(scope) };
        match change.apply(&before) {
            Ok(edited) => {
                prop_assert!(edited.version.has_allowlist());
                prop_assert_eq!(is_approved(&edited.version, tool), approves);
                prop_assert_eq!(is_approved(&edited.version, other), is_approved(&before, other));
            }
            Err(_) => prop_assert!(!approves && !before.has_allowlist()),
        }
    }
}

/// The laws would hold of a generator that only ever made denials.
#[test]
fn the_generated_cases_reach_every_verdict_often() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let mut counts = [0; 3];
    for _ in 0..300 {
        let (world, calls) = (world(2), calls()).new_tree(&mut runner).unwrap().current();
        calls
            .iter()
            .filter(|call| call.inferred != Some(Class::Delete))
            .for_each(|it| counts[world.verdict(*it) as usize] += 1);
    }
    assert!(counts.iter().all(|count| *count > 50), "{counts:?}");
}
