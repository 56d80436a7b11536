//! The agent's own requests to its host.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::rpc::{self, emit};

#[derive(Default)]
pub(super) struct Requests {
    open: Mutex<HashMap<Value, mpsc::Sender<Value>>>,
    next_id: AtomicU64,
}

impl Requests {
    /// Ids start at 0, as Claude's do, so that they collide with the host's.
    pub(super) fn send(&self, method: &str, params: Value) -> (Value, mpsc::Receiver<Value>) {
        let id = Value::from(self.next_id.fetch_add(1, Ordering::Relaxed));
        let (sender, receiver) = mpsc::channel();
        self.open.lock().insert(id.clone(), sender);
        emit(&rpc::request(&id, method, params));
        (id, receiver)
    }

    pub(super) fn answer(&self, response: Value) {
        let waiting = self.open.lock().remove(&response["id"]);
        drop(waiting.map(|waiting| waiting.send(response)));
    }
}
