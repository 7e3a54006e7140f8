//! TLS from the files that the user gives.

use std::path::Path;
use std::sync::Arc;

use nodgate_mcp::http::cryptography;
use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

pub(crate) fn acceptor(chain_file: &Path, key_file: &Path) -> Result<TlsAcceptor, String> {
    let chain = CertificateDer::pem_file_iter(chain_file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) });
    let chain = chain.map_err(|error| unusable(chain_file, "certificate", error))?;
    let key = PrivateKeyDer::from_pem_file(key_file).map_err(|error| unusable(key_file, "unencrypted key", error))?;
    let config = ServerConfig::builder_with_provider(cryptography().into()).with_safe_default_protocol_versions();
    let config =
        config.and_then(|config| config.with_no_client_auth().with_single_cert(chain, key)).map_err(|error| {
            format!("{} and {} are not a certificate and its key: {error}", chain_file.display(), key_file.display())
        })?;
    Ok(Arc::new(config).into())
}

fn unusable(file: &Path, wanted: &str, error: pem::Error) -> String {
    match error {
        pem::Error::Io(error) => format!("{}: {error}", file.display()),
        // The other errors quote the file, which may be a key.
        _ => format!("{} holds no {wanted} in PEM format", file.display()),
    }
}
