//! Sorting what the server sends.

use std::sync::Arc;

use nodgate_gate::{Outcome, visible};
use nodgate_json::Object;
use nodgate_mcp::message::{self, METHOD_NOT_FOUND};
use nodgate_mcp::{Broken, Failure, Frame, Id, Lane, Problem, Reader, Reply, ServerProcess, Turn, log, method};

use crate::exchange::Exchange;
use crate::housekeeping::finish;
use crate::link::Link;
use crate::session::Session;
use crate::{calls, sampling};

/// Listens for as long as this run of a local server lasts.
pub(crate) async fn listen(link: Arc<Link>, mut reader: Reader, process: ServerProcess) {
    let (server, mut has_chattered) = (&link.server.name, false);
    while let Some(line) = reader.next().await {
        if let Some(problem) = receive(&link, line, None).await
            && !std::mem::replace(&mut has_chattered, true)
        {
            let problem = visible(&link.redact(&problem.to_string())).to_string();
            log::note(format_args!("dropping output of {server} that is not a message: {problem}"));
        }
    }
    let is_unasked = !link.is_down() && link.session.upgrade().is_some_and(|it| !it.agent.leaving.is_cancelled());
    link.give_up();
    link.hang_up().await;
    if let Ok(status) = process.wait().await
        && is_unasked
    {
        log::note(format_args!("{server} has stopped ({status}), and is started again at the next call"));
    }
}

/// `lane` is that of the request on whose stream it came. Gives what is wrong with a line that was never a message.
pub(crate) async fn receive(link: &Arc<Link>, line: Result<Frame, Broken>, lane: Option<&Lane>) -> Option<Problem> {
    let mut chatter = None;
    for message in messages_in(line) {
        match message {
            Ok(frame) => sort(link, frame, lane).await,
            Err(broken) if reject(link, &broken) => {}
            Err(broken) => chatter = Some(broken.problem),
        }
    }
    chatter
}

/// A batch holds several. A line of a JSON log holds none, though it may well have an `id` or a `method`.
fn messages_in(line: Result<Frame, Broken>) -> Vec<Result<Frame, Broken>> {
    let messages = match line {
        Err(batch) if batch.problem == Problem::Batch => {
            batch.members().iter().map(|member| Frame::parse(member.to_string())).collect()
        }
        single => vec![single],
    };
    messages.into_iter().map(|message| message.and_then(Frame::require_version)).collect()
}

async fn sort(link: &Arc<Link>, frame: Frame, lane: Option<&Lane>) {
    let session = link.session.upgrade().inspect(|session| session.upstream.note_speech());
    let Some(frame) = link.absorb(frame) else { return };
    if frame.method() == Some(method::TOOLS_CHANGED) {
        link.tools.note_change();
    }
    if lane.is_none() {
        // Lets the calls whose replies came before this pass them on first.
        tokio::task::yield_now().await;
    }
    match (frame.id().map(|id| link.begin_turn(id)), session) {
        (Some(Some(turn)), session) => take_request(session, link, frame, turn, lane),
        (None, Some(session)) => pass_on(&session, link, frame, lane).await,
        _ => {}
    }
}

async fn pass_on(session: &Session, link: &Link, notice: Frame, lane: Option<&Lane>) {
    let Ok(notice) = link.without_secrets(notice) else { return };
    match notice.method() {
        // The agent knows the server's requests by other ids, and this one could name a form of ours.
        Some(method::CANCELLED) => return session.listeners.end(link, notice).await,
        Some(method::TASK_STATUS | method::LEGACY_TASK_STATUS) => {
            link.tasks.observe_status(&notice);
            // Sampling is gated where the agent polls the task.
            if !sampling::among(&notice.object("inputRequests")).is_empty() {
                return;
            }
        }
        // A modern agent is told only what it has asked for.
        name if link.to_legacy.get().is_some() && name != Some(method::PROGRESS) => {
            return session.listeners.share(&notice).await;
        }
        _ => {}
    }
    if let Some(notice) = session.listeners.pass_on(notice).await {
        let (lane, notice) = session.agent.peer.route(notice, lane);
        lane.tell(notice.into_line()).await;
    }
}

fn take_request(session: Option<Arc<Session>>, link: &Arc<Link>, frame: Frame, mut turn: Turn, lane: Option<&Lane>) {
    if let Some(session) = session.filter(|session| !session.agent.peer.is_shared() && link.to_legacy.get().is_none()) {
        let (lane, frame) = session.agent.peer.route(frame, lane);
        session.agent.work.spawn(relay_request(session.clone(), link.clone(), frame, turn, lane));
        return;
    }
    let line = if frame.method() == Some(method::PING) {
        message::result(turn.id(), Object::default())
    } else {
        let Some(untaken) = link.askable.offer(frame, turn, lane) else { return };
        turn = untaken;
        let text = "nodgate cannot tell which call this request is for; try again when no other runs on this server";
        message::error(Some(turn.id()), METHOD_NOT_FOUND, text, None)
    };
    tokio::spawn(async move { turn.reply(line).await });
}

/// Under an id of ours, so that the answer to a server's form can never be taken for the answer to one of ours.
async fn relay_request(session: Arc<Session>, link: Arc<Link>, frame: Frame, turn: Turn, lane: Lane) {
    let id = session.agent.peer.fresh_id();
    let is_sampling = sampling::is_sampling(&frame.envelope());
    let mut line = frame.clone().into_line_with_id(&id);
    let mut exchange = Exchange::from_server(&session.agent, frame, turn, lane.clone());
    let mut receipt = None;
    if is_sampling {
        match sampling::admit(&session, &mut exchange, &link, &line).await {
            Ok(permitted) => (line, receipt) = (permitted.0, Some(permitted.1)),
            Err(stop) => return exchange.stop(stop).await,
        }
    }
    let reply = lane.ask(&id, line, exchange.turn.cancelled()).await;
    if let Some(receipt) = receipt {
        receipt.settle(outcome(&reply));
    }
    finish(&mut exchange.turn, reply.map_err(|_| Failure::Lost("the agent gave no usable reply".into()))).await;
}

fn outcome(reply: &Reply) -> Outcome {
    match reply {
        Ok(reply) => calls::outcome(reply),
        Err(Failure::NotRun(_) | Failure::NoCredential(_) | Failure::Expired) => Outcome::NotRun,
        Err(Failure::Lost(_) | Failure::Cancelled) => Outcome::Unknown,
        Err(Failure::Unreadable(_)) => Outcome::Withheld,
    }
}

/// Ends the wait on whichever side would otherwise never hear of a message that cannot be passed on.
/// Returns false for a line that was never meant as one.
fn reject(link: &Link, broken: &Broken) -> bool {
    let envelope = broken.envelope();
    let has = |key| envelope.get(key).is_some();
    let Some(id) = envelope.get("id").and_then(Id::parse).filter(|_| has("jsonrpc")) else { return false };
    if !has("method") || has("result") || has("error") {
        link.fail(&id, Failure::Unreadable(broken.problem.clone()));
    } else if let Some(mut turn) = link.begin_turn(&id) {
        let text = format!("nodgate refused this message: {}", broken.problem);
        let line = message::error(Some(&id), broken.problem.code(), &text, None);
        // A server that is busy writing may not be reading, so this must not hold up our own reading.
        tokio::spawn(async move { turn.reply(line).await });
    }
    true
}
