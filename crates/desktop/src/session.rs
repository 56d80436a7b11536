use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{Input, Pid};
use crate::call::Call;
use crate::context::Context;
use crate::displaced::Displaced;
use crate::engine::Engine;
use crate::memory::Memory;
use crate::report::Report;
use crate::request::Step;
use crate::run::Run;

/// One connection's use of the desktop. Its calls block, and may overlap. Dropping it gives the user
/// back their clipboard and pointer, which blocks too.
pub struct Session {
    engine: Arc<Engine>,
    memory: Arc<Mutex<Memory>>,
}

impl Engine {
    pub fn session(self: &Arc<Self>) -> Session {
        let (memory, mut all) = (Arc::default(), self.memories.lock());
        all.retain(|memory| memory.strong_count() > 0);
        all.push(Arc::downgrade(&memory));
        Session { engine: self.clone(), memory }
    }
}

impl Session {
    /// Protects any app that is this process or one of its ancestors, so that an agent cannot answer
    /// its own permission requests.
    pub fn protect_launcher(&self, pid: Pid) {
        let lineage = std::iter::successors(Some(pid), |&pid| self.engine.backend.parent_process(pid));
        let hosts = &mut self.memory.lock().hosts;
        for pid in lineage.take_while(|&pid| pid > 1).take(64) {
            if !hosts.contains(&pid) {
                hosts.push(pid);
            }
        }
    }

    pub fn run(&self, call: &Call, step: &Step) -> Report {
        self.start(call).single(step)
    }

    /// Runs the steps up to the first that fails, and ends with one diff for each app.
    pub fn run_batch(&self, call: &Call, steps: &[Step]) -> Report {
        self.start(call).batch(steps)
    }

    fn start<'a>(&'a self, call: &'a Call) -> Run<'a> {
        Run::new(Context { engine: &self.engine, call, memory: &self.memory })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let (backend, memory) = (&*self.engine.backend, std::mem::take(&mut *self.memory.lock()));
        if let Some(claim) = memory.clipboard_claim {
            drop(claim);
            self.engine.put_back_clipboard_if(Displaced::is_unclaimed);
        }
        if let Some(parked) =
            memory.parked_pointer.filter(|parked| backend.input().pointer() == Ok(parked.at))
        {
            let _ = backend.input().send(&[Input::Move(parked.home)]);
        }
    }
}
