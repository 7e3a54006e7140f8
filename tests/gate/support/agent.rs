//! An agent that says exactly what a test tells it to, in either era.

use std::ops::{Deref, DerefMut};
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use super::PATIENCE;
use super::pipe::Pipe;

/// The eras, each with forms.
pub(crate) const ERAS: [Era; 2] = [Era::Legacy, Era::Modern];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    Legacy,
    Modern,
    /// Legacy, without forms.
    Formless,
    /// Legacy, as Claude Desktop.
    Desktop,
}

/// What carries an agent's messages to nodgate.
pub(crate) trait Wire {
    fn send_line(&mut self, line: String);
}

pub(crate) struct Agent<W = Pipe> {
    pub(crate) era: Era,
    /// Goes into the `_meta` of each request.
    pub(crate) meta: Value,
    /// What came while something else was awaited, as it was written.
    pub(crate) unread: Vec<String>,
    wire: W,
    output: Receiver<String>,
    requests: Vec<Value>,
}

#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub(crate) message: String,
    pub(crate) values: Vec<String>,
    /// The request or result that brought it.
    pub(crate) carrier: Value,
}

pub(crate) fn accept(decision: &str) -> Value {
    json!({ "action": "accept", "content": { "decision": decision } })
}

impl<W: Wire> Agent<W> {
    /// `output` brings each message from nodgate.
    pub(super) fn on(wire: W, output: Receiver<String>, era: Era) -> Self {
        Self { era, meta: json!({}), unread: Vec::new(), wire, output, requests: Vec::new() }
    }

