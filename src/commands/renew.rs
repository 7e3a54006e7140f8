//! The hidden command with which a proxy has a token refreshed.

use nodgate_gate::Gate;
use nodgate_oauth::renewal;

use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    origin: String,
    stamp: String,
}

pub(crate) fn run(gate: &Gate, Args { origin, stamp }: &Args) -> Result {
    let Err(problem) = super::block_on(async { Ok(renewal::renew(gate, origin, stamp).await) })? else { return Ok(()) };
    output::print(problem)?;
    Err(Failure::Told(1))
}
