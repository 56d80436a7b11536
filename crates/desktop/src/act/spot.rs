//! Where an action goes, and whether it is safe to send it there.

use super::hands::Hands;
use crate::backend::{Error, Handle, Point, States};
use crate::clipboard;
use crate::look::guard::check_unprotected;
use crate::look::search::bearer;
use crate::refusal::{Result, refuse};
use crate::scene::{Content, Scene, Tree};
use crate::visit::Visit;

/// Coordinates may fall on no element, as on a canvas.
#[derive(Clone, Debug)]
pub(super) struct Spot {
    pub handle: Option<Handle>,
    /// Set if the caller gave coordinates.
    pub point: Option<Point>,
}

impl Spot {
    pub(super) fn on(handle: &Handle) -> Self {
        Self { handle: Some(handle.clone()), point: None }
    }

    /// The element's place in the latest look.
    pub(super) fn element(&self, visit: &Visit) -> Result<usize> {
        match (&self.handle, self.point) {
            (Some(handle), _) => visit.scene.tree.position(handle).ok_or_else(|| Error::Gone.into()),
            (None, point) => {
                let Point { x, y } = point.unwrap_or_default();
                refuse!("the app has no element at x:{x} y:{y}; refresh_traversal gives current positions")
            }
        }
    }

    pub(super) fn window(&self, scene: &Scene) -> Option<usize> {
        self.handle.as_ref().and_then(|handle| scene.tree.position(handle)).map(|at| scene.tree.root_of(at))
    }

    /// Takes the keyboard and pointer. That can mean a long wait, so the element is checked again.
    pub(super) fn take_hands<'a>(&self, visit: &mut Visit<'a>) -> Result<Hands<'a>> {
        let before = visit.scene.clone();
        let hands = Hands::take(visit, self.window(&before))?;
        self.check_same(&before, visit).map(|()| hands)
    }

    /// Refuses an element that is no longer what it was in `before`.
    pub(super) fn check_same(&self, before: &Scene, visit: &Visit) -> Result<()> {
        let (Some(handle), None) = (&self.handle, self.point) else { return Ok(()) };
        let is_disabled = |scene: &Scene| scene.has_state(handle, States::DISABLED);
        if guise(before, handle) != guise(&visit.scene, handle)
            || is_disabled(&visit.scene) && !is_disabled(before)
        {
            return refuse!("the target changed while waiting for the keyboard and pointer; see below");
        }
        Ok(())
    }

    /// Where the pointer must go, as of the latest look.
    pub(super) fn aim(&self, visit: &Visit) -> Result<Point> {
        let scene = &visit.scene;
        if let Some(point) = self.point {
            scene
                .under(point)
                .into_iter()
                .try_for_each(|at| check_unprotected(visit, &scene.tree[at].handle))?;
            return Ok(point);
        }
        let at = self.element(visit)?;
        check_usable(visit, at)?;
        let Some(point) = scene.tree[at].visible.map(|visible| visible.center()) else {
            return refuse!("{} has no place on screen; try press_ax_and_traverse", visit.mention_at(at));
        };
        let covers = |&top: &usize| {
            scene.is_in_popup(top) && !scene.is_in_popup(at) || scene.tree[top].content == Content::Protected
        };
        match scene.under(point).into_iter().next().filter(covers) {
            Some(top) => {
                refuse!("{} is covered by {}; close that first", visit.mention_at(at), visit.mention_at(top))
            }
            None => Ok(point),
        }
    }

    /// `e9 [Button] "Send"`, with the coordinates if they were given.
    pub(super) fn mention(&self, visit: &Visit) -> String {
        let element = self.element(visit).ok().map(|at| visit.mention_at(at));
        let point = self.point.map(|Point { x, y }| format!("x:{x} y:{y}"));
        point.into_iter().chain(element).collect::<Vec<_>>().join(" on ")
    }
}

pub(super) fn check_usable(visit: &Visit, at: usize) -> Result<()> {
    let scene = &visit.scene;
    check_unprotected(visit, &scene.tree[at].handle)?;
    if let Some(blocker) = scene.blocker_of(at) {
        return refuse!(
            "{} is covered by {}; deal with that first",
            visit.mention_at(at),
            visit.mention_at(blocker)
        );
    }
    Ok(())
}

/// For keys and menu commands, which go to whatever has the focus.
pub(super) fn check_focus_unprotected(scene: &Scene) -> Result<()> {
    if scene.focus_may_be_protected() {
        return refuse!("the focus may be in a protected part of the app; put it in another element first");
    }
    Ok(())
}

pub(super) fn check_paste(visit: &Visit, at: usize) -> Result<()> {
    let target = visit.scene.item(bearer(&visit.scene.tree, at));
    if clipboard::is_paste_command(&target.role, &target.name) {
        clipboard::check_may_paste(visit.cx, &visit.scene)?;
    }
    Ok(())
}

pub(super) fn check_enabled(visit: &Visit, at: usize) -> Result<()> {
    if visit.scene.tree[at].node.states.contains(States::DISABLED) {
        return refuse!("{} is disabled; do what the app needs first", visit.mention_at(at));
    }
    Ok(())
}

/// A recycled row keeps its buttons, and only its text tells that they now serve another record.
pub(super) fn with_row(tree: &Tree, at: usize) -> impl Iterator<Item = usize> {
    std::iter::once(at).chain(tree.lineage(at).skip(1).find(|&at| tree[at].node.role == "Row"))
}

/// What a person would know an element by.
fn guise(scene: &Scene, handle: &Handle) -> Option<Vec<String>> {
    let at = scene.tree.position(handle)?;
    Some(with_row(&scene.tree, at).map(|at| scene.item(at).name).collect())
}
