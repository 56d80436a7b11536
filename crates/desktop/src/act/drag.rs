//! Dragging. The drop comes well after the aim, so its place is checked twice.

use std::sync::Arc;

use super::effect::{Done, observe};
use super::front::is_part_of;
use super::spot::Spot;
use crate::app::App;
use crate::backend::{Error, Point, States};
use crate::look::guard::refuse_protected;
use crate::refusal::{Result, refuse};
use crate::scene::{Content, Element, Scene, Weight};
use crate::visit::Visit;

pub(super) fn drag(visit: &mut Visit, from: &Spot, to: &Spot) -> Result<Done> {
    if from.point.is_none() && from.element(visit).is_err() {
        return refuse!(
            "`from` and `to` cannot be on screen together; enlarge the window, or drag in stages"
        );
    }
    let account = format!("dragged {} to {}", from.mention(visit), to.mention(visit));
    let before = visit.scene.clone();
    let mut hands = from.take_hands(visit)?;
    to.check_same(&before, visit)?;
    let (start, end) = (from.aim(visit)?, to.aim(visit)?);
    let other = visit.cx.backend().owner_at(end)?.filter(|&pid| !is_part_of(visit, pid));
    let landing = match other.and_then(|pid| visit.cx.app(pid)) {
        // Coordinates may mean another app, if the lists allow that one too.
        Some(receiver) if to.point.is_some() => {
            visit.cx.admit(&receiver)?;
            let app = visit.cx.engine.app(receiver);
            Landing { point: end, scene: inspect(visit, &app, end)?, app }
        }
        _ => {
            hands.check_reaches(visit, end)?;
            Landing { point: end, scene: visit.scene.clone(), app: visit.app.clone() }
        }
    };
    hands.drag(visit, start, end, |visit| landing.check_still_clear(visit))?;
    drop(hands);
    observe(visit, Weight::Position, account)
}

/// Where the drop goes, as it was when the drag began.
struct Landing {
    point: Point,
    app: Arc<App>,
    scene: Arc<Scene>,
}

impl Landing {
    fn check_still_clear(&self, visit: &Visit) -> Result<()> {
        let point @ Point { x, y } = self.point;
        let is_new_dialog = |element: &Element| {
            element.node.states.intersects(States::DIALOG | States::MODAL)
                && self.scene.tree.get(&element.handle).is_none()
        };
        let now = inspect(visit, &self.app, point)?;
        if exposed_at(&now, point).any(is_new_dialog) {
            return refuse!("x:{x} y:{y} is now covered by a dialog, so nothing was dropped there");
        }
        match visit.cx.backend().owner_at(point)? {
            Some(owner) if owner == self.app.info.pid || now.is_drawn_by(owner) => Ok(()),
            // The picture of what is being dragged can be a window of the app that it came from.
            Some(owner) if is_part_of(visit, owner) => inspect(visit, &visit.app, point).map(drop),
            other => {
                let cover = visit.cx.title_of(other);
                refuse!("x:{x} y:{y} is now covered by {cover}, so nothing was dropped there")
            }
        }
    }
}

/// A fresh look at `app`, provided that it shows nothing protected at `point`. The visit's own scene
/// stays, since the drag is judged against it.
fn inspect(visit: &Visit, app: &Arc<App>, point: Point) -> Result<Arc<Scene>> {
    let mut aside = Visit::new(visit.cx, app.clone());
    aside.look()?;
    let scene = aside.scene.clone();
    let unread = exposed_at(&scene, point).filter(|window| window.content == Content::Skipped);
    unread.for_each(|window| aside.pin(window.handle.clone()));
    if aside.has_unread_pin() {
        aside.look()?;
    }
    if aside.scene.hung() {
        return Err(Error::NoAnswer.into());
    }
    if exposed_at(&aside.scene, point).any(|element| element.content == Content::Protected) {
        return refuse_protected();
    }
    Ok(aside.scene)
}

/// Whatever may be on top at `point`. Of the order of an app's windows, only the first is known.
fn exposed_at(scene: &Scene, point: Point) -> impl Iterator<Item = &Element> {
    let tree = &scene.tree;
    let is_there = move |&at: &usize| tree[at].visible.is_some_and(|visible| visible.contains(point));
    let front = scene.front_window().filter(is_there);
    let is_exposed = move |&at: &usize| {
        let (root, floating) = (tree.root_of(at), States::DIALOG | States::MODAL | States::POPUP);
        let states = tree[root].node.states;
        !states.contains(States::MINIMIZED)
            && (front.is_none_or(|front| front == root) || states.intersects(floating))
    };
    (0..tree.elements.len()).filter(is_there).filter(is_exposed).map(|at| &tree[at])
}
