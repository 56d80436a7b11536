//! One call's dealings with one app: looking at it, sending to it, and watching for the effect.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::app::App;
use crate::backend::{self, Abilities, Action, AppAccess, Error, Handle, Node, Pid, Placement, ScreenWindow};
use crate::context::Context;
use crate::page::Page;
use crate::refusal::Result;
use crate::scene::{Change, Content, Interest, Item, Reach, Scene, Tree, Walk, Weight, diff};
use crate::settle::{Look, Next, PATIENCE, QUIET, Settling, burst_gap};

/// Leaves room to answer within three seconds when an app hangs.
const READ_LIMIT: Duration = Duration::from_millis(2500);
/// For reads that go beyond the screen.
const SEARCH_LIMIT: Duration = Duration::from_secs(10);
/// A wait for something that may send no event looks at least this often.
const POLL: Duration = Duration::from_millis(100);
/// Between a step's quiet window and the next step.
const STEP_GAP: Duration = Duration::from_millis(2);

pub(crate) struct Visit<'a> {
    pub cx: Context<'a>,
    pub app: Arc<App>,
    /// The latest look; before the first, what the connection was last told.
    pub scene: Arc<Scene>,
    pub interest: Interest,
    /// When the latest look began.
    looked: Option<Instant>,
    look_took: Duration,
    /// Until then, the next step of a batch may take the latest look for its own.
    fresh_until: Option<Instant>,
    /// Something has been sent whose effect has yet to be reported.
    pub sent: bool,
    pub still_changing: bool,
}

impl<'a> Visit<'a> {
    pub(crate) fn new(cx: Context<'a>, app: Arc<App>) -> Self {
        let reported = cx.remember().meet(&app).reported.clone();
        let previous =
            reported.as_ref().and_then(|scene| scene.main.map(|main| scene.tree[main].handle.clone()));
        let interest = Interest { previous, ..Interest::default() };
        Self {
            cx,
            app,
            scene: reported.unwrap_or_default(),
            interest,
            looked: None,
            look_took: Duration::ZERO,
            fresh_until: None,
            sent: false,
            still_changing: false,
        }
    }

    pub(crate) fn pid(&self) -> Pid {
        self.app.info.pid
    }

    /// Keeps a window in every later look.
    pub(crate) fn pin(&mut self, window: Handle) {
        if !self.interest.pinned.contains(&window) {
            self.interest.pinned.push(window);
        }
    }

    pub(crate) fn look(&mut self) -> Result<()> {
        let windows = self.look_once()?;
        // A window that is placed or moved during a look has its contents misplaced, or clipped away.
        let has_stayed =
            |now: &ScreenWindow| windows.iter().any(|old| (old.id, old.frame) == (now.id, now.frame));
        let visible = self.cx.backend().visible_windows().unwrap_or_default();
        if !self.scene.hung() && !windows_of(visible, self.pid()).iter().all(has_stayed) {
            self.look_once()?;
        }
        Ok(())
    }

    /// Gives the app's windows as they were at the start.
    fn look_once(&mut self) -> Result<Vec<ScreenWindow>> {
        self.cx.call.cancel.check()?;
        let started = Instant::now();
        let (all, deadline) = (self.cx.backend().windows().unwrap_or_default(), started + READ_LIMIT);
        let (buried, windows) = (is_buried(&all, self.pid()), windows_of(all, self.pid()));
        let scene = self.app.with(deadline, |access| {
            let roots = access.roots(deadline)?;
            let is_protected = |node: &Node| self.cx.protects(&self.app.info, node);
            Scene::read(
                Walk::new(access, Reach::OnScreen, deadline, &is_protected),
                roots,
                &self.interest,
                windows.clone(),
            )
        });
        let scene = match scene {
            Ok(scene) if !scene.tree.elements.is_empty() && scene.view.whole => Scene { buried, ..scene },
            Err(Error::Quit) => Scene::of_quit_app(),
            _ if !self.app.is_running() => Scene::of_quit_app(),
            Ok(scene) => scene,
            Err(Error::NoAnswer) => Scene::of_silent_app(windows.clone()),
            Err(error) => return Err(error.into()),
        };
        tracing::debug!("Read {} elements in {:.1?}", scene.tree.elements.len(), started.elapsed());
        self.interest.previous =
            scene.main.map(|main| scene.tree[main].handle.clone()).or(self.interest.previous.take());
        for change in diff(&self.scene.view, &scene.view) {
            if let Change::Replaced { old, new } = change {
                self.cx.remember().refs.transfer(&old.handle, &new.handle);
            }
        }
        (self.scene, self.looked, self.look_took) = (Arc::new(scene), Some(started), started.elapsed());
        self.fresh_until = Some(Instant::now() + QUIET + STEP_GAP);
        Ok(windows)
    }

