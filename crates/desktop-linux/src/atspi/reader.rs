use std::cell::RefCell;
use std::ops::Deref;

use desktop::backend::{Point, Scope};
use rustc_hash::FxHashMap;

use super::tree::Tree;

/// One call of `AppAccess::read`.
pub(super) struct Reader<'a> {
    tree: &'a Tree,
    pub scope: Scope,
    pub origins: RefCell<FxHashMap<u32, Point>>,
}

impl Deref for Reader<'_> {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        self.tree
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(tree: &'a Tree, scope: Scope) -> Self {
        Self { tree, scope, origins: RefCell::default() }
    }
}
