//! A call from start to end: admit it, send it, settle it.

use std::sync::Arc;

use nodgate_gate::{Outcome, Receipt};
use nodgate_mcp::{Failure, Frame};

use crate::admission::{Matter, admit};
use crate::bridge::pushed;
use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::session::Session;
use crate::{rounds, tasks};

pub(crate) async fn serve(session: Arc<Session>, exchange: Exchange) {
    let Some(mut exchange) = session.legs.resume(&session, exchange).await else { return };
    match run(&session, &mut exchange).await {
        Ok((reply, mut receipt, link)) => {
            receipt.note(outcome(&reply));
            let task = tasks::started_by(&reply);
            let reply = if task.is_none() { session.notices.add(reply, &receipt, &exchange) } else { reply };
            match task {
                Some(task) => link.tasks.adopt(task, receipt),
                None => session.agent.host.clerk.settle(receipt),
            }
            exchange.turn.relay(reply).await;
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
            Err(failure) => return Err(stop_for(&failure, permit.redeem().1, round)),
        };
        let sent = if running.to_legacy.get().is_some() {
            Box::pin(pushed::call(session, exchange, &running, permit)).await?
        } else {
            let (sending, receipt) = running.call(permit, &exchange.frame, &exchange.turn);
            (sending.await, receipt)
        };
        let (reply, receipt) = match sent {
            (Ok(reply), receipt) => (reply, receipt),
            (Err(failure), receipt) => return Err(stop_for(&failure, receipt, round)),
        };
        if !rounds::needs_input(&reply) {
            return Ok((reply, receipt, running));
        }
        round += 1;
        (permit, link) = Box::pin(rounds::go_on(session, exchange, &running, &reply, receipt, round)).await?;
    }
}

/// Settles a call that got no reply. After its first round, the server has seen it whatever became of this request.
fn stop_for(failure: &Failure, receipt: Receipt, round: usize) -> Stop {
    let cause = failure.to_string();
    match failure {
        Failure::NotRun(_) | Failure::NoCredential(_) | Failure::Expired if round == 0 => {
            Stop::Failed(receipt.not_sent(&cause))
        }
        Failure::Cancelled => Stop::Abandoned,
        Failure::Unreadable(_) => Stop::Failed(receipt.withheld(&cause)),
        _ => Stop::Failed(receipt.lost(&cause)),
    }
}

pub(crate) fn outcome(reply: &Frame) -> Outcome {
    if reply.is_error() || reply.field("isError") == Some("true") { Outcome::Error } else { Outcome::Ok }
}
