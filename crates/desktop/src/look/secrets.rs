//! Where on screen an app shows what no picture may: protected panes and passwords.

use rustc_hash::FxHashMap;

use crate::backend::{Pid, Rect, RunningApp, States};
use crate::context::Context;
use crate::lists::is_system_helper;
use crate::scene::{Content, Element, Scene};
use crate::visit::Visit;

/// Each app is read once, when it is first asked about.
#[derive(Default)]
pub(super) struct Secrets(FxHashMap<Pid, Found>);

#[derive(Clone)]
struct Found {
    /// `None` where there is no telling.
    places: Option<Vec<Rect>>,
    silent: bool,
}

impl Secrets {
    /// Spares a reading of the app if the visit's latest look took in all of it.
    pub(super) fn starting_from(visit: Option<&Visit>) -> Self {
        let known = visit.filter(|visit| is_entire(&visit.scene));
        let found =
            |visit: &Visit| (visit.pid(), Found { places: Some(places(&visit.scene)), silent: false });
        Self(known.map(found).into_iter().collect())
    }

    /// For reading each app afresh, but for those that would only be waited for again.
    pub(super) fn renewed(&self) -> Self {
        let mut known = self.0.clone();
        known.retain(|_, found| found.silent);
        Self(known)
    }

    pub(super) fn of(&mut self, cx: Context, app: &RunningApp) -> &[Rect] {
        let found = self.0.entry(app.pid).or_insert_with(|| find(cx, app));
        found.places.as_deref().unwrap_or(&[Rect::EVERYWHERE])
    }

    pub(super) fn any_untold(&self) -> bool {
        self.0.values().any(|found| found.places.is_none())
    }
}

/// In every window of the app, for any of them may be in the picture.
fn find(cx: Context, app: &RunningApp) -> Found {
    let mut visit = Visit::new(cx, cx.engine.app(app.clone()));
    let last = visit.scene.clone();
    visit.interest.every_window = true;
    let looked = visit.look();
    let silent = looked.is_err() || visit.scene.hung();
    let had_some = cx.call.lists.has_private_panes(&app.identity) || !places(&last).is_empty();
    let can_tell = match silent {
        false => visit.scene.view.whole || !had_some,
        // A helper draws for other apps, and may never answer for itself.
        true => !had_some && (is_entire(&last) || is_system_helper(&app.identity)),
    };
    Found { places: can_tell.then(|| places(&visit.scene)), silent }
}

fn is_entire(scene: &Scene) -> bool {
    let is_unread = |window: &Element| {
        window.content == Content::Skipped && !window.node.states.contains(States::MINIMIZED)
    };
    scene.view.whole && !scene.tree.elements.iter().any(is_unread)
}

fn places(scene: &Scene) -> Vec<Rect> {
    let is_secret =
        |it: &&Element| it.content == Content::Protected || it.node.states.contains(States::SECURE);
    scene.tree.elements.iter().filter(is_secret).filter_map(|element| element.visible).collect()
}
