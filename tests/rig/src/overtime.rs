//! The end for a test that is stuck on a process, such as in `Command::output`, which has no deadline.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::wait::POLL;
use crate::{PATIENCE, janitor};

/// Longer than any one wait, whose own failure says more.
pub(crate) const LIMIT: Duration = PATIENCE.saturating_mul(5);

static IS_LIFTED: AtomicBool = AtomicBool::new(false);

/// Lets every [`Home`](crate::Home) last as long as it likes. For programs that are not tests.
pub fn lift_time_limit() {
    IS_LIFTED.store(true, Ordering::Relaxed);
}

/// Kills a home's processes unless it is dropped in time, and then fails the test.
pub(crate) struct Overtime(Option<(Sender<()>, JoinHandle<Option<String>>)>);

impl Overtime {
    pub(crate) fn watch(root: &Path, limit: Duration) -> Self {
        let (root, (in_time, wait)) = (root.to_owned(), mpsc::channel());
        let watcher = thread::spawn(move || {
            if wait.recv_timeout(limit) != Err(RecvTimeoutError::Timeout) || IS_LIFTED.load(Ordering::Relaxed)
            {
                return None;
            }
            let verdict =
                format!("the test was stuck after {limit:?}, among {:#?}", janitor::residents(&root));
            // It may go on to start another, and be stuck on that.
            while wait.recv_timeout(POLL * 25) == Err(RecvTimeoutError::Timeout) {
                janitor::evict(&root);
            }
            Some(verdict)
        });
        Self(Some((in_time, watcher)))
    }
}

impl Drop for Overtime {
    fn drop(&mut self) {
        let Some((in_time, watcher)) = self.0.take() else { return };
        drop(in_time);
        match watcher.join() {
            Ok(Some(verdict)) if thread::panicking() => eprintln!("{verdict}"),
            Ok(Some(verdict)) => panic!("{verdict}"),
            _ => {}
        }
    }
}
