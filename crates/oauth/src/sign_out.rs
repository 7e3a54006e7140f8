//! Ending a sign-in, here and at its issuer.

use nodgate_gate::{Gate, Server};

use crate::Result;
use crate::authorization::Authorization;
use crate::vault::Vault;

pub enum SignedOut {
    WasNotSignedIn,
    Revoked,
    /// The tokens are deleted all the same.
    NotRevoked(String),
}

pub async fn sign_out(gate: &Gate, server: &Server) -> Result<SignedOut> {
    let vault = Vault { gate, origin: server.origin() };
    // With the turn, so that a renewal under way cannot bring the tokens back.
    let mut turn = vault.turn().await?;
    let held = vault.read()?;
    turn.write(None).and_then(|()| vault.keep_challenge(None))?;
    drop(turn);
    let Some(Authorization { client, tokens: Some(tokens), .. }) = held else { return Ok(SignedOut::WasNotSignedIn) };
    Ok(client
        .revoke(tokens)
        .await
        .map_or_else(|cause| SignedOut::NotRevoked(cause.to_string()), |()| SignedOut::Revoked))
}
