//! A page often hides a check box or a radio button, and styles its label instead. Without the hidden one's
//! state, a click that worked would seem dead, and its repeat would undo it.

use rustc_hash::FxHashMap;

use super::tree::Tree;
use crate::backend::{Handle, Node, Rect, States};
use crate::roles;

/// How far above or below its label's middle a hidden toggle may lie, in points. Any further, it is scrolled away.
const MAX_OFFSET: u32 = 24;
/// A label's text is a sibling of its toggle, or just inside one.
const MAX_LABEL_DEPTH: usize = 3;

/// A toggle of a page that is not on screen.
pub(super) struct Unseen {
    pub parent: usize,
    pub handle: Handle,
    pub node: Node,
}

impl Tree {
    /// Puts each toggle whose label is on screen where that label is.
    pub(super) fn admit_styled(&mut self, toggles: Vec<Unseen>) {
        if toggles.is_empty() {
            return;
        }
        let mut texts: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for text in (0..self.elements.len()).filter(|&at| self[at].node.role == "StaticText") {
            for holder in self.lineage(text).take(MAX_LABEL_DEPTH) {
                let key = (self[holder].parent, self[text].node.name.trim().to_owned());
                texts.entry(key).or_default().extend(self[text].visible.map(|frame| (text, holder, frame)));
            }
        }
        // A text that stands by a toggle on screen belongs to that one.
        for shown in self.elements.iter().filter(|element| roles::is_toggle(&element.node.role)) {
            if let Some(namesakes) = texts.get_mut(&(shown.parent, shown.node.name.trim().to_owned())) {
                namesakes.retain(|&(.., frame)| !is_level(&shown.node, frame));
            }
        }
        for Unseen { parent, handle, mut node } in toggles {
            let Some(namesakes) = texts.get_mut(&(Some(parent), node.name.trim().to_owned())) else {
                continue;
            };

            let Some(found) = namesakes.iter().position(|&(.., frame)| is_level(&node, frame)) else {
                continue;
            };
            let (text, holder, frame) = namesakes.remove(found);
            let was_counted = node.frame.is_some_and(|own| !own.is_empty());
            (node.frame, node.label, node.children) =
                (Some(frame), Some(self[text].handle.clone()), Vec::new());
            node.states -= States::HIDDEN;
            self.push(Some(parent), handle, node);

            let parent = &mut self.elements[parent];
            let place = parent.children.iter().position(|&child| child == holder).unwrap_or_default();
            parent.children[place..].rotate_right(1);
            parent.off_screen = parent.off_screen.saturating_sub(was_counted.into());
        }
    }
}

fn is_level(toggle: &Node, label: Rect) -> bool {
    toggle.frame.is_some_and(|own| own.center().y.abs_diff(label.center().y) <= MAX_OFFSET)
}
