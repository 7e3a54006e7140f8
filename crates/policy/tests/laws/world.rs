//! Generated files and calls, and the real decision on them.

use std::convert::Infallible;

use nodgate_policy::{
    Ask, Circumstances, Class, Decision, Dependency, Document, Facts, Failure, FailureKind, Kind, Layer, Level,
    Package, Policy, Role, Start, Verdict, Version,
};
use proptest::collection::vec;
use proptest::option::weighted as maybe;
use proptest::prelude::*;
use proptest::sample::select;

/// What one file says of the server `mail`.
#[derive(Clone, Debug, Default)]
pub(crate) struct File {
    pub(crate) has_command: bool,
    pub(crate) level: Option<Level>,
    pub(crate) ask: Option<Ask>,
    pub(crate) is_off: bool,
    pub(crate) is_disabled: bool,
    pub(crate) class: Option<Class>,
    pub(crate) section: Option<Section>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) packages: Vec<Pack>,
    pub(crate) rules: Vec<Rule>,
    /// Calls a day, and whether it denies.
    pub(crate) limit: Option<(u64, bool)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Section {
    pub(crate) observes: bool,
    pub(crate) governs: bool,
    pub(crate) on_failure: Verdict,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) tool: &'static str,
    pub(crate) approved: bool,
    /// The one value that the argument `to` may have.
    pub(crate) to: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pack {
    pub(crate) is_broken: bool,
    pub(crate) entries: Vec<Entry>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub(crate) tool: &'static str,
    pub(crate) when: &'static str,
    pub(crate) effect: Verdict,
}

#[derive(Clone, Debug)]
pub(crate) struct Project {
    pub(crate) accepted: File,
    pub(crate) working: File,
    pub(crate) is_trusted: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct World {
    pub(crate) user: File,
    pub(crate) projects: Vec<Project>,
}

/// A call of `send`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) start: Start,
    pub(crate) kind: Kind,
    pub(crate) inferred: Option<Class>,
    pub(crate) to: &'static str,
    pub(crate) force: Option<bool>,
    pub(crate) granted: bool,
    pub(crate) uncertain: bool,
    pub(crate) used: u64,
    pub(crate) ceiling: Level,
    pub(crate) has_credential: bool,
}

