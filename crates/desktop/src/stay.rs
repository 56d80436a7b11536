//! What a call's result says about one app: its tree, or what changed in it.

use std::sync::Arc;
use std::time::Duration;

use crate::act::Acted;
use crate::backend::{Error, Handle, Rect, Scope};
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::report::Report;
use crate::request::Ref;
use crate::scene::{Content, Scene, Weight};
use crate::visit::Visit;

/// An app's refs are swept for dead elements when they have doubled, and grown by this many more.
const SWEEP_AFTER: usize = 2_000;

/// A visit, and what the result owes about it.
pub(crate) struct Stay<'a> {
    pub visit: Visit<'a>,
    pub closing: Closing,
}

pub(crate) enum Closing {
    Nothing,
    Tree,
    /// The app as it was just before the first action or wait.
    DiffFrom(Arc<Scene>),
}

impl Stay<'_> {
    pub(crate) fn refresh(&mut self, id: Option<Ref>, window: Option<&Handle>) -> Result<Report> {
        let scene = &self.visit.scene;
        if let Some(id) =
            id.filter(|_| scene.view.whole && window.is_some_and(|window| scene.tree.get(window).is_none()))
        {
            return refuse!("{id} is no longer on screen; leave out `window` to see the windows that are");
        }
        self.closing = Closing::Tree;
        Ok(tree_report(scene))
    }

    pub(crate) fn wait_for(&mut self, text: &str, gone: bool, timeout: Duration) -> Result<Report> {
        if let Closing::Nothing = self.closing {
            self.closing = self.reported().map_or(Closing::Tree, Closing::DiffFrom);
        }
        // A cut read cannot show that something is absent.
        let holds = |scene: &Scene| scene.showing(text).map_or(gone && scene.view.whole, |_| !gone);
        let (held, wanted) = (self.visit.wait_until(timeout, holds)?, quote(text, 200));
        Ok(match (held, self.visit.scene.showing(text)) {
            (true, Some(at)) => Report::text(format!("found {wanted} in {}", self.visit.mention_at(at))),
            (true, None) => Report::text(format!("{wanted} is not on screen")),
            (false, _) if self.visit.scene.quit => {
                Report::failure(format!("the app quit before {wanted} appeared"))
            }
            (false, _) => {
                let failure = if gone { "did not go away" } else { "did not appear" };
                Report::failure(format!("{wanted} {failure} within {} s", timeout.as_secs_f64()))
            }
        })
    }

    /// `action` is told whether the app has changed since the connection's last result.
    pub(crate) fn act(&mut self, action: impl FnOnce(&mut Visit, bool) -> Acted) -> Acted {
        let scene = self.visit.scene.clone();
        // The window that is acted on stays in view even if the action focuses another.
        scene.main.iter().for_each(|&main| self.visit.pin(scene.tree[main].handle.clone()));
        let is_first = matches!(self.closing, Closing::Nothing);
        let late = is_first && self.reported().is_some_and(|old| scene.weight_since(&old) == Weight::Content);
        let acted = action(&mut self.visit, late);
        if is_first && acted.report.outcome.is_some() {
            self.closing = Closing::DiffFrom(scene);
        }
        acted
    }

    fn reported(&self) -> Option<Arc<Scene>> {
        self.visit.cx.remember().meet(&self.visit.app).reported.clone()
    }

    pub(crate) fn close(&self, text: &mut String, with_title: bool) {
        let (visit, reported) = (&self.visit, self.reported());
        let (scene, title) = (&visit.scene, visit.app.title());
        match &self.closing {
            Closing::Nothing => return,
            Closing::DiffFrom(before) if before.view.whole || scene.hung() => visit.write(text, |page| {
                if with_title {
                    page.line(format_args!("in {title}:"));
                }
                page.diff(before, scene);
                page.shortfalls(scene);
                if let Some(reported) =
                    reported.filter(|reported| !Arc::ptr_eq(reported, before) && !scene.quit)
                {
                    page.earlier(&reported, before, scene);
                }
            }),
            _ => visit.write(text, |page| page.tree(&title, scene)),
        }
        if !scene.hung() {
            let mut memory = visit.cx.remember();
            let known = memory.meet(&visit.app);
            known.reported = Some(scene.clone());
            // The agent has now seen whatever came of its last action.
            known.fruitless.take_if(|_| !visit.sent);
        }
    }
}

pub(crate) fn tree_report(scene: &Scene) -> Report {
    let blind =
        scene.hung() && scene.view.items.iter().all(|item| item.content != Content::Read || item.depth == 0);
    Report {
        is_error: blind,
        doubts_trust: blind || scene.view.items.is_empty() && !scene.quit,
        ..Report::default()
    }
}

/// Refs last as long as their elements, and only asking shows that one has died.
pub(crate) fn sweep_refs(visit: &Visit) {
    let unseen: Vec<_> = {
        let mut memory = visit.cx.remember();
        let due_at = memory.meet(&visit.app).refs_after_sweep * 2 + SWEEP_AFTER;
        if memory.refs.handles(visit.pid()).count() < due_at || !visit.scene.view.whole {
            return;
        }
        memory
            .refs
            .handles(visit.pid())
            .filter(|handle| visit.scene.tree.get(handle).is_none())
            .cloned()
            .collect()
    };
    let results =
        visit.ask(|access, deadline| Ok(access.read(&unseen, Scope::Visible(Rect::default()), deadline)));
    let dead = unseen
        .into_iter()
        .zip(results.unwrap_or_default())
        .filter(|(_, read)| matches!(read, Err(Error::Gone)));
    let mut memory = visit.cx.remember();
    memory.refs.forget(&dead.map(|(handle, _)| handle).collect::<Vec<_>>());
    memory.meet(&visit.app).refs_after_sweep = memory.refs.handles(visit.pid()).count();
}
