//! One look at an app: the walk, the view made from it, and the difference between two.

mod diff;
mod labels;
mod page_focus;
mod passwords;
mod shape;
mod styled;
#[cfg(test)]
mod tests;
mod tree;
mod view;
mod walk;

pub(crate) use diff::{Change, Weight, diff, reordered};
pub(crate) use shape::{lone_item, shape};
pub(crate) use tree::{Content, Element, Gap, Tree, parse_address};
pub(crate) use view::{Item, View};
pub(crate) use walk::{MAX_DEPTH, Reach, Walk};

use crate::backend::{self, Handle, Pid, Placement, Point, Roots, ScreenWindow, States};
use crate::roles;

#[derive(Debug, Default)]
pub(crate) struct Scene {
    pub tree: Tree,
    pub view: View,
    pub roots: Roots,
    /// The window or dialog that has the app's keys.
    pub active: Option<usize>,
    /// The ordinary window that the scene is about.
    pub main: Option<usize>,
    /// Windows that the window server knows and the tree lacks.
    pub treeless: Vec<ScreenWindow>,
    /// Another window hides the app's front one entirely. A browser then stops updating its page.
    pub buried: bool,
    pub quit: bool,
}

/// Which windows to read, besides dialogs and pop-ups.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interest {
    /// Read, whichever window has the focus.
    pub pinned: Vec<Handle>,
    /// Leave the focused window out, unless it is pinned.
    pub pinned_only: bool,
    pub every_window: bool,
    /// Taken for the main window while none has the focus.
    pub previous: Option<Handle>,
}

impl Scene {
    pub(crate) fn of_quit_app() -> Self {
        Self { quit: true, view: View::new(Vec::new(), true), ..Self::default() }
    }

    pub(crate) fn of_silent_app(windows: Vec<ScreenWindow>) -> Self {
        let mut scene = Self { treeless: windows, ..Self::default() };
        scene.tree.gap = Some(Gap::NoAnswer);
        scene
    }

    /// `windows` are the app's ordinary ones, as the window server lists them.
    pub(crate) fn read(
        mut walk: Walk<'_>,
        roots: Roots,
        interest: &Interest,
        windows: Vec<ScreenWindow>,
    ) -> backend::Result<Self> {
        walk.roots(&roots.surfaces)?;
        let has_window = walk.tree.roots.iter().any(|&at| is_ordinary_window(&walk.tree[at]));
        if !has_window {
            walk.roots(roots.status_bar.as_slice())?;
        }
        let tree = &mut walk.tree;
        let active = (roots.focused_window.as_ref().and_then(|window| tree.position(window)))
            .or_else(|| tree.with_state(States::ACTIVE).next_back());
        let pinned: Vec<_> = interest.pinned.iter().filter_map(|window| tree.position(window)).collect();
        let previous = interest.previous.as_ref().and_then(|window| tree.position(window));
        let first = pinned.first().copied().filter(|_| interest.pinned_only);
        let main = (first.into_iter().chain(active).chain(pinned.iter().copied()).chain(previous))
            .chain(tree.roots.iter().copied())
            .find(|&at| is_ordinary_window(&tree[at]) && !tree[at].node.states.contains(States::MINIMIZED));
        let mut open = tree.roots.clone();
        open.retain(|&at| {
            let element = &mut tree.elements[at];
            let wanted = interest.every_window
                || !is_ordinary_window(element)
                || Some(at) == main
                || pinned.contains(&at);
            if element.content == Content::Read
                && (!wanted || element.node.states.contains(States::MINIMIZED))
            {
                element.content = Content::Skipped;
            }
            element.content == Content::Read
        });
        walk.descend(&open, usize::MAX)?;
        let mut tree = walk.tree;
        tree.conceal_passwords(|_| false);
        if let Some(window) = active.or(main) {
            tree.drop_idle_page_focus(window);
        }
        Ok(Self {
            view: shape(&tree),
            treeless: treeless(&tree, windows),
            tree,
            roots,
            active,
            main,
            ..Self::default()
        })
    }

