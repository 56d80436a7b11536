//! What one connection remembers between calls.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::app::App;
use crate::backend::{Handle, Pid, Point};
use crate::displaced::Claim;
use crate::refs::Refs;
use crate::request::Verb;
use crate::scene::Scene;

#[derive(Default)]
pub(crate) struct Memory {
    pub refs: Refs,

    pub apps: FxHashMap<Pid, Acquaintance>,
    pub last_app: Option<Arc<App>>,
    /// The processes that the agent runs under.
    pub hosts: Vec<Pid>,
    pub greeted: bool,
    pub clipboard_claim: Option<Arc<Claim>>,
    pub parked_pointer: Option<ParkedPointer>,
}

pub(crate) struct Acquaintance {
    pub app: Arc<App>,
    /// The app as of this connection's last result about it.
    pub reported: Option<Arc<Scene>>,
    /// The last action, if nothing had come of it.
    pub fruitless: Option<Attempt>,
    /// How many of its refs were left by the last sweep for dead elements.
    pub refs_after_sweep: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Attempt {
    Deed { verb: Verb, target: Option<Handle>, point: Option<Point> },
    Menu(Vec<String>),
}

/// A hover leaves the pointer where it is, or what it opened would close.
#[derive(Clone, Copy)]
pub(crate) struct ParkedPointer {
    pub at: Point,
    pub home: Point,
}

impl Memory {
    pub(crate) fn meet(&mut self, app: &Arc<App>) -> &mut Acquaintance {
        let pid = app.info.pid;
        if !self.apps.get(&pid).is_some_and(|known| Arc::ptr_eq(&known.app, app)) {
            let quit = self.apps.extract_if(|&known, entry| known == pid || !entry.app.is_running());
            quit.for_each(|(pid, _)| self.refs.forget_app(pid));
        }
        self.apps.entry(pid).or_insert_with(|| Acquaintance {
            app: app.clone(),
            reported: None,
            fruitless: None,
            refs_after_sweep: 0,
        })
    }
}
