//! Moving, sizing and closing windows.

use super::effect::{Done, expect};
use super::front::bring_forward;
use super::spot::check_usable;
use crate::backend::{Action, Handle, Point, Rect, States};
use crate::look::guard::check_unprotected;
use crate::refusal::{Result, refuse};
use crate::report::Outcome;
use crate::request::WindowChange;
use crate::scene::{Scene, Weight};
use crate::visit::Visit;

/// `inside` is the window or anything in it; with `None`, the front window.
pub(super) fn change(visit: &mut Visit, inside: Option<usize>, change: WindowChange) -> Result<Done> {
    let scene = visit.scene.clone();
    let Some(at) = inside.or(scene.front_window()).map(|at| scene.tree.root_of(at)) else {
        if change == WindowChange::Focus && bring_forward(visit, None)? {
            return Ok(Done::new(Outcome::Changed, format!("brought {} to the front", visit.app.title())));
        }
        return refuse!("{} has no window in its tree", visit.app.title());
    };
    let (window, target) = (&scene.tree[at].handle, visit.mention_at(at));
    check_unprotected(visit, window)?;
    match change {
        WindowChange::Focus if bring_forward(visit, Some(at))? => {
            Ok(Done::new(Outcome::Changed, format!("focused {target}")))
        }
        WindowChange::Focus => Ok(Done::already(format!("{target} already has the focus"))),
        WindowChange::Move(to) => {
            check_reachable(visit, to, scene.tree[at].node.frame)?;
            reframe(visit, window, &Action::Move(to), format!("moved {target}"))
        }
        WindowChange::Resize { width, height } => {
            reframe(visit, window, &Action::Resize { width, height }, format!("resized {target}"))
        }
        WindowChange::Minimize => put_away(visit, window, &Action::Minimize, "minimized", &target),
        WindowChange::Close => {
            check_usable(visit, at)?;
            put_away(visit, window, &Action::Close, "closed", &target)
        }
    }
}

fn check_reachable(visit: &Visit, Point { x, y }: Point, frame: Option<Rect>) -> Result<()> {
    let frame = Rect { x, y, ..frame.unwrap_or(Rect::new(0, 0, 1, 1)) };
    if visit.cx.backend().displays()?.iter().all(|display| frame.intersect(display.frame).is_none()) {
        return refuse!(
            "x:{x} y:{y} would put the window outside every display; list_apps gives their frames"
        );
    }
    Ok(())
}

fn reframe(visit: &mut Visit, window: &Handle, action: &Action, account: String) -> Result<Done> {
    let before = visit.scene.clone();
    let frame = |scene: &Scene| scene.tree.get(window)?.node.frame;
    visit.perform(window, action)?;
    let moved =
        visit.watch(Weight::Position, |scene| frame(scene).is_some() && frame(scene) != frame(&before))?;
    let Some(Rect { x, y, width, height }) = frame(&visit.scene) else {
        return Ok(Done::judged(visit, &before, Weight::Content, account));
    };
    let outcome = if moved { Outcome::Changed } else { Outcome::Unchanged };
    Ok(Done::new(outcome, format!("{account}; it is {width}x{height} at x:{x} y:{y}")))
}

fn put_away(visit: &mut Visit, window: &Handle, action: &Action, verb: &str, target: &str) -> Result<Done> {
    let is_away = |scene: &Scene| {
        scene.tree.get(window).is_none()
            || *action == Action::Minimize && scene.has_state(window, States::MINIMIZED)
    };
    let asks = |scene: &Scene| scene.tree.position(window).is_some_and(|at| scene.blocker_of(at).is_some());
    visit.perform(window, action)?;
    let done = expect(visit, format!("{verb} {target}"), |scene| is_away(scene) || asks(scene))?;
    if is_away(&visit.scene) {
        return Ok(done);
    }
    Ok(Done { account: format!("asked for {target} to be {verb}"), ..done }.but("it is still there"))
}
