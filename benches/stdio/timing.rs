//! Timing a kind of call through whatever stands in front of its server.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::agent::Agent;
use crate::common::gated::{Gated, SERVER_NAME};
use crate::common::work::Work;

impl Work {
    /// The yardstick: like nodgate, it adds one hop each way.
    pub(crate) fn pipe(&self) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"cat | "$@" | cat"#, "sh"]).args(&self.server);
        shell
    }

    pub(crate) fn time_calls(&self, command: &mut Command) -> Result<Vec<Duration>> {
        self.in_session(command, |agent| self.repeat(|number| self.call(agent, number)))
    }

    pub(crate) fn time_start(&self, command: &mut Command) -> Result<Duration> {
        let began = Instant::now();
        self.in_session(command, |agent| self.call(agent, 0).map(|_| began.elapsed()))
    }

    pub(crate) fn in_session<T>(&self, command: &mut Command, act: impl FnOnce(&mut Agent) -> Result<T>) -> Result<T> {
        let mut agent = Agent::start(command, self.era)?;
        let done = act(&mut agent)?;
        agent.leave().map(|()| done)
    }

    /// Runs one round of `call`, and gives the times that follow the warm-up.
    pub(crate) fn repeat(&self, call: impl FnMut(usize) -> Result<Duration>) -> Result<Vec<Duration>> {
        let mut times: Vec<Duration> = (0..self.calls_with_warm_up()).map(call).collect::<Result<_>>()?;
        Ok(times.split_off(times.len() - self.calls))
    }

    pub(crate) fn call(&self, agent: &mut Agent, number: usize) -> Result<Duration> {
        let text = agent.run(self.tool, serde_json::from_str(&(self.arguments)(number))?)?;
        ensure!(text == self.result, "not the server's result: {text:.200}");
        Ok(agent.waited)
    }
}

impl Gated {
    pub(crate) fn time_calls(&mut self, work: &Work) -> Result<Vec<Duration>> {
        work.time_calls(&mut self.command(work, work.calls_with_warm_up()))
    }

    pub(crate) fn time_start(&mut self, work: &Work) -> Result<Duration> {
        work.time_start(&mut self.command(work, 1))
    }

    /// The command that gates the work's server, for a session that will make `calls` calls.
    pub(crate) fn command(&mut self, work: &Work, calls: usize) -> Command {
        self.calls += calls;
        let mut command = self.nodgate(&["run", SERVER_NAME, "--"]);
        command.args(&work.server);
        command
    }

    pub(crate) fn grant(&self, work: &Work) -> Result<()> {
        self.succeed(&["grants", "add", SERVER_NAME, work.tool]).map(drop)
    }
}