    /// Looks, unless this call has only just done so and the app has been silent since.
    pub(crate) fn look_if_stale(&mut self) -> Result<()> {
        let is_silent = |looked: Instant| self.app.hints.wait(looked, looked).is_none();
        let is_recent = self.fresh_until.is_some_and(|until| Instant::now() <= until);
        if is_recent
            && self.looked.is_some_and(is_silent)
            && !self.has_unread_pin()
            && !self.interest.pinned_only
        {
            return Ok(());
        }
        self.look()
    }

    pub(crate) fn has_unread_pin(&self) -> bool {
        let is_unread =
            |window| self.scene.tree.get(window).is_some_and(|window| window.content == Content::Skipped);
        self.interest.pinned.iter().any(is_unread)
    }

    /// Reads `roots` and up to `levels` levels below them, on screen or not.
    pub(crate) fn explore(&self, roots: &[Handle], levels: usize) -> Result<Tree> {
        self.cx.call.cancel.check()?;
        let deadline = Instant::now() + if levels == usize::MAX { SEARCH_LIMIT } else { READ_LIMIT };
        Ok(self.app.with(deadline, |access| {
            let is_protected = |node: &Node| self.cx.protects(&self.app.info, node);
            let mut walk = Walk::new(access, Reach::Everything, deadline, &is_protected);
            walk.roots(roots)?;
            walk.descend(&walk.tree.roots.clone(), levels)?;
            walk.tree.conceal_passwords(|field| self.scene.has_state(field, backend::States::SECURE));
            Ok(walk.tree)
        })?)
    }

    /// One call on the app, with the usual deadline.
    pub(crate) fn ask<T>(
        &self,
        call: impl FnOnce(&mut dyn AppAccess, Instant) -> backend::Result<T>,
    ) -> Result<T> {
        let deadline = Instant::now() + READ_LIMIT;
        Ok(self.app.with(deadline, |access| call(access, deadline))?)
    }

    pub(crate) fn abilities(&self, handle: &Handle) -> Result<Abilities> {
        self.ask(|access, deadline| access.abilities(handle, deadline))
    }

    pub(crate) fn perform(&mut self, handle: &Handle, action: &Action) -> Result<()> {
        // Checked with the app's lock held, so that a call cannot be cancelled while it queues and still act.
        self.ask(|access, deadline| match self.cx.call.cancel.check() {
            Ok(()) => access.perform(handle, action, deadline).map(Ok),
            cancelled => Ok(cancelled),
        })??;
        self.sent = true;
        Ok(())
    }

