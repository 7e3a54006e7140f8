//! Where a server may send us. It names its issuer, which names its endpoints, and neither is trusted.

use std::net::IpAddr;

use url::{Host, Url};

use crate::Result;
use crate::web::{is_loopback, site};

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    server: Place,
    allows_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Loopback,
    Private,
    Public,
}

impl Reach {
    /// Fails if the server's own address is no place for a token.
    pub(crate) async fn from(server: &Url, allows_private: bool) -> Result<Self> {
        // The farthest, or a name with one more address would open the private network to a public server.
        let reach = Self { server: places(server).await.max().unwrap_or(Place::Public), allows_private };
        reach.judge(server, reach.server).map(|()| reach)
    }

    /// A name may resolve otherwise by the time of the request, but the host there has no certificate for it.
    pub(crate) async fn check(self, url: &Url) -> Result<()> {
        places(url).await.try_for_each(|place| self.judge(url, place))
    }

    fn judge(self, url: &Url, place: Place) -> Result<()> {
        let may_be_plain = is_loopback(url) || place != Place::Public && self.allows_private;
        let (problem, remedy) = match url.scheme() {
            "https" | "http" if place < self.server && !self.allows_private => {
                ("is on this machine or a private network, and the server is not", true)
            }
            "https" => return Ok(()),
            "http" if may_be_plain => return Ok(()),
            "http" => ("would take a sign-in without https", place != Place::Public),
            _ => return Err("its sign-in names an address that is not https".into()),
        };
        Err(format!("{} {problem}{}", site(url), if remedy { "; give --allow-private if that is right" } else { "" }))
    }
}

/// Never empty. A name that only a proxy can resolve counts as public.
async fn places(url: &Url) -> impl Iterator<Item = Place> {
    let addresses = match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) => {
            tokio::net::lookup_host((name, 0)).await.into_iter().flatten().map(|it| it.ip()).collect()
        }
        None => Vec::new(),
    };
    let unresolved = addresses.is_empty().then_some(Place::Public);
    addresses.into_iter().map(place_of).chain(unresolved)
}

fn place_of(address: IpAddr) -> Place {
    match address.to_canonical() {
        any if any.is_loopback() || any.is_unspecified() => Place::Loopback,
        IpAddr::V4(v4) if v4.is_private() || v4.is_link_local() => Place::Private,
        // RFC 6598's shared range, which overlay networks use.
        IpAddr::V4(v4) if matches!(v4.octets(), [100, 64..128, ..]) => Place::Private,
        IpAddr::V6(v6) if v6.is_unique_local() || v6.is_unicast_link_local() => Place::Private,
        _ => Place::Public,
    }
}

#[cfg(test)]
mod tests {
    use super::Place::{Loopback, Private, Public};
    use super::*;

    #[test]
    fn addresses_are_placed_by_their_range() {
        let cases = [
            (Loopback, "127.0.0.2 0.0.0.0 ::1 ::ffff:127.0.0.1"),
            (Private, "10.0.0.1 192.168.0.1 169.254.0.1 100.64.0.1 fd00::1 fe80::1"),
            (Public, "192.0.2.1 100.128.0.1 2001:db8::1"),
        ];
        for (place, addresses) in cases {
            addresses.split(' ').for_each(|text| assert_eq!(place_of(text.parse().unwrap()), place, "{text}"));
        }
    }

    #[test]
    fn a_server_names_nothing_nearer_than_itself_and_nothing_in_the_clear() {
        // The server's place, an address and its place, and whether it passes without and with --allow-private.
        let cases = [
            (Public, "https://a.test", Public, [true, true]),
            (Public, "https://a.test", Private, [false, true]),
            (Public, "http://localhost", Loopback, [false, true]),
            (Private, "https://a.test", Private, [true, true]),
            (Private, "https://a.test", Loopback, [false, true]),
            (Private, "http://a.test", Private, [false, true]),
            (Loopback, "http://localhost", Loopback, [true, true]),
            (Loopback, "http://a.test", Public, [false, false]),
            (Loopback, "file:///a", Public, [false, false]),
        ];
        for (server, url, place, expected) in cases {
            let passes = |allows_private| Reach { server, allows_private }.judge(&url.parse().unwrap(), place).is_ok();
            assert_eq!([false, true].map(passes), expected, "{server:?} naming {url}, which is {place:?}");
        }
    }
}