    pub(crate) fn has_state(&self, handle: &Handle, state: States) -> bool {
        self.tree.get(handle).is_some_and(|element| element.node.states.contains(state))
    }

    pub(crate) fn may_be_stale(&self) -> bool {
        self.buried && self.has_page()
    }

    pub(crate) fn has_page(&self) -> bool {
        self.view.items.iter().any(|item| item.role == "WebArea")
    }

    pub(crate) fn hung(&self) -> bool {
        self.tree.gap == Some(Gap::NoAnswer)
    }

    /// Something is on screen that has no content yet.
    pub(crate) fn is_loading(&self) -> bool {
        self.view.items.iter().any(|item| {
            let hollow = matches!(&*item.role, "Window" | "Sheet" | "WebArea") && item.children.is_empty();
            // A file dialog that another toolkit draws stays hollow for good.
            let is_foreign = || self.has_state(&item.handle, States::FILE_DIALOG);
            item.states.contains(States::BUSY) || hollow && item.content == Content::Read && !is_foreign()
        })
    }

    /// The weight of the greatest change since `old`.
    pub(crate) fn weight_since(&self, old: &Self) -> Weight {
        let ids = |scene: &Self| scene.treeless.iter().map(|window| window.id).collect::<Vec<_>>();
        let active = |scene: &Self| scene.active.map(|at| scene.tree[at].handle.clone());
        if self.quit != old.quit || self.view.whole && old.view.whole && ids(self) != ids(old) {
            return Weight::Content;
        }
        let switched = !self.hung() && !old.hung() && active(self) != active(old);
        let least = if switched { Weight::Focus } else { Weight::Incidental };
        diff(&old.view, &self.view).iter().map(Change::weight).fold(least, Weight::max)
    }

    /// The window that keys would go to.
    pub(crate) fn front_window(&self) -> Option<usize> {
        let modal =
            self.tree.roots.iter().copied().rfind(|&at| self.tree[at].node.states.contains(States::MODAL));
        let read = |at: &usize| self.tree[*at].content != Content::Skipped;
        self.active.filter(read).or(modal).or(self.main).or(self.tree.roots.first().copied())
    }

    /// The innermost focused element of the front window or of a pop-up.
    pub(crate) fn focus(&self) -> Option<usize> {
        let in_front = |&at: &usize| {
            let root = self.tree.root_of(at);
            at != root && (Some(root) == self.front_window() || self.is_in_popup(at))
        };
        self.tree.with_state(States::FOCUSED).rfind(in_front)
    }

    pub(crate) fn holds_focus(&self, handle: &Handle) -> bool {
        self.focus().zip(self.tree.position(handle)).is_some_and(|(focus, at)| self.tree.is_within(focus, at))
    }

    /// Nothing inside a protected part is read, so the focus may be there unless it is seen elsewhere.
    pub(crate) fn focus_may_be_protected(&self) -> bool {
        let around = self.focus().or(self.front_window());
        around.is_some_and(|at| self.tree.subtree(at).any(|at| self.tree[at].content == Content::Protected))
    }

    /// Whether another process draws a part of the app that the agent may use.
    pub(crate) fn is_drawn_by(&self, pid: Pid) -> bool {
        let draws =
            |part: &Element| part.node.foreign_owner == Some(pid) && part.content != Content::Protected;
        self.tree.elements.iter().any(draws)
    }

    pub(crate) fn is_in_popup(&self, at: usize) -> bool {
        self.tree.lineage(at).map(|at| &self.tree[at]).any(|element| {
            let in_menu_bar =
                || element.parent.is_some_and(|parent| self.tree[parent].node.role == "MenuBar");
            element.node.states.contains(States::POPUP)
                || matches!(&*element.node.role, "Menu" | "MenuItem" | "Popover") && !in_menu_bar()
        })
    }

    pub(crate) fn has_popup(&self) -> bool {
        (0..self.tree.elements.len()).any(|at| self.tree[at].node.role == "MenuItem" && self.is_in_popup(at))
    }

