//! A card as a form in the agent's chat, in each era.

use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::{Answer, Card, Response};
use nodgate_json::{Object, quote};
use nodgate_mcp::{Lane, message, method};
use serde_json::json;

use crate::agent::Agent;
use crate::cards::Gathering;
use crate::exchange::{Exchange, Stop};
use crate::session::Session;

/// Our form's key among `inputRequests`.
const KEY: &str = "nodgate";
const FIELD: &str = "decision";
/// `deny` is first because some agents preselect the first value.
const VALUES: [(Answer, &str); 4] = [
    (Answer::Deny, "deny"),
    (Answer::Once, "allow_once"),
    (Answer::Session, "allow_session"),
    (Answer::Always, "allow_always"),
];

/// Legacy: the form is a request to the agent, and is taken down once no call waits for it.
pub(crate) async fn push(agent: Arc<Agent>, lane: Lane, gathering: Gathering) {
    let Some(mut sitting) = gathering.finish().await else { return };
    let id = agent.peer.fresh_id();
    let request = message::request(&id, method::ELICIT, params(&sitting.card));
    let needless = async {
        sitting.deserted().await;
        json!({ "reason": "It was answered elsewhere, expired or was withdrawn." }).to_string()
    };
    let reply = lane.ask(&id, request, needless).await;
    // With the agent gone, its calls are withdrawn and must not be told that the form was dismissed.
    if reply.is_ok() || !agent.leaving.is_cancelled() {
        sitting.close(&agent, reply.ok().and_then(|reply| response(&reply.body())));
    }
}

/// Modern: the form is the call's result, and the answer comes when the agent repeats the call.
pub(crate) async fn in_result(
    session: &Session,
    exchange: &mut Exchange,
    gathering: Gathering,
    life: Duration,
) -> Result<(), Stop> {
    let Some(sitting) = gathering.finish().await else { return Ok(()) };
    let form = Object::default().with("method", quote(method::ELICIT)).with("params", params(&sitting.card));
    let result = Object::default()
        .with("resultType", quote("input_required"))
        .with("inputRequests", Object::default().with(KEY, form));
    let [state, earlier] = ["requestState", "inputResponses"].map(|key| exchange.frame.field(key).map(String::from));
    session.legs.next(session, exchange, result, life).await?;
    let response = response(&exchange.frame.object("inputResponses").object(KEY));
    // The server sees neither our form nor its answer.
    exchange.set_input(state.as_deref(), earlier.as_deref());
    sitting.close(&session.agent, response);
    Ok(())
}

fn params(card: &Card) -> Object<'static> {
    let offered = VALUES.iter().filter(|(answer, _)| card.answers.contains(answer));
    let (labels, values): (Vec<_>, Vec<_>) = offered.map(|(answer, value)| (card.label(*answer), *value)).unzip();
    let schema = json!({
        "type": "object",
        "properties": { FIELD: { "type": "string", "title": "Your decision", "enum": values, "enumNames": labels } },
        "required": [FIELD],
    });
    Object::default()
        .with("mode", quote("form"))
        .with("message", quote(&card.text))
        .with("requestedSchema", schema.to_string())
}

fn response(result: &Object<'_>) -> Option<Response> {
    let content = result.object("content");
    let chosen = VALUES.iter().find(|(_, value)| content.text(FIELD).as_deref() == Some(value));
    match (result.text("action").as_deref(), chosen) {
        (Some("accept"), Some((answer, _))) => Some(Response::Answer(*answer)),
        (Some("decline"), _) => Some(Response::Declined),
        _ => None,
    }
}
