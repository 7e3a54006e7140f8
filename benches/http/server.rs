//! The fast server on a loopback port. It keeps no sessions.

use std::io::{self, Write};

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::common::fast_server;

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn serve() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    writeln!(io::stderr(), "http://{}", listener.local_addr()?)?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service_fn(respond)));
    }
}

async fn respond(request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
    let response = Response::builder();
    if request.method() != Method::POST {
        return Ok(response.status(StatusCode::METHOD_NOT_ALLOWED).body(Full::default())?);
    }
    Ok(match fast_server::reply(&request.collect().await?.to_bytes())? {
        Some(reply) => response.header(CONTENT_TYPE, "application/json").body(reply.into())?,
        None => response.status(StatusCode::ACCEPTED).body(Full::default())?,
    })
}
