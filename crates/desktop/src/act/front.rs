//! Which app and window get the keys, and bringing ours forward.

use std::time::{Duration, Instant};

use crate::backend::{Action, Handle, Pid, States};
use crate::refusal::{Result, refuse};
use crate::scene::Scene;
use crate::visit::Visit;

const FRONT_WAIT: Duration = Duration::from_secs(2);
/// A request can be ignored, or be overtaken by an app that was offered the focus just before it.
const REQUESTS: u32 = 4;
/// The window manager sends us no events.
const RECHECK: Duration = Duration::from_millis(5);

/// Whether input that reaches this process reaches the app. Another app's file panel does not count.
pub(super) fn is_part_of(visit: &Visit, receiver: Pid) -> bool {
    receiver == visit.pid() || visit.scene.is_drawn_by(receiver)
}

fn is_front(visit: &Visit) -> Result<bool> {
    Ok(visit.cx.backend().front_app()?.is_some_and(|front| is_part_of(visit, front)))
}

/// Whether this window or sheet gets its app's keys now. The latest look may be too old to say.
pub(super) fn is_foremost(visit: &Visit, surface: &Handle) -> Result<bool> {
    Ok(match visit.scene.tree.get(surface) {
        None => false,
        Some(sheet) if sheet.node.role == "Sheet" => {
            !visit.explore(std::slice::from_ref(surface), 0)?.elements.is_empty()
        }
        Some(_) => {
            visit.ask(|access, deadline| access.roots(deadline))?.focused_window.as_ref() == Some(surface)
        }
    })
}

/// Says whether anything had to be done, in which case the visit has looked again.
pub(crate) fn bring_forward(visit: &mut Visit, window: Option<usize>) -> Result<bool> {
    let scene = visit.scene.clone();
    let is_window = |at: &usize| {
        scene.tree[*at].node.role == "Window" && !scene.tree[*at].node.states.contains(States::POPUP)
    };
    let window = window.filter(is_window).map(|at| &scene.tree[at].handle);
    let is_active =
        |scene: &Scene| window.is_none() || scene.active.map(|at| &scene.tree[at].handle) == window;
    // Raising a window would close the menu that is about to be used.
    if is_front(visit)? && (is_active(&scene) || scene.active.is_none() || scene.has_popup()) {
        return Ok(false);
    }
    raise(visit, window)?;
    let knows_it =
        |scene: &Scene| scene.tree.elements.is_empty() || scene.active.is_some() && is_active(scene);
    if !visit.wait_until(FRONT_WAIT / 2, knows_it)? && visit.scene.active.is_some() {
        return refuse!("another window of the app stays in front; deal with that one first");
    }
    Ok(true)
}

/// Asks until the app is in front and stays there for a look, or the user chooses otherwise.
fn raise(visit: &mut Visit, window: Option<&Handle>) -> Result<()> {
    let cx = visit.cx;
    let user_presses = || cx.backend().input().user_activity().ok().map(|activity| activity.presses);
    let (presses, mut requests) = (user_presses(), 0);
    // A window that is still on its way cannot be raised.
    visit.wait_until(FRONT_WAIT, |scene| {
        window.is_none_or(|window| !scene.has_state(window, States::ARRIVING))
    })?;
    loop {
        cx.call.cancel.check()?;
        match window {
            Some(window) => visit.prepare(|visit| visit.perform(window, &Action::Raise))?,
            None => cx.backend().activate(visit.pid())?,
        }
        requests += 1;
        await_front(visit)?;
        visit.look()?;
        match cx.backend().front_app()? {
            Some(front) if is_part_of(visit, front) => return Ok(()),
            _ if requests < REQUESTS && !visit.scene.hung() && user_presses() == presses => {}
            other => {
                return refuse!(
                    "{} could not be brought in front of {}",
                    visit.app.title(),
                    cx.title_of(other)
                );
            }
        }
    }
}

fn await_front(visit: &Visit) -> Result<()> {
    let end = Instant::now() + FRONT_WAIT / REQUESTS;
    while !is_front(visit)? && Instant::now() < end {
        visit.cx.call.cancel.pause(RECHECK)?;
    }
    Ok(())
}
