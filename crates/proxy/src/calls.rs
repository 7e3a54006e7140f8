//! A call from start to end: admit it, send it, settle it.

use std::sync::Arc;

use nodgate_gate::{Outcome, Receipt};
use nodgate_mcp::{Failure, Frame, Reply};

use crate::admission::{Matter, admit, describe};
use crate::exchange::{Exchange, Stop};
use crate::link::{Link, explain};
use crate::session::Session;
use crate::{rounds, tasks};

pub(crate) async fn serve(session: Arc<Session>, mut exchange: Exchange) {
    match run(&session, &mut exchange).await {
        Ok((reply, mut receipt, link)) => {
            receipt.note(outcome(&reply));
            let task = tasks::started_by(&reply);
            let reply = if task.is_none() { session.notices.add(reply, &receipt, &exchange) } else { reply };
            match task {
                Some(task) => link.tasks.adopt(task, receipt),
                None => receipt.defer(),
            }
            let line = reply.into_line_with_id(exchange.turn.id());
            exchange.turn.reply(line).await;
            // Time for a call that has already arrived to be read and then admitted, taking this outcome with it.
            for _ in 0..2 {
                tokio::task::yield_now().await;
            }
            session.gate.record_endings();
        }
        Err(stop) => exchange.stop(stop).await,
    }
}

async fn run(session: &Arc<Session>, exchange: &mut Exchange) -> Result<(Frame, Receipt, Arc<Link>), Stop> {
    let (mut permit, mut link) = admit(session, exchange, Matter::Request).await?;
    let mut round = 0;
    loop {
        let running = match link {
            Ok(running) => running,
            Err(problem) => return Err(Stop::Failed(permit.redeem().1.not_sent(&problem))),
        };
        let id = exchange.frame.id().unwrap_or(exchange.turn.id());
        let (reply, receipt) = running.call(permit, id, &exchange.turn).await;
        let (reply, receipt) = arrived(reply, receipt, round)?;
        if !rounds::needs_input(&reply) {
            return Ok((reply, receipt, running));
        }
        round += 1;
        let receipt = Box::pin(rounds::gather_input(session, exchange, &running, &reply, receipt, round)).await?;
        let call;
        (call, link) = describe(session, exchange, Matter::Request).await?;
        permit = session.gate.admit_again(call, receipt).map_err(Stop::Refused)?;
    }
}

fn arrived(reply: Reply, receipt: Receipt, round: usize) -> Result<(Frame, Receipt), Stop> {
    match reply {
        Ok(reply) => Ok((reply, receipt)),
        Err(Failure::NotSent) if round == 0 => Err(Stop::Failed(receipt.not_sent("the server has stopped"))),
        Err(Failure::NotSent | Failure::Lost) => {
            Err(Stop::Failed(receipt.lost("the server stopped before it replied")))
        }
        Err(Failure::Cancelled) => Err(Stop::Abandoned),
        Err(unreadable @ Failure::Unreadable(_)) => Err(Stop::Failed(receipt.withheld(&explain(&unreadable)))),
    }
}

pub(crate) fn outcome(reply: &Frame) -> Outcome {
    if reply.is_error() || reply.field("isError") == Some("true") { Outcome::Error } else { Outcome::Ok }
}
