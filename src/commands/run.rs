//! `nodgate run`.

use std::io::IsTerminal;
use std::sync::Arc;

use nodgate_gate::{Gate, Way};

use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to call the server in the policy and the record
    name: String,
    /// The server's command. Without one, the policy must give it
    #[arg(last = true)]
    command: Vec<String>,
}

pub(crate) fn run(gate: Arc<Gate>, args: &Args) -> Result {
    let server = gate.server(&args.name, Way::command(&args.command))?;
    if std::io::stdin().is_terminal() {
        output::note("waiting for MCP messages; this command belongs in an agent's list of servers");
    }
    super::block_on(nodgate_proxy::serve_stdio(gate, server))
}
