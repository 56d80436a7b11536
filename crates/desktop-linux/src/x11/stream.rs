//! x11rb waits for ever, and the server answers nobody while a hung client has it grabbed.

use std::io::{self, ErrorKind, IoSlice};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use x11rb::errors::ConnectError;
use x11rb::reexports::x11rb_protocol::parse_display::parse_display;
use x11rb::reexports::x11rb_protocol::xauth::get_auth;
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

use crate::wait::ready;

const PATIENCE: Duration = Duration::from_secs(10);

pub(super) type Link = RustConnection<Timed>;

/// A socket on which no wait is endless.
pub(super) struct Timed(DefaultStream);

/// Also gives the number of the display's screen.
pub(super) fn connect(display: &str) -> Result<(Link, usize), ConnectError> {
    let display = parse_display(Some(display))?;
    let nowhere = Err(ErrorKind::NotFound.into());
    let (stream, (family, address)) = display
        .connect_instruction()
        .fold(nowhere, |found, address| found.or_else(|_| DefaultStream::connect(&address)))?;
    let (method, secret) = get_auth(family, &address, display.display).ok().flatten().unwrap_or_default();
    let screen = display.screen.into();
    Ok((Link::connect_to_stream_with_auth_info(Timed(stream), screen, method, secret)?, screen))
}

impl Stream for Timed {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut interest = PollFlags::empty();
        interest.set(PollFlags::IN, mode.readable());
        interest.set(PollFlags::OUT, mode.writable());
        ready(self, interest, Some(Instant::now() + PATIENCE))
            .map_err(|_| io::Error::new(ErrorKind::TimedOut, "it is not answering"))
    }

    fn read(&self, buffer: &mut [u8], descriptors: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.read(buffer, descriptors)
    }

    fn write(&self, buffer: &[u8], descriptors: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.write(buffer, descriptors)
    }

    fn write_vectored(
        &self,
        buffers: &[IoSlice],
        descriptors: &mut Vec<RawFdContainer>,
    ) -> io::Result<usize> {
        self.0.write_vectored(buffers, descriptors)
    }
}

impl AsFd for Timed {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
