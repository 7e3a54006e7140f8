//! `nodgate check`: all that can be found wrong with the files as they stand, without a server or the network.

use std::fmt;
use std::path::{Path, PathBuf};

use nodgate_policy::{Layer, MANIFEST_FILE, NoCommand, Package, Role, Start, Version, keywords};
use serde::Serialize;

use super::fit::Known;
use super::locking::problems_of_lock;
use crate::layers::{Fetch, Loader, Purpose};
use crate::secrets::{NOT_SET, unusable};
use crate::{Gate, Result};

pub(super) const NO_PROJECT: &str = "there is no nodgate.toml in or above this folder; `nodgate init` makes one";

pub struct Report {
    pub problems: Vec<Problem>,
    /// What to say unless a problem is more than a warning.
    pub summary: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

keywords! {
    /// A `failure` is a failed check, and an `error` a mistake in the policy itself.
    pub enum Severity { Warning, Failure, Error }
}

impl Gate {
    /// Checks every layer, and the package in this folder if there is one. It keeps no copy of what it sees.
    pub fn check(&self) -> Result<Report> {
        let mut loader = Loader::new(&self.home, Purpose::Looking);
        let policy = loader.policy(&self.folder)?;
        let manifest = self.folder.join(MANIFEST_FILE);
        let package = loader.working(&manifest, Role::Manifest, Fetch::Never)?;
        let package = package.map(|version| Layer::new(manifest, String::new(), version, None, false));
        let layers: Vec<&Layer> = policy.layers().iter().chain(&package).filter(|layer| layer.path.exists()).collect();
        let known = Known::load(self);
        let mut report = Report { problems: Vec::new(), summary: Vec::new() };
        for layer in &layers {
            report.problems.extend(problems_of_rules(&layer.path, &layer.working));
            report.problems.extend(problems_of_lock(layer, false)?);
            report.problems.extend(known.doubts_about(layer, &policy));
            report.problems.extend(self.problems_of_secrets(layer));
            for name in layer.working.document.servers.keys() {
                if let Err(twice @ NoCommand::DefinedTwice([_, later])) =
                    policy.server(name, Start::Configured).command()
                    && later == layer.path
                {
                    report.problems.push(Problem::new(Severity::Error, later, None, twice.explain(name)));
                }
            }
            let rules = || layer.working.documents().flat_map(|(_, document)| &document.rules);
            let (count, examples) = (rules().count(), rules().map(|rule| rule.example_count()).sum::<usize>());
            let (file, packages) = (layer.path.display(), layer.working.packages.len());
            let unread = Some(layer.working.failures().count()).filter(|count| *count > 0);
            let unread =
                unread.map(|count| format!(", of which {count} not fetched and so not checked")).unwrap_or_default();
            report.summary.push(format!(
                "{file} is valid (packages: {packages}{unread}, rules: {count}, examples run: {examples})"
            ));
        }
        if package.is_none() && policy.projects().iter().all(|layer| layer.is_deleted) {
            report.summary.push(NO_PROJECT.into());
        }
        Ok(report)
    }

    /// Only warnings, since a check in CI has none of the user's secrets.
    fn problems_of_secrets(&self, layer: &Layer) -> Vec<Problem> {
        let has_store = self.home.database().exists();
        let problem = |name| if has_store { self.secret(name).err() } else { Some(unusable(name, NOT_SET)) };
        let mut problems = Vec::new();
        for (server, settings) in &layer.working.document.servers {
            for problem in settings.secrets().into_iter().filter_map(problem) {
                let message = format!("calls of {server} fail the `credential` check: {problem}");
                problems.push(Problem::new(Severity::Warning, &layer.path, None, message));
            }
        }
        problems
    }
}

impl Report {
    pub fn severity(&self) -> Option<Severity> {
        self.problems.iter().map(|problem| problem.severity).max()
    }
}

/// Compiles every rule, and runs its examples.
pub(super) fn problems_of_rules(file: &Path, version: &Version) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (package, document) in version.documents().filter(|(package, _)| package.is_none_or(|it| it.failure.is_none()))
    {
        let file = file_of(file, package, MANIFEST_FILE);
        for rule in &document.rules {
            let (severity, mistakes) = match rule.flaw() {
                Some(flaw) => (Severity::Error, vec![flaw]),
                None => (Severity::Failure, rule.failed_examples()),
            };
            problems.extend(mistakes.into_iter().map(|it| Problem::new(severity, &file, Some(it.line), it.problem)));
        }
    }
    problems
}

/// The policy file itself, or the file `name` of one of its packages.
pub(super) fn file_of(file: &Path, package: Option<&Package>, name: &str) -> PathBuf {
    match package {
        None => file.into(),
        Some(Package { folder: Some(folder), .. }) => folder.join(name),
        Some(package) => format!("{name} of package {}", package.name).into(),
    }
}

impl Problem {
    pub(super) fn new(severity: Severity, file: &Path, line: Option<usize>, message: String) -> Self {
        Self { severity, file: file.display().to_string(), line, message }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        write!(out, "{}: {}: {line}{}", self.severity, self.file, self.message)
    }
}
