//! A D-Bus client that pipelines by construction. zbus encodes the messages; this moves them.
//!
//! A call is queued when it is made, and nothing is written until every task waits for a reply.
//! So code that reads one element from top to bottom, run for a thousand elements at once, costs
//! as many round trips as it does for one, with no thread or lock in between.

mod call;
mod socket;
mod tasks;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use desktop::backend::{Error, Result};
use rustc_hash::FxHashMap;
use zbus::Message;

pub(crate) use call::{DAEMON, Reply, Target};
use socket::Socket;
pub(crate) use tasks::{all, join, try_all};

use crate::environment::Environment;

/// Enough to keep an app busy, and little for a stalled one to work through when it wakes.
const MAX_IN_FLIGHT: usize = 512;

pub(crate) struct Connection(RefCell<Traffic>);

struct Traffic {
    socket: Socket,
    queued: VecDeque<Message>,
    /// By serial number. A call that is not here has been given up, and its reply is dropped.
    calls: FxHashMap<u32, Progress>,
    in_flight: usize,
    /// Set for the rest of a run, so that everything after a failure fails at once.
    failure: Option<Error>,
}

enum Progress {
    Queued,
    Sent,
    Answered(Message),
}

impl Connection {
    /// Connects straight to an app.
    pub(crate) fn peer(address: &str, deadline: Instant) -> Result<Self> {
        let socket = Socket::open(address, deadline)?;
        let (queued, calls) = Default::default();
        Ok(Self(RefCell::new(Traffic { socket, queued, calls, in_flight: 0, failure: None })))
    }

    pub(crate) fn bus(address: &str, deadline: Instant) -> Result<Self> {
        let bus = Self::peer(address, deadline)?;
        bus.run(deadline, async { bus.call::<String>(DAEMON, DAEMON.name, "Hello", &()).await })?;
        Ok(bus)
    }

    pub(crate) fn session(environment: &Environment, deadline: Instant) -> Result<Self> {
        let usual = || Some(format!("unix:path={}/bus", environment.get("XDG_RUNTIME_DIR")?));
        let address = environment.get("DBUS_SESSION_BUS_ADDRESS").map(str::to_owned).or_else(usual);
        Self::bus(&address.ok_or(Error::Failed("DBUS_SESSION_BUS_ADDRESS is not set".into()))?, deadline)
    }

    pub(crate) fn run<T>(&self, deadline: Instant, task: impl Future<Output = T>) -> T {
        run(&[self], deadline, task)
    }

    /// Writes the queued calls without waiting for their replies.
    pub(crate) fn flush(&self, deadline: Instant) -> Result<()> {
        let traffic = &mut *self.0.borrow_mut();
        traffic.release(usize::MAX);
        traffic.socket.flush(deadline)
    }

    pub(crate) fn into_socket(self) -> Socket {
        self.0.into_inner().socket
    }
}

impl Traffic {
    /// Sends every queued call, and takes in every reply.
    fn exchange(&mut self, deadline: Instant) -> Result<()> {
        loop {
            self.release(MAX_IN_FLIGHT);
            if self.in_flight == 0 {
                return Ok(());
            }
            for message in self.socket.transfer(Some(deadline))? {
                let call =
                    message.header().reply_serial().and_then(|serial| self.calls.get_mut(&serial.get()));
                if let Some(progress @ Progress::Sent) = call {
                    *progress = Progress::Answered(message);
                    self.in_flight -= 1;
                }
            }
        }
    }

    fn release(&mut self, limit: usize) {
        while self.in_flight < limit
            && let Some(message) = self.queued.pop_front()
        {
            if let Some(progress) = self.calls.get_mut(&call::serial(&message)) {
                *progress = Progress::Sent;
                self.in_flight += 1;
                self.socket.push(&message);
            }
        }
    }

    fn fail(&mut self, error: Error) {
        self.queued.clear();
        self.calls.retain(|_, progress| matches!(progress, Progress::Answered(_)));
        self.in_flight = 0;
        self.failure = Some(error);
    }
}

/// Drives a task that awaits nothing but replies on these connections.
pub(crate) fn run<T>(connections: &[&Connection], deadline: Instant, task: impl Future<Output = T>) -> T {
    let mut task = pin!(task);
    loop {
        if let Poll::Ready(output) = task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            for connection in connections {
                connection.0.borrow_mut().failure = None;
            }
            return output;
        }
        for connection in connections {
            let mut traffic = connection.0.borrow_mut();
            if let Err(error) = traffic.exchange(deadline) {
                traffic.fail(error);
            }
        }
    }
}
