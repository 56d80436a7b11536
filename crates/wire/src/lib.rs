//! What Deskhand's programs say to each other, below the level of any one protocol.
//!
//! A *frame* is one line. [`FrameReader`] cuts a stream into frames, [`Message`] peeks at one as JSON-RPC
//! without copying it, and [`FrameWriter`] sends many in one write. [`socket`], [`pipe`] and [`stdio`]
//! supply the streams.

mod message;
pub mod pipe;
mod reader;
pub mod socket;
pub mod stdio;
mod writer;

pub use message::{
    Id, Malformed, Message, code, error, notification, request, response, unbatch, with_member,
};
pub use reader::{FrameReader, MAX_FRAME, Oversized};
pub use writer::FrameWriter;

/// The reading half of any stream.
pub type Input = Box<dyn tokio::io::AsyncRead + Send + Unpin>;
/// The writing half of any stream.
pub type Output = Box<dyn tokio::io::AsyncWrite + Send + Unpin>;