    pub(crate) fn greet(&mut self) -> Value {
        let capabilities = if self.era == Era::Formless { json!({}) } else { json!({ "elicitation": {} }) };
        if self.era == Era::Modern {
            self.meta["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
            self.meta["io.modelcontextprotocol/clientCapabilities"] = capabilities;
            return self.request("server/discover", json!({}));
        }
        let info = json!({ "name": if self.era == Era::Desktop { "claude-ai" } else { "test" }, "version": "1" });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info });
        let reply = self.request("initialize", params);
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        reply
    }

    pub(crate) fn send(&mut self, line: impl ToString) {
        self.wire.send_line(line.to_string());
    }

    /// A request with a new id, not yet sent.
    pub(crate) fn draft(&mut self, method: &str, mut params: Value) -> Value {
        if self.meta != json!({}) {
            params["_meta"] = self.meta.clone();
        }
        self.requests.push(json!({ "jsonrpc": "2.0", "id": self.requests.len(), "method": method, "params": params }));
        self.requests.last().unwrap().clone()
    }

    /// Sends a request, and gives its id.
    pub(crate) fn begin(&mut self, method: &str, params: Value) -> Value {
        let request = self.draft(method, params);
        self.send(&request);
        request["id"].clone()
    }

    pub(crate) fn begin_call(&mut self, tool: &str, arguments: Value) -> Value {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// Sends calls in one write, and gives their ids.
    pub(crate) fn begin_together(&mut self, calls: &[(&str, Value)]) -> Vec<Value> {
        let draft = |(tool, arguments): &(&str, Value)| {
            self.draft("tools/call", json!({ "name": tool, "arguments": arguments }))
        };
        let requests: Vec<Value> = calls.iter().map(draft).collect();
        self.send(requests.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        requests.iter().map(|request| request["id"].clone()).collect()
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply(&id)
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub(crate) fn tool_names(&mut self) -> Vec<String> {
        let list = self.request("tools/list", json!({}));
        list["result"]["tools"].as_array().unwrap().iter().map(|tool| super::word(&tool["name"]).into()).collect()
    }

    pub(crate) fn cancel(&mut self, id: &Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    }

    pub(crate) fn reply(&mut self, id: &Value) -> Value {
        self.next(|message| message["id"] == *id && message["method"].is_null())
    }

    pub(crate) fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        serde_json::from_str(&self.next_line(is_wanted)).unwrap()
    }

    /// The next line from nodgate, as it was written.
    pub(crate) fn raw_line(&self) -> String {
        self.output.recv_timeout(PATIENCE).unwrap_or_else(|end| panic!("{end}, with only these: {:#?}", self.unread))
    }

    fn next_line(&mut self, is_wanted: impl Fn(&Value) -> bool) -> String {
        for index in 0.. {
            if index == self.unread.len() {
                self.unread.push(self.raw_line());
            }
            if is_wanted(&serde_json::from_str(&self.unread[index]).unwrap()) {
                return self.unread.remove(index);
            }
        }
        unreachable!()
    }

    /// The next of nodgate's forms.
    pub(crate) fn form(&mut self) -> Form {
        let params = |message: &Value| match message["method"].as_str() {
            Some("elicitation/create") => message["params"].clone(),
            _ => message["result"]["inputRequests"]["nodgate"]["params"].clone(),
        };
        let values = |message: &Value| params(message)["requestedSchema"]["properties"]["decision"]["enum"].clone();
        let carrier = self.next(|message| values(message).is_array());
        let message = super::word(&params(&carrier)["message"]).into();
        Form { message, values: serde_json::from_value(values(&carrier)).unwrap(), carrier }
    }

    /// Responds to a form. Gives the id under which the call `id` now awaits its reply.
    pub(crate) fn respond(&mut self, id: &Value, form: &Form, response: Value) -> Value {
        if self.era != Era::Modern {
            self.send(json!({ "jsonrpc": "2.0", "id": form.carrier["id"], "result": response }));
            return id.clone();
        }
        self.repeat(&form.carrier, json!({ "nodgate": response }))
    }

    /// Repeats the call that got this `input_required` reply, and gives the new id.
    pub(crate) fn repeat(&mut self, reply: &Value, responses: Value) -> Value {
        let request = self.requests[reply["id"].as_u64().unwrap() as usize].clone();
        let mut params = request["params"].clone();
        (params["requestState"], params["inputResponses"]) = (reply["result"]["requestState"].clone(), responses);
        self.begin(super::word(&request["method"]), params)
    }

    /// Makes a call that brings a form, and responds to that. Gives the form and the call's reply.
    pub(crate) fn call_and_respond(&mut self, tool: &str, arguments: Value, response: Value) -> (Form, Value) {
        let id = self.begin_call(tool, arguments);
        let form = self.form();
        let id = self.respond(&id, &form, response);
        (form, self.reply(&id))
    }

    /// Waits for the form of a call that the server was told to `elicit` in, answers it, and gives the call's reply.
    pub(crate) fn answer_servers_form(&mut self, id: &Value, answer: &str) -> Value {
        if self.era == Era::Modern {
            let paused = self.reply(id);
            let id = self.repeat(&paused, json!({ "theirs": accept(answer) }));
            return self.reply(&id);
        }
        let form = self.next(|message| message["params"]["message"] == "Sure?");
        self.send(json!({ "jsonrpc": "2.0", "id": form["id"], "result": accept(answer) }));
        self.reply(id)
    }

    /// Whether a call brings a form. It is denied if so.
    pub(crate) fn is_asked(&mut self, tool: &str) -> bool {
        let id = self.begin_call(tool, json!({}));
        let first = self.next_line(|message| message["id"] == id || message["method"] == "elicitation/create");
        if !first.contains("requestedSchema") {
            assert_eq!(super::fate(&serde_json::from_str(&first).unwrap()), "ran");
            return false;
        }
        self.unread.push(first);
        let form = self.form();
        let id = self.respond(&id, &form, accept("deny"));
        self.reply(&id);
        true
    }
}

impl<W> Deref for Agent<W> {
    type Target = W;

    fn deref(&self) -> &W {
        &self.wire
    }
}

impl<W> DerefMut for Agent<W> {
    fn deref_mut(&mut self) -> &mut W {
        &mut self.wire
    }
}
