//! `nodgate disconnect`.

use nodgate_gate::{Disconnected, Error, Gate};
use nodgate_oauth::SignedOut;

use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    name: String,
    /// The address that it had, if its entry has since been changed or removed by hand
    #[arg(long)]
    url: Option<String>,
}

pub(crate) fn run(gate: &Gate, Args { name, url }: &Args) -> Result {
    let server = gate.remote_server(name, url.as_deref())?;
    // The tokens go first: without the entry, a second try would not find them.
    let signed_out = super::block_on(async {
        let signed_out = nodgate_oauth::sign_out(gate, &server).await;
        signed_out.map_err(|cause| Error::Refused(format!("the sign-in to {name} cannot be removed: {cause}")))
    })?;
    let note = |text: &str| output::note(format_args!("{name}: {text}"));
    match signed_out {
        SignedOut::WasNotSignedIn => note("it had no tokens"),
        SignedOut::Revoked => note("deleted its tokens, and revoked them at their issuer"),
        SignedOut::NotRevoked(cause) => note(&format!(
            "deleted its tokens, but could not revoke them, as {cause}; withdraw nodgate's access in the app itself"
        )),
    }
    let Disconnected { file, is_entry_removed, grants } = gate.disconnect(&server)?;
    if grants > 0 {
        note(&format!("revoked {grants} grant{}", if grants == 1 { "" } else { "s" }));
    }
    match file {
        Some(file) if is_entry_removed => note(&format!("removed its entry from {}", file.display())),
        Some(file) => note(&format!("its entry stays in {}, which is the project's", file.display())),
        None => {}
    }
    Ok(())
}
