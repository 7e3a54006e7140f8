//! Refreshing a token, in a short-lived process of its own.
//!
//! An issuer that rotates has burnt the old refresh token before we hold the new one. Agents cancel calls and kill
//! their servers at any moment, so only a process that outlives its parent is sure to store the answer. This also
//! keeps a second HTTP client out of every proxy's memory.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use nodgate_gate::Gate;
use tokio::process::Command;

use crate::Result;
use crate::authorization::Authorization;
use crate::issuer::Failure;
use crate::vault::Vault;

/// The binary must answer `COMMAND ORIGIN STAMP` by calling [`renew`], and printing any failure on standard output.
pub const COMMAND: &str = "__renew";

/// The errors after which the refresh token will never work again.
const ENDINGS: [&str; 3] = ["invalid_grant", "invalid_client", "unauthorized_client"];
/// How long a new token waits for a store that cannot take it.
const PATIENCE: Duration = Duration::from_secs(30);

/// Replaces the tokens that have this `stamp`, unless another process has done so by now.
pub async fn renew(gate: &Gate, origin: &str, stamp: &str) -> Result<()> {
    let vault = Vault { gate, origin };
    let mut turn = vault.turn().await?;
    let Some(old) = vault.read()? else { return Ok(()) };
    let tokens = old.tokens.as_ref().filter(|tokens| tokens.stamp == stamp);
    let Some(refresh) = tokens.and_then(|tokens| tokens.refresh.clone()) else { return Ok(()) };
    // No token is spent while its successor could not be stored.
    turn.write(Some(&old))?;

    let tokens = match old.refresh(&refresh).await {
        Ok(issued) => Some(issued.into_tokens(Some(refresh))?),
        Err(Failure::Refused(objection)) if ENDINGS.contains(&&*objection.error) => None,
        Err(failure) => return Err(failure.to_string()),
    };
    let (new, start) = (Authorization { tokens, ..old }, Instant::now());
    loop {
        match turn.write(Some(&new)) {
            Err(_) if start.elapsed() < PATIENCE => tokio::time::sleep(Duration::from_millis(200)).await,
            done => return done,
        }
    }
}

/// Has [`renew`] run. Dropping this does not stop it.
pub(crate) async fn run(Vault { gate, origin }: Vault<'_>, stamp: &str) -> Result<()> {
    let failed = |error| format!("nodgate cannot start itself: {error}");
    // On Linux, by a name that still works after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { Ok(PathBuf::from("/proc/self/exe")) } else { std::env::current_exe() };
    let mut command = Command::new(program.map_err(failed)?);
    command.args([COMMAND, origin, stamp, "--home"]).arg(gate.home().folder()).current_dir("/").process_group(0);
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(failed)?;
    let output = child.wait_with_output().await.map_err(failed)?;
    match String::from_utf8_lossy(&output.stdout).trim() {
        _ if output.status.success() => Ok(()),
        "" => Err(format!("the renewal ended with {}", output.status)),
        problem => Err(problem.into()),
    }
}
