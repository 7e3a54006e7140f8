//! How an event is shown: as JSON, as a row, or with every field.

use std::io::{self, Write};

use nodgate_gate::{Consent, Event, EventBody, Step, visible};
use serde::Serialize;

use crate::output::{self, moment, or_dash};

#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) as_json: bool,
    pub(crate) with_details: bool,
}

#[derive(Serialize)]
struct Detailed<'a> {
    #[serde(flatten)]
    event: &'a Event,
    history: &'a [Step],
}

pub(crate) fn print_all(events: &[Event], view: View) -> io::Result<()> {
    if view.with_details && !events.is_empty() {
        return events.iter().try_for_each(|event| view.write(&mut io::stdout(), event));
    }
    output::list(
        events,
        false,
        "there are no such events",
        ["ID", "TIME", "SERVER", "TOOL", "VERDICT", "CONSENT", "OUTCOME"],
        row,
    )
}

impl View {
    pub(crate) fn write(self, out: &mut impl Write, event: &Event) -> io::Result<()> {
        match (self.as_json, self.with_details) {
            (true, true) => output::json_line(out, &Detailed { event, history: &event.history }),
            (true, false) => output::json_line(out, event),
            (false, true) => details(event).iter().try_for_each(|line| writeln!(out, "{}", visible(line))),
            (false, false) => writeln!(out, "{}", visible(&row(event).join("  "))),
        }
    }
}

fn row(event: &Event) -> [String; 7] {
    let [verdict, consent, outcome] = match &event.body {
        EventBody::Call(call) => [
            output::verdict(call.verdict, call.reason)
                + &joined(&call.flags).map(|flags| format!(", flagged {flags}")).unwrap_or_default(),
            or_dash(call.consent.as_ref().map(consent)),
            call.outcome.to_string(),
        ],
        EventBody::Note(note) => {
            let about = note.file.clone().filter(|_| event.server.is_none()).unwrap_or(event.kind.to_string());
            [format!("{about}: {}", note.change), String::new(), String::new()]
        }
    };
    let caller = match &event.body {
        EventBody::Call(call) => &call.caller,
        EventBody::Note(note) => &note.caller,
    };
    let (server, tool) = (or_dash(event.server.as_ref()), output::for_caller(&or_dash(event.tool.as_ref()), caller));
    [event.id.to_string(), moment(event.time), server, tool, verdict, consent, outcome]
}

fn details(event: &Event) -> Vec<String> {
    let mut fields =
        vec![("time", Some(event.time.to_string())), ("server", event.server.clone()), ("tool", event.tool.clone())];
    match &event.body {
        EventBody::Call(call) => fields.extend([
            ("class", call.class.map(|class| class.to_string())),
            ("caller", Some(call.caller.clone())),
            ("session", call.session.clone()),
            ("route", Some(call.route.to_string())),
            ("verdict", Some(call.verdict.to_string())),
            ("reason", call.reason.map(|reason| reason.to_string())),
            ("rules", joined(&call.rules)),
            ("flags", joined(&call.flags)),
            ("policy", call.policy.clone()),
            ("consent", call.consent.as_ref().map(consent)),
            ("outcome", Some(call.outcome.to_string())),
            ("digest", call.digest.clone()),
            ("arguments", call.arguments.as_ref().map(ToString::to_string)),
        ]),
        EventBody::Note(note) => fields.extend([
            ("caller", Some(note.caller.clone())),
            ("change", Some(note.change.clone())),
            ("file", note.file.clone()),
            ("grant", note.grant.clone()),
            ("policy", note.policy.clone()),
        ]),
    }
    fields.extend(event.history.iter().map(|later| ("then", Some(step(later)))));
    let lines = fields.into_iter().filter_map(|(name, value)| Some(format!("  {name:<10} {}", value?)));
    [format!("Event {} ({})", event.id, event.kind)].into_iter().chain(lines).chain([String::new()]).collect()
}

fn joined(items: &[impl ToString]) -> Option<String> {
    (!items.is_empty()).then(|| items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

fn step(Step { time, update }: &Step) -> String {
    let changes = [
        update.verdict.map(|verdict| format!("verdict {verdict}")),
        update.reason.map(|reason| format!("reason {reason}")),
        update.consent.as_ref().map(|answer| format!("consent {}", consent(answer))),
        update.outcome.map(|outcome| format!("outcome {outcome}")),
    ];
    format!("{time}  {}", changes.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn consent(consent: &Consent) -> String {
    consent.via.map_or(consent.answer.to_string(), |via| format!("{} ({via})", consent.answer))
}
