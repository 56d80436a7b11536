//! Opening an app, and waiting until there is something to show.

use std::time::{Duration, Instant};

use crate::backend::{Error, Identity, InstalledApp, RunningApp};
use crate::context::Context;
use crate::lists::{is_called, is_instance};
use crate::quote::{bare, quote};
use crate::refusal::{Result, refuse};
use crate::report::{Outcome, Report};
use crate::scene::{Scene, Weight};
use crate::visit::Visit;

const START_LIMIT: Duration = Duration::from_secs(30);
/// For a running app to show a document, or one with windows to fill them.
const CONTENT_LIMIT: Duration = Duration::from_secs(10);
/// A process sends no event when it becomes an app.
const RECHECK: Duration = Duration::from_millis(15);

pub(crate) enum Opened<'a> {
    /// `Visit::sent` says whether anything had to be done.
    Showing(Box<Visit<'a>>),
    /// The app was started, so this is no refusal, but it cannot be shown.
    Lost(Report),
}

pub(crate) fn open<'a>(cx: Context<'a>, identifier: &str, document: Option<&str>) -> Result<Opened<'a>> {
    let backend = cx.backend();
    if backend.screen_locked() {
        return refuse!("the screen is locked; only the user can unlock it");
    }
    let document = document.map(crate::paths::document).transpose()?;
    let (installed, known) = (backend.installed(identifier)?, backend.apps()?);
    let is_it = |app: &RunningApp| match &installed {
        Some(installed) => is_instance(&app.identity, &installed.identity),
        None => is_called(&app.identity, identifier),
    };
    let last = cx.remember().last_app.as_ref().map(|app| app.info.pid);
    let running =
        known.iter().filter(|app| is_it(app)).max_by_key(|app| (Some(app.pid) == last, app.started));
    running.map(|app| cx.admit(app)).transpose()?;
    installed.as_ref().map(|app| cx.admit_installed(&app.identity)).transpose()?;

    let mut visit = running.map(|app| Visit::new(cx, cx.engine.app(app.clone())));
    visit.as_mut().map(Visit::look).transpose()?;
    let will_do = |visit: &mut Visit| {
        document.is_none() && (has_window(&visit.scene) || visit.scene.hung() || installed.is_none())
    };
    if let Some(mut visit) = visit.take_if(will_do) {
        // A hung or windowless app still has something to report, though it cannot come forward.
        if !visit.scene.hung() {
            match crate::act::bring_forward(&mut visit, None) {
                Ok(came) => visit.sent = came,
                Err(_) => visit.look()?,
            }
        }
        return Ok(Opened::Showing(Box::new(visit)));
    }
    let Some(installed) = &installed else {
        return refuse!(
            "no installed app is called {}; give its name, its bundle id or the path of its bundle",
            quote(identifier, 200)
        );
    };
    cx.call.cancel.check()?;
    backend.launch(installed, document.as_deref())?;
    let is_page = document.is_some_and(|document| is_web_page(&document)) && is_browser(&installed.identity);
    let shown = await_response(cx, installed, &known, visit).and_then(|mut visit| {
        visit.sent = true;
        await_content(&mut visit, is_page).map(|()| Opened::Showing(Box::new(visit)))
    });
    Ok(shown.unwrap_or_else(|refusal| {
        let account = format!("started {}, but {refusal}", bare(&installed.identity.name));
        Opened::Lost(Report {
            doubts_trust: refusal.doubts_trust,
            ..Report::action(Outcome::Unknown, &account)
        })
    }))
}

fn has_window(scene: &Scene) -> bool {
    !scene.view.items.is_empty() || !scene.treeless.is_empty()
}

/// The new process, or the one that was running if it takes the request itself.
fn await_response<'a>(
    cx: Context<'a>,
    installed: &InstalledApp,
    known: &[RunningApp],
    mut running: Option<Visit<'a>>,
) -> Result<Visit<'a>> {
    let before = running.as_ref().map(|visit| visit.scene.clone());
    let (started, limit) = (Instant::now(), if running.is_some() { CONTENT_LIMIT / 2 } else { START_LIMIT });
    let is_new_instance = |app: &RunningApp| {
        is_instance(&app.identity, &installed.identity)
            && known.iter().all(|old| (old.pid, old.started) != (app.pid, app.started))
    };
    loop {
        for app in cx.backend().apps()?.into_iter().filter(is_new_instance) {
            cx.admit(&app)?;
            let mut visit = Visit::new(cx, cx.engine.app(app));
            visit.look()?;
            // A launcher, or a second instance that hands over to the first, shows nothing and exits.
            if has_window(&visit.scene) || started.elapsed() >= CONTENT_LIMIT {
                return Ok(visit);
            }
        }
        let expired = started.elapsed() >= limit;
        if let (Some(visit), Some(before)) = (&mut running, &before) {
            visit.look()?;
            if expired && visit.scene.hung() {
                return Err(Error::NoAnswer.into());
            }
            if let Some(visit) =
                running.take_if(|visit| expired || visit.scene.weight_since(before) == Weight::Content)
            {
                return Ok(visit);
            }
        }
        if expired {
            return refuse!("it has not appeared in {} s; see list_apps", limit.as_secs());
        }
        cx.call.cancel.pause(RECHECK)?;
    }
}

fn await_content(visit: &mut Visit, is_page: bool) -> Result<()> {
    let is_ready = |scene: &Scene| {
        !scene.view.items.is_empty() && !scene.hung() && !scene.is_loading() && (!is_page || scene.has_page())
    };
    // An app that never builds a tree should not cost the whole wait.
    if visit.wait_until(CONTENT_LIMIT / 3, |scene| !scene.view.items.is_empty() || scene.hung())? {
        visit.wait_until(CONTENT_LIMIT, is_ready)?;
        if visit.scene.hung() {
            return Err(Error::NoAnswer.into());
        }
        visit.watch(Weight::Position, |_| true)?;
    }
    if visit.scene.quit {
        return refuse!("it quit; see list_apps");
    }
    Ok(())
}

fn is_web_page(document: &str) -> bool {
    document.starts_with("http") || document.contains(".htm")
}

/// A browser's window is complete long before its page is.
fn is_browser(app: &Identity) -> bool {
    let name = app.name.to_lowercase();
    ["chrom", "safari", "firefox", "edge", "brave", "browser"].iter().any(|family| name.contains(family))
}
