//! `nodgate explain`.

use std::io;

use nodgate_gate::{Gate, Way, visible};

use crate::call_args::CallArgs;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    call: CallArgs,
    /// As the holder of this token, and not as yourself
    #[arg(long, value_name = "NAME")]
    token: Option<String>,
}

pub(crate) fn run(gate: &Gate, Args { call: args, token }: &Args) -> Result {
    let (caller, given) = (gate.caller_for(token.as_deref())?, Way::command(&args.command));
    let explanation = gate.explain(caller, &args.server, given, &args.tool, &args.arguments()?)?;
    super::note_remarks(gate);
    if args.json {
        return Ok(output::json_line(&mut io::stdout(), &explanation)?);
    }
    for check in &explanation.checks {
        let mut label = format!("{:<16} {}", check.check, check.result);
        for detail in check.details.iter().map(String::as_str).chain(check.details.is_empty().then_some("")) {
            output::print(visible(format!("{:<22} {detail}", std::mem::take(&mut label)).trim_end()))?;
        }
    }
    let answers: Vec<&str> = explanation.answers.iter().map(Into::into).collect();
    let offer = if answers.is_empty() { String::new() } else { format!(", offering {}", answers.join(", ")) };
    Ok(output::print(format_args!("\nVerdict: {}{offer}", output::verdict(explanation.verdict, explanation.reason)))?)
}
