//! A call from start to end: admit it, send it, settle it.

use std::sync::Arc;

use nodgate_gate::{Outcome, Receipt};
use nodgate_mcp::{Failure, Frame};

use crate::admission::{Matter, admit, describe};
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
        let (reply, receipt) = match running.call(permit, &exchange.frame, &exchange.turn).await {
            (Ok(reply), receipt) => (reply, receipt),
            (Err(failure), receipt) => return Err(stop_for(&failure, receipt, round)),
        };
        if !rounds::needs_input(&reply) {
            return Ok((reply, receipt, running));
        }
        round += 1;
        let receipt = Box::pin(rounds::gather_input(session, exchange, &running, &reply, receipt, round)).await?;
        let call;
        (call, link) = Box::pin(describe(session, exchange, Matter::Request)).await?;
        permit = session.gate.admit_again(call, receipt).map_err(Stop::Refused)?;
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
