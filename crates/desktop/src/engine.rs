//! What all connections share: the back end, and one link to each app in use.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::app::App;
use crate::awake::Awake;
use crate::backend::{Backend, Pid, RunningApp};
use crate::displaced::Displaced;
use crate::memory::Memory;

pub struct Engine {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) input_lock: PathBuf,
    pub(crate) awake: Awake,
    /// Weak, so that an app stops sending events once no connection uses it.
    apps: Mutex<FxHashMap<Pid, Weak<App>>>,
    pub(crate) displaced_clipboard: Mutex<Option<Displaced>>,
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
            displaced_clipboard: Mutex::default(),
            memories: Mutex::default(),
        })
    }

    /// By all connections together.
    pub fn refs_held(&self) -> usize {
        self.memories.lock().iter().filter_map(Weak::upgrade).map(|memory| memory.lock().refs.len()).sum()
    }

    /// For a server that exits while calls are still running. Otherwise the last session to end does it.
    pub fn put_back_clipboard(&self) {
        self.put_back_clipboard_if(|_| true);
    }

    pub(crate) fn put_back_clipboard_if(&self, is_due: impl FnOnce(&Displaced) -> bool) {
        // Held throughout, or another connection could save our text as the user's.
        let mut slot = self.displaced_clipboard.lock();
        if let Some(displaced) = slot.take_if(|displaced| is_due(displaced)) {
            displaced.put_back(&*self.backend);
        }
    }

    pub(crate) fn app(&self, info: RunningApp) -> Arc<App> {
        let mut apps = self.apps.lock();
        if let Some(app) =
            apps.get(&info.pid).and_then(Weak::upgrade).filter(|app| app.info.started == info.started)
        {
            return app;
        }
        let app = Arc::new(App::new(info, self.backend.clone()));
        apps.retain(|_, app| app.strong_count() > 0);
        apps.insert(app.info.pid, Arc::downgrade(&app));
        app
    }
}
