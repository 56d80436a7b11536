//! Ids and tokens that the agent has finished with, and the server may still use.

use std::collections::VecDeque;

use wire::Id;

use super::MOST_OPEN_REQUESTS;

/// A server that honours a cancellation never answers, so the oldest are dropped.
#[derive(Debug, Default)]
pub(super) struct Stale(VecDeque<Id>);

impl Stale {
    pub(super) fn add(&mut self, id: Id) {
        if self.0.len() == MOST_OPEN_REQUESTS {
            self.0.pop_front();
        }
        self.0.push_back(id);
    }

    pub(super) fn remove(&mut self, id: &Id) {
        self.0.retain(|stale| stale != id);
    }

    pub(super) fn contains(&self, id: &Id) -> bool {
        self.0.contains(id)
    }
}
