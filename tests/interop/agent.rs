//! An official SDK client in a child process, which the test drives with one JSON object a line.
//!
//! The script reads `{"request"}`, to send, and `{"answer"}`, for the oldest request that it was asked. It writes
//! `{"result"}` or `{"error"}` on connecting and for each request, `{"asked"}` for a request to the client, and
//! `{"notice"}` for a notification.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::packages;
use crate::common::service::Service;

/// Turns a hang into a failure. Nothing that passes waits for it.
const PATIENCE: Duration = Duration::from_mins(2);

/// A client script, and the era that it tries first.
#[derive(Clone)]
pub(crate) struct Sdk {
    command: Vec<String>,
    pub(crate) modern: bool,
}

pub(crate) struct Agent {
    script: Child,
    lines: Receiver<String>,
    notices: Vec<Value>,
    /// What the client learned on connecting: `modern`, `serverInfo`, `capabilities` and `instructions`.
    pub(crate) greeting: Value,
    /// Ends after the client, as `nodgate run` does.
    pub(crate) gateway: Option<Service>,
}

/// What came of one request.
#[derive(Debug)]
pub(crate) struct Reply {
    /// `{"result"}` or `{"error"}`.
    pub(crate) body: Value,
    /// The requests that the client was asked meanwhile, each with `id`, `method` and `params`.
    pub(crate) asked: Vec<Value>,
}

impl Sdk {
    pub(crate) fn typescript_v1() -> Self {
        Self { command: [packages::node("client.js"), vec!["v1".into()]].concat(), modern: false }
    }

    pub(crate) fn typescript_v2() -> Self {
        Self { command: [packages::node("client.js"), vec!["v2".into()]].concat(), modern: false }
    }

    pub(crate) fn typescript_v2_modern() -> Self {
        Self { modern: true, ..Self::typescript_v2() }
    }

    pub(crate) fn python() -> Self {
        Self { command: packages::python("client.py"), modern: true }
    }
}

impl Agent {
    /// `server` is the SDKs' own description of a stdio server: `command`, `args`, `env` and `cwd`.
    /// Or it has a `url` and a `token`.
    pub(crate) fn connect(sdk: &Sdk, server: &Value, capabilities: &[&str]) -> Self {
        let capabilities: Value = capabilities.iter().map(|name| (*name, json!({}))).collect();
        let mut script = Command::new(&sdk.command[0])
            .args(&sdk.command[1..])
            .arg(json!({ "server": server, "capabilities": capabilities, "modern": sdk.modern }).to_string())
            .env("no_proxy", "*")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdout, stderr) = (script.stdout.take().unwrap(), script.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|l| sender.send(l)));
        #[expect(clippy::print_stderr, reason = "the harness keeps this, and shows it only if the test fails")]
        thread::spawn(move || BufReader::new(stderr).lines().map_while(Result::ok).for_each(|l| eprintln!("{l}")));

        let mut agent = Self { script, lines, notices: Vec::new(), greeting: Value::Null, gateway: None };
        agent.greeting = agent.reply(&[]).result().clone();
        agent
    }

    /// Sends a request, and gives `answers` in turn to what the client is asked meanwhile. All must be used.
    pub(crate) fn request(&mut self, method: &str, params: &Value, answers: &[Value]) -> Reply {
        self.send(&json!({ "request": { "method": method, "params": params } }));
        self.reply(answers)
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: &Value, answers: &[Value]) -> Reply {
        self.request("tools/call", &json!({ "name": tool, "arguments": arguments }), answers)
    }

    /// The SDKs check a result against its tool's output schema only once they have listed the tool.
    pub(crate) fn list_tools(&mut self) -> Vec<Value> {
        self.request("tools/list", &json!({}), &[]).result()["tools"].as_array().unwrap().clone()
    }

    /// Waits for the next notification with this method, and gives its parameters.
    pub(crate) fn notice(&mut self, method: &str) -> Value {
        loop {
            if let Some(position) = self.notices.iter().position(|notice| notice["method"] == method) {
                return self.notices.remove(position)["params"].take();
            }
            let line = self.receive();
            assert!(line.get("notice").is_some(), "expected {method}, got {line}");
        }
    }

    /// Waits for a request that the server sends of its own accord, answers it, and gives its method.
    pub(crate) fn answer_next(&mut self, answer: &Value) -> Value {
        let mut line = self.receive_past_notices();
        self.send(&json!({ "answer": answer }));
        line["asked"]["method"].take()
    }

    fn reply(&mut self, answers: &[Value]) -> Reply {
        let (mut answers, mut asked) = (answers.iter(), Vec::new());
        loop {
            let line = self.receive_past_notices();
            let Some(request) = line.get("asked") else {
                assert!(answers.next().is_none(), "the client was asked only {asked:?} before {line}");
                return Reply { body: line, asked };
            };
            let answer = answers.next().unwrap_or_else(|| panic!("the client was also asked {request}"));
            self.send(&json!({ "answer": answer }));
            asked.push(request.clone());
        }
    }

    fn send(&mut self, line: &Value) {
        self.script.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).unwrap_or_else(|why| panic!("the client said nothing: {why}"));
        let line: Value = serde_json::from_str(&line).unwrap();
        self.notices.extend(line.get("notice").cloned());
        line
    }

    fn receive_past_notices(&mut self) -> Value {
        loop {
            let line = self.receive();
            if line.get("notice").is_none() {
                return line;
            }
        }
    }
}

/// The script closes its session when its input ends, so the record is complete after this.
impl Drop for Agent {
    fn drop(&mut self) {
        if thread::panicking() {
            let _ = self.script.kill();
        }
        let status = self.script.wait().unwrap();
        assert!(thread::panicking() || status.success(), "the client ended with {status}");
    }
}

impl Reply {
    /// Fails the test if the SDK threw.
    #[track_caller]
    pub(crate) fn result(&self) -> &Value {
        assert!(self.body.get("result").is_some(), "the SDK threw: {}", self.body);
        &self.body["result"]
    }

    /// The text of a tool call that succeeded.
    #[track_caller]
    pub(crate) fn text(&self) -> &str {
        assert_ne!(self.result()["isError"], true, "the call failed: {}", self.body);
        self.result()["content"][0]["text"].as_str().unwrap()
    }

    /// nodgate's decision on a tool call that it did not run.
    #[track_caller]
    pub(crate) fn refusal(&self) -> &Value {
        assert_eq!(self.result()["isError"], true, "the call ran: {}", self.body);
        &self.result()["_meta"]["nodgate/decision"]
    }
}

/// A form, filled in.
pub(crate) fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

/// nodgate's form, filled in.
pub(crate) fn decide(decision: &str) -> Value {
    accept(json!({ "decision": decision }))
}
