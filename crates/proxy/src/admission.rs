//! Putting a call to the gate until it is permitted or refused.

use std::sync::Arc;

use nodgate_gate::{Admission, Call, Caller, Kind, Lookup, Permit};
use nodgate_json::Object;
use nodgate_mcp::method;

use crate::consent;
use crate::exchange::{Exchange, Stop};
use crate::link::Link;
use crate::session::Session;

/// What is to be admitted in the course of an exchange.
#[derive(Clone, Copy)]
pub(crate) enum Matter<'a> {
    /// The agent's own request.
    Request,
    /// This request for sampling, from the server on this link.
    Sampling(&'a str, &'a Arc<Link>),
}

/// The link that a call was described on, or why the server is not running.
pub(crate) type Route = Result<Arc<Link>, String>;

/// Asks as often as the gate has a question, and each time decides on the server and the policy as they then are.
pub(crate) async fn admit(
    session: &Arc<Session>,
    exchange: &mut Exchange,
    matter: Matter<'_>,
) -> Result<(Permit, Route), Stop> {
    let mut waited = None;
    loop {
        let (call, route) = describe(session, exchange, matter).await?;
        // A call that nobody wants any more must not spend an answer.
        if exchange.turn.is_cancelled() {
            return Err(Stop::Abandoned);
        }
        let Some(admission) = session.gate.admit_all(vec![(call, waited.take())]).pop() else {
            return Err(Stop::Abandoned);
        };
        match admission {
            Admission::Stale(kept) => waited = kept,
            Admission::Permit(permit) => return Ok((permit, route)),
            Admission::Refusal(refusal) => return Err(Stop::Refused(refusal)),
            Admission::Question(waiting) => waited = Some(Box::pin(consent::wait(session, exchange, waiting)).await?),
        }
    }
}

pub(crate) async fn describe(
    session: &Arc<Session>,
    exchange: &Exchange,
    matter: Matter<'_>,
) -> Result<(Call, Route), Stop> {
    let (kind, conversation) = (exchange.kind(), exchange.conversation.clone());
    if let Matter::Sampling(request, link) = matter {
        let call = Call {
            caller: Caller::local(),
            server: link.server.clone(),
            kind: Kind::Sampling,
            tool: method::SAMPLE.into(),
            arguments: Object::parse(request).unwrap_or_default().object("params").without(&["_meta"]).to_string(),
            message: request.into(),
            lookup: Lookup::NotNeeded,
            conversation,
        };
        return Ok((call, Ok(link.clone())));
    }
    let Some(tool) = exchange.tool().map(String::from) else {
        let (server, problem) = (session.upstream.server(), "it has no `name` that is a string".into());
        return Err(Stop::Refused(session.gate.refuse_invalid(
            &Caller::local(),
            &server,
            None,
            &conversation,
            problem,
        )));
    };
    let route = session.link().await;
    let lookup = match (&route, kind) {
        (Ok(link), Kind::Tool) => link.look_up(&session.gate, &tool, &exchange.client).await,
        (Err(problem), Kind::Tool) => Lookup::Unavailable(problem.clone()),
        _ => Lookup::NotNeeded,
    };
    let server = route.as_ref().map_or_else(|_| session.upstream.server(), |link| link.server.clone());
    let (arguments, message) = (exchange.arguments().into(), exchange.frame.line().into());
    Ok((Call { caller: Caller::local(), server, kind, tool, arguments, message, lookup, conversation }, route))
}
