//! One kept-alive connection, with one call in flight at a time.
//!
//! It shares the cores with what it measures, so it does little: a slow client would flatter the slower side.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::{HeaderMap, Request, Uri, header};
use hyper_util::rt::TokioIo;
use nodgate_mcp::{Era, LEGACY_VERSIONS, MODERN_VERSION, meta, method};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::net::TcpStream;

use crate::common::work::Work;

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";

pub(crate) struct Client {
    sender: http1::SendRequest<Full<Bytes>>,
    path: Uri,
    headers: HeaderMap,
    /// What follows the arguments in each call's `params`.
    meta: String,
    /// The result's text, as JSON.
    expected: String,
}

#[derive(Deserialize)]
struct Reply<'a> {
    id: usize,
    #[serde(borrow)]
    result: Content<'a>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    content: [Text<'a>; 1],
}

#[derive(Deserialize)]
struct Text<'a> {
    #[serde(borrow)]
    text: &'a RawValue,
}

impl Client {
    pub(crate) async fn connect(url: &Uri, token: &str, work: &Work) -> Result<Self> {
        let address = url.authority().context("the URL has no host")?.as_str();
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(connection);
        let headers = HeaderMap::from_iter([
            (header::HOST, address.parse()?),
            (header::AUTHORIZATION, format!("Bearer {token}").parse()?),
            (header::CONTENT_TYPE, "application/json".parse()?),
            (header::ACCEPT, "application/json, text/event-stream".parse()?),
        ]);
        let (path, expected) = (url.path().parse()?, serde_json::to_string(&work.result)?);
        let mut client = Self { sender, path, headers, meta: String::new(), expected };
        match work.era {
            Era::Legacy => client.begin_session().await?,
            Era::Modern => client.introduce_calls(work.tool)?,
        }
        Ok(client)
    }

    /// Gives the time from sending the call to the end of its reply, which must be the server's result.
    pub(crate) async fn call(&mut self, work: &Work, id: usize) -> Result<Duration> {
        let (tool, arguments, meta) = (work.tool, (work.arguments)(id), &self.meta);
        let call = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}{meta}}}}}"#
        );
        let sent = Instant::now();
        let body = self.post(call).await?;
        let waited = sent.elapsed();

        let is_expected = |Reply { id: answered, result: Content { content: [Text { text }] } }| {
            answered == id && text.get() == self.expected
        };
        let is_right = serde_json::from_slice(message_in(&body)).is_ok_and(is_expected);
        ensure!(is_right, "not the server's result: {:.400}", String::from_utf8_lossy(&body));
        Ok(waited)
    }

    async fn begin_session(&mut self) -> Result<()> {
        let info = json!({ "name": "nodgate-bench", "version": "1" });
        let hello = json!({ "protocolVersion": LEGACY_VERSIONS[0], "capabilities": {}, "clientInfo": info });
        self.post(
            json!({ "jsonrpc": "2.0", "id": "hello", "method": method::INITIALIZE, "params": hello }).to_string(),
        )
        .await?;
        self.headers.insert(VERSION, LEGACY_VERSIONS[0].parse()?);
        self.post(json!({ "jsonrpc": "2.0", "method": method::INITIALIZED }).to_string()).await.map(drop)
    }

    fn introduce_calls(&mut self, tool: &str) -> Result<()> {
        self.meta = format!(r#","_meta":{}"#, json!({ meta::VERSION: MODERN_VERSION, meta::CAPABILITIES: {} }));
        for (name, value) in [(VERSION, MODERN_VERSION), ("mcp-method", method::CALL_TOOL), ("mcp-name", tool)] {
            self.headers.insert(name, value.parse()?);
        }
        Ok(())
    }

    async fn post(&mut self, message: String) -> Result<Bytes> {
        let mut request = Request::post(&self.path).body(message.into())?;
        request.headers_mut().clone_from(&self.headers);
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        ensure!(head.status.is_success(), "HTTP {}: {}", head.status, String::from_utf8_lossy(&body));
        if let Some(session) = head.headers.get(SESSION) {
            self.headers.insert(SESSION, session.clone());
        }
        Ok(body)
    }
}

/// The body itself, or the data of its last event.
fn message_in(body: &[u8]) -> &[u8] {
    if body.starts_with(b"{") {
        return body;
    }
    body.rsplit(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"data:")).unwrap_or(body)
}
