//! Opening a connection, with the system's proxy settings and certificates.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::uri::Scheme;
use http::{HeaderValue, Uri};
use hyper::rt::{Read, Write};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::{Host, Url};

use super::cryptography;

pub(super) type Error = Box<dyn std::error::Error + Send + Sync>;

pub(super) trait Socket: Read + Write + Send + Unpin {}
impl<T: Read + Write + Send + Unpin> Socket for T {}

/// The way to one origin.
pub(super) struct Dialler {
    origin: Uri,
    proxy: Option<Intercept>,
}

/// Reading the system's certificates takes milliseconds, so it waits until they are needed.
static TLS: LazyLock<Result<TlsConnector, rustls::Error>> = LazyLock::new(|| {
    let config = ClientConfig::builder_with_provider(cryptography().into()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_platform_verifier()?.with_no_client_auth()).into())
});

impl Dialler {
    pub(super) fn new(url: &Url) -> Result<Self, Error> {
        let origin: Uri = url.origin().ascii_serialization().parse()?;
        // To a proxy, loopback is another machine.
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        Ok(Self { proxy: Matcher::from_system().intercept(&origin).filter(|_| !is_local), origin })
    }

    /// Set where requests go to a proxy as they are. They then name the whole URL, and carry this if it is there.
    pub(super) fn forwarding(&self) -> Option<Option<&HeaderValue>> {
        let proxy = self.proxy.as_ref().filter(|proxy| !self.is_secure() && !is_socks(proxy))?;
        Some(proxy.basic_auth())
    }

    pub(super) async fn dial(&self) -> Result<Box<dyn Socket>, Error> {
        let origin = self.origin.clone();
        let socket: Box<dyn Socket> = match &self.proxy {
            None => Box::new(tcp().call(origin).await?),
            Some(proxy) if is_socks(proxy) => {
                let mut socks = SocksV5::new(proxy.uri().clone(), tcp());
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.into(), password.into());
                }
                Box::new(socks.call(origin).await?)
            }
            Some(proxy) if proxy.uri().scheme() != Some(&Scheme::HTTP) => {
                return Err("the proxy's address must begin with http:// or socks5://".into());
            }
            Some(proxy) if self.is_secure() => {
                let mut tunnel = Tunnel::new(proxy.uri().clone(), tcp());
                if let Some(credentials) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(credentials.clone());
                }
                Box::new(tunnel.call(origin).await?)
            }
            Some(proxy) => Box::new(tcp().call(proxy.uri().clone()).await?),
        };
        if !self.is_secure() {
            return Ok(socket);
        }
        let name = ServerName::try_from(self.origin.host().unwrap_or_default().trim_matches(['[', ']']).to_owned())?;
        Ok(Box::new(TokioIo::new(TLS.clone()?.connect(name, TokioIo::new(socket)).await?)))
    }

    fn is_secure(&self) -> bool {
        self.origin.scheme() == Some(&Scheme::HTTPS)
    }
}

fn is_socks(proxy: &Intercept) -> bool {
    proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks5"))
}

fn tcp() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    // A call may be silent for long, so only this tells a slow server from a network that has gone.
    connector.set_keepalive(Some(Duration::from_secs(30)));
    connector.set_keepalive_interval(Some(Duration::from_secs(10)));
    connector.set_keepalive_retries(Some(3));
    connector
}
