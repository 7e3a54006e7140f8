//! The official SDKs and reference servers, as pinned in `tests/interop/sdk`.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::install::Installer;

/// For `node --require`.
pub(crate) const LOOPBACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/common/loopback.cjs");

/// A failure is kept, so that every test reports its cause.
static FOLDER: LazyLock<Result<PathBuf, String>> = LazyLock::new(install);

/// The command that runs a Node.js script, given by its path in the installed folder.
pub(crate) fn node(script: &str) -> Vec<String> {
    vec!["node".into(), installed(script)]
}

/// The same for a Python script.
pub(crate) fn python(script: &str) -> Vec<String> {
    vec![interpreter(), installed(script)]
}

/// A Python that has the SDK.
pub(crate) fn interpreter() -> String {
    installed("venv/bin/python")
}

pub(crate) fn reference_server(name: &str) -> Vec<String> {
    node(&format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js"))
}

fn installed(path: &str) -> String {
    let folder = FOLDER.as_ref().unwrap_or_else(|failure| panic!("{failure}"));
    folder.join(path).to_str().unwrap().into()
}

fn install() -> Result<PathBuf, String> {
    let installer = Installer::new("interop", "tests/interop/sdk");
    installer.npm_packages()?;
    let venv = ["python3", "-m", "venv", "--clear", "venv"];
    let pip = ["venv/bin/python", "-m", "pip", "install", "--quiet", "--requirement", "requirements.txt"];
    installer.once("requirements.txt", "Python 3.11 or later, with venv", &[&venv, &pip])?;
    Ok(installer.folder)
}