    /// The modal dialog or sheet that must be dealt with before this element can be used.
    pub(crate) fn blocker_of(&self, at: usize) -> Option<usize> {
        let tree = &self.tree;
        let blocks = |&modal: &usize| {
            let node = &tree[modal].node;
            let reaches = tree[modal].parent.is_none() || tree.root_of(modal) == tree.root_of(at);
            (node.states.contains(States::MODAL) || node.role == "Sheet") && reaches
        };
        let modals: Vec<_> = (0..tree.elements.len()).filter(blocks).collect();
        // A dialog that is still on its way has yet to take the keys from the window that it blocks.
        let arriving = modals.iter().rfind(|&&modal| tree[modal].node.states.contains(States::ARRIVING));
        let in_active = modals.iter().rfind(|&&modal| Some(tree.root_of(modal)) == self.active);
        let top = *arriving.or(in_active).or(modals.last())?;
        let is_above = Some(tree.root_of(at)) == self.active
            && tree.root_of(at) != tree.root_of(top)
            && arriving.is_none();
        (!tree.is_within(at, top) && !self.is_in_popup(at) && !is_above).then_some(top)
    }

    /// The elements under a point, the likeliest first: in front, then the smallest.
    pub(crate) fn under(&self, point: Point) -> Vec<usize> {
        let visible = |at: usize| self.tree[at].visible.filter(|visible| visible.contains(point));
        // A minimised window keeps its frame, and a tooltip gives way to the pointer.
        let is_there = |&at: &usize| {
            visible(at).is_some()
                && !self.tree[at].node.states.contains(States::MINIMIZED)
                && self.tree[self.tree.root_of(at)].node.role != "HelpTag"
        };
        let mut hits: Vec<_> = (0..self.tree.elements.len()).filter(is_there).collect();
        hits.sort_by_cached_key(|&at| {
            let behind = Some(self.tree.root_of(at)) != self.front_window();
            let area = visible(at).map(|visible| visible.area());
            (!self.is_in_popup(at), behind, self.blocker_of(at).is_some(), area, std::cmp::Reverse(at))
        });
        let top = hits.first().map(|&at| self.tree.root_of(at));
        hits.retain(|&at| Some(self.tree.root_of(at)) == top);
        hits
    }

    /// The element's line, or the line that it would have if it were not folded away.
    pub(crate) fn item(&self, at: usize) -> Item {
        self.view.get(&self.tree[at].handle).cloned().unwrap_or_else(|| lone_item(&self.tree, at))
    }

    /// The first element that shows `text`, in any case.
    pub(crate) fn showing(&self, text: &str) -> Option<usize> {
        let text = text.to_lowercase();
        let has = |shown: &str| shown.to_lowercase().contains(&text);
        let in_view =
            self.view.items.iter().find(|item| has(&item.name) || item.value.as_deref().is_some_and(has));
        in_view.and_then(|item| self.tree.position(&item.handle))
    }
}

fn is_ordinary_window(element: &Element) -> bool {
    element.node.role == "Window"
        && !element.node.states.intersects(States::DIALOG | States::MODAL | States::POPUP)
}

fn treeless(tree: &Tree, mut windows: Vec<ScreenWindow>) -> Vec<ScreenWindow> {
    windows.retain(|window| window.placement != Placement::OffScreen);
    let known = (tree.elements.iter())
        .filter(|element| element.parent.is_none() || roles::floats(&element.node.role))
        .filter(|element| {
            !roles::is_menu(&element.node.role) && !element.node.states.contains(States::POPUP)
        });
    for element in known {
        // Titles may be withheld or decorated, and frames may include a border, so take the nearest.
        let remoteness = |window: &ScreenWindow| {
            let (a, b) = (window.frame.center(), element.node.frame.unwrap_or_default().center());
            let area = window.frame.area().abs_diff(element.node.frame.unwrap_or_default().area());
            (
                window.title != element.node.name,
                u64::from(a.x.abs_diff(b.x)) + u64::from(a.y.abs_diff(b.y)) + area.isqrt(),
            )
        };
        if let Some(nearest) = (0..windows.len()).min_by_key(|&at| remoteness(&windows[at])) {
            windows.remove(nearest);
        }
    }
    windows.sort_by_key(|window| window.id);
    windows
}
