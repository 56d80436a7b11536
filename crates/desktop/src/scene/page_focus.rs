//! A page keeps a focus of its own, and Chromium goes on reporting it while the address bar has the keys.

use super::tree::{Content, Tree};
use crate::backend::States;
use crate::roles;

impl Tree {
    /// Takes the focus from the pages of `window` and of pop-ups, if one of its own controls has it.
    pub(super) fn drop_idle_page_focus(&mut self, window: usize) {
        let in_page = |&at: &usize| self.lineage(at).any(|at| self[at].node.role == "WebArea");
        let (mut idle, outside): (Vec<_>, Vec<_>) = self.with_state(States::FOCUSED).partition(in_page);
        if !outside.iter().any(|&at| roles::is_control(&self[at].node.role) && self.root_of(at) == window) {
            return;
        }
        idle.retain(|&at| {
            let root = self.root_of(at);
            // A protected part keeps the benefit of the doubt.
            self[at].content != Content::Protected
                && (root == window || self[root].node.states.contains(States::POPUP))
        });
        idle.into_iter().for_each(|at| self.elements[at].node.states -= States::FOCUSED);
    }
}
