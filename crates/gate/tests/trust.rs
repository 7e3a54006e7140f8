//! Trust over time, on real files: any order of hand edits and commands, against a model of two sets.
#![cfg(test)]

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use nodgate_gate::{Gate, Home, Verdict};
use nodgate_policy::{ApprovalChange, Scope};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const TOOLS: &[&str] = &["get_a", "get_b", "get_c"];

type Tools = BTreeSet<&'static str>;

#[derive(Clone, Debug)]
enum Step {
    /// The project's own approvals, and its package's.
    Write(Tools, Tools),
    Delete,
    Trust,
    Approve(&'static str),
    Revoke(&'static str),
}

/// What each version approves. `None` where there is no file, and so no allowlist.
#[derive(Default)]
struct Model {
    working: Option<Tools>,
    accepted: Option<Tools>,
}

impl Model {
    fn take(&mut self, step: &Step) {
        match step {
            Step::Write(own, defaults) => self.working = Some(own | defaults),
            Step::Delete => self.working = None,
            Step::Trust => self.accepted = self.working.clone(),
            Step::Approve(tool) => {
                self.working.get_or_insert_default().insert(tool);
                self.accepted.get_or_insert_default().insert(tool);
            }
            Step::Revoke(tool) => {
                [&mut self.working, &mut self.accepted].into_iter().flatten().for_each(|tools| _ = tools.remove(tool));
            }
        }
        // The first version that is seen is kept.
        self.accepted = self.accepted.take().or(self.working.clone());
    }

    fn allows(&self, tool: &str) -> bool {
        [&self.working, &self.accepted].into_iter().flatten().all(|tools| tools.contains(tool))
    }
}

fn take(step: &Step, gate: &Gate, project: &Path) {
    let entries = |tools: &Tools| -> String {
        tools.iter().map(|tool| format!("[[approvals.mcp]]\nserver = 'notes'\ntool = '{tool}'\n")).collect()
    };
    let scope = |tool| Scope { server: "notes", tool, package: None };
    match step {
        Step::Write(own, defaults) => {
            let text = format!("dependencies.team.path = 'team'\n[approvals]\n{}", entries(own));
            fs::write(project.join("nodgate.toml"), text).unwrap();
            fs::write(project.join("team/nodgate-package.toml"), entries(defaults)).unwrap();
        }
        Step::Delete => drop(fs::remove_file(project.join("nodgate.toml"))),
        Step::Trust => gate.trust(&gate.propose_trust().unwrap()).unwrap(),
        Step::Approve(tool) => drop(gate.change_approvals(ApprovalChange::Approve(scope(tool))).unwrap()),
        Step::Revoke(tool) => {
            let is_governed = !gate.policy().unwrap().projects().is_empty();
            assert_eq!(gate.change_approvals(ApprovalChange::Revoke(scope(tool))).is_ok(), is_governed);
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    let tools = || btree_set(select(TOOLS), 0..3);
    prop_oneof![
        4 => (tools(), tools()).prop_map(|(own, defaults)| Step::Write(own, defaults)),
        1 => Just(Step::Delete),
        1 => Just(Step::Trust),
        2 => select(TOOLS).prop_map(Step::Approve),
        2 => select(TOOLS).prop_map(Step::Revoke),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_tool_runs_only_where_both_the_accepted_and_the_working_file_approve_it(steps in vec(step(), 1..12)) {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().join("project");
        fs::create_dir_all(project.join("team")).unwrap();
        let gate = || Gate::new(Home::locate(Some(folder.path().join("home"))).unwrap(), &project).unwrap();
        let mut model = Model::default();
        for step in &steps {
            take(step, &gate(), &project);
            model.take(step);
            let gate = gate();
            for tool in TOOLS {
                let is_allowed = gate.explain(nodgate_gate::Caller::local(), "notes", None, tool, "{}").unwrap().verdict == Verdict::Allow;
                prop_assert_eq!(is_allowed, model.allows(tool), "{} after {:?}", tool, step);
            }
        }
    }
}
