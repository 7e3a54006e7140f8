//! `nodgate trust`.

use std::io;

use nodgate_gate::{Gate, ProposedLayer, visible};
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print each file's changes as a JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(gate: &Gate, args: &Args, is_confirmed: bool) -> Result {
    let proposal = gate.propose_trust()?;
    proposal.notes.iter().for_each(output::note);
    if proposal.layers.is_empty() {
        return Ok(());
    }
    proposal.layers.iter().try_for_each(|proposed| show(proposed, args.json))?;
    if !proposal.problems.is_empty() {
        proposal.problems.iter().for_each(output::note);
        output::note("nothing was trusted; mend these first");
        return super::check::conclude(proposal.problems.iter().map(|problem| problem.severity).max());
    }
    if !is_confirmed && !super::confirm("Trust this?")? {
        return Err(Failure::refused("nothing was trusted; answer `y`, or give --yes, to accept this".into()));
    }
    gate.trust(&proposal)?;
    proposal.layers.iter().for_each(|proposed| output::note(format_args!("trusted {}", proposed.layer.path.display())));
    Ok(())
}

fn show(ProposedLayer { layer, difference, shared_with }: &ProposedLayer, as_json: bool) -> io::Result<()> {
    let (file, is_deleted) = (layer.path.display().to_string(), layer.is_deleted);
    if as_json {
        let change = json!({
            "file": file,
            "deleted": is_deleted,
            "shared_with": shared_with.as_ref().map(|main| main.display().to_string()),
            "gained": difference.gained,
            "lost": difference.lost,
            "other": difference.other,
        });
        return output::json_line(&mut io::stdout(), &change);
    }
    let state = match (is_deleted, layer.is_trusted) {
        (true, _) => "has been deleted",
        (false, true) => "has changed since you trusted it",
        (false, false) => "has never been trusted",
    };
    output::print(visible(&format!("{file} {state}.")))?;
    if let Some(main) = shared_with {
        output::print(visible(&format!("What you accept holds for {} and all its worktrees.", main.display())))?;
    }
    let groups = [
        ("Permissions gained", '+', &difference.gained),
        ("Permissions lost", '-', &difference.lost),
        ("Other changes", '~', &difference.other),
    ];
    for (heading, mark, lines) in groups.into_iter().filter(|(.., lines)| !lines.is_empty()) {
        output::print(format_args!("{heading}:"))?;
        lines.iter().try_for_each(|line| output::print(format_args!("  {mark} {}", visible(line))))?;
    }
    if difference.is_empty() { output::print("No permission changes.") } else { Ok(()) }
}
