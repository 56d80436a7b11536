//! Lines to and from rmcp. Its own transport leaves a request that it cannot read unanswered, drops the launcher
//! notification before a handshake, and can neither tell when the client has left nor end between two lines.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, ServerJsonRpcMessage};
use rmcp::service::RoleServer;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use wire::{FrameReader, FrameWriter, Message, code};

use super::desk::Seat;
use super::notices::Interest;
use super::stop::Stop;

pub(super) struct Transport {
    reader: FrameReader<WholeLines>,
    /// The rest of a line that held a batch.
    unread: VecDeque<Bytes>,
    writer: Arc<Mutex<FrameWriter<wire::Output>>>,
    /// The error for a bad line. It is kept here because rmcp may cancel `receive` at any wait.
    complaint: Option<Bytes>,
    must_flush: bool,
    seat: Arc<Seat>,
    left: CancellationToken,
}

impl Transport {
    pub(super) fn new(
        (input, output): (wire::Input, wire::Output),
        stop: Stop,
        seat: Arc<Seat>,
        left: CancellationToken,
    ) -> Self {
        let stop = Box::pin(async move { stop.requested().await });
        let reader = FrameReader::new(WholeLines { input, within_line: false, stop: Some(stop) });
        let writer = Arc::new(Mutex::new(FrameWriter::new(output)));
        Self { reader, unread: VecDeque::new(), writer, complaint: None, must_flush: false, seat, left }
    }

    async fn next_message(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
        loop {
            if self.complaint.is_some() || self.must_flush {
                let mut writer = self.writer.lock().await;
                self.complaint.take().into_iter().for_each(|frame| writer.push(frame));
                self.must_flush = true;
                writer.flush().await?;
                self.must_flush = false;
            }
            match self.unread.pop_front().map(|frame| interpret(&frame)) {
                Some(Ok(message)) => return Ok(Some(message)),
                Some(Err(complaint)) => self.complaint = complaint,
                None => match self.reader.next().await? {
                    Some(Ok(line)) => self.unread = wire::unbatch(&line).unwrap_or_else(|| vec![line]).into(),
                    Some(Err(long)) => {
                        self.complaint = Some(wire::error(
                            long.request_id().as_ref(),
                            code::INVALID_REQUEST,
                            &long.to_string(),
                        ));
                    }
                    None => return Ok(None),
                },
            }
        }
    }
}

/// The message, or the error to answer it with, if it should get one.
fn interpret(frame: &[u8]) -> Result<ClientJsonRpcMessage, Option<Bytes>> {
    // Windows tools put a byte-order mark before what they pipe.
    let frame = frame.strip_prefix("\u{feff}".as_bytes()).unwrap_or(frame);
    let id = match Message::parse(String::from_utf8_lossy(frame).as_bytes()) {
        Ok(Message::Request { id, .. }) => Some(id),
        Ok(Message::Notification { .. }) => None,
        // We ask nothing.
        Ok(Message::Response { .. }) => return Err(None),
        Err(malformed) => {
            return Err(Some(wire::error(
                None,
                malformed.code(),
                &format!("cannot read a line: {malformed}"),
            )));
        }
    };
    serde_json::from_slice(frame).map_err(|error| {
        id.map(|id| wire::error(&id, code::INVALID_PARAMS, &format!("cannot read the request: {error}")))
    })
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let writer = Arc::clone(&self.writer);
        async move {
            let frame = serde_json::to_vec(&message)?;
            writer.lock().await.send(frame.into()).await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next_message().await.ok().flatten();
        match &message {
            Some(message) => {
                if let Some(pid) = launcher(message) {
                    self.seat.protect_launcher(pid);
                    *self.seat.interest.lock() = Interest::Gateway;
                }
            }
            None => self.left.cancel(),
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.lock().await.flush().await
    }
}

fn launcher(message: &ClientJsonRpcMessage) -> Option<desktop::backend::Pid> {
    let ClientJsonRpcMessage::Notification(message) = message else { return None };
    match &message.notification {
        ClientNotification::CustomNotification(custom) if custom.method == "deskhand/launcher" => {
            custom.params.as_ref()?["pid"].as_i64()?.try_into().ok()
        }
        _ => None,
    }
}

/// Every request that it has begun to read gets its answer, and the rest stay in the stream for our successor.
struct WholeLines {
    input: wire::Input,
    within_line: bool,
    /// `None` once it has come.
    stop: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl AsyncRead for WholeLines {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.stop.take_if(|stop| stop.as_mut().poll(cx).is_ready());
        if self.stop.is_none() && !self.within_line {
            return Poll::Ready(Ok(()));
        }
        ready!(Pin::new(&mut self.input).poll_read(cx, buffer))?;
        self.within_line = buffer.filled().last().is_some_and(|&byte| byte != b'\n');
        Poll::Ready(Ok(()))
    }
}
