//! The stdio transport: our own standard streams, and those of a server that we start.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::fs::FileType;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;

use crate::{Reader, Secrets, Writer, keeper, log};

pub struct ServerProcess {
    keeper: Child,
    stderr: JoinHandle<()>,
}

/// Pipes and sockets are polled directly. tokio's own streams take a thread hop each way, but also work on files.
pub fn own_stdio() -> io::Result<(Reader, Writer)> {
    let (stdin, stdout) = (io::stdin(), io::stdout());
    let reader = match file_type(stdin.as_fd())? {
        FileType::Fifo => Reader::new(pipe::Receiver::from_owned_fd(stdin.as_fd().try_clone_to_owned()?)?),
        FileType::Socket => Reader::new(socket(stdin.as_fd())?),
        _ => Reader::new(tokio::io::stdin()),
    };
    let writer = match file_type(stdout.as_fd())? {
        FileType::Fifo => Writer::new(pipe::Sender::from_owned_fd(stdout.as_fd().try_clone_to_owned()?)?),
        FileType::Socket => Writer::new(socket(stdout.as_fd())?),
        _ => Writer::new(tokio::io::stdout()),
    };
    Ok((reader, writer))
}

impl ServerProcess {
    /// Starts a server under a keeper, which ends it and all its descendants once the writer is closed.
    ///
    /// What it logs is passed on without `secrets`.
    pub fn start(
        program: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        folder: &Path,
        secrets: Secrets,
    ) -> io::Result<(Self, Reader, Writer)> {
        let path = env.get("PATH").map(OsString::from).or_else(|| std::env::var_os("PATH"));
        let not_found = |_| io::Error::new(io::ErrorKind::NotFound, "no such program, or it is not executable");
        let program = which::which_in(program, path.or(Some("/usr/bin:/bin".into())), folder).map_err(not_found)?;
        let mut keeper = Command::new(own_program()?)
            .arg0("nodgate")
            .arg(keeper::COMMAND)
            .arg(program)
            .args(args)
            .env_remove("NODGATE_KEY")
            .envs(env)
            .current_dir(folder)
            // An agent may kill our whole group, and the keeper must outlive that to clear up.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipes = keeper.stdin.take().zip(keeper.stdout.take()).zip(keeper.stderr.take());
        let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((Self { keeper, stderr: tokio::spawn(pass_on(stderr, secrets)) }, Reader::new(stdout), Writer::new(stdin)))
    }

    /// Waits until the server and its descendants have ended.
    pub async fn wait(mut self) -> io::Result<ExitStatus> {
        let status = self.keeper.wait().await;
        let _ = tokio::time::timeout(Duration::from_millis(100), self.stderr).await;
        status
    }
}

/// On Linux, by a name that still works after an upgrade has replaced the file.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

async fn pass_on(mut stderr: ChildStderr, secrets: Secrets) {
    let mut unsent = Vec::with_capacity(8 << 10);
    while let Ok(1..) = stderr.read_buf(&mut unsent).await {
        log::write(secrets.take_redacted(&mut unsent));
    }
    log::write(unsent);
}

fn file_type(fd: BorrowedFd<'_>) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(rustix::fs::fstat(fd)?.st_mode))
}

fn socket(fd: BorrowedFd<'_>) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(fd.try_clone_to_owned()?);
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}
