//! What does not change about an object, so that it is asked only once.

use std::time::Instant;

use desktop::backend::{Point, Rect};
use rustc_hash::FxHashMap;

use super::object::{Cell, Object};
use super::protocol::{Interfaces, Role, State};
use super::scale::Scale;

/// Nothing says when an object dies. So past this many, several screens' worth, all is forgotten and
/// learned again.
const CAPACITY: usize = 6_000;
/// Parents can form a cycle in a broken tree.
pub(super) const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub(super) struct Memory {
    pub facts: FxHashMap<Object, Facts>,
    /// Of the objects in the last index that the app's cache lacked, by their numbers. Keeping the
    /// objects would pin the whole listing's memory in the heap.
    pub roles: FxHashMap<u32, Role>,
    /// Where each object was last listed. Some toolkits declare a parent that does not list it.
    pub parents: FxHashMap<Object, Object>,
    pub anchors: FxHashMap<Object, Option<Object>>,
    pub placements: FxHashMap<Object, Placement>,
    /// The object last made for each cell, and when.
    pub cells: FxHashMap<Cell, (Object, Instant)>,
    pub surveys: FxHashMap<Object, Survey>,
    /// The app's top-level objects, and the X11 window of each that has one.
    pub windows: FxHashMap<Object, Option<u32>>,
    /// So a dialog that has no X11 window is one that the window manager has yet to place.
    pub all_windows_paired: bool,
    pub scale: Scale,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub role: Role,
    pub interfaces: Interfaces,
    /// It is a page of a stack.
    pub page: bool,
    /// This and the next say what the last read found. They only decide what to ask first.
    pub was_shown: bool,
    pub had_few_children: bool,
}

/// What to add to the coordinates below an anchor.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// The origin of this window, wherever it now is.
    pub window: Option<u32>,
    pub shift: Point,
}

/// What the looks since a sheet's layout last changed have found.
#[derive(Default)]
pub(super) struct Survey {
    pub layout: Layout,
    /// The focused cell, and its state.
    pub cursor: Option<(Cell, State)>,
    /// The state and extents of each empty cell but the cursor, by row and column.
    pub blanks: FxHashMap<(i32, i32), (State, Option<Rect>)>,
}

/// With the cursor's state, this changes whenever an empty cell moves, or is focused, selected or locked.
#[derive(Default, PartialEq)]
pub(super) struct Layout {
    /// The last row and the last column in view.
    pub edges: Vec<(Cell, Option<Rect>)>,
    pub selected: i32,
    /// The count of selected cells overflows to zero when all are.
    pub corner: Option<State>,
}

impl Facts {
    pub(super) fn has(self, interface: Interfaces) -> bool {
        self.interfaces.contains(interface)
    }
}

impl Memory {
    /// Call this between walks: within one, a child needs what was learned about its parent.
    pub(super) fn trim(&mut self) {
        if self.facts.len().max(self.parents.len()).max(self.cells.len()) > CAPACITY {
            let Self { windows, roles, scale, .. } = std::mem::take(self);
            *self = Self { windows, roles, scale, ..Self::default() };
        }
    }

    pub(super) fn adopt(&mut self, parent: &Object, children: &[Object]) {
        self.parents.extend(children.iter().map(|child| (child.clone(), parent.clone())));
    }
}
