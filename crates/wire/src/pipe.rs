//! Pipes that are wider while a large frame passes.
//!
//! Each time that a pipe fills, its two ends take turns, and 64 KiB makes 250 turns of a 16 MB frame. Linux
//! can widen a pipe, but charges it to a quota that all of a user's programs share, so we give the room back.

use std::os::fd::AsFd;

use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Input, Output};

/// The reading end of a pipe. A socket is taken too, and left as it is.
pub fn input(end: impl AsyncRead + AsFd + Send + Unpin + 'static) -> Input {
    #[cfg(target_os = "linux")]
    let end = linux::Elastic::new(end);
    Box::new(end)
}

/// The writing end, likewise.
pub fn output(end: impl AsyncWrite + AsFd + Send + Unpin + 'static) -> Output {
    #[cfg(target_os = "linux")]
    let end = linux::Elastic::new(end);
    Box::new(end)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::os::fd::AsFd;
    use std::pin::Pin;
    use std::task::{Context, Poll};

    use rustix::pipe::{fcntl_getpipe_size, fcntl_setpipe_size};
    use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

    use crate::reader::LARGE_FRAME;

    const WIDE: usize = 256 << 10;

    enum Width {
        Usual,
        Widened {
            from: usize,
        },
        /// It is no pipe, is wide already, or the quota is spent.
        Fixed,
    }

    pub(super) struct Elastic<T> {
        end: T,
        width: Width,
    }

    impl<T: AsFd> Elastic<T> {
        pub(super) fn new(end: T) -> Self {
            Self { end, width: Width::Usual }
        }

        /// Fits the pipe to a transfer of up to `length` bytes.
        fn fit(&mut self, length: usize) {
            let resize = |size| fcntl_setpipe_size(&self.end, size).is_ok();
            self.width = match (&self.width, length >= LARGE_FRAME) {
                (Width::Usual, true) => match fcntl_getpipe_size(&self.end) {
                    Ok(from) if from < WIDE && resize(WIDE) => Width::Widened { from },
                    _ => Width::Fixed,
                },
                // This fails while the pipe holds too much, and the next transfer tries again.
                (&Width::Widened { from }, false) if resize(from) => Width::Usual,
                (Width::Fixed, false) => Width::Usual,
                _ => return,
            };
        }
    }

    impl<T: AsyncRead + AsFd + Unpin> AsyncRead for Elastic<T> {
        fn poll_read(
            mut self: Pin<&mut Self>,
            cx: &mut Context<'_>,
            buffer: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            self.fit(buffer.remaining());
            Pin::new(&mut self.end).poll_read(cx, buffer)
        }
    }

    impl<T: AsyncWrite + AsFd + Unpin> AsyncWrite for Elastic<T> {
        fn poll_write(
            mut self: Pin<&mut Self>,
            cx: &mut Context<'_>,
            bytes: &[u8],
        ) -> Poll<io::Result<usize>> {
            self.fit(bytes.len());
            Pin::new(&mut self.end).poll_write(cx, bytes)
        }

        fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            Pin::new(&mut self.end).poll_flush(cx)
        }

        fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            Pin::new(&mut self.end).poll_shutdown(cx)
        }
    }
}
