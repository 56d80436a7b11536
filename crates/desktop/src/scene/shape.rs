//! From a tree to a view: wrappers are folded, labels attached, and nothing is said twice.

use rustc_hash::FxHashSet;

use super::labels::{Labels, is_named_for_its_box};
use super::tree::{Content, Tree};
use super::view::{EmptyCells, Item, View};
use crate::backend::States;
use crate::roles;

const SHOWN: States = (States::DISABLED.union(States::FOCUSED).union(States::SELECTED))
    .union(States::CHECKED.union(States::MIXED).union(States::EXPANDED).union(States::COLLAPSED))
    .union(States::SECURE.union(States::MODAL).union(States::MINIMIZED).union(States::BUSY));

pub(crate) fn shape(tree: &Tree) -> View {
    let labels = Labels::of(tree);
    let shaper = Shaper { tree, spent: labels.declared().collect(), labels: &labels };
    let mut items = Vec::new();
    // Toolkits keep nameless windows in reserve for their pop-ups.
    let is_spare = |root: usize| {
        tree[root].content == Content::Skipped
            && tree[root].node.name.is_empty()
            && !tree[root].node.states.contains(States::MINIMIZED)
    };
    for &root in tree.roots.iter().filter(|&&root| !is_spare(root)) {
        let mut top = Siblings::default();
        shaper.visit(root, root, &mut top);
        top.drafts.into_iter().for_each(|draft| draft.flatten(None, &mut items));
    }
    View::new(items, tree.gap.is_none())
}

/// One element's line, whether or not the view gives it one.
pub(crate) fn lone_item(tree: &Tree, at: usize) -> Item {
    let (element, node) = (&tree[at], &tree[at].node);
    let formula = (node.role == "Cell" && !node.hint.is_empty()).then(|| node.hint.clone());
    Item {
        handle: element.handle.clone(),
        surface: tree[tree.root_of(at)].handle.clone(),
        parent: None,
        children: Vec::new(),
        depth: 0,
        role: node.role.clone(),
        name: node.name.trim().to_owned(),
        borrowed_name: false,
        value: node.value.clone().filter(|value| !value.is_empty() && *value != node.name),
        formula,
        // Which window has the keys shows in which element has the focus.
        states: node.states & if element.parent.is_some() { SHOWN } else { SHOWN - States::FOCUSED },
        center: element.visible.map(|visible| visible.center()),
        content: element.content,
        off_screen: element.off_screen,
        empty_cells: None,
        only_focused: false,
    }
}

struct Draft {
    item: Item,
    children: Vec<Draft>,
}

#[derive(Default)]
struct Siblings {
    drafts: Vec<Draft>,
    /// From folded wrappers, for the nearest line above them.
    off_screen: usize,
}

impl Draft {
    fn flatten(mut self, parent: Option<&Item>, items: &mut Vec<Item>) {
        self.item.parent = parent.map(|parent| parent.handle.clone());
        self.item.depth = parent.map_or(0, |parent| parent.depth + 1);
        self.item.children = self.children.iter().map(|child| child.item.handle.clone()).collect();
        if self.children.is_empty() {
            return items.push(self.item);
        }
        items.push(self.item.clone());
        self.children.into_iter().for_each(|child| child.flatten(Some(&self.item), items));
    }

    /// Text and nothing more, so that another line can speak for it.
    fn is_plain(&self) -> bool {
        let item = &self.item;
        (roles::is_text(&item.role) || item.role == "Image")
            && self.children.is_empty()
            && (item.value.is_none() && item.formula.is_none() && item.content == Content::Read)
            && !item.states.intersects(SHOWN - States::DISABLED - States::SELECTED)
    }
}

struct Shaper<'a> {
    tree: &'a Tree,
    labels: &'a Labels,
    /// Labels that their fields speak for.
    spent: FxHashSet<usize>,
}

