//! The link to one running app.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::backend::{AppAccess, Backend, Error, Hints, Result, RunningApp};
use crate::quote::bare;

/// Calls on an app queue behind its own locks alone, so a hung app holds up no other.
pub(crate) struct App {
    pub info: RunningApp,
    pub hints: Hints,
    backend: Arc<dyn Backend>,
    access: Mutex<Option<Box<dyn AppAccess>>>,
    turn: Mutex<()>,
}

impl App {
    pub(crate) fn new(info: RunningApp, backend: Arc<dyn Backend>) -> Self {
        Self { info, hints: Hints::default(), backend, access: Mutex::default(), turn: Mutex::default() }
    }

    pub(crate) fn with<T>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&mut dyn AppAccess) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.access.try_lock_until(deadline).ok_or(Error::NoAnswer)?;
        let access = match &mut *slot {
            Some(access) => access,
            empty => empty.insert(self.backend.connect(&self.info, self.hints.clone(), deadline)?),
        };
        let result = work(access.as_mut());
        if matches!(result, Err(Error::Quit | Error::NotTrusted | Error::Failed(_))) {
            // The link itself may be what broke, so the next call makes a new one.
            *slot = None;
        }
        result
    }

    /// Keeps other actions on this app waiting, so that each sees its own effect alone.
    pub(crate) fn take_turn(&self, deadline: Instant) -> Option<MutexGuard<'_, ()>> {
        self.turn.try_lock_until(deadline)
    }

    pub(crate) fn is_running(&self) -> bool {
        match self.backend.app(self.info.pid) {
            Ok(now) => now.is_some_and(|now| now.started == self.info.started),
            Err(_) => true,
        }
    }

    pub(crate) fn title(&self) -> String {
        title(&self.info)
    }
}

/// `Mail (pid 412)`.
pub(crate) fn title(app: &RunningApp) -> String {
    format!("{} (pid {})", bare(&app.identity.name), app.pid)
}
