//! What all connections share: the back end, and one link to each app in use.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::awake::Awake;
use crate::backend::{AppAccess, Backend, Error, Hints, Pid, Result, RunningApp};
use crate::memory::Memory;
use crate::quote::bare;

pub struct Engine {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) input_lock: PathBuf,
    pub(crate) awake: Awake,
    /// Weak, so that an app stops sending events once no connection uses it.
    apps: Mutex<FxHashMap<Pid, Weak<App>>>,
    pub(crate) memories: Mutex<Vec<Weak<Mutex<Memory>>>>,
}

impl Engine {
    /// `input_lock` is a file that every server of this user locks while it sends synthetic input.
    pub fn new(backend: Arc<dyn Backend>, input_lock: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            awake: Awake::new(backend.clone()),
            backend,
            input_lock,
            apps: Mutex::default(),
            memories: Mutex::default(),
        })
    }

    /// By all connections together.
    pub fn refs_held(&self) -> usize {
        self.memories.lock().iter().filter_map(Weak::upgrade).map(|memory| memory.lock().refs.len()).sum()
    }

    pub(crate) fn app(&self, info: RunningApp) -> Arc<App> {
        let mut apps = self.apps.lock();
        if let Some(app) =
            apps.get(&info.pid).and_then(Weak::upgrade).filter(|app| app.info.started == info.started)
        {
            return app;
        }
        let (backend, hints) = (self.backend.clone(), Hints::default());
        let app = Arc::new(App { info, hints, backend, access: Mutex::default(), turn: Mutex::default() });
        apps.retain(|_, app| app.strong_count() > 0);
        apps.insert(app.info.pid, Arc::downgrade(&app));
        app
    }
}

/// Calls on an app queue behind its own locks alone, so a hung app holds up no other.
pub(crate) struct App {
    pub info: RunningApp,
    pub hints: Hints,
    backend: Arc<dyn Backend>,
    access: Mutex<Option<Box<dyn AppAccess>>>,
    turn: Mutex<()>,
}

impl App {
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
