//! A child process that listens on a port of its own choosing, and names it on standard error.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// Only bounds a failing test.
const PATIENCE: Duration = Duration::from_mins(1);
/// How long a service that is dropped has to end by itself.
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Service {
    /// Such as `http://127.0.0.1:4000`.
    pub(crate) origin: String,
    process: Child,
    log: Arc<Mutex<String>>,
}

impl Service {
    pub(crate) fn start(command: &mut Command) -> Self {
        let (mut service, announced) = Self::spawn(command);
        service.origin = announced.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{command:?} never listened"));
        service
    }

    /// For a program that has been told its address, and does not say when it listens.
    #[allow(dead_code, reason = "only a benchmark needs it")]
    pub(crate) fn start_at(command: &mut Command, address: &str) -> Self {
        let (mut service, _) = Self::spawn(command);
        service.origin = format!("http://{address}");
        while TcpStream::connect(address).is_err() {
            assert!(service.wait_for(Duration::from_millis(5)).is_none(), "{command:?} never listened");
        }
        service
    }

    /// Also gives each origin that it names.
    fn spawn(command: &mut Command) -> (Self, mpsc::Receiver<String>) {
        let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut process = started.unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
        let stderr = BufReader::new(process.stderr.take().unwrap());
        let service = Self { origin: String::new(), process, log: Arc::default() };

        let (log, (announce, announced)) = (service.log.clone(), mpsc::channel());
        thread::spawn(move || {
            for line in stderr.split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line) + "\n";
                log.lock().unwrap().push_str(&line);
                if let Some(origin) = line.split_whitespace().find(|word| word.contains("://127.0.0.1:")) {
                    let _ = announce.send(origin.to_owned());
                }
            }
        });
        (service, announced)
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// Such as `127.0.0.1:4000`.
    pub(crate) fn address(&self) -> &str {
        self.origin.split_once("://").unwrap().1
    }

    pub(crate) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Standard error so far.
    pub(crate) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, the id may be another's.
        if self.process.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.process), signal).unwrap();
        }
    }

    #[track_caller]
    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.wait_for(PATIENCE).unwrap_or_else(|| panic!("{} never ended", self.origin))
    }

    fn wait_for(&mut self, limit: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        while self.process.try_wait().unwrap().is_none() && start.elapsed() < limit {
            thread::sleep(Duration::from_millis(5));
        }
        self.process.try_wait().unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
        if self.wait_for(GRACE).is_none() {
            let _ = (self.process.kill(), self.process.wait());
        }
        #[expect(clippy::print_stderr, reason = "it may tell why the test failed")]
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("The last words of {}:\n{}", self.origin, lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}
