//! Messages on a byte stream, one to a line.

use std::io::{self, ErrorKind};

use bytes::buf::Chain;
use bytes::{Buf, Bytes};
use nodgate_json::Outline;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{Broken, Frame, Problem};

pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// What a pipe holds by default.
const CHUNK: usize = 64 << 10;

pub struct Reader(BufReader<Box<dyn AsyncRead + Send + Unpin>>);

/// Writes whole lines, in the order in which they were given.
pub struct Writer {
    stream: Mutex<Option<Stream>>,
    closing: CancellationToken,
}

struct Stream {
    output: Box<dyn AsyncWrite + Send + Unpin>,
    /// Kept here so that a sender who gives up half way leaves no torn line.
    unsent: Chain<Bytes, &'static [u8]>,
}

impl Reader {
    pub fn new(input: impl AsyncRead + Send + Unpin + 'static) -> Self {
        Self(BufReader::with_capacity(CHUNK, Box::new(input)))
    }

    /// The next line that is not blank, or `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Result<Frame, Broken>> {
        loop {
            let mut line = self.read_up_to(MAX_MESSAGE_BYTES + "\r\n".len()).await?;
            let is_whole = line.pop_if(|byte| *byte == b'\n').is_some();
            line.pop_if(|byte| is_whole && *byte == b'\r');
            if line.len() > MAX_MESSAGE_BYTES {
                return Some(Err(self.skip_line(Outline::of(&line), is_whole).await));
            }
            if !line.trim_ascii().is_empty() {
                return Some(Frame::from_bytes(line));
            }
        }
    }

    async fn read_up_to(&mut self, limit: usize) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        let length = (&mut self.0).take(limit as u64).read_until(b'\n', &mut line).await.ok()?;
        (length > 0).then_some(line)
    }

    async fn skip_line(&mut self, mut outline: Outline, mut is_whole: bool) -> Broken {
        while !is_whole && let Some(part) = self.read_up_to(CHUNK).await {
            outline.feed(&part);
            is_whole = part.ends_with(b"\n");
        }
        Broken::outlined(Problem::TooLarge, outline)
    }
}

impl Writer {
    pub fn new(output: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let stream = Stream { output: Box::new(output), unsent: Bytes::new().chain(&[]) };
        Self { stream: Mutex::new(Some(stream)), closing: CancellationToken::new() }
    }

    pub(crate) async fn send(&self, line: String) -> io::Result<()> {
        let write = async {
            let mut stream = self.stream.lock().await;
            let Stream { output, unsent } = stream.as_mut().ok_or(ErrorKind::BrokenPipe)?;
            output.write_all_buf(unsent).await?;
            *unsent = Bytes::from(line).chain(b"\n");
            output.write_all_buf(unsent).await?;
            *unsent.first_mut() = Bytes::new();
            output.flush().await
        };
        tokio::select! {
            biased;
            written = write => written,
            () = self.closing.cancelled() => Err(ErrorKind::BrokenPipe.into()),
        }
    }

    pub(crate) async fn close(&self) {
        self.closing.cancel();
        self.stream.lock().await.take();
    }
}
