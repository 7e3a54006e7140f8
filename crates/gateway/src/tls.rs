//! TLS from the files that the user gives.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;
use nodgate_mcp::http::cryptography;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

pub(crate) fn acceptor(chain_file: &Path, key_file: &Path) -> Result<TlsAcceptor, String> {
    let chain = Some(read::<CertificateDer<'_>>(chain_file)?).filter(|chain| !chain.is_empty());
    let chain = chain.ok_or_else(|| lacks(chain_file, "certificate"))?;
    let key = read::<PrivateKeyDer<'_>>(key_file)?.pop().ok_or_else(|| lacks(key_file, "unencrypted key"))?;
    let config = ServerConfig::builder_with_provider(cryptography().into()).with_safe_default_protocol_versions();
    let config =
        config.and_then(|config| config.with_no_client_auth().with_single_cert(chain, key)).map_err(|error| {
            format!("{} and {} are not a certificate and its key: {error}", chain_file.display(), key_file.display())
        })?;
    Ok(Arc::new(config).into())
}

/// The parser's errors are dropped, since they quote the file, which may be a key.
fn read<T: PemObject>(file: &Path) -> Result<Vec<T>, String> {
    let bytes = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let text = UTF_8.decode(&bytes).0;
    Ok(T::pem_slice_iter(text.as_bytes()).collect::<Result<_, _>>().unwrap_or_default())
}

fn lacks(file: &Path, wanted: &str) -> String {
    format!("{} holds no {wanted} in PEM format", file.display())
}
