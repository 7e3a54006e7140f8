//! One file, parsed and checked.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use semver::{Version, VersionReq};
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};

use super::file::{ApprovalsFile, Manifest, PolicyFile};
use super::{Name, in_lower_case};
use crate::{
    AllowlistSettings, Approvals, ConsentSettings, Dependency, Limit, Mistake, RecordSettings, Rule, ServerSettings,
    Verdict,
};

pub const MAX_POLICY_BYTES: u64 = 8 << 20;
/// Names of unknown methods are the agent's to choose, so what is remembered by name must be bounded.
const MAX_REMEMBERED_TOOLS: usize = 4096;

/// The documents in use. A working file and its accepted copy are mostly one text, which is then parsed once.
static IN_USE: Mutex<Vec<Weak<Document>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    User,
    #[default]
    Project,
    Manifest,
    ApprovalsFile,
}

#[derive(Debug, Default)]
pub struct Document {
    pub text: String,
    pub role: Role,
    /// By name in lower case: `[servers.Mail]` that missed `run mail` would leave the server on its defaults.
    pub servers: BTreeMap<String, ServerSettings>,
    pub has_approvals_section: bool,
    pub allowlist: AllowlistSettings,
    pub approvals: Approvals,
    pub dependencies: BTreeMap<String, Dependency>,
    pub rules: Vec<Rule>,
    pub limits: Vec<Limit>,
    pub consent: ConsentSettings,
    pub record: RecordSettings,
    /// Names what the file says: comments, order and spelling do not change it.
    pub(crate) digest: [u8; 32],
    concerning: Mutex<HashMap<(String, String), Arc<Concerning>>>,
}

/// The positions of the rules and limits whose patterns fit one tool.
#[derive(Debug, Default)]
pub(crate) struct Concerning {
    pub(crate) rules: Vec<usize>,
    pub(crate) limits: Vec<usize>,
}

impl Document {
    pub fn parse(text: &str, role: Role) -> Result<Arc<Self>, Mistake> {
        let is_same = |document: &Arc<Self>| document.role == role && document.text == text;
        if let Some(document) = IN_USE.lock().iter().filter_map(Weak::upgrade).find(is_same) {
            return Ok(document);
        }
        let document = Arc::new(Self::check(read(text, role)?, text, role)?);
        let mut in_use = IN_USE.lock();
        in_use.retain(|document| document.strong_count() > 0);
        in_use.push(Arc::downgrade(&document));
        Ok(document)
    }

    /// A server's settings. One with no entry has none set.
    pub fn server(&self, name: &str) -> &ServerSettings {
        static UNSET: LazyLock<ServerSettings> = LazyLock::new(ServerSettings::default);
        self.servers.get(&*in_lower_case(name)).unwrap_or(&UNSET)
    }

    /// Worked out once for each tool, so that rules about other tools cost a call nothing.
    pub(crate) fn concerning(&self, server: &str, tool: &str) -> Option<Arc<Concerning>> {
        if self.rules.is_empty() && self.limits.is_empty() {
            return None;
        }
        let mut known = self.concerning.lock();
        if known.len() >= MAX_REMEMBERED_TOOLS {
            known.clear();
        }
        let found = known.entry((server.into(), tool.into())).or_insert_with(|| {
            let (server, tool) = (Name::new(server), Name::new(tool));
            // A name in another letter case may mean another tool, so it can only restrict.
            let fits = |rule: &Rule| match rule.effect {
                Verdict::Allow => rule.server.matches(&server) && rule.tool.matches_exactly(&tool),
                Verdict::Ask | Verdict::Deny => rule.server.matches(&server) && rule.tool.matches(&tool),
            };
            let counts = |limit: &Limit| limit.server.matches(&server) && limit.tool.matches(&tool);
            Arc::new(Concerning {
                rules: (0..self.rules.len()).filter(|index| fits(&self.rules[*index])).collect(),
                limits: (0..self.limits.len()).filter(|index| counts(&self.limits[*index])).collect(),
            })
        });
        Some(found.clone())
    }