impl Shaper<'_> {
    fn visit(&self, at: usize, root: usize, siblings: &mut Siblings) {
        let element = &self.tree[at];
        let mut below = Siblings::default();
        for &child in &element.children {
            self.visit(child, root, &mut below);
        }
        let mut draft = Draft { item: lone_item(self.tree, at), children: below.drafts };
        draft.item.off_screen += below.off_screen;
        draft.item.empty_cells = self.empty_cells(at);
        self.name(at, &mut draft);
        let keep =
            at == root && !element.node.states.contains(States::POPUP) || !self.says_nothing(at, &draft);
        let focused = draft.item.states.contains(States::FOCUSED) && draft.children.is_empty();
        if keep || focused {
            draft.item.only_focused = !keep;
            siblings.drafts.push(draft);
        } else {
            siblings.drafts.append(&mut draft.children);
            siblings.off_screen += draft.item.off_screen;
        }
    }

    fn name(&self, at: usize, draft: &mut Draft) {
        let node = &self.tree[at].node;
        if takes_text(self.tree, at) && node.role != "Cell" && node.role != "WebArea" {
            draft.item.value = Some(self.tree.field_text(at)).filter(|text| !text.is_empty());
            draft.children.retain(|child| !child.is_plain());
        }
        if roles::is_date(&node.role) {
            // Only the marks between its parts.
            draft.children.retain(|child| !child.is_plain());
        }
        if roles::has_rows(&node.role) {
            merge_cells(&mut draft.children);
        }
        if node.role == "Row" {
            return merge_row(draft);
        }
        if draft.item.name.is_empty() {
            let inside = || {
                (roles::is_pressable(&node.role) || node.role == "Heading").then(|| plain_text(draft, " "))
            };
            let borrowed = (self.labels.declared_for(self.tree, at).map(str::to_owned))
                .or_else(|| inside().filter(|text| !text.is_empty()))
                .or_else(|| self.labels.beside(self.tree, at).map(str::to_owned));
            draft.item.borrowed_name = borrowed.is_some();
            draft.item.name =
                borrowed.unwrap_or_else(|| if node.role == "Cell" { "" } else { node.hint.trim() }.into());
        }
        if is_named_for_its_box(self.tree, at)
            && let Some(label) = self.labels.beside(self.tree, at)
        {
            (draft.item.name, draft.item.borrowed_name) = (label.to_owned(), true);
        }
        let Item { name, value, .. } = &draft.item;
        // A group that is named for its one control, or for the field that starts it.
        let is_alone = draft.children.len() == 1;
        if let Some(Draft { item: first, .. }) = draft.children.first_mut()
            && roles::is_wrapper(&node.role)
            && first.name.is_empty()
            && (roles::is_field(&first.role) || is_alone && roles::is_control(&first.role))
        {
            (first.name, first.borrowed_name) = (name.clone(), !name.is_empty());
        }
        if node.role == "WebArea" {
            // A page's title is not on the page.
            return;
        }
        let is_control = roles::is_control(&node.role) || node.role == "Heading";
        draft.children.retain(|child| {
            let text = &child.item.name;
            let repeats =
                text == name || Some(text) == value.as_ref() || is_control && name.contains(text.as_str());
            !(child.is_plain() && (repeats || is_control && child.item.role == "Image"))
        });
    }

    fn says_nothing(&self, at: usize, draft: &Draft) -> bool {
        let (item, node) = (&draft.item, &self.tree[at].node);
        if item.content != Content::Read || item.empty_cells.is_some() {
            return false;
        }
        if is_empty_cell(self.tree, at) || self.spent.contains(&at) && draft.is_plain() {
            return true;
        }
        let unnamed = item.name.is_empty() && item.value.is_none();
        let is_separator = item.role == "MenuItem" && draft.children.is_empty();
        let is_holder = node.states.contains(States::POPUP) && item.role == "Window";
        if is_holder || unnamed && is_separator {
            return true;
        }
        let has_state = item.states.intersects(SHOWN - States::FOCUSED - States::DISABLED - States::SELECTED);
        let echoes_child = item.value.is_none()
            && matches!(&draft.children[..], [only] if only.item.name == item.name || only.item.role == "Group" && item.role == "Group");
        roles::is_wrapper(&item.role) && !has_state && !takes_text(self.tree, at) && (unnamed || echoes_child)
    }

    fn empty_cells(&self, at: usize) -> Option<EmptyCells> {
        let cells =
            || self.tree[at].children.iter().copied().filter(|&child| self.tree[child].node.role == "Cell");
        cells().find(|&cell| is_empty_cell(self.tree, cell))?;
        let name = |cell: usize| self.tree[cell].node.name.clone();
        Some(EmptyCells { first_visible: name(cells().next()?), last_visible: name(cells().next_back()?) })
    }
}

/// A field, as opposed to a paragraph inside one.
fn takes_text(tree: &Tree, at: usize) -> bool {
    let editable = |at: usize| tree[at].node.states.contains(States::EDITABLE);
    editable(at) && (roles::is_field(&tree[at].node.role) || !tree[at].parent.is_some_and(editable))
}

fn is_empty_cell(tree: &Tree, at: usize) -> bool {
    let node = &tree[at].node;
    tree.is_sheet_cell(at) && node.value.as_deref().is_none_or(str::is_empty) && node.hint.is_empty()
}

fn plain_text(draft: &Draft, separator: &str) -> String {
    let texts = draft.children.iter().filter(|child| child.is_plain()).map(|child| child.item.name.as_str());
    texts.collect::<Vec<_>>().join(separator)
}

/// A row's plain cells become its name, and its controls stay below it.
fn merge_row(row: &mut Draft) {
    let cells = plain_text(row, " | ");
    if !cells.is_empty() {
        (row.item.name, row.item.borrowed_name) = (cells, true);
        row.children.retain(|child| !child.is_plain());
    }
}

/// GTK and Qt have no rows, only cells. Those that stand side by side share the first one's line.
fn merge_cells(cells: &mut Vec<Draft>) {
    let is_text = |cell: &Draft| {
        let item = &cell.item;
        let is_blank = item.value.is_none() && item.formula.is_none() && cell.children.is_empty();
        item.role == "Cell" && is_blank && !item.states.intersects(States::CHECKED | States::MIXED)
    };
    // The cells of a hidden column have no place.
    if cells.iter().any(|cell| cell.item.center.is_some()) {
        cells.retain(|cell| !is_text(cell) || cell.item.center.is_some());
    }
    cells.retain(|cell| !is_text(cell) || !cell.item.name.is_empty() || !cell.item.only_focused);
    cells.dedup_by(|next, first| {
        let level = first.item.center.zip(next.item.center).is_some_and(|(a, b)| a.y == b.y);
        let merges =
            level && is_text(first) && is_text(next) && !first.item.only_focused && !next.item.only_focused;
        if merges {
            first.item.name = format!("{} | {}", first.item.name, next.item.name);
            (first.item.states, first.item.borrowed_name) = (first.item.states | next.item.states, true);
        }
        merges
    });
}
