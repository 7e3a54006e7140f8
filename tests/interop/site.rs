//! One server in a temporary folder, with a nodgate home of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::agent::{Agent, Sdk};
use crate::common::packages::reference_server;
use crate::common::service::Service;

const NODGATE: &str = env!("CARGO_BIN_EXE_nodgate");

pub(crate) struct Site {
    name: &'static str,
    command: Vec<String>,
    /// The running server, if it is not on stdio.
    remote: Option<Service>,
    route: Route,
    home: TempDir,
    /// The server's working folder, without symbolic links, as the server reports it.
    files: PathBuf,
    _files: TempDir,
}

/// How a client reaches nodgate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    Run,
    /// The gateway's `/mcp/NAME`.
    Serve,
    /// The gateway's `/mcp`.
    Combined,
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
        let path = files.path().canonicalize().unwrap();
        Self { name, command, remote: None, route: Route::Run, home, files: path, _files: files }
    }

    /// `command` starts a server that listens at `/mcp`.
    pub(crate) fn remote(name: &'static str, command: Vec<String>) -> Self {
        let remote = Some(Service::start(Command::new(&command[0]).args(&command[1..])));
        Self { remote, ..Self::new(name, command) }
    }

    /// It comes before any setting, since the gateway finds its servers in the policy, which this writes.
    pub(crate) fn by(self, route: Route) -> Self {
        if route != Route::Run {
            let entry = match &self.remote {
                Some(remote) => format!("url = {:?}", remote.url("/mcp")),
                None => format!("command = {:?}\nargs = {:?}", self.command[0], &self.command[1..]),
            };
            fs::write(self.home.path().join("nodgate.toml"), format!("[servers.{}]\n{entry}\n", self.name)).unwrap();
        }
        Self { route, ..self }
    }

    pub(crate) fn files(&self) -> &Path {
        &self.files
    }

    /// Connects a client to the server through nodgate.
    pub(crate) fn gated(&self, sdk: &Sdk, capabilities: &[&str]) -> Agent {
        let path = match self.route {
            Route::Run => return Agent::connect(sdk, &self.launch(&self.run_command()), capabilities),
            Route::Serve => format!("/mcp/{}", self.name),
            Route::Combined => "/mcp".into(),
        };
        let token = self.nodgate(&["tokens", "create", "sdk", "--level", "everything"]);
        let gateway = Service::start(&mut self.command(&["serve", "--listen", "127.0.0.1:0"]));
        let server = json!({ "url": gateway.url(&path), "token": token.trim_end() });
        let mut agent = Agent::connect(sdk, &server, capabilities);
        agent.gateway = Some(gateway);
        agent
    }

    pub(crate) fn direct(&self, sdk: &Sdk, capabilities: &[&str]) -> Agent {
        Agent::connect(sdk, &self.launch(&self.command), capabilities)
    }

    /// Runs a command as the user would in a terminal, and gives its output.
    pub(crate) fn nodgate(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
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

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(NODGATE);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).current_dir(&self.files);
        command.arg("--home").arg(self.home.path()).args(args);
        command
    }

    fn run_command(&self) -> Vec<String> {
        let run = [NODGATE, "--home", self.home.path().to_str().unwrap(), "run", self.name].map(String::from);
        match &self.remote {
            Some(remote) => [&run[..], &["--url".into(), remote.url("/mcp")]].concat(),
            None => [&run[..], &["--".into()], &self.command].concat(),
        }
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
