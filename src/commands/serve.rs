//! `nodgate serve`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nodgate_gate::Gate;
use nodgate_gateway::Options;
use nodgate_policy::parse_duration;

use crate::cli::lifetime;
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address and port. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
    /// Let a request without a token act as you. Only on loopback
    #[arg(long)]
    anonymous: bool,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A further name under which agents reach the gateway. May be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// A web site whose pages may use the gateway. May be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// End a session that has been unused for this long
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = lifetime)]
    idle: Duration,
    /// How long running calls get to finish when their session or the gateway ends
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    drain: Duration,
}

pub(crate) fn run(gate: Arc<Gate>, args: Args) -> Result {
    let Args { listen, anonymous, tls_cert, tls_key, allow_host: hosts, allow_origin: origins, idle, drain } = args;
    let options = Options { listen, anonymous, tls: tls_cert.zip(tls_key), hosts, origins, idle, drain };
    super::block_on(nodgate_gateway::serve(gate, options))
}
