//! One call from start to finish: its steps in order, then what changed in each app that it touched.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::act::{self, Acted};
use crate::app::title;
use crate::clipboard;
use crate::context::Context;
use crate::look::{apps, find, screenshot, text};
use crate::open::{self, Opened};
use crate::page::{MAX_RESULT, keep_within_limit};
use crate::refusal::{Result, refuse};
use crate::report::{Outcome, Report};
use crate::request::{Request, Step};
use crate::stay::{Closing, Stay, sweep_refs, tree_report};
use crate::visit::Visit;

const EXPECT_LIMIT: Duration = Duration::from_secs(3);
const TURN_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Run<'a> {
    cx: Context<'a>,
    stays: Vec<Stay<'a>>,
    /// Lines about apps that came to the front.
    switches: Vec<String>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(cx: Context<'a>) -> Self {
        Self { cx, stays: Vec::new(), switches: Vec::new() }
    }

    pub(crate) fn single(mut self, step: &Step) -> Report {
        let report = self.step(step);
        self.close(report)
    }

    pub(crate) fn batch(mut self, steps: &[Step]) -> Report {
        let (mut whole, mut lines, mut ran) = (Report::default(), String::new(), 0);
        for step in steps {
            let report = self.step(step);
            ran += 1;
            // The closing diff needs room too, and a failure needs its reason.
            let fits = report.is_error || lines.len() + report.text.len() <= MAX_RESULT / 3 * 2;
            let said = match report.outcome {
                _ if report.text.is_empty() => "done; the tree follows",
                _ if fits => &report.text,
                Some(outcome) => outcome.as_str(),
                None => "(cut: call this step on its own)",
            };
            lines += &format!("\n{ran}. {said}");
            let outcome = whole.outcome.max(report.outcome);
            whole = Report { png: report.png.or(whole.png), outcome, ..report };
            if whole.is_error {
                break;
            }
        }
        let summary = match (whole.is_error, steps.len() - ran) {
            (false, _) => format!("all {ran} steps ran"),
            (true, 0) => format!("step {ran}, the last, failed"),
            (true, _) => format!("step {ran} of {} failed, and the rest did not run", steps.len()),
        };
        whole.text = format!("{}: {summary}{lines}", whole.outcome.map_or("done", Outcome::as_str));
        self.close(whole)
    }

    fn step(&mut self, step: &Step) -> Report {
        let mut report = self.request(step).unwrap_or_else(Report::from);
        if let Some(text) = step.expect.as_ref().filter(|_| !report.is_error) {
            let wait = Request::WaitFor { text: text.clone(), gone: false, timeout: EXPECT_LIMIT };
            let found =
                self.request(&Step { app: None, request: wait, expect: None }).unwrap_or_else(Report::from);
            if found.is_error {
                report.text += &format!("; but {}", found.text);
                report.is_error = true;
            }
        }
        report
    }

    fn request(&mut self, step: &Step) -> Result<Report> {
        let cx = self.cx;
        cx.call.cancel.check()?;
        if cx.call.keep_awake {
            cx.engine.awake.extend()
        } else {
            cx.engine.awake.release()
        }
        match &step.request {
            Request::ListApps => apps::list_apps(cx),
            Request::GetClipboard => clipboard::get(cx),
            Request::SetClipboard { text, keep } => clipboard::set(cx, text, *keep),
            Request::Screenshot { display: Some(number), .. } => screenshot::of_display(cx, *number),
            Request::Open { identifier, document } => {
                let visit = match open::open(cx, identifier, document.as_deref())? {
                    Opened::Showing(visit) => *visit,
                    Opened::Lost(report) => return Ok(report),
                };
                self.stays.retain(|stay| stay.visit.pid() != visit.pid());
                let outcome = if visit.sent { Outcome::Changed } else { Outcome::Unchanged };
                let report = Report { outcome: Some(outcome), ..tree_report(&visit.scene) };
                cx.remember().last_app = Some(visit.app.clone());
                self.stays.push(Stay { visit, closing: Closing::Tree });
                Ok(report)
            }
            _ => self.in_app(step),
        }
    }

    fn in_app(&mut self, step: &Step) -> Result<Report> {
        let (cx, anchor) = (self.cx, step.request.anchor());
        // A batch stays with its own app, whichever the connection's other calls address meanwhile.
        let own = self.stays.last().map(|stay| stay.visit.app.clone());
        let last = own.or_else(|| cx.remember().last_app.clone());
        let app = cx.address(step.app.as_ref(), anchor, last)?;
        let _turn = match step.request.acts().then(|| app.take_turn(Instant::now() + TURN_WAIT)) {
            Some(None) => return refuse!("another call is still acting on {}; try again", app.title()),
            turn => turn,
        };
        cx.remember().last_app = Some(app.clone());
        // The app that was addressed last is reported last.
        let known = self
            .stays
            .iter()
            .position(|stay| Arc::ptr_eq(&stay.visit.app, &app))
            .map(|at| self.stays.remove(at));
        let stay = self.stays.push_mut(
            known.unwrap_or_else(|| Stay { visit: Visit::new(cx, app.clone()), closing: Closing::Nothing }),
        );
        let shown = anchor.map(|id| cx.shown(id)).transpose()?;
        if let Request::Refresh { window } = step.request {
            stay.visit.interest.pinned.clear();
            stay.visit.interest.pinned_only = window.is_some();
        }
        shown.iter().for_each(|shown| stay.visit.pin(shown.surface.clone()));
        stay.visit.look_if_stale()?;
        // The look may have found the element replaced.
        let root = anchor.map(|id| cx.shown(id)).transpose()?.map(|shown| shown.handle);
        match &step.request {
            Request::Refresh { window } => stay.refresh(*window, root.as_ref()),
            Request::Find(query) => find::find(&stay.visit, query),
            Request::ReadText { offset, .. } => text::read_text(&stay.visit, root, *offset),
            Request::Screenshot { .. } => screenshot::of_app(&stay.visit, root),
            Request::WaitFor { text, gone, timeout } => stay.wait_for(text, *gone, *timeout),
            Request::Menu { path } => {
                let acted = stay.act(|visit, late| act::menu(visit, path, late));
                Ok(self.follow_switch(acted))
            }
            Request::Act(deeds) => {
                let acted = stay.act(|visit, late| act::act(visit, deeds, late));
                Ok(self.follow_switch(acted))
            }
            Request::ListApps
            | Request::Open { .. }
            | Request::GetClipboard
            | Request::SetClipboard { .. } => {
                unreachable!("these are about no running app")
            }
        }
    }

    /// Reports an app that the action brought to the front, with its tree if the lists allow it.
    fn follow_switch(&mut self, Acted { report, switched_to }: Acted) -> Report {
        let (cx, Some(front)) = (self.cx, switched_to) else { return report };
        let barred = cx.bar(&front).map(|_| "; the app lists keep it from you");
        self.switches.push(format!("(the front app is now {}{})", title(&front), barred.unwrap_or_default()));
        // When a window closes, some app has to come forward, and that one is of no interest.
        let has_window = self.stays.last().is_some_and(|stay| stay.visit.scene.main.is_some());
        if barred.is_none() && has_window && self.stays.iter().all(|stay| stay.visit.pid() != front.pid) {
            let mut visit = Visit::new(cx, cx.engine.app(front));
            if visit.look().is_ok() {
                self.stays.insert(0, Stay { visit, closing: Closing::Tree });
            }
        }
        report
    }

    fn close(self, mut report: Report) -> Report {
        let several = self.stays.iter().filter(|stay| !matches!(stay.closing, Closing::Nothing)).count() > 1;
        report.app = self.stays.last().map(|stay| stay.visit.app.info.identity.name.clone());
        for stay in self.stays.iter().rev() {
            stay.close(&mut report.text, several);
        }
        let mut notes = self.switches;
        notes.truncate(5);
        if !self.stays.is_empty() && self.cx.backend().screen_locked() && report.outcome.is_none() {
            notes.push("(the screen is locked, so windows may be missing)".into());
        }
        if !std::mem::replace(&mut self.cx.remember().greeted, true) {
            notes.push("(new connection: any earlier refs are void)".into());
        }
        notes.iter().for_each(|note| report.text += &format!("\n{note}"));
        keep_within_limit(&mut report.text);
        self.stays.iter().for_each(|stay| sweep_refs(&stay.visit));
        report
    }
}
