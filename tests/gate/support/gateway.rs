//! `nodgate serve`, and an agent that reaches it over HTTP.

use std::collections::HashMap;
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{Sender, channel};

use serde_json::{Value, json};

use super::agent::{Agent, Era, Wire};
use super::http::{Request, Response};
use super::{Service, World, word};

pub(crate) struct Http {
    /// What all its requests share: the path, the token and any session.
    pub(crate) base: Request,
    messages: Sender<String>,
    /// By the id of their request.
    connections: HashMap<String, TcpStream>,
}

impl World {
    /// `nodgate serve` with these further words.
    pub(crate) fn serve(&self, words: &str) -> Service {
        let mut serve = self.nodgate();
        serve.args(["serve", "--listen", "127.0.0.1:0"]).args(words.split_whitespace());
        if !words.contains("--drain") {
            // Many tests leave a call hanging.
            serve.args(["--drain", "1s"]);
        }
        Service::start(&mut serve)
    }

    /// Takes the words after `tokens create`.
    pub(crate) fn token(&self, words: &str) -> String {
        self.cli(&format!("tokens create {words}")).stdout.trim_end().into()
    }
}

impl Service {
    pub(crate) fn at(&self, path: &str) -> Request {
        Request::new(self.address(), path)
    }

    pub(crate) fn notes(&self) -> Request {
        self.at("/mcp/notes")
    }
}

impl Request {
    #[track_caller]
    pub(crate) fn agent(self, era: Era) -> Agent<Http> {
        let (messages, output) = channel();
        let mut agent = Agent::on(Http { base: self, messages, connections: HashMap::new() }, output, era);
        let greeting = agent.greet();
        assert!(greeting["result"].is_object(), "{greeting}");
        agent
    }

    /// A POST of `message`, with the headers that its era asks for.
    pub(crate) fn carrying(self, message: &Value) -> Self {
        let (request, params) = (self.post(message), &message["params"]);
        let Some(version) = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() else { return request };
        let request = request.with("MCP-Protocol-Version", version).with("Mcp-Method", word(&message["method"]));
        params["name"]
            .as_str()
            .or(params["uri"].as_str())
            .into_iter()
            .fold(request, |it, name| it.with("Mcp-Name", name))
    }

    /// The first request of a legacy session.
    pub(crate) fn initialize(self) -> Self {
        let info = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info });
        self.post(json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }))
    }
}

impl Agent<Http> {
    /// A call with a new id, for the test to alter and send.
    pub(crate) fn draft_call(&mut self, tool: &str, arguments: Value) -> Request {
        let call = self.draft("tools/call", json!({ "name": tool, "arguments": arguments }));
        self.base.clone().carrying(&call)
    }

    /// Opens its era's stream of change notices, which is left to the test to read.
    #[track_caller]
    pub(crate) fn listen(&mut self) -> Response {
        if self.era != Era::Modern {
            let stream = self.base.clone().with("Accept", "text/event-stream").send();
            assert!(stream.is_stream(), "HTTP {}", stream.status);
            return stream;
        }
        let listen = self.draft("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
        let mut stream = self.base.clone().carrying(&listen).send();
        assert_eq!(stream.message()["method"], "notifications/subscriptions/acknowledged");
        stream
    }

    /// Closes the connection on which the request `id` awaits its reply.
    pub(crate) fn hang_up(&mut self, id: &Value) {
        self.connections[&id.to_string()].shutdown(Shutdown::Both).unwrap();
    }
}

impl Wire for Http {
    fn send_line(&mut self, line: String) {
        let message: Value = serde_json::from_str(&line).unwrap();
        let (request, messages, id) = (self.base.clone().carrying(&message), self.messages.clone(), &message["id"]);
        if id.is_null() || message["method"].is_null() {
            assert_eq!(request.send().status, 202, "{message}");
        } else if message["method"] == "initialize" {
            let response = request.send();
            if let Some(session) = response.header("Mcp-Session-Id") {
                let version = word(&message["params"]["protocolVersion"]);
                self.base = self.base.clone().with("Mcp-Session-Id", session).with("MCP-Protocol-Version", version);
            }
            relay(response, id, &messages);
        } else {
            let (socket, id) = (request.begin(), id.clone());
            self.connections.insert(id.to_string(), socket.try_clone().unwrap());
            std::thread::spawn(move || Response::read(socket).map(|response| relay(response, &id, &messages)));
        }
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        self.connections.values().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }
}

/// A failure that does not name its request is made into one that does, so that the test need not wait to see it.
fn relay(mut response: Response, id: &Value, messages: &Sender<String>) {
    while let Some(text) = response.next_text() {
        let is_named = || serde_json::from_str::<Value>(&text).is_ok_and(|message| message["id"] == *id);
        let failure = || json!({ "id": id, "error": { "message": format!("HTTP {}: {text}", response.status) } });
        let _ = messages.send(if response.status == 200 || is_named() { text } else { failure().to_string() });
    }
}
