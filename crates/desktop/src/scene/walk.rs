//! Reading a tree breadth first, a level at a time, so that a back end can pipeline each level.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::styled::Unseen;
use super::tree::{Content, Gap, Tree};
use crate::backend::{AppAccess, Error, Handle, Node, Rect, Result, Scope, States};
use crate::roles;

/// Both are far above what real apps reach, and keep an endless tree from costing more than a pause.
const MAX_ELEMENTS: usize = 300_000;
pub(crate) const MAX_DEPTH: usize = 200;
/// An app that gives nothing for this long has hung; one that does is only slow.
const SILENCE: Duration = Duration::from_millis(900);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    OnScreen,
    Everything,
}

pub(crate) struct Walk<'a> {
    access: &'a mut dyn AppAccess,
    reach: Reach,
    deadline: Instant,
    is_protected: &'a dyn Fn(&Node) -> bool,
    /// An app may list a window twice, or itself as its own child.
    seen: FxHashSet<Handle>,
    unseen_toggles: Vec<Unseen>,
    pub tree: Tree,
}

/// An element to read, with what its ancestors impose on it.
#[derive(Clone, Copy)]
struct Place {
    parent: Option<usize>,
    clip: Rect,
    /// The frame of its window or menu.
    surface: Rect,
    scrolled: bool,
    /// Here an element is called hidden for being scrolled away, as in a web page.
    hides_scrolled: bool,
}

impl Place {
    const TOP: Self = Self {
        parent: None,
        clip: Rect::EVERYWHERE,
        surface: Rect::EVERYWHERE,
        scrolled: false,
        hides_scrolled: false,
    };

    /// The place of the children of `node`, which stands here.
    fn below(self, at: usize, node: &Node) -> Self {
        let (parent, frame) = (Some(at), node.frame.filter(|frame| !frame.is_empty()));
        if roles::floats(&node.role) {
            // A menu item's frame says nothing about where its submenu opens.
            let clip = frame.filter(|_| !node.role.ends_with("Item")).unwrap_or(Rect::EVERYWHERE);
            return Self { parent, clip, surface: clip, ..Self::TOP };
        }
        if !roles::scrolls(&node.role) {
            return Self { parent, ..self };
        }
        let clip = frame.and_then(|frame| frame.intersect(self.clip)).unwrap_or(self.clip);
        Self {
            parent,
            clip,
            scrolled: true,
            hides_scrolled: self.hides_scrolled || node.role == "WebArea",
            ..self
        }
    }
}

impl<'a> Walk<'a> {
    pub(crate) fn new(
        access: &'a mut dyn AppAccess,
        reach: Reach,
        deadline: Instant,
        is_protected: &'a dyn Fn(&Node) -> bool,
    ) -> Self {
        Self {
            access,
            reach,
            deadline,
            is_protected,
            seen: FxHashSet::default(),
            unseen_toggles: Vec::new(),
            tree: Tree::default(),
        }
    }

    /// Reads `handles` as roots, without their children.
    pub(crate) fn roots(&mut self, handles: &[Handle]) -> Result<()> {
        let fresh = handles.iter().filter(|&handle| self.seen.insert(handle.clone()));
        let (handles, places): (Vec<_>, Vec<_>) = fresh.map(|handle| (handle.clone(), Place::TOP)).unzip();
        self.read(&handles, &places).map(drop)
    }

    /// Reads up to `levels` levels below `roots`.
    pub(crate) fn descend(&mut self, roots: &[usize], levels: usize) -> Result<()> {
        let mut level: Vec<_> = roots.iter().map(|&at| Place::TOP.below(at, &self.tree[at].node)).collect();
        for depth in 0..levels {
            let (handles, places) = self.children(&level);
            if handles.is_empty() || self.tree.gap.is_some() {
                break;
            }
            if depth == MAX_DEPTH || self.seen.len() > MAX_ELEMENTS {
                self.tree.gap = Some(Gap::TooLarge);
                break;
            }
            level = self.read(&handles, &places)?;
        }
        self.tree.admit_styled(std::mem::take(&mut self.unseen_toggles));
        Ok(())
    }

    fn children(&mut self, level: &[Place]) -> (Vec<Handle>, Vec<Place>) {
        let mut next = (Vec::new(), Vec::new());
        for (place, parent) in level.iter().filter_map(|place| Some((place, place.parent?))) {
            let children = std::mem::take(&mut self.tree.elements[parent].node.children);
            let fresh = children.into_iter().filter(|child| self.seen.insert(child.clone()));
            next.extend(fresh.map(|child| (child, *place)));
        }
        next
    }