    fn check(file: PolicyFile, text: &str, role: Role) -> Result<Self, Mistake> {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_of = |span: Range<usize>| 1 + line_ends.partition_point(|end| *end < span.start);
        let at = |line| move |problem| Mistake { line, problem };
        let is_package = matches!(role, Role::Manifest | Role::ApprovalsFile);
        let PolicyFile { consent, record, .. } = file;
        let mut document = Self { text: text.into(), role, consent, record, ..Self::default() };

        for (name, settings) in file.servers {
            let at_name = at(line_of(name.span()));
            settings.check(name.get_ref()).map_err(at_name)?;
            if document.servers.insert(name.get_ref().to_ascii_lowercase(), settings).is_some() {
                return Err(at_name(format!("the server `{name}` is defined twice; names ignore letter case")));
            }
        }
        if let Some(section) = file.approvals {
            let AllowlistSettings { mode, servers, on_package_failure } = AllowlistSettings::default();
            document.has_approvals_section = !is_package;
            document.allowlist = AllowlistSettings {
                mode: section.mode.unwrap_or(mode),
                servers: section.servers.unwrap_or(servers),
                on_package_failure: section.on_package_failure.unwrap_or(on_package_failure),
            };
            for entry in section.mcp {
                let (line, mut entry) = (line_of(entry.span()), entry.into_inner());
                entry.line = line;
                entry.check(is_package).map_err(at(line))?;
                document.approvals.add(entry);
            }
        }
        for (alias, dependency) in file.dependencies {
            dependency.check(alias.get_ref()).map_err(at(line_of(alias.span())))?;
            document.dependencies.insert(alias.into_inner(), dependency);
        }
        let mut ids = BTreeSet::new();
        for rule in file.rules {
            let (line, mut rule) = (line_of(rule.span()), rule.into_inner());
            rule.line = line;
            check_id(&rule.id, &mut ids).map_err(at(line))?;
            if is_package && rule.effect == Verdict::Allow {
                return Err(at(line)("a package's rules only restrict; its `effect` is `deny` or `ask`".into()));
            }
            document.rules.push(rule);
        }
        for limit in file.limits {
            let (line, mut limit) = (line_of(limit.span()), limit.into_inner());
            limit.line = line;
            check_id(&limit.id, &mut ids).and_then(|()| limit.check()).map_err(at(line))?;
            document.limits.push(limit);
        }
        Ok(Self { digest: document.meaning(), ..document })
    }

    fn meaning(&self) -> [u8; 32] {
        let rules: BTreeMap<&str, &Rule> = self.rules.iter().map(|rule| (&*rule.id, rule)).collect();
        let limits: BTreeMap<&str, &Limit> = self.limits.iter().map(|limit| (&*limit.id, limit)).collect();
        let allowlist = (self.has_approvals_section, &self.allowlist, Vec::from_iter(self.approvals.iter()));
        let all = (&self.servers, allowlist, &self.dependencies, rules, limits, self.consent, self.record);
        blake3::hash(&serde_json::to_vec(&all).unwrap_or_default()).into()
    }
}

fn read(text: &str, role: Role) -> Result<PolicyFile, Mistake> {
    let table = DeTable::parse(text).map_err(|error| Mistake::from_syntax(text, &error))?;
    check_requires(text, table.get_ref())?;
    let top = table.get_ref();
    let personal = top.keys().find(|key| ["consent", "record"].contains(&key.get_ref().as_ref()));
    if let Some(key) = personal.filter(|_| role != Role::User) {
        let problem = format!("[{key}] is valid only in your own file, ~/.nodgate/nodgate.toml; move it there");
        return Err(Mistake::at(text, key.span().start, problem));
    }
    let version = top.get("schema_version");
    if role == Role::ApprovalsFile
        && version.and_then(|it| it.get_ref().as_integer()).is_none_or(|it| it.as_str() != "1")
    {
        let problem = "this file needs `schema_version = 1`; for a later one, upgrade nodgate".into();
        return Err(Mistake::at(text, version.map_or(0, |version| version.span().start), problem));
    }
    let table = Deserializer::from(table);
    let file = match role {
        Role::User | Role::Project => PolicyFile::deserialize(table),
        Role::Manifest => Manifest::deserialize(table).map(Into::into),
        Role::ApprovalsFile => ApprovalsFile::deserialize(table).map(Into::into),
    };
    file.map_err(|error| Mistake::from_toml(text, &error))
}

fn check_id(id: &str, used: &mut BTreeSet<String>) -> Result<(), String> {
    if !(1..=128).contains(&id.len()) || id.contains(|c: char| c.is_control() || c == '`') {
        return Err("an `id` is 1 to 128 characters on one line, such as \"no-force-push\"".into());
    }
    if used.insert(id.into()) { Ok(()) } else { Err(format!("the id `{id}` is used twice in this file; rename one")) }
}

