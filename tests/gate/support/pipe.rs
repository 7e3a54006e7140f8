//! An agent on the standard input and output of `nodgate run`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::channel;

use rustix::process::{Pid, Signal, kill_process};

use super::agent::{Agent, Era, Wire};

pub(crate) struct Pipe {
    pub(crate) process: Child,
    input: Option<ChildStdin>,
}

impl Agent<Pipe> {
    pub(crate) fn start(command: Command, era: Era) -> Self {
        let mut agent = Self::spawn(command, era);
        agent.greet();
        agent
    }

    /// Like some real agents, it never reads standard error.
    pub(crate) fn spawn(mut command: Command, era: Era) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, output) = channel();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().try_for_each(|line| lines.send(line.unwrap())));
        let input = process.stdin.take();
        Self::on(Pipe { process, input }, output, era)
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    pub(crate) fn leave(&mut self) -> ExitStatus {
        self.close_input();
        self.process.wait().unwrap()
    }

    pub(crate) fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Pipe {
    pub(crate) fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }
}

impl Wire for Pipe {
    fn send_line(&mut self, line: String) {
        self.send_bytes((line + "\n").as_bytes());
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // Not killed, since the last call's outcome may still be on its way to the record.
        if self.process.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = (kill_process(Pid::from_child(&self.process), Signal::TERM), self.process.wait());
        }
    }
}
