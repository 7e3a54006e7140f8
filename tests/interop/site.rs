//! One server in a temporary folder, with a nodgate home of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::agent::{Agent, Sdk};
use crate::common::packages::reference_server;

const NODGATE: &str = env!("CARGO_BIN_EXE_nodgate");

pub(crate) struct Site {
    name: &'static str,
    command: Vec<String>,
    home: TempDir,
    /// The server's working folder, without symbolic links, as the server reports it.
    files: PathBuf,
    _files: TempDir,
}

impl Site {
    pub(crate) fn filesystem() -> Self {
        let site = Self::new("filesystem", [reference_server("filesystem"), vec![".".into()]].concat());
        fs::write(site.files.join("old.txt"), "Grüße, 世界 🌍\n").unwrap();
        site
    }

    pub(crate) fn memory() -> Self {
        Self::new("memory", reference_server("memory"))
    }

    pub(crate) fn everything() -> Self {
        Self::new("everything", reference_server("everything"))
    }

    pub(crate) fn new(name: &'static str, command: Vec<String>) -> Self {
        let (home, files) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        Self { name, command, home, files: files.path().canonicalize().unwrap(), _files: files }
    }

    pub(crate) fn files(&self) -> &Path {
        &self.files
    }

    /// Connects a client to the server through `nodgate run`.
    pub(crate) fn gated(&self, sdk: &Sdk, capabilities: &[&str]) -> Agent {
        let gate = [NODGATE, "--home", self.home.path().to_str().unwrap(), "run", self.name, "--"].map(String::from);
        Agent::connect(sdk, &self.launch(&[&gate[..], &self.command].concat()), capabilities)
    }

    pub(crate) fn direct(&self, sdk: &Sdk, capabilities: &[&str]) -> Agent {
        Agent::connect(sdk, &self.launch(&self.command), capabilities)
    }

    /// Runs a command as the user would in a terminal, and gives its output.
    pub(crate) fn nodgate(&self, args: &[&str]) -> String {
        let mut command = Command::new(NODGATE);
        command.env_clear().current_dir(&self.files).arg("--home").arg(self.home.path()).args(args);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{args:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn set(&self, key: &str, value: &str) {
        self.nodgate(&["set", self.name, key, value]);
    }

    /// The record, oldest first, as `TOOL CLASS VERDICT ANSWER OUTCOME` with `-` where nobody was asked.
    ///
    /// It takes the agent because an outcome is written behind the reply, and is certain only after the session.
    pub(crate) fn record_after(&self, agent: Agent) -> Vec<String> {
        drop(agent);
        let events = self.nodgate(&["events", "--json", "--type", "verdict", "--limit", "1000"]);
        events.lines().rev().map(|line| summary(&serde_json::from_str(line).unwrap())).collect()
    }

    fn launch(&self, command: &[String]) -> Value {
        let env = json!({ "MEMORY_FILE_PATH": self.files.join("memory.jsonl") });
        json!({ "command": command[0], "args": command[1..], "env": env, "cwd": self.files })
    }
}

fn summary(event: &Value) -> String {
    let [tool, class, verdict, outcome] = ["tool", "class", "verdict", "outcome"].map(|key| event[key].as_str());
    let answer = event["consent"]["answer"].as_str();
    [tool, class, verdict, answer, outcome].map(|word| word.unwrap_or("-")).join(" ")
}
