//! Which text labels which field.

use super::tree::Tree;
use crate::backend::Rect;
use crate::roles;

/// How far a label may stand from its field, in points.
const MAX_GAP_BESIDE: i32 = 200;
const MAX_GAP_ABOVE: i32 = 24;
/// Longer text is prose, and so is a sentence.
const MAX_LABEL_BYTES: usize = 60;

pub(super) struct Labels {
    declared: Vec<usize>,
    /// Short texts, each with its frame and its window.
    candidates: Vec<(usize, Rect, usize)>,
}

impl Labels {
    pub(super) fn of(tree: &Tree) -> Self {
        let (mut declared, mut candidates) = (Vec::new(), Vec::new());
        for (at, element) in tree.elements.iter().enumerate() {
            let node = &element.node;
            if let Some(label) = node.label.as_ref().and_then(|label| tree.position(label))
                && roles::is_control(&node.role)
                && (node.name.is_empty() || Some(node.name.trim()) == text_of(tree, label))
            {
                declared.extend(
                    tree.subtree(label).filter(|&at| Some(tree[at].node.name.trim()) == text_of(tree, label)),
                );
            }
            let in_control =
                || element.parent.is_some_and(|parent| roles::is_control(&tree[parent].node.role));
            if let Some(frame) = element.visible
                && node.role == "StaticText"
                && (1..=MAX_LABEL_BYTES).contains(&node.name.trim().len())
                && !(node.name.contains(' ') && node.name.ends_with(['.', '!']))
                && !in_control()
            {
                candidates.push((at, frame, tree.root_of(at)));
            }
        }
        Self { declared, candidates }
    }

    /// The texts that a control declares as its label, and so repeats.
    pub(super) fn declared(&self) -> impl Iterator<Item = usize> {
        self.declared.iter().copied()
    }

    pub(super) fn declared_for<'t>(&self, tree: &'t Tree, at: usize) -> Option<&'t str> {
        text_of(tree, tree.position(tree[at].node.label.as_ref()?)?)
    }

    /// The text that a person would take for the label: on the same line, else just above. It is
    /// a guess, so the text keeps its own line too.
    pub(super) fn beside<'t>(&self, tree: &'t Tree, at: usize) -> Option<&'t str> {
        let role = &*tree[at].node.role;
        let field = tree[at].visible.filter(|_| roles::is_field(role) || roles::is_toggle(role))?;
        let window = tree.root_of(at);
        let (_, label, frame) = (self.candidates.iter())
            .filter(|(.., root)| *root == window)
            .filter_map(|&(label, frame, _)| {
                Some((distance(frame, field, roles::is_toggle(role))?, label, frame))
            })
            .min_by_key(|&(distance, ..)| distance)?;
        // Text that is nearer to another control belongs to that one.
        let own = distance(frame, field, roles::is_toggle(role));
        let rival = |other: usize| {
            let other = &tree[other];
            let gap = other
                .visible
                .and_then(|other_frame| distance(frame, other_frame, roles::is_toggle(&other.node.role)));
            roles::is_control(&other.node.role) && gap.is_some() && gap < own
        };
        (!tree.subtree(window).any(rival)).then(|| tree[label].node.name.trim())
    }
}

/// Qt names a field that has no label after the box that it is in.
pub(super) fn is_named_for_its_box(tree: &Tree, at: usize) -> bool {
    let node = &tree[at].node;
    let is_namesake = |above: usize| tree[above].node.role == "Group" && tree[above].node.name == node.name;
    roles::is_field(&node.role) && !node.name.is_empty() && tree.lineage(at).any(is_namesake)
}

fn text_of(tree: &Tree, label: usize) -> Option<&str> {
    tree.subtree(label).map(|at| tree[at].node.name.trim()).find(|text| !text.is_empty())
}

/// Smaller is likelier. A check box may also have its label on the right.
fn distance(label: Rect, field: Rect, is_toggle: bool) -> Option<i32> {
    let near = |gap: i32, most: i32| (-2..=most).contains(&gap).then_some(gap);
    if (field.y..field.bottom().min(field.y.saturating_add(48))).contains(&label.center().y) {
        let right = near(label.x.saturating_sub(field.right()), MAX_GAP_ABOVE).filter(|_| is_toggle);
        return right.or(near(field.x.saturating_sub(label.right()), MAX_GAP_BESIDE));
    }
    let aligned = label.x.abs_diff(field.x) <= 16;
    near(field.y.saturating_sub(label.bottom()), MAX_GAP_ABOVE)
        .filter(|_| aligned)
        .map(|gap| gap + MAX_GAP_BESIDE)
}
