//! Cuts a stream into lines, in bounded memory and without copying them.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt};

/// The longest frame that passes, which is also the limit of the ACP SDK.
pub const MAX_FRAME: usize = 32 << 20;

/// What a pipe holds, so that one read can empty it.
const READ_SIZE: usize = 64 << 10;
/// From this length on, a frame is worth a few system calls that speed up the rest of it.
pub(crate) const LARGE_FRAME: usize = 1 << 20;
/// How much is kept from each end of a frame that is too long.
const EXCERPT: usize = 1024;

/// A frame longer than [`MAX_FRAME`]. Its two ends are kept, because one of them holds its id.
#[derive(Debug, Clone, thiserror::Error)]
#[error("a message is longer than the limit of {} MiB", MAX_FRAME >> 20)]
pub struct Oversized {
    pub(crate) head: Vec<u8>,
    pub(crate) tail: Vec<u8>,
}

/// Reads frames. They come without their newline, and blank lines are skipped.
///
/// Either await [`next`](Self::next), or work in batches: [`poll_fill`](Self::poll_fill) once, then
/// [`buffered`](Self::buffered) until it gives `None`.
pub struct FrameReader<R> {
    input: R,
    buffer: BytesMut,
    /// The start of `buffer` that is known to hold no newline.
    searched: usize,
    /// The head of the oversized frame whose end we are waiting for.
    skipping: Option<Vec<u8>>,
}

impl<R: AsyncRead + Unpin> FrameReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: BytesMut::new(), searched: 0, skipping: None }
    }

    /// The next frame, or `None` at the end of the stream. Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Option<Result<Bytes, Oversized>>> {
        loop {
            if let Some(frame) = self.buffered() {
                return Ok(Some(frame));
            }
            if !poll_fn(|cx| self.poll_fill(cx)).await? {
                return Ok(None);
            }
        }
    }

    /// Reads once. Gives `false` at the end of the stream.
    pub fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<bool>> {
        self.make_room();
        if ready!(pin!(self.input.read_buf(&mut self.buffer)).poll(cx))? == 0 {
            if self.buffer.is_empty() {
                return Poll::Ready(Ok(false));
            }
            // The last line may lack its newline.
            self.buffer.extend_from_slice(b"\n");
        }
        Poll::Ready(Ok(true))
    }

    /// The next frame that has already been read.
    pub fn buffered(&mut self) -> Option<Result<Bytes, Oversized>> {
        loop {
            let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..]) else {
                self.drop_excess();
                self.searched = self.buffer.len();
                return None;
            };
            let length = std::mem::take(&mut self.searched) + offset;
            let mut frame = self.buffer.split_to(length + 1).freeze();
            frame.truncate(length);
            if length > 4 * READ_SIZE {
                // The frame takes the grown allocation with it, and frees it.
                self.buffer = BytesMut::from(&self.buffer[..]);
            }
            let head = self.skipping.take().or_else(|| (length > MAX_FRAME).then(|| frame[..EXCERPT].into()));
            if let Some(head) = head {
                return Some(Err(Oversized { head, tail: frame[length - EXCERPT..].into() }));
            }
            if !frame.trim_ascii_start().is_empty() {
                return Some(Ok(frame));
            }
        }
    }

    fn make_room(&mut self) {
        if self.buffer.len() >= LARGE_FRAME && self.buffer.capacity() < MAX_FRAME {
            // Room for the longest frame saves moving this one again, and costs nothing until it is written to.
            // Huge pages would be slower: a virtual machine may have to fetch each from its host.
            let mut roomy = BytesMut::with_capacity(MAX_FRAME + LARGE_FRAME);
            roomy.extend_from_slice(&self.buffer);
            self.buffer = roomy;
        }
        if self.buffer.capacity() - self.buffer.len() < READ_SIZE / 4 {
            self.buffer.reserve(READ_SIZE);
        }
    }

    fn drop_excess(&mut self) {
        if self.skipping.is_some() || self.buffer.len() > MAX_FRAME {
            self.skipping.get_or_insert_with(|| self.buffer[..EXCERPT].into());
            self.buffer = BytesMut::from(&self.buffer[self.buffer.len() - EXCERPT..]);
        }
    }
}
