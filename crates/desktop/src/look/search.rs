//! Finding elements by their text, on screen and off.

use std::time::{Duration, Instant};

use crate::backend::{Handle, States};
use crate::refusal::Result;
use crate::request::Query;
use crate::roles;
use crate::scene::{Content, Item, Scene, Tree, lone_item};
use crate::visit::Visit;

/// Longer than a walk may take, because an index that is cut short gives nothing.
const INDEX_LIMIT: Duration = Duration::from_secs(20);

/// How well a text fits a query, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Exact,
    ExactButForCase,
    ExactValue,
    Partial,
}

pub(crate) struct Matcher<'a> {
    query: &'a Query,
    folded: String,
}

/// Lower case, without the colon of a label or the dots of a command.
pub(crate) fn fold(text: &str) -> String {
    let text = text.trim();
    let stem = text.trim_end_matches([':', '…']).trim_end_matches("...").trim_end();
    if stem.is_empty() { text } else { stem }.to_lowercase().replace('\u{a0}', " ")
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(query: &'a Query) -> Self {
        Self { query, folded: fold(&query.text) }
    }

    pub(crate) fn fit(&self, role: &str, name: &str, others: &[Option<&str>]) -> Option<Fit> {
        if self.query.role.as_ref().is_some_and(|wanted| !roles::is_like(role, wanted)) {
            return None;
        }
        if name.trim() == self.query.text.trim() {
            return Some(Fit::Exact);
        }
        let fit = |text: &str, exact: Fit| {
            let text = fold(text);
            if text == self.folded {
                Some(exact)
            } else {
                text.contains(&self.folded).then_some(Fit::Partial)
            }
        };
        let others = others.iter().flatten().filter_map(|text| fit(text, Fit::ExactValue));
        others.chain(fit(name, Fit::ExactButForCase)).min()
    }

    /// Elements by their own text.
    pub(crate) fn in_tree(&self, tree: &Tree) -> Vec<(Fit, usize)> {
        let in_order = tree.roots.iter().flat_map(|&root| tree.subtree(root));
        in_order.filter_map(|at| Some((self.own_fit(tree, at)?, at))).collect()
    }

    /// Elements by their own text, or by what their line calls them.
    pub(crate) fn in_scene(&self, scene: &Scene) -> Vec<(Fit, usize)> {
        let tree = &scene.tree;
        let fit = |at: usize| {
            let line = scene
                .view
                .get(&tree[at].handle)
                .filter(|item| (item.role != "Row" || self.query.role.is_some()) && !tree.is_sheet_cell(at));
            let by_line = line.and_then(|item| self.fit(&item.role, &item.name, &[item.value.as_deref()]));
            by_line.into_iter().chain(self.own_fit(tree, at)).min()
        };
        tree.roots.iter().flat_map(|&root| tree.subtree(root)).filter_map(|at| Some((fit(at)?, at))).collect()
    }

    fn own_fit(&self, tree: &Tree, at: usize) -> Option<Fit> {
        let node = &tree[at].node;
        let readable = tree[at].content != Content::Protected;
        // A4 is no part of A40.
        let is_other_cell = tree.is_sheet_cell(at) && !node.name.eq_ignore_ascii_case(&self.folded);
        let name = if is_other_cell { "" } else { &node.name };
        self.fit(&node.role, name, &[node.value.as_deref(), Some(&node.hint)]).filter(|_| readable)
    }
}

/// The element that stands for a piece of text: the button or link around it, else itself.
pub(crate) fn bearer(tree: &Tree, at: usize) -> usize {
    let is_inert = |at: usize| {
        roles::is_wrapper(&tree[at].node.role) && !tree[at].node.states.contains(States::EDITABLE)
    };
    let around = tree.lineage(at).find(|&at| !is_inert(at));
    around.filter(|&around| roles::is_control(&tree[around].node.role)).unwrap_or(at)
}

/// Drops each hit that only repeats the text of a hit inside it, or of the control around it.
pub(crate) fn distinct(tree: &Tree, hits: &mut Vec<(Fit, usize)>) {
    let mut best = rustc_hash::FxHashMap::default();
    for (fit, at) in hits.iter_mut() {
        *at = bearer(tree, *at);
        best.entry(*at).and_modify(|best: &mut Fit| *best = (*best).min(*fit)).or_insert(*fit);
    }
    let outdone = |(&at, &fit): (&usize, &Fit)| -> Vec<usize> {
        let is_holder = |&above: &usize| {
            !roles::is_control(&tree[above].node.role) && tree[above].parent.is_some()
                || tree.field_of_combo(above) == Some(at)
        };
        tree.lineage(at)
            .skip(1)
            .filter(is_holder)
            .filter(|above| best.get(above).is_some_and(|&own| own >= fit))
            .collect()
    };
    for holder in best.iter().flat_map(outdone).collect::<Vec<_>>() {
        best.remove(&holder);
    }
    hits.retain_mut(|(fit, at)| best.remove(at).map(|best| *fit = best).is_some());
}

/// The whole app, as far as it can be had. It may hold roles and names alone.
pub(crate) fn whole_app(visit: &Visit, with_menu_bar: bool) -> Result<Tree> {
    let scene = &visit.scene;
    let open =
        scene.tree.roots.iter().map(|&at| &scene.tree[at]).filter(|root| root.content != Content::Protected);
    let mut roots: Vec<Handle> = open.map(|root| root.handle.clone()).collect();
    if with_menu_bar {
        roots.extend(scene.roots.menu_bar.iter().chain(&scene.roots.status_bar).cloned());
    }
    indexed(visit, &roots)?.map_or_else(|| visit.explore(&roots, usize::MAX), Ok)
}

/// The roles and names of `roots` and all below them, if the app has an index.
pub(super) fn indexed(visit: &Visit, roots: &[Handle]) -> Result<Option<Tree>> {
    let deadline = Instant::now() + INDEX_LIMIT;
    let Some(mut entries) = visit.app.with(deadline, |access| access.index(deadline))? else {
        return Ok(None);
    };
    entries
        .retain(|entry| !visit.cx.call.lists.bars_part(&visit.app.info.identity, &entry.role, &entry.name));
    let mut tree = Tree::from_index(entries, roots);
    tree.conceal_passwords(|field| visit.scene.has_state(field, States::SECURE));
    Ok(Some(tree))
}

/// The line of an element of `tree`, which was read apart from the scene.
pub(crate) fn item_apart(tree: &Tree, at: usize) -> Item {
    Item { center: None, off_screen: 0, ..lone_item(tree, at) }
}
