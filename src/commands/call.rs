//! `nodgate call`.

use std::io::{self, Write};
use std::sync::Arc;

use nodgate_gate::{Gate, Way, visible, visible_json};

use crate::call_args::CallArgs;
use crate::failure::{Failure, Result};
use crate::output;

pub(crate) fn run(gate: Arc<Gate>, args: &CallArgs) -> Result {
    let (arguments, server) = (args.arguments()?, gate.server(&args.server, Way::command(&args.command))?);
    let result = super::block_on(nodgate_proxy::call_once(gate.clone(), server, &args.tool, &arguments))?;
    let mut lines = result.blocks.iter().flat_map(|block| block.lines());
    if args.json {
        writeln!(io::stdout(), "{}", visible_json(&result.json.replace(['\t', '\r'], " ")))?;
    } else if result.is_refusal {
        // The last line speaks to an agent.
        lines
            .take(if result.request.is_some() { 1 } else { 2 })
            .try_for_each(|line| writeln!(io::stderr(), "{}", visible(line)))?;
    } else {
        lines.try_for_each(|line| {
            writeln!(io::stdout(), "{}", line.split('\t').map(visible).collect::<Vec<_>>().join("\t"))
        })?;
    }
    if let Some(id) = &result.request {
        output::note(format_args!(
            "see it with `nodgate pending {id}`, allow it with `nodgate answer {id} once`, and call again"
        ));
    }
    match result.is_error {
        true if result.is_refusal && gate.policy().is_err() => Err(Failure::Told(2)),
        true => Err(Failure::Told(1)),
        false => Ok(()),
    }
}
