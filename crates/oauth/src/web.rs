//! Single HTTP requests, bounded in time and size.

use std::error::Error;
use std::time::Duration;

use http::{Method, Request, Response, header};
use reqwest::redirect::Policy;
use serde::de::DeserializeOwned;
use url::{Host, Url};

use crate::Result;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 5;

/// `None` where there is no such document.
pub(crate) async fn document<T: DeserializeOwned>(url: &Url) -> Result<Option<T>> {
    let reply = send(url, json_request(Method::GET, Vec::new())).await?;
    // An outage must not pass for absence, and so lead on to a weaker way.
    if reply.status().is_server_error() || reply.status() == http::StatusCode::TOO_MANY_REQUESTS {
        return Err(format!("{} answered HTTP {}", site(url), reply.status()));
    }
    // Some servers answer every GET with an event stream, which never ends.
    let kind = reply.headers().get(header::CONTENT_TYPE);
    if !reply.status().is_success() || kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        return Ok(None);
    }
    Ok(serde_json::from_slice(read(url, reply).await?.body()).ok())
}

pub(crate) fn json_request(method: Method, body: Vec<u8>) -> Request<Vec<u8>> {
    let (json, has_body) = (header::HeaderValue::from_static("application/json"), !body.is_empty());
    let mut request = Request::new(body);
    *request.method_mut() = method;
    request.headers_mut().extend(has_body.then(|| (header::CONTENT_TYPE, json.clone())));
    request.headers_mut().insert(header::ACCEPT, json);
    request
}

pub(crate) async fn fetch(url: &Url, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>> {
    read(url, send(url, request).await?).await
}

/// Goes to `url`, whatever the request names, and leaves the reply's body unread.
pub(crate) async fn send(url: &Url, request: Request<Vec<u8>>) -> Result<reqwest::Response> {
    let (parts, body) = request.into_parts();
    let sent = async { client(url)?.request(parts.method, url.clone()).headers(parts.headers).body(body).send().await };
    sent.await.map_err(|error| failure(url, error))
}

/// All that may be shown of a URL, whose path or query may be a credential.
pub(crate) fn site(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

async fn read(url: &Url, mut reply: reqwest::Response) -> Result<Response<Vec<u8>>> {
    let mut whole = Response::new(Vec::new());
    (*whole.status_mut(), *whole.headers_mut()) = (reply.status(), reply.headers().clone());
    while let Some(chunk) = reply.chunk().await.map_err(|error| failure(url, error))? {
        whole.body_mut().extend(chunk);
        if whole.body().len() > MAX_BODY_BYTES {
            return Err(format!("{} answered with more than {} MiB", site(url), MAX_BODY_BYTES >> 20));
        }
    }
    Ok(whole)
}

fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // It fails only if there is one already.
    let _ = nodgate_mcp::http::cryptography().install_default();
    let origin = url.origin();
    let redirects = Policy::custom(move |hop| match hop.url().origin() == origin {
        true if hop.previous().len() <= MAX_REDIRECTS => hop.follow(),
        _ => hop.stop(),
    });
    let name = concat!("nodgate/", env!("CARGO_PKG_VERSION"));
    let builder = reqwest::Client::builder().user_agent(name).timeout(TIMEOUT).redirect(redirects).referer(false);
    match (is_loopback(url), url.scheme()) {
        (true, "http") => builder.no_proxy().tls_certs_only([]).build(),
        (true, _) => builder.no_proxy().build(),
        (false, _) => builder.build(),
    }
}

fn failure(url: &Url, error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
    format!("the request to {} failed: {}", site(url), root.unwrap_or(&error))
}
