//! Keeping out web pages of other sites, which a browser lets reach any address.

use std::net::IpAddr;

use http::header::{self, HeaderMap, HeaderValue};
use http::uri::Authority;
use http::{Request, StatusCode};
use url::Url;

use crate::Options;
use crate::response::{Fault, Response};

pub(crate) struct Origins {
    hosts: Vec<String>,
    origins: Vec<String>,
    is_secure: bool,
}

impl Origins {
    pub(crate) fn new(options: &Options) -> Result<Self, String> {
        let hosts = options
            .hosts
            .iter()
            .map(|host| name_in(host).ok_or_else(|| format!("--allow-host {host}: write it like gate.example.com")));
        let own = ["localhost".to_owned()].into_iter().chain(name_in(&options.listen));
        let origins = options.origins.iter().map(|text| {
            let origin = Url::parse(text).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
            let origin = origin.ok_or_else(|| format!("--allow-origin {text}: write it like https://app.example.com"));
            origin.map(|origin| origin.ascii_serialization())
        });
        Ok(Self {
            hosts: hosts.chain(own.map(Ok)).collect::<Result<_, _>>()?,
            origins: origins.collect::<Result<_, _>>()?,
            is_secure: options.tls.is_some(),
        })
    }

    /// Gives the origin where it is another site's, and allowed. `local` is the address that the request came to.
    pub(crate) fn check<B>(&self, request: &Request<B>, local: IpAddr) -> Result<Option<HeaderValue>, Fault> {
        let forbidden = |text| Fault::new(StatusCode::FORBIDDEN, text);
        let headers = request.headers();
        let host = sole(headers, &header::HOST)
            .filter(|host| self.is_ours(host, local) && request.uri().authority().is_none_or(|named| named == host));
        let host = host.ok_or_else(|| forbidden("this Host is not the gateway's; --allow-host adds a name"))?;
        if !headers.contains_key(header::ORIGIN) {
            return Ok(None);
        }
        let origin = sole(headers, &header::ORIGIN).unwrap_or_default();
        // Behind a proxy that ends TLS, our own pages are on https although we are not.
        let site = origin.strip_prefix("https://").or(origin.strip_prefix("http://").filter(|_| !self.is_secure));
        if site.is_some_and(|site| site.eq_ignore_ascii_case(host)) {
            Ok(None)
        } else if self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
            Ok(headers.get(header::ORIGIN).cloned())
        } else {
            Err(forbidden("pages of this Origin may not use the gateway; --allow-origin adds one"))
        }
    }

    fn is_ours(&self, host: &str, local: IpAddr) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| address.is_loopback() || address == local.to_canonical())
            || self.hosts.iter().any(|ours| ours.eq_ignore_ascii_case(name))
    }
}

/// What a browser asks before it lets a page of an allowed origin send a request.
pub(crate) fn preflight(asked: &HeaderMap) -> Response {
    let mut response = crate::response::empty(StatusCode::NO_CONTENT);
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
    let wanted = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    headers.extend(wanted.map(|wanted| (header::ACCESS_CONTROL_ALLOW_HEADERS, wanted)));
    response
}

pub(crate) fn share_with(origin: HeaderValue, response: &mut Response) {
    response.headers_mut().extend([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate")),
        (header::VARY, HeaderValue::from_static("Origin")),
    ]);
}

/// `None` also for a header that is repeated, which could be read in two ways.
pub(crate) fn sole<'a>(headers: &'a HeaderMap, name: &header::HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn name_in(address: &str) -> Option<String> {
    Some(address.parse::<Authority>().ok()?.host().into()).filter(|name: &String| !name.contains('*'))
}
