//! This process's stdin and stdout: as a stream, lent to another process, or joined to a socket.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::thread;

use rustix::fs::FileType;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use tokio::io::Interest;
use tokio::net::unix::pipe;

use crate::{Input, Output};

const ROOM_FOR_STDIO: usize = rustix::cmsg_space!(ScmRights(3));

/// Stdin and stdout for a tokio runtime, inside which this must be called.
///
/// Pipes and sockets are polled directly, which saves the thread hop of tokio's own stdio on every frame.
pub fn open() -> io::Result<(Input, Output)> {
    let input: Input = match pollable(io::stdin())? {
        Some(fd) => reading(fd)?,
        None => Box::new(tokio::io::stdin()),
    };
    let output: Output = match pollable(io::stdout())? {
        Some(fd) => writing(fd)?,
        None => Box::new(tokio::io::stdout()),
    };
    Ok((input, output))
}

/// Sends stdin, stdout and stderr themselves to the process that calls [`borrow`], with a short `note` that
/// must not be empty.
pub fn lend(socket: impl AsFd, note: &[u8]) -> io::Result<()> {
    let stdio = (io::stdin(), io::stdout(), io::stderr());
    let descriptors = [stdio.0.as_fd(), stdio.1.as_fd(), stdio.2.as_fd()];
    let mut room = [MaybeUninit::uninit(); ROOM_FOR_STDIO];
    let mut attached = SendAncillaryBuffer::new(&mut room);
    attached.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(note)], &mut attached, SendFlags::empty())?;
    Ok(())
}

/// Receives what [`lend`] sent: the descriptors, and the length of what it put into `note`.
pub async fn borrow(socket: &tokio::net::UnixStream, note: &mut [u8]) -> io::Result<([OwnedFd; 3], usize)> {
    let receive = || {
        let mut room = [MaybeUninit::uninit(); ROOM_FOR_STDIO];
        let mut attached = RecvAncillaryBuffer::new(&mut room);
        let length = recvmsg(socket, &mut [IoSliceMut::new(note)], &mut attached, RecvFlags::empty())?.bytes;
        let descriptors = match attached.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(descriptors)) => Vec::from_iter(descriptors),
            _ => Vec::new(),
        };
        // No child of ours may inherit them. macOS cannot ask for that in `recvmsg`, but on a runtime of one
        // thread no child is started in between.
        descriptors.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::CLOEXEC))?;
        Ok((descriptors.try_into().map_err(|_| io::Error::other("the peer sent no stdio"))?, length))
    };
    socket.async_io(Interest::READABLE, receive).await
}

/// A borrowed stdin and stdout as a stream. They must be pipes or sockets.
pub fn adopt(stdin: OwnedFd, stdout: OwnedFd) -> io::Result<(Input, Output)> {
    let (stdin, stdout) = pollable(stdin)?.zip(pollable(stdout)?).ok_or(io::ErrorKind::Unsupported)?;
    Ok((reading(stdin)?, writing(stdout)?))
}

fn reading(fd: OwnedFd) -> io::Result<Input> {
    pipe::Receiver::from_owned_fd_unchecked(fd).map(crate::pipe::input)
}

fn writing(fd: OwnedFd) -> io::Result<Output> {
    pipe::Sender::from_owned_fd_unchecked(fd).map(crate::pipe::output)
}

/// A file cannot be polled, and a terminal is shared with a shell that expects it to block.
fn pollable(stream: impl AsFd) -> io::Result<Option<OwnedFd>> {
    let kind = FileType::from_raw_mode(rustix::fs::fstat(&stream)?.st_mode);
    if !matches!(kind, FileType::Fifo | FileType::Socket) {
        return Ok(None);
    }
    rustix::io::ioctl_fionbio(&stream, true)?;
    stream.as_fd().try_clone_to_owned().map(Some)
}

/// Copies stdin to `socket` and `socket` to stdout, until the socket closes. The end of stdin is passed on.
///
/// The caller should then exit: a thread may still be waiting on stdin.
pub fn splice(socket: UnixStream) -> io::Result<()> {
    // As files, the two bypass std's line buffering.
    let stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let upstream = socket.try_clone()?;
    thread::Builder::new().name("stdin".into()).spawn(move || {
        // Whatever ended the copy, the peer learns of it as the end of its input.
        let _ = copy(stdin, &upstream);
        let _ = upstream.shutdown(Shutdown::Write);
    })?;
    match copy(&socket, stdout) {
        Err(error) if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
            Ok(())
        }
        outcome => outcome,
    }
}

/// `io::copy` would use Linux's `splice`, which keeps the pipe locked while it waits on the socket.
fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => to.write_all(&buffer[..length])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
