//! Waiting for the issuer's answer, which the browser brings or the person pastes.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::OnceLock;

use http::{Request, Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::{Url, form_urlencoded};

use crate::discovery::Issuer;
use crate::issuer::{Attempt, Objection};
use crate::{Result, quote};

const PATH: &str = "/callback";

/// Whoever signs in.
pub trait Person {
    fn invite(&mut self, link: &str);
    fn note(&mut self, text: &str);
    /// The next line that they enter. It may be dropped before it is ready, and must lose nothing then.
    fn pasted(&mut self) -> impl Future<Output = String>;
}

pub(crate) struct Callback {
    listener: TcpListener,
    pub(crate) url: Url,
}

/// The query of a redirect that has this sign-in's `state`.
pub(crate) struct Answer(HashMap<String, String>);

impl Callback {
    pub(crate) async fn open(port: Option<u16>) -> Result<Self> {
        let failed = |error| format!("cannot listen for the redirect: {error}; choose another --callback-port");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await.map_err(failed)?;
        let url = format!("http://{}{PATH}", listener.local_addr().map_err(failed)?);
        Ok(Self { listener, url: Url::parse(&url).map_err(|error| error.to_string())? })
    }

    /// Whatever is not this sign-in's answer is turned away, and the wait goes on.
    pub(crate) async fn answer(self, attempt: &Attempt, person: &mut impl Person) -> Answer {
        person.invite(attempt.link.as_str());
        // A browser opens spare connections, and leaves them silent.
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => drop(visits.spawn(visit(stream, attempt.state.clone()))),
                Some(visited) = visits.join_next() => if let Ok(Some(answer)) = visited { return answer },
                line = person.pasted() => match Answer::read(line.trim(), &attempt.state) {
                    Some(answer) => return answer,
                    None => person.note(&format!("that is not this sign-in's address, which starts with {}", self.url)),
                },
            }
        }
    }
}

impl Answer {
    /// RFC 9207: nothing in an answer counts, not even an error, unless it is from the issuer that was asked.
    pub(crate) fn code(mut self, issuer: &Issuer) -> Result<String> {
        let is_promised = issuer.authorization_response_iss_parameter_supported == Some(true);
        match self.0.get("iss") {
            Some(named) if *named != issuer.issuer => {
                return Err(format!("the answer is from {}, and not from {}", quote(named), quote(&issuer.issuer)));
            }
            None if is_promised => return Err("the answer does not name its issuer, which says that it would".into()),
            _ => {}
        }
        if let Some(error) = self.0.remove("error") {
            let objection = Objection { error, error_description: self.0.remove("error_description") };
            return Err(format!("the issuer answered {}", objection.in_full()));
        }
        self.0.remove("code").ok_or("the issuer's answer has no code".into())
    }

    fn read(address: &str, state: &str) -> Option<Self> {
        let query = address.split('#').next()?.split_once('?')?.1;
        let fields: HashMap<String, String> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        // It has the state too, and is the likeliest thing to be pasted by mistake.
        let is_the_link = fields.contains_key("code_challenge");
        (fields.get("state")? == state && !is_the_link).then_some(Self(fields))
    }
}

async fn visit(stream: TcpStream, state: String) -> Option<Answer> {
    let brought = OnceLock::new();
    let service = service_fn(|request: Request<_>| {
        let answer = Answer::read(&request.uri().to_string(), &state).filter(|_| request.uri().path() == PATH);
        let (status, words) = match answer.map(|answer| brought.set(answer)) {
            Some(_) => (StatusCode::OK, "nodgate has the answer. Close this page, and go back to the terminal.\n"),
            None => (StatusCode::NOT_FOUND, "This is not the sign-in that nodgate is waiting for.\n"),
        };
        let mut page = Response::new(words.to_owned());
        *page.status_mut() = status;
        page.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("text/plain"));
        std::future::ready(Ok::<_, Infallible>(page))
    });
    // The answer holds even if the browser leaves before it has the page.
    let _ = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service).await;
    brought.into_inner()
}
