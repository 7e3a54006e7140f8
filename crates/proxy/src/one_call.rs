//! One call from the command line. It is an agent's whole session in small, so it meets all that an agent's call does.

use std::sync::Arc;

use nodgate_gate::{Error, Gate, Outcome, Result, Server};
use nodgate_json::{Object, quote};
use nodgate_mcp::message::{self, METHOD_NOT_FOUND};
use nodgate_mcp::{Channel, Frame, Peer, Reader, Writer, method};

use crate::exchange::DECISION;
use crate::{calls, own, stdio};

pub struct CallResult {
    /// The `result` as it came.
    pub json: String,
    /// Each block of its content: the text, or the JSON of any other kind. With no content, the whole result.
    pub blocks: Vec<String>,
    pub is_error: bool,
    pub is_refusal: bool,
    /// The request that waits for an answer.
    pub request: Option<String>,
}

/// `arguments` are a JSON object on one line.
pub async fn call_once(gate: Arc<Gate>, server: Arc<Server>, tool: &str, arguments: &str) -> Result<CallResult> {
    let ((our_end, to_session), (from_session, their_end)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
    let peer = Peer::new(Channel::Lines(Writer::new(our_end)), "call".into());
    tokio::spawn(listen(peer.clone(), Reader::new(from_session)));
    let serving = stdio::serve(gate, server, Reader::new(to_session), Writer::new(their_end));
    let calling = async {
        let reply = converse(&peer, tool, arguments).await;
        peer.hang_up().await;
        reply
    };
    let (served, reply) = tokio::join!(serving, calling);
    served.and(reply).map(|reply| CallResult::of(&reply))
}

async fn converse(peer: &Peer, tool: &str, arguments: &str) -> Result<Frame> {
    let ask = async |name: &str, params: Object<'_>| {
        let id = peer.fresh_id();
        let reply = peer.ask(&id, message::request(&id, name, params), std::future::pending()).await;
        let reply = reply.map_err(|failure| Error::Refused(failure.to_string()))?;
        reply.error_message().map_or(Ok(reply), |message| Err(Error::Refused(message)))
    };
    ask(method::INITIALIZE, own::greeting("{}")).await?;
    peer.tell(message::notification(method::INITIALIZED, Object::default())).await;
    match tool {
        method::READ_RESOURCE | method::GET_PROMPT => ask(tool, Object::parse(arguments).unwrap_or_default()).await,
        _ => ask(method::CALL_TOOL, Object::default().with("name", quote(tool)).with("arguments", arguments)).await,
    }
}

async fn listen(peer: Arc<Peer>, mut reader: Reader) {
    while let Some(message) = reader.next().await {
        let Ok(frame) = message else { continue };
        match (frame.method(), frame.id().cloned()) {
            (None, Some(id)) => peer.resolve(&id, Ok(frame)),
            (Some(method::PING), Some(id)) => peer.tell(message::result(&id, Object::default())).await,
            (Some(_), Some(id)) => {
                peer.tell(message::error(Some(&id), METHOD_NOT_FOUND, "`nodgate call` takes no requests", None)).await;
            }
            (_, None) => {}
        }
    }
    peer.fall_silent();
}

impl CallResult {
    fn of(reply: &Frame) -> Self {
        let text_of = |block: &str| Some(nodgate_json::lossy_text(Object::parse(block)?.get("text")?)?.into_owned());
        let content = reply.field("content").and_then(nodgate_json::items).filter(|blocks| !blocks.is_empty());
        let json = reply.body().to_string();
        let blocks = content.unwrap_or(vec![&json]).into_iter().map(|block| text_of(block).unwrap_or(block.into()));
        let meta = reply.object("_meta");
        Self {
            blocks: blocks.collect(),
            is_error: calls::outcome(reply) == Outcome::Error,
            is_refusal: meta.get(DECISION).is_some(),
            request: meta.object(DECISION).text("request").map(Into::into),
            json,
        }
    }
}