impl World {
    pub(crate) fn decide(&self, call: Call) -> Decision {
        let user = Layer::new("user".into(), "user".into(), self.user.version(Role::User), None, true);
        let policy = Policy::new(user, self.projects.iter().enumerate().map(|(at, it)| it.layer(at)).collect());
        let force = call.force.map(|force| format!(r#","force":{force}"#)).unwrap_or_default();
        let arguments = format!(r#"{{"to":"{}"{force}}}"#, call.to);
        let Call { kind, inferred, granted, uncertain, ceiling, .. } = call;
        let credential_problem = (!call.has_credential).then_some("it is missing");
        let facts = Facts {
            tool: "send",
            kind,
            inferred,
            caller: "local",
            ceiling,
            credential_problem,
            arguments: Some(&arguments),
        };
        let assessment = policy.server("mail", call.start).assess(&facts);
        assessment.decide(Circumstances { granted, uncertain }, |_| Ok::<_, Infallible>(call.used.into())).unwrap()
    }

    pub(crate) fn verdict(&self, call: Call) -> Verdict {
        self.decide(call).verdict()
    }

    pub(crate) fn with(&self, accepted: &File, working: &File, is_trusted: bool) -> Self {
        let project = Project { accepted: accepted.clone(), working: working.clone(), is_trusted };
        Self { user: self.user.clone(), projects: [vec![project], self.projects.clone()].concat() }
    }
}

impl Project {
    pub(crate) fn layer(&self, at: usize) -> Layer {
        let [working, accepted] = [&self.working, &self.accepted].map(|file| file.version(Role::Project));
        Layer::new(at.to_string().into(), at.to_string(), working, Some(accepted), self.is_trusted)
    }
}

impl File {
    pub(crate) fn version(&self, role: Role) -> Version {
        let package = |(at, pack): (usize, &Pack)| {
            let mut package = Package::new(format!("p{at}"), Dependency::default());
            package.fill(&(entries_text(&pack.entries) + &rules_text(&pack.rules)), None).unwrap();
            package.folder = Some(at.to_string().into());
            package.failure = pack.is_broken.then(|| Failure { kind: FailureKind::Missing, problem: String::new() });
            package
        };
        let document = Document::parse(&self.text(), role).unwrap();
        Version { document, packages: self.packages.iter().enumerate().map(package).collect() }
    }

    fn text(&self) -> String {
        let lines = [
            Some("[servers.other]\nlevel = 'everything'\nask = 'never'\n[servers.mail]".into()),
            self.has_command.then(|| "command = 'mail'".into()),
            self.level.map(|level| format!("level = '{level}'")),
            self.ask.map(|ask| format!("ask = '{ask}'")),
            Some(format!("off = ['{}']", if self.is_off { "send" } else { "send_later" })),
            self.is_disabled.then(|| "enabled = false".into()),
            self.class.map(|class| format!("classes.send = '{class}'")),
            self.section.map(|Section { observes, governs, on_failure }| {
                let mode = if observes { "observe" } else { "enforce" };
                let servers = if governs { "*" } else { "mail2" };
                format!("[approvals]\nmode = '{mode}'\nservers = ['{servers}']\non_package_failure = '{on_failure}'")
            }),
            self.limit.map(|(calls, denies)| {
                let effect = if denies { "deny" } else { "ask" };
                format!("[[limits]]\nid = 'l'\ncalls = {calls}\nper = 'day'\neffect = '{effect}'")
            }),
        ];
        let lines: String = lines.into_iter().flatten().map(|line| line + "\n").collect();
        lines + &entries_text(&self.entries) + &rules_text(&self.rules)
    }
}

fn entries_text(entries: &[Entry]) -> String {
    let text = |Entry { tool, approved, to }: &Entry| {
        let resources = to.map(|to| format!("resources.to = ['{to}']\n")).unwrap_or_default();
        format!("[[approvals.mcp]]\nserver = 'mail'\ntool = '{tool}'\napproved = {approved}\n{resources}")
    };
    entries.iter().map(text).collect()
}

fn rules_text(rules: &[Rule]) -> String {
    let text = |(at, Rule { tool, when, effect }): (usize, &Rule)| {
        format!("[[rules]]\nid = 'r{at}'\ntool = '{tool}'\nwhen = \"{when}\"\neffect = '{effect}'\n")
    };
    rules.iter().enumerate().map(text).collect()
}

const CLASSES: &[Class] = &[Class::Read, Class::Write, Class::Delete];
const VERDICTS: &[Verdict] = &[Verdict::Allow, Verdict::Ask, Verdict::Deny];

fn rarely() -> impl Strategy<Value = bool> {
    prop::bool::weighted(0.04)
}

prop_compose! {
    fn entry(may_deny: bool)(
        tool in select(&["send", "*", "other"][..]),
        denies in prop::bool::weighted(0.2),
        to in maybe(0.3, select(&["a", "b"][..])),
    ) -> Entry {
        let approved = !(denies && may_deny);
        Entry { tool, approved, to: to.filter(|_| approved) }
    }
}

prop_compose! {
    fn rule(effects: &'static [Verdict])(
        tool in select(&["se*", "other"][..]),
        when in select(&["true", "args.force", "class == 'write'"][..]),
        effect in select(effects),
    ) -> Rule {
        Rule { tool, when, effect }
    }
}

/// Mostly empty, or nearly every call would be denied and little would be tested.
fn few<T: Clone + std::fmt::Debug>(item: impl Strategy<Value = T>, chance: f64) -> impl Strategy<Value = Vec<T>> {
    maybe(chance, vec(item, 1..4)).prop_map(Option::unwrap_or_default)
}

prop_compose! {
    fn pack()(
        is_broken in prop::bool::weighted(0.25),
        entries in vec(entry(false), 0..3),
        rules in few(rule(&VERDICTS[1..]), 0.1),
    ) -> Pack {
        Pack { is_broken, entries, rules }
    }
}

prop_compose! {
    pub(crate) fn file()(
        has_command in prop::bool::weighted(0.2),
        level in maybe(0.3, select(&[Level::ReadOnly, Level::ReadWrite, Level::Everything][..])),
        ask in maybe(0.4, select(&[Ask::Never, Ask::Remember, Ask::EveryTime][..])),
        (is_off, is_disabled) in (rarely(), rarely()),
        class in maybe(0.15, select(CLASSES)),
        section in maybe(0.2, (prop::bool::weighted(0.4), prop::bool::weighted(0.8), select(VERDICTS))),
        entries in few(entry(true), 0.25),
        packages in few(pack(), 0.25),
        rules in few(rule(VERDICTS), 0.25),
        limit in maybe(0.1, (0..4u64, any::<bool>())),
    ) -> File {
        let section = section.map(|(observes, governs, on_failure)| Section { observes, governs, on_failure });
        File { has_command, level, ask, is_off, is_disabled, class, section, entries, packages, rules, limit }
    }
}

prop_compose! {
    /// A file, and the same with some of its parts changed.
    pub(crate) fn edit()(old in file(), other in file(), part in 0..9) -> (File, File) {
        let new = match part {
            0 => File { level: other.level, ask: other.ask, ..old.clone() },
            1 => File { is_off: other.is_off, is_disabled: other.is_disabled, limit: other.limit, ..old.clone() },
            2 => File { has_command: other.has_command, class: other.class, ..old.clone() },
            3 => File { section: other.section, ..old.clone() },
            4 => File { entries: other.entries, ..old.clone() },
            5 => File { packages: other.packages, ..old.clone() },
            6 => File { rules: other.rules, ..old.clone() },
            7 => File::default(),
            _ => other,
        };
        (old, new)
    }
}

prop_compose! {
    pub(crate) fn world(most_projects: usize)(
        user in file(),
        projects in vec((edit(), any::<bool>()), 0..=most_projects),
    ) -> World {
        let project = |((accepted, working), is_trusted)| Project { accepted, working, is_trusted };
        World { user, projects: projects.into_iter().map(project).collect() }
    }
}

prop_compose! {
    fn call()(
        start in select(&[Start::Given, Start::Configured, Start::Configured, Start::Running][..]),
        kind in select(&[Kind::Tool, Kind::Tool, Kind::Method, Kind::Sampling][..]),
        inferred in maybe(0.97, select(CLASSES)),
        to in select(&["a", "b"][..]),
        force in maybe(0.8, any::<bool>()),
        (granted, uncertain) in (any::<bool>(), prop::bool::weighted(0.1)),
        used in 0..4u64,
        ceiling in maybe(0.2, select(&[Level::ReadOnly, Level::ReadWrite][..])),
        lacks_credential in rarely(),
    ) -> Call {
        let (ceiling, has_credential) = (ceiling.unwrap_or(Level::Everything), !lacks_credential);
        Call { start, kind, inferred, to, force, granted, uncertain, used, ceiling, has_credential }
    }
}

pub(crate) fn calls() -> impl Strategy<Value = Vec<Call>> {
    vec(call(), 3)
}
