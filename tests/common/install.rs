//! Installs pinned packages under `target/`, once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A folder under `target/tmp`, which no other process changes while this exists.
pub(crate) struct Installer {
    pub(crate) folder: PathBuf,
    _lock: File,
}

impl Installer {
    /// Starts with a copy of the files in `sources`, since Node.js looks for packages beside the script.
    pub(crate) fn new(name: &str, sources: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&folder).unwrap();
        // Some test runners give each test its own process.
        let lock = File::create(folder.join("lock")).unwrap();
        lock.lock().unwrap();

        let sources = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(sources)).unwrap();
        for source in sources.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            let copy = folder.join(source.file_name());
            // Another process may be reading the copy.
            if !same_content(&source.path(), &copy) {
                fs::copy(source.path(), copy).unwrap();
            }
        }
        Self { folder, _lock: lock }
    }

    pub(crate) fn npm_packages(&self) -> Result<(), String> {
        let npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"];
        self.once("package-lock.json", "Node.js 26 or later, with npm", &[&npm])
    }

    /// Runs `commands` unless they have already succeeded with the file `pins` as it is now.
    pub(crate) fn once(&self, pins: &str, needs: &str, commands: &[&[&str]]) -> Result<(), String> {
        let (wanted, done) = (self.folder.join(pins), self.folder.join(format!("{pins}.installed")));
        if same_content(&wanted, &done) {
            return Ok(());
        }
        fs::write(&done, "").unwrap();
        for command in commands {
            let cause = match Command::new(command[0]).args(&command[1..]).current_dir(&self.folder).output() {
                Ok(output) if output.status.success() => continue,
                Ok(output) => String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
                Err(error) => error.to_string(),
            };
            return Err(format!("These tests need {needs}. `{}` failed: {cause}", command.join(" ")));
        }
        fs::copy(wanted, done).unwrap();
        Ok(())
    }
}

fn same_content(source: &Path, copy: &Path) -> bool {
    fs::read(copy).is_ok_and(|content| content == fs::read(source).unwrap())
}
