//! Waiting on a condition, for what gives no event.

use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;
use std::time::{Duration, Instant};

/// How long any wait may last. It is long because a passing test never reaches it.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const POLL: Duration = Duration::from_millis(10);

/// Polls until `probe` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        // A probe may start a process, so a long wait must not crowd out what it waits for.
        thread::sleep((start.elapsed() / 10).clamp(POLL, POLL * 25));
    }
}

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// The next connection.
#[track_caller]
pub fn accept(listener: &UnixListener) -> UnixStream {
    listener.set_nonblocking(true).expect("it is a socket");
    let (stream, _) = wait_for("a connection", || listener.accept().ok());
    stream.set_nonblocking(false).expect("it is a socket");
    stream
}

pub(crate) fn forever() -> ! {
    loop {
        thread::park();
    }
}
