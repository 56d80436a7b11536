//! Scrolling a target into view.

use std::cmp::Ordering;

use super::effect::await_change;
use super::hands::Hands;
use super::spot::Spot;
use crate::backend::{Abilities, Action, Handle};
use crate::look::guard::{ancestry, check_unprotected};
use crate::refusal::{Result, refuse};
use crate::roles;
use crate::scene::{Scene, Weight};
use crate::visit::Visit;

const MAX_WHEEL_TURNS: usize = 40;
const MAX_SUMMONS: usize = 5;

/// Gets the element on screen. Scrolling is not the action itself, which may still be refused.
pub(super) fn reveal(visit: &mut Visit, handle: &Handle, called: &str) -> Result<()> {
    let shows = |scene: &Scene| scene.tree.get(handle).is_some();
    if shows(&visit.scene) || visit.prepare(|visit| scroll_to(visit, handle, shows))? {
        return Ok(());
    }
    refuse!(
        "{called} is not on screen and cannot be scrolled to; open the tab, section or menu that holds it"
    )
}

/// The focused element stays in the tree when it is scrolled away, but the pointer needs a place.
pub(super) fn reveal_to_pointer(visit: &mut Visit, spot: &Spot) -> Result<()> {
    let (Some(handle), None) = (&spot.handle, spot.point) else { return Ok(()) };
    let before = visit.scene.clone();
    let frame = before.tree.get(handle).and_then(|element| element.node.frame);
    if frame.is_none_or(|frame| frame.is_empty()) || has_place(&before, handle) {
        return Ok(());
    }
    visit.prepare(|visit| scroll_to(visit, handle, |scene| has_place(scene, handle)))?;
    spot.check_same(&before, visit)
}

fn has_place(scene: &Scene, handle: &Handle) -> bool {
    scene.tree.get(handle).is_some_and(|element| element.visible.is_some())
}

fn scroll_to(visit: &mut Visit, handle: &Handle, shows: impl Fn(&Scene) -> bool + Copy) -> Result<bool> {
    // Its window may only now have been pinned.
    if visit.has_unread_pin() {
        visit.look()?;
        if shows(&visit.scene) {
            return Ok(true);
        }
    }
    check_unprotected(visit, handle)?;
    let abilities = visit.abilities(handle)?;
    if abilities.contains(Abilities::SCROLL_INTO_VIEW) {
        summon(visit, handle, &Action::ScrollIntoView)?;
    }
    if shows(&visit.scene) || wheel_to(visit, handle, shows)? {
        return Ok(true);
    }
    // Rows out of sight may have no place to aim for, but a list shows the one that has the focus.
    if !abilities.contains(Abilities::FOCUS) || viewport_of(visit, handle)?.is_none() {
        return Ok(false);
    }
    summon(visit, handle, &Action::Focus)?;
    Ok(shows(&visit.scene))
}

/// A GTK list that is still measuring its rows breaks off a scroll, even before its first frame. So this asks
/// twice, and then for as long as the view moves.
fn summon(visit: &mut Visit, handle: &Handle, action: &Action) -> Result<()> {
    for asked in 1..=MAX_SUMMONS {
        let before = visit.scene.clone();
        visit.perform(handle, action)?;
        // A row just past the edge can be in the tree with no place on screen.
        let has_come = visit.watch(Weight::Position, |scene| has_place(scene, handle))?;
        let is_last_try = asked > 1 || visit.scene.tree.get(handle).is_some();
        if has_come || is_last_try && visit.scene.weight_since(&before) < Weight::Position {
            break;
        }
    }
    Ok(())
}

fn wheel_to(visit: &mut Visit, handle: &Handle, shows: impl Fn(&Scene) -> bool) -> Result<bool> {
    let Some(viewport) = viewport_of(visit, handle)? else { return Ok(false) };
    let mut points_per_line = 40;
    for _ in 0..MAX_WHEEL_TURNS {
        let frame = |visit: &Visit| -> Result<_> {
            Ok(visit
                .explore(std::slice::from_ref(handle), 0)?
                .elements
                .first()
                .and_then(|element| element.visible))
        };
        let (Some(from), Some(view)) =
            (frame(visit)?, visit.scene.tree.get(&viewport).and_then(|element| element.visible))
        else {
            break;
        };
        let lines = |at: i32, start: i32, end: i32| match (at.cmp(&start), at.cmp(&end)) {
            (Ordering::Less, _) => ((at - start) / points_per_line - 1).max(-500),
            (_, Ordering::Greater | Ordering::Equal) => ((at - end) / points_per_line + 1).min(500),
            _ => 0,
        };
        let (x, y) =
            (lines(from.center().x, view.x, view.right()), lines(from.center().y, view.y, view.bottom()));
        if (x, y) == (0, 0) {
            break;
        }
        let window = visit.scene.tree.position(&viewport).map(|at| visit.scene.tree.root_of(at));
        Hands::take(visit, window)?.wheel(visit, view.center(), x, y)?;
        await_change(visit, Weight::Position)?;
        let moved = frame(visit)?.map_or(0, |to| (to.x - from.x).abs().max((to.y - from.y).abs()));
        if shows(&visit.scene) || moved == 0 {
            break;
        }
        points_per_line = (moved / x.abs().max(y.abs())).max(1);
    }
    Ok(shows(&visit.scene))
}

/// The scrolling element on screen that holds `handle`.
fn viewport_of(visit: &Visit, handle: &Handle) -> Result<Option<Handle>> {
    let tree = &visit.scene.tree;
    let nearest = ancestry(visit, handle)?.last().and_then(|top| tree.position(top));
    let viewport = nearest.and_then(|at| tree.lineage(at).find(|&at| roles::scrolls(&tree[at].node.role)));
    Ok(viewport.map(|at| tree[at].handle.clone()))
}