/// Comes first, so that a file written for a later version says "upgrade" and not "unknown key".
fn check_requires(text: &str, table: &DeTable<'_>) -> Result<(), Mistake> {
    const INSTALLED: &str = env!("CARGO_PKG_VERSION");
    let Some(value) = table.get("requires") else { return Ok(()) };
    let problem = match value.get_ref().as_str().and_then(|range| VersionReq::parse(range).ok()) {
        Some(range) if Version::parse(INSTALLED).is_ok_and(|version| range.matches(&version)) => return Ok(()),
        Some(range) => format!("this file requires nodgate {range}, but {INSTALLED} is installed; upgrade nodgate"),
        None => r#"`requires` must be a version range in quotes, such as ">=0.1""#.to_owned(),
    };
    Err(Mistake::at(text, value.span().start, problem))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;

    #[test]
    fn each_mistake_names_its_line_and_the_way_out() {
        let cases = [
            ("[servers.a]\nlevle = 'read-only'", "line 2: unknown key `levle`; did you mean `level`?"),
            ("[servers.a]\n\nLEVEL = 'read-only'", "line 3: unknown key `LEVEL`; did you mean `level`?"),
            ("[server.a]", "line 1: unknown key `server`; did you mean `servers`?"),
            ("[consent]\nholt = '1s'", "line 2: unknown key `holt`; did you mean `hold`?"),
            ("[servers.a]\nlevel = 'readonly'", "line 2: unknown value `readonly`; did you mean `read-only`?"),
            ("[servers.a]\nenv = 'TOKEN=hunter2'", "line 2: expected a map, found a string"),
            ("[servers.a]\nenv.PIN = 1234", "line 2: expected a string, found an integer"),
            ("level = 'read-only'", "line 1: unknown key `level` here; it belongs under [servers.NAME]"),
            ("[servers.a]\nhold = '1s'", "line 2: unknown key `hold` here; it belongs under [consent]"),
            ("[servers.a]\n[servers.A]", "line 1: the server `a` is defined twice"),
            ("[servers.a]\nargs = ['x']", "line 1: `a` has `args` or `env` but no `command`"),
            ("[servers.a]\ncommand = 'a'\nurl = 'http://a'", "line 1: `a` has both a `command` and a `url`"),
            ("[servers.a]\nheaders.A = 'b'", "line 1: `a` has `headers` but no `url`"),
            ("url = 'http://a'", "line 1: unknown key `url` here; it belongs under [servers.NAME]"),
            ("[servers.a]\nurl = 'ftp://a'", "line 2: a `url` is an http or https address"),
            ("[servers.a]\nurl = 'a.test/mcp'", "line 2: a `url` is an http or https address"),
            ("[servers.a]\nurl = 'https://a.test/a b'", "line 2: a `url` is an http or https address"),
            ("[servers.a]\nurl = 'https://me:hunter2@a'", "line 2: a `url` cannot hold a user or password"),
            ("[servers.a]\nurl = '${secret:b}'", "line 2: a secret may stand in the path or query"),
            ("[servers.a]\nurl = 'https://a${secret:b}/'", "line 2: a secret may stand in the path or query"),
            ("[servers.a]\nurl = 'https://${secret:b}.a/'", "line 2: a secret may stand in the path or query"),
            ("[servers.a]\nurl = 'https://a:${secret:b}/'", "line 2: a secret may stand in the path or query"),
            ("[servers.a]\nheaders = { 'A: hunter2' = '' }", "line 2: a header's name is one word"),
            ("[servers.a]\nheaders.HOST = 'b'", "line 2: the header `HOST` is set by nodgate"),
            ("[servers.a]\nheaders.Mcp-Name = 'b'", "line 2: the header `Mcp-Name` is set by nodgate"),
            ("[servers.a]\nheaders.A = \"hunter2\\nB: c\"", "line 2: the header `A` has a line break"),
            ("[servers.a]\nheaders = { A = '', a = '' }", "line 2: the header `a` is given twice"),
            ("[servers.a]\nargs = ['',\n'hunter2${secret:b']", "line 3: write a secret as `${secret:NAME}`"),
            ("[servers.a.env]\nA = ''\nB = '${secret:}'", "line 3: write a secret as"),
            ("[servers.a.headers]\nA = ''\nB = '${secret: hunter2}'", "line 3: write a secret as"),
            ("[servers.a]\ncommand = '${secret:b}'", "line 1: the `command` of `a` names a secret"),
            ("[consent]\nhold = 45", "line 2: not a duration"),
            ("[consent]\nexpires = '15M'", r#"line 2: the unit "M" is ambiguous"#),
            ("[record]\nkeep = '0d'", "line 2: it must be longer than zero"),
            ("\n[[approvals.mcp]]\nserver = 'a'", "line 2: this entry needs the key `tool`"),
            ("\n[[approvals.mcp]]\nserver = 'a'\ntool = 'list_*'", "line 2: an approval names one tool exactly"),
            ("[[approvals.mcp]]\nserver = '*'\ntool = 'a'", "line 1: an approval names one server"),
            ("mode = 'observe'", "line 1: unknown key `mode` here; it belongs under [approvals]"),
            ("[[rules]]\nid = 'a'\nservers = 'b'", "line 3: unknown key `servers`; did you mean `server`?"),
            ("[[rules]]\nid = 'a'\ntool = 'a|b'", "line 3: this is not a pattern of names"),
            ("[[rules]]\nid = 'a'\ntool = '{a,b'", "line 3: this pattern has a mistake"),
            ("rules = [{id='a',effect='ask'},\n{id='a',effect='ask'}]", "line 2: the id `a` is used twice"),
            ("[[rules]]\nid = 'a'\ntool = '!a'", "line 3: this is not a pattern of names"),
            ("[[approvals.mcp]]\nresources.a = 'b'", "line 2: expected a list in [brackets], found a string"),
            ("[[limits]]\ncalls = '5'", "line 2: expected a whole number, found a string"),
            ("[[limits]]\nid = 'a'\nper = 'day'", "line 1: this limit needs `calls` or `spend`"),
            ("[[limits]]\nid = 'a'\nspend = -1", "line 3: not an amount"),
            ("[servers.a]\ncosts.b = nan", "line 2: not an amount"),
            ("[dependencies]\na = { rev = 'v1' }", "line 2: the package `a` needs a `path` or a `git`"),
            ("future = 1\nrequires = '>=99'", "line 2: this file requires nodgate >=99"),
            ("\n[servers.a", "line 2: unclosed table"),
            ("```toml\n[servers.a]\n```", "line 1: this is a Markdown code fence"),
            (
                "requires\u{a0}= '1'",
                "line 1: invalid unquoted key, expected letters, numbers, `-`, `_`; this line has U+00A0",
            ),
        ];
        for (text, expected) in cases {
            let mistake = Document::parse(text, Role::User).unwrap_err().to_string();
            assert!(mistake.starts_with(expected) && !mistake.contains("hunter2"), "{text:?} gave {mistake:?}");
        }
    }

    /// Open requests and the record hold digests, so a new key must leave those of older files alone.
    #[test]
    fn keys_that_a_file_does_not_use_are_no_part_of_its_digest() {
        let document = Document::parse("servers.a = { command = 'b', args = ['c'], env.D = 'e' }", Role::User).unwrap();
        let digested = serde_json::to_string(document.server("a")).unwrap();
        assert!(digested.starts_with(r#"{"command":"b","args":["c"],"env":{"D":"e"},"app":null,"#), "{digested}");
    }

    #[test]
    fn each_kind_of_file_refuses_what_is_not_its_own() {
        let cases = [
            (Role::Project, "\n[consent]\nin_chat = false", "line 2: [consent] is valid only in your own file"),
            (Role::Project, "record.keep = '1s'", "line 1: [record] is valid only in your own file"),
            (Role::Manifest, "[servers.a]", "line 1: unknown key `servers` here"),
            (Role::Manifest, "[approvals]\nmode = 'observe'", "line 2: unknown key `mode` here"),
            (Role::Manifest, "[[rules]]\nid = 'a'\neffect = 'allow'", "line 1: a package's rules only restrict"),
            (Role::Manifest, "approvals.mcp = [{server='a',tool='b',approved=false}]", "line 1: a package can only"),
            (Role::ApprovalsFile, "schema_version = 2\nnew = 1", "line 1: this file needs `schema_version = 1`"),
            (Role::ApprovalsFile, "[[mcp]]", "line 1: this file needs `schema_version = 1`"),
        ];
        for (role, text, expected) in cases {
            let mistake = Document::parse(text, role).unwrap_err().to_string();
            assert!(mistake.starts_with(expected), "{text:?} gave {mistake:?}");
        }
    }

    #[test]
    fn spelling_changes_neither_the_settings_nor_the_digest() {
        let parse = |text| Document::parse(text, Role::User).unwrap();
        let clean = parse("[servers.mail]\nlevel = 'read-only'");
        let typed = parse("requires = '>=0.1'\r\n\r\n# mine\r\nservers.Mail.level = 'Read-Only'\r\n");
        assert_eq!(typed.server("MAIL").level, Some(Level::ReadOnly));
        assert_eq!(typed.digest, clean.digest);
        assert_ne!(parse("[servers.mail]").digest, clean.digest);
    }
}
