//! `nodgate run`.

use std::io::IsTerminal;
use std::sync::Arc;

use nodgate_gate::{Gate, Way};

use crate::cli::split_headers;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to call the server in the policy and the record
    name: String,
    /// The URL of a remote server
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// A header for each request to that URL. May be repeated
    #[arg(long = "header", value_name = "NAME: VALUE", requires = "url")]
    headers: Vec<String>,
    /// The server's command. Without one or a URL, the policy must give it
    #[arg(last = true)]
    command: Vec<String>,
}

pub(crate) fn run(gate: Arc<Gate>, args: &Args) -> Result {
    let way = match args.url.clone() {
        Some(url) => Some(Way::Url { url, headers: split_headers(&args.headers)?.into_iter().collect() }),
        None => Way::command(&args.command),
    };
    let server = gate.server(&args.name, way)?;
    if std::io::stdin().is_terminal() {
        output::note("waiting for MCP messages; this command belongs in an agent's list of servers");
    }
    super::block_on(nodgate_proxy::serve_stdio(gate, server))
}