    /// Reads one level, and gives the places below the elements that it kept.
    fn read(&mut self, handles: &[Handle], places: &[Place]) -> Result<Vec<Place>> {
        let (mut below, mut rest) = (Vec::new(), handles);
        for group in places.chunk_by(|a, b| a.surface == b.surface) {
            let (batch, started) = (&rest[..group.len()], Instant::now());
            rest = &rest[group.len()..];
            let scope = match self.reach {
                Reach::OnScreen => Scope::Visible(group[0].surface),
                Reach::Everything => Scope::Everything,
            };
            let results = self.access.read(batch, scope, self.deadline);
            let hung = started.elapsed() >= SILENCE && !results.iter().any(Result::is_ok);
            for ((handle, place), result) in batch.iter().zip(group).zip(results) {
                match result {
                    Ok(node) => below.extend(self.admit(handle, *place, node)),
                    Err(Error::Gone) => drop(self.tree.gone.insert(handle.clone())),
                    Err(Error::NoAnswer) if hung || Instant::now() < self.deadline => {
                        self.tree.gap = Some(Gap::NoAnswer);
                    }
                    Err(Error::NoAnswer) => self.tree.gap = Some(Gap::TooLarge),
                    Err(Error::Unsupported | Error::Failed(_)) => self.tree.unreadable += 1,
                    Err(fatal @ (Error::Quit | Error::NotTrusted)) => return Err(fatal),
                }
            }
            if self.tree.gap.is_some() {
                break;
            }
        }
        Ok(below)
    }

    fn admit(&mut self, handle: &Handle, place: Place, mut node: Node) -> Option<Place> {
        if roles::is_noise(&node.role) {
            return None;
        }
        let clip =
            if roles::floats(&node.role) && node.role != "MenuItem" { Rect::EVERYWHERE } else { place.clip };
        let visible = node.frame.and_then(|frame| frame.intersect(clip));
        if self.reach == Reach::OnScreen && !is_on_screen(&node, visible, place.parent.is_none()) {
            let has_size = node.frame.is_none_or(|frame| !frame.is_empty());
            if let Some(parent) = place.parent.filter(|_| place.scrolled && has_size) {
                let parent = &mut self.tree.elements[parent];
                // The hidden children of a control are its closed list, not more to scroll to.
                let role = &parent.node.role;
                let is_shut =
                    node.states.contains(States::HIDDEN) && !place.hides_scrolled && !roles::has_rows(role);
                parent.off_screen += usize::from(!is_shut && !roles::is_control(role));
            }
            if let Some(parent) =
                place.parent.filter(|_| place.hides_scrolled && roles::is_toggle(&node.role))
            {
                self.unseen_toggles.push(Unseen { parent, handle: handle.clone(), node });
            }
            return None;
        }
        let protected = (self.is_protected)(&node);
        if protected || node.states.contains(States::SECURE) {
            (node.value, node.children, node.omitted) = (None, Vec::new(), 0);
        }
        if protected {
            (node.name, node.hint) = Default::default();
        }
        tidy(&mut node);
        let at = self.tree.push(place.parent, handle.clone(), node);
        let element = &mut self.tree.elements[at];
        element.visible = visible;
        element.content = if protected { Content::Protected } else { Content::Read };
        Some(place.below(at, &element.node))
    }
}

fn tidy(node: &mut Node) {
    if node.role == "StaticText" && node.name.is_empty() {
        node.name = node.value.take().unwrap_or_default();
    }
    // Chromium ends a tab's name with a figure that nobody sees, and that changes by itself.
    if node.role == "RadioButton" && node.name.ends_with('B') {
        let figure =
            [" - Memory usage - ", " - High memory usage - "].iter().find_map(|lead| node.name.rfind(lead));
        node.name.truncate(figure.unwrap_or(node.name.len()));
    }
}

fn is_on_screen(node: &Node, visible: Option<Rect>, is_root: bool) -> bool {
    if node.states.contains(States::HIDDEN) {
        return is_root && node.states.contains(States::MINIMIZED);
    }
    match node.frame {
        None => true,
        // A closed menu has no size, but neither has a web page's wrapper around floating content.
        Some(frame) if frame.is_empty() => !node.children.is_empty() && !roles::is_menu(&node.role),
        Some(_) => visible.is_some() || node.states.contains(States::FOCUSED),
    }
}
