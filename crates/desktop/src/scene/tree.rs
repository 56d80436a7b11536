//! Elements as a back end gave them, linked into a tree.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::{Entry, Handle, Node, Rect, States};
use crate::roles;

#[derive(Debug)]
pub(crate) struct Element {
    pub handle: Handle,
    pub node: Node,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The part of its frame that is on screen.
    pub visible: Option<Rect>,
    /// How many children are scrolled out of sight.
    pub off_screen: usize,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Content {
    #[default]
    Read,
    /// A window that is only named.
    Skipped,
    /// Kept from the agent by the app lists.
    Protected,
}

/// Why a read is not whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    NoAnswer,
    TooLarge,
}

/// Parents come before their children.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub elements: Vec<Element>,
    pub roots: Vec<usize>,
    pub gap: Option<Gap>,
    /// Elements that exist but gave an error.
    pub unreadable: usize,
    /// Elements that were listed, and gone when they were read.
    pub gone: FxHashSet<Handle>,
    by_handle: FxHashMap<Handle, usize>,
}

impl std::ops::Index<usize> for Tree {
    type Output = Element;

    fn index(&self, at: usize) -> &Element {
        &self.elements[at]
    }
}

impl Tree {
    /// A tree of roles and names alone. Entries that do not lead to one of `roots` are left out.
    pub(crate) fn from_index(entries: Vec<Entry>, roots: &[Handle]) -> Self {
        let mut pending = std::collections::VecDeque::new();
        let mut children: FxHashMap<Handle, Vec<Entry>> = FxHashMap::default();
        for entry in entries {
            if roots.contains(&entry.handle) {
                pending.push_back((None, entry));
            } else if let Some(parent) = entry.parent.clone() {
                children.entry(parent).or_default().push(entry);
            }
        }
        let mut tree = Self::default();
        while let Some((parent, Entry { handle, role, name, .. })) = pending.pop_front() {
            let below = children.remove(&handle).unwrap_or_default();
            let at = tree.push(parent, handle, Node { role, name, ..Node::default() });
            pending.extend(below.into_iter().map(|entry| (Some(at), entry)));
        }
        tree
    }

    pub(crate) fn push(&mut self, parent: Option<usize>, handle: Handle, node: Node) -> usize {
        let at = self.elements.len();
        match parent {
            Some(parent) => self.elements[parent].children.push(at),
            None => self.roots.push(at),
        }
        self.by_handle.insert(handle.clone(), at);
        let (visible, off_screen) = (node.frame.filter(|frame| !frame.is_empty()), node.omitted);
        let content = Content::Read;
        self.elements.push(Element {
            handle,
            node,
            parent,
            children: Vec::new(),
            visible,
            off_screen,
            content,
        });
        at
    }

    pub(crate) fn position(&self, handle: &Handle) -> Option<usize> {
        self.by_handle.get(handle).copied()
    }

    pub(crate) fn get(&self, handle: &Handle) -> Option<&Element> {
        self.position(handle).map(|at| &self[at])
    }

    /// The element itself, then its ancestors.
    pub(crate) fn lineage(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| self[at].parent)
    }

    pub(crate) fn is_within(&self, at: usize, ancestor: usize) -> bool {
        self.lineage(at).any(|at| at == ancestor)
    }

    pub(crate) fn root_of(&self, at: usize) -> usize {
        self.lineage(at).last().unwrap_or(at)
    }

    /// The element and its descendants, in reading order.
    pub(crate) fn subtree(&self, at: usize) -> impl Iterator<Item = usize> {
        let mut pending = vec![at];
        std::iter::from_fn(move || {
            let at = pending.pop()?;
            pending.extend(self[at].children.iter().rev());
            Some(at)
        })
    }

    pub(crate) fn with_state(&self, state: States) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.elements.len()).filter(move |&at| self[at].node.states.intersects(state))
    }

    pub(crate) fn is_sheet_cell(&self, at: usize) -> bool {
        let node = &self[at].node;
        node.role == "Cell" && node.states.contains(States::EDITABLE) && parse_address(&node.name).is_some()
    }

    /// Some toolkits' combo boxes are only a shell around the field that takes their text.
    pub(crate) fn field_of_combo(&self, at: usize) -> Option<usize> {
        let is_editable = |at: usize| self[at].node.states.contains(States::EDITABLE);
        let is_shell = self[at].node.role == "ComboBox" && !is_editable(at);
        is_shell.then(|| self.subtree(at).find(|&at| is_editable(at))).flatten()
    }

    /// The month, the hour or the like, in a browser's date or time field.
    pub(crate) fn is_date_part(&self, at: usize) -> bool {
        self[at].node.role == "Incrementor" && self.lineage(at).any(|at| roles::is_date(&self[at].node.role))
    }

    /// What a field holds. A rich editor has no value of its own, only text inside it.
    pub(crate) fn field_text(&self, at: usize) -> String {
        if let Some(value) = self[at].node.value.as_ref().filter(|value| !value.trim().is_empty()) {
            return value.clone();
        }
        let leaves =
            self.subtree(at).skip(1).map(|at| &self[at]).filter(|element| element.children.is_empty());
        let texts = leaves.filter(|leaf| leaf.node.role == "StaticText").map(|leaf| leaf.node.name.as_str());
        let inside = texts.filter(|text| *text != "\n").collect::<Vec<_>>().join("\n");
        if inside.is_empty() { self[at].node.value.clone().unwrap_or_default() } else { inside }
    }
}

/// The column and the row of an address such as `AB12`.
pub(crate) fn parse_address(text: &str) -> Option<(&str, u32)> {
    let (column, row) = text.split_at(text.find(|c: char| !c.is_ascii_uppercase())?);
    (!column.is_empty() && !row.starts_with(['+', '0'])).then_some(column).zip(row.parse().ok())
}
