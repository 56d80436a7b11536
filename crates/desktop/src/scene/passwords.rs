//! Fields that hold a password without declaring it, as in GTK 4.8 or after "show password".

use super::labels::{Labels, is_named_for_its_box};
use super::tree::Tree;
use crate::backend::{Handle, States};
use crate::words::mentions_password;

impl Tree {
    /// Empties each one-line field that is called a password or `known` as one, and marks it `SECURE`.
    pub(crate) fn conceal_passwords(&mut self, known: impl Fn(&Handle) -> bool) {
        let labels = std::cell::LazyCell::new(|| {
            self.elements
                .iter()
                .any(|element| mentions_password(&element.node.name))
                .then(|| Labels::of(self))
        });
        let is_password = |&at: &usize| {
            let (handle, node) = (&self[at].handle, &self[at].node);
            let label = || {
                let labels =
                    (node.name.is_empty() || is_named_for_its_box(self, at)).then(|| labels.as_ref())??;
                labels.declared_for(self, at).or_else(|| labels.beside(self, at))
            };
            node.role == "TextField"
                && (known(handle)
                    || mentions_password(&node.name)
                    || mentions_password(&node.hint)
                    || label().is_some_and(mentions_password))
        };
        let fields: Vec<_> = (0..self.elements.len()).filter(is_password).collect();
        for field in fields {
            self.elements[field].node.states |= States::SECURE;
            for at in self.subtree(field).collect::<Vec<_>>() {
                let node = &mut self.elements[at].node;
                node.value = None;
                if node.role == "StaticText" {
                    node.name.clear();
                }
            }
        }
    }
}
