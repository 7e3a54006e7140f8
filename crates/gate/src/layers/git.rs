//! Fetching the package files of one commit with the user's own `git`, which knows their credentials.
//!
//! Nothing is checked out, so a repository's links, hooks and filters never come into play.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use encoding_rs::UTF_8;
use itertools::Itertools;
use nodgate_policy::{APPROVALS_FILE, MANIFEST_FILE, MAX_POLICY_BYTES};
use serde::{Deserialize, Serialize};

/// The package files of one commit, by their paths. This is a stored format, and can be fetched again.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Tree {
    pub(super) commit: String,
    pub(super) files: BTreeMap<String, String>,
}

/// A relative `url` is from `folder`.
pub(super) fn fetch(url: &str, rev: &str, folder: &Path) -> Result<Tree, String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("no temporary folder could be made: {error}"))?;
    let git = |args: &[&str]| run(folder, |git| git.arg("--git-dir").arg(scratch.path()).args(args));
    let shown = without_credentials(url);
    // From a folder git would copy objects unchecked, and one could then be forged under another repository's commit.
    run(folder, |git| {
        git.args(["clone", "--bare", "--no-local", "--quiet", "--template=", "--", url]).arg(scratch.path())
    })
    .map_err(|problem| format!("its repository {shown} cannot be reached: {}", problem.replace(url, &shown)))?;

    let resolve = || git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{rev}^{{commit}}")]);
    let found = match resolve() {
        // A clone holds only what a branch or tag leads to, and the one that led to a pinned commit may have moved.
        Err(_) if is_commit(rev) => git(&["fetch", "--quiet", "--", url, rev]).and_then(|_| resolve()),
        found => found,
    };
    let advice = "mend its `rev`, or run `nodgate lock --update` if that has moved";
    let found = found.map_err(|_| format!("its repository {shown} has no revision {rev}; {advice}"))?;
    read_tree(String::from_utf8_lossy(&found).trim(), git)
}

pub(super) fn is_commit(rev: &str) -> bool {
    [40, 64].contains(&rev.len()) && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// As git tells it: a colon before any slash makes a URL or `host:path`.
pub(super) fn is_relative(url: &str) -> bool {
    !url.starts_with('/') && !url.split('/').next().is_some_and(|start| start.contains(':'))
}

fn read_tree(commit: &str, git: impl Fn(&[&str]) -> Result<Vec<u8>, String>) -> Result<Tree, String> {
    let mut tree = Tree { commit: commit.into(), ..Tree::default() };
    let mut room = 4 * MAX_POLICY_BYTES;
    for entry in String::from_utf8_lossy(&git(&["ls-tree", "-r", "-l", "-z", commit])?).split('\0') {
        let Some((about, path)) = entry.split_once('\t') else { continue };
        let is_wanted = [MANIFEST_FILE, APPROVALS_FILE].iter().any(|name| Path::new(path).ends_with(name));
        let Some((_, "blob", object, size)) = about.split_whitespace().collect_tuple().filter(|_| is_wanted) else {
            continue;
        };
        let size = size.parse::<u64>().ok().filter(|size| *size <= MAX_POLICY_BYTES.min(room));
        room -=
            size.ok_or_else(|| format!("with {path}, its repository's package files are over the limit of size"))?;
        tree.files.insert(path.into(), UTF_8.decode(&git(&["cat-file", "blob", object])?).0.into_owned());
    }
    Ok(tree)
}

/// A failure is shown in CI logs, and may be recorded.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    authority.rfind('@').map_or(url.into(), |at| format!("{scheme}://{}", &rest[at + 1..]))
}

fn run(folder: &Path, add_arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Vec<u8>, String> {
    let mut git = Command::new("git");
    git.env_remove(crate::KEY_VARIABLE);
    // A URL comes from a cloned file, and the `ext` transport would run it as a command.
    add_arguments(git.current_dir(folder).args(["-c", "protocol.ext.allow=never", "--no-replace-objects"]));
    // Inside a git hook, these point at the user's own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
        git.env_remove(variable);
    }
    let output = git.stdin(Stdio::null()).output().map_err(|error| format!("git cannot be run: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8_lossy(&output.stderr).split_whitespace().join(" "))
}
