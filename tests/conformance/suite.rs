//! Installs and runs the suite, and reads its results.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde::Deserialize;
use tempfile::TempDir;

use crate::common::install::Installer;
use crate::common::packages;
use crate::common::service::Service;

const PACKAGE: &str = "node_modules/@modelcontextprotocol/conformance";
/// The version in `suite/server.txt`.
const SDK_SOURCE: &str = "mcp-2.4.1";

/// A failure is kept, so that every test reports its cause.
static INSTALLED: LazyLock<Result<PathBuf, String>> = LazyLock::new(install);

pub(crate) struct Report {
    /// The suite's own verdict, which counts only the scored scenarios.
    pub(crate) passed: bool,
    /// What it printed.
    pub(crate) output: String,
    /// The checks of each scenario, by the name of its folder of results.
    pub(crate) scenarios: BTreeMap<String, Vec<Check>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Check {
    /// Several checks of one scenario may share an id.
    pub(crate) id: String,
    pub(crate) name: String,
    /// `SUCCESS`, `FAILURE`, `WARNING`, `SKIPPED` or `INFO`.
    pub(crate) status: String,
    #[serde(default)]
    pub(crate) error_message: Option<String>,
}

/// Runs `conformance ARGS`, with its mock servers on loopback.
pub(crate) fn run(args: &[&str]) -> Report {
    let (folder, results) = (installed(), TempDir::new().unwrap());
    let mut command = Command::new("node");
    command.args(["--require", packages::LOOPBACK]).arg(folder.join(PACKAGE).join("dist/index.js"));
    let output = command.args(args).arg("--output-dir").arg(results.path()).output().unwrap();
    Report {
        passed: output.status.success(),
        output: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        scenarios: read_results(results.path()),
    }
}

/// The scored scenarios of a revision, for the `role` of `server` or `client`.
pub(crate) fn required(revision: &str, role: &str) -> Vec<String> {
    let yaml = fs::read_to_string(installed().join(format!("{PACKAGE}/requirements/{revision}.yaml"))).unwrap();
    let section = yaml.lines().skip_while(|line| *line != format!("{role}:")).skip(1);
    let section = section.take_while(|line| !line.starts_with(char::is_alphabetic));
    section.filter_map(|line| line.strip_prefix("  - ")).map(String::from).collect()
}

/// The server that the scenarios are written for, at `/mcp`. It speaks both eras.
pub(crate) fn test_server() -> Service {
    let source = installed().join(SDK_SOURCE).join("examples/servers/everything-server");
    let mut python = Command::new(packages::interpreter());
    Service::start(python.args(["-m", "mcp_everything_server", "--port", "0"]).current_dir(source))
}

impl Check {
    pub(crate) fn passed(&self) -> bool {
        self.status == "SUCCESS"
    }
}

/// A scenario's folder is named `SCENARIO-TIME`, and lies one level down if there is a slash in that.
fn read_results(folder: &Path) -> BTreeMap<String, Vec<Check>> {
    let mut scenarios = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let name = entry.file_name().into_string().unwrap();
        match fs::read(entry.path().join("checks.json")) {
            Ok(checks) => {
                let scenario = &name[..name.len() - "-2027-01-01T00-00-00-000Z".len()];
                scenarios.insert(scenario.to_owned(), serde_json::from_slice(&checks).unwrap());
            }
            Err(_) => {
                let inner = read_results(&entry.path()).into_iter();
                scenarios.extend(inner.map(|(scenario, checks)| (format!("{name}/{scenario}"), checks)));
            }
        }
    }
    scenarios
}

fn installed() -> &'static Path {
    INSTALLED.as_ref().unwrap_or_else(|failure| panic!("{failure}"))
}

fn install() -> Result<PathBuf, String> {
    let installer = Installer::new("conformance", "tests/conformance/suite");
    installer.npm_packages()?;
    let python = packages::interpreter();
    let download = [&python, "-m", "pip", "download", "--quiet", "--no-deps", "--requirement", "server.txt"];
    let unpack = ["tar", "-xzf", &format!("{SDK_SOURCE}.tar.gz")];
    installer.once("server.txt", "pip and tar", &[&download, &unpack])?;
    Ok(installer.folder)
}