    /// Sends what only leads up to an action, such as raising or scrolling. A refusal may still follow.
    pub(crate) fn prepare<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let sent = self.sent;
        let result = work(self);
        self.sent = sent;
        result
    }

    /// Watches until `effect` holds and the app has gone quiet, or until it is clear that it will not.
    /// Changes lighter than `least` do not count as activity. Says whether the effect holds.
    pub(crate) fn watch(&mut self, least: Weight, effect: impl Fn(&Scene) -> bool) -> Result<bool> {
        self.watch_for(PATIENCE, least, effect)
    }

    pub(crate) fn watch_for(
        &mut self,
        patience: Duration,
        least: Weight,
        effect: impl Fn(&Scene) -> bool,
    ) -> Result<bool> {
        let mut settling = Settling::new(Instant::now(), patience);
        let (mut next, was_loading) = (settling.first(), self.scene.is_loading());
        self.still_changing = false;
        loop {
            let hint = match next {
                Next::LookAt(until) => self.next_burst(until),
                Next::DoneAt(until) => match self.next_burst(until) {
                    None => return Ok(true),
                    hint => hint,
                },
                Next::Stop { still_changing } => {
                    self.still_changing = still_changing && !self.scene.hung();
                    return Ok(effect(&self.scene));
                }
            };
            let (previous, started) = (self.scene.clone(), Instant::now());
            self.look()?;
            if self.scene.quit {
                return Ok(effect(&self.scene));
            }
            let unfinished = self.scene.hung() || self.scene.is_loading() && !was_loading;
            // An element went during the look. One that was gone before is only still listed.
            let torn = !self.scene.tree.gone.is_subset(&previous.tree.gone);
            // Movement sends no events, so only another look can show that it has ended.
            let needs_another = torn || least <= Weight::Position && self.moved_since(&previous);
            next = settling.observe(Look {
                hint: hint.filter(|_| !needs_another),
                started,
                ended: Instant::now(),
                changed: self.scene.hung() || self.scene.weight_since(&previous) >= least,
                effect: !unfinished && effect(&self.scene),
            });
        }
    }

    fn moved_since(&self, old: &Scene) -> bool {
        self.scene
            .view
            .items
            .iter()
            .any(|item| old.view.get(&item.handle).is_some_and(|old| old.center != item.center))
    }

    /// The last event of the next burst since the latest look, if one starts by `until`.
    fn next_burst(&self, until: Instant) -> Option<Instant> {
        let mut latest = self.app.hints.wait(self.looked?, until)?;
        let gap = burst_gap(self.look_took);
        let end = Instant::now() + 2 * gap;
        while let Some(later) = self.app.hints.wait(latest, (latest + gap).min(end)).filter(|_| latest < end)
        {
            latest = later;
        }
        Some(latest)
    }

    /// Looks again and again until `found` holds or the time is up. Says whether it holds.
    pub(crate) fn wait_until(&mut self, timeout: Duration, found: impl Fn(&Scene) -> bool) -> Result<bool> {
        let (end, mut looks) = (Instant::now() + timeout, 0);
        while !found(&self.scene) {
            let now = Instant::now();
            if now >= end || self.scene.quit {
                return Ok(false);
            }
            // In a long wait, rest as long as a look takes, or an app that floods events gets no peace.
            if looks >= 2 {
                self.cx.call.cancel.pause(self.look_took.min(POLL))?;
            }
            self.next_burst((now + if looks == 0 { QUIET } else { POLL }).min(end));
            self.look()?;
            looks += 1;
        }
        Ok(true)
    }

    /// Writes lines about this app onto `text`.
    pub(crate) fn write<T>(&self, text: &mut String, lines: impl FnOnce(&mut Page<'_>) -> T) -> T {
        lines(&mut Page { text, refs: &mut self.cx.remember().refs, pid: self.pid() })
    }

    /// `e9 [Button] "Send"`.
    pub(crate) fn mention(&self, item: &Item) -> String {
        self.write(&mut String::new(), |page| page.mention(item))
    }

    pub(crate) fn mention_at(&self, at: usize) -> String {
        self.mention(&self.scene.item(at))
    }
}

/// One app's ordinary windows, out of all that the window server lists.
pub(crate) fn windows_of(mut windows: Vec<ScreenWindow>, pid: Pid) -> Vec<ScreenWindow> {
    windows.retain(|window| window.pid == Some(pid) && !window.transient);
    windows
}

fn is_buried(windows: &[ScreenWindow], pid: Pid) -> bool {
    let shown =
        || windows.iter().filter(|window| !window.transient && window.placement == Placement::OnScreen);
    shown().find(|window| window.pid == Some(pid)).is_some_and(|own| {
        let mut in_front = shown().take_while(|window| window.id != own.id);
        in_front.any(|window| window.frame.intersect(own.frame) == Some(own.frame))
    })
}
