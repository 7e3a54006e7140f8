//! An HTTP client that sends exactly what a test tells it to, and reads only when told.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::PATIENCE;

#[derive(Clone)]
pub(crate) struct Request {
    address: String,
    verb: &'static str,
    path: String,
    headers: Vec<(String, String)>,
    body: String,
}

pub(crate) struct Response {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    body: Box<dyn BufRead + Send>,
}

/// Undoes the chunked transfer coding.
struct Chunks {
    socket: BufReader<TcpStream>,
    left: usize,
}

impl Request {
    pub(crate) fn new(address: &str, path: &str) -> Self {
        let request =
            Self { address: address.into(), verb: "GET", path: path.into(), headers: vec![], body: String::new() };
        request.with("Host", address).with("Accept", "application/json, text/event-stream")
    }

    pub(crate) fn verb(self, verb: &'static str) -> Self {
        Self { verb, ..self }
    }

    pub(crate) fn to(self, address: &str) -> Self {
        Self { address: address.into(), ..self }.with("Host", address)
    }

    pub(crate) fn path(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    pub(crate) fn post(self, body: impl ToString) -> Self {
        let body = body.to_string();
        let request = self.with("Content-Type", "application/json").with("Content-Length", body.len());
        Self { verb: "POST", body, ..request }
    }

    pub(crate) fn token(self, token: &str) -> Self {
        self.with("Authorization", format!("Bearer {token}"))
    }

    /// Replaces any header of that name.
    pub(crate) fn with(self, name: &str, value: impl ToString) -> Self {
        self.without(name).and(name, value)
    }

    pub(crate) fn and(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self
    }

    pub(crate) fn send(&self) -> Response {
        Response::read(self.begin()).unwrap()
    }

    /// Sends the request, and leaves the response unread.
    pub(crate) fn begin(&self) -> TcpStream {
        self.begin_with(&(self.head() + &self.body))
    }

    /// Sends `text` in its place.
    pub(crate) fn begin_with(&self, text: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(text.as_bytes()).unwrap();
        socket
    }

    pub(crate) fn head(&self) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{} {} HTTP/1.1\r\n{headers}\r\n", self.verb, self.path)
    }
}

impl Response {
    /// Gives nothing if the connection ends first.
    pub(crate) fn read(socket: TcpStream) -> Option<Self> {
        let mut socket = BufReader::new(socket);
        let status = line(&mut socket)?.split(' ').nth(1)?.parse().ok()?;
        let lines = std::iter::from_fn(|| line(&mut socket));
        let headers = lines.map_while(|line| line.split_once(": ").map(|(name, value)| (name.into(), value.into())));
        let mut response = Self { status, headers: headers.collect(), body: Box::new(io::empty()) };
        response.body = match response.header("Transfer-Encoding") {
            Some(_) => Box::new(BufReader::new(Chunks { socket, left: 0 })),
            None => Box::new(socket.take(response.header("Content-Length").map_or(0, |it| it.parse().unwrap()))),
        };
        Some(response)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn is_stream(&self) -> bool {
        self.header("Content-Type").is_some_and(|kind| kind.starts_with("text/event-stream"))
    }

    /// The next event's data or the rest of a plain body, as it was written. Nothing at the end.
    pub(crate) fn next_text(&mut self) -> Option<String> {
        if !self.is_stream() {
            return io::read_to_string(&mut self.body).ok().filter(|text| !text.is_empty());
        }
        let mut lines = std::iter::from_fn(|| line(&mut self.body));
        lines.find_map(|line| Some(line.strip_prefix("data:")?.trim().to_owned()).filter(|data| !data.is_empty()))
    }

    #[track_caller]
    pub(crate) fn message(&mut self) -> Value {
        let text = self.next_text().unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("HTTP {} brought no message: {text}", self.status))
    }

    /// The status, and the code of the JSON-RPC error.
    #[track_caller]
    pub(crate) fn error(mut self) -> (u16, i64) {
        (self.status, self.message()["error"]["code"].as_i64().unwrap_or(0))
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 {
            let size = std::iter::from_fn(|| line(&mut self.socket)).find(|line| !line.is_empty());
            self.left = size.map_or(0, |size| usize::from_str_radix(&size, 16).unwrap());
        }
        let count = self.socket.by_ref().take(self.left as u64).read(buffer)?;
        self.left -= count;
        Ok(count)
    }
}

/// A connection that is closed or reset gives nothing, but one that only stays silent fails the test.
fn line(source: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    match source.read_line(&mut line) {
        Ok(1..) => Some(line.trim_end().into()),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => panic!("nodgate neither spoke nor hung up"),
        _ => None,
    }
}
