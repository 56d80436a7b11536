use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::lists::AppLists;
use crate::refusal::{Result, refuse};

/// What one tool call brings with it. The settings are those in force as it starts.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub cancel: Cancel,
    pub lists: AppLists,
    pub keep_awake: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: Mutex<bool>,
    changed: Condvar,
    checks: AtomicU32,
}

impl Cancel {
    pub fn cancel(&self) {
        *self.0.cancelled.lock() = true;
        self.0.changed.notify_all();
    }

    /// How often the work has looked for a cancellation. It does before each look and send, so this stalls if it hangs.
    pub fn checks(&self) -> u32 {
        self.0.checks.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.0.checks.fetch_add(1, Ordering::Relaxed);
        if *self.0.cancelled.lock() { refuse!("the call was cancelled") } else { Ok(()) }
    }

    /// Waits between two looks at something that sends no events.
    pub(crate) fn pause(&self, duration: Duration) -> Result<()> {
        self.0.changed.wait_while_for(&mut self.0.cancelled.lock(), |cancelled| !*cancelled, duration);
        self.check()
    }
}
