//! `capture_screenshot`.

use std::time::{Duration, Instant};

use super::picture::{blank, encode, fit};
use super::secrets::Secrets;
use crate::backend::{Handle, Pid, Placement, Rect, ScreenWindow, Subject};
use crate::context::Context;
use crate::lists::Barred;
use crate::refusal::{Result, refuse};
use crate::report::Report;
use crate::visit::{Visit, windows_of};

const CAPTURE_LIMIT: Duration = Duration::from_secs(8);
/// A transient window no taller than this is a status item or a tooltip, and its app is not worth reading.
const BAR_HEIGHT: i32 = 48;

pub(crate) fn of_display(cx: Context, number: usize) -> Result<Report> {
    let displays = cx.backend().displays()?;
    let Some(display) = number.checked_sub(1).and_then(|at| displays.get(at)) else {
        return refuse!("`display` must be from 1 to {}", displays.len());
    };
    capture(cx, &Subject::Area(display.frame), None, &format!("display {number}"))
}

/// The app's front window, or one element in it.
pub(crate) fn of_app(visit: &Visit, element: Option<Handle>) -> Result<Report> {
    let scene = &visit.scene;
    let at = element.as_ref().and_then(|handle| scene.tree.position(handle));
    let part = at.and_then(|at| scene.tree[at].visible);
    if element.is_some() && part.is_none() {
        return refuse!("that element is not on screen; scroll to it first");
    }
    let mut windows = windows_of(visit.cx.backend().windows()?, visit.pid());
    windows.retain(|window| window.placement == Placement::OnScreen);
    let subject = match (part, at.filter(|&at| scene.tree[at].parent.is_none())) {
        (Some(part), None) => Some(Subject::Area(on_a_display(visit.cx, part)?)),
        (Some(frame), Some(_)) => {
            let misfit = |window: &ScreenWindow| {
                window.frame.area() + frame.area() - 2 * window.frame.intersect(frame).map_or(0, Rect::area)
            };
            windows.into_iter().min_by_key(misfit).map(Subject::Window)
        }
        (None, _) => windows.into_iter().next().map(Subject::Window),
    };
    let Some(subject) = subject else {
        return refuse!(
            "{} has no window on screen; restore one with window_and_traverse, or give `display`",
            visit.app.title()
        );
    };
    let caption = at.map_or_else(|| visit.app.title(), |at| visit.mention_at(at));
    capture(visit.cx, &subject, Some(visit), &caption)
}

fn on_a_display(cx: Context, area: Rect) -> Result<Rect> {
    let parts = cx.backend().displays()?.into_iter().filter_map(|display| display.frame.intersect(area));
    parts.max_by_key(|part| part.area()).map_or_else(|| refuse!("that element is outside every display"), Ok)
}

fn capture(cx: Context, subject: &Subject, visit: Option<&Visit>, caption: &str) -> Result<Report> {
    let backend = cx.backend();
    let (area, window) = match subject {
        Subject::Area(area) => (*area, None),
        Subject::Window(window) => (window.frame, Some(window.id)),
    };
    // A window or a pane may come, go or move during the capture, so the screen is read on both sides of it.
    let (before, mut earlier) = (backend.windows()?, Secrets::starting_from(visit));
    layers(cx, area, window, &before, &mut earlier)?;
    let mut image = backend.capture(subject, Instant::now() + CAPTURE_LIMIT)?;
    let (after, mut later) = (backend.windows()?, earlier.renewed());
    let (alone, mut blanked) = (window.filter(|_| image.isolated), false);
    for (windows, secrets) in [(&before, &mut earlier), (&after, &mut later)] {
        let layers = layers(cx, image.area, alone, windows, secrets)?;
        blanked |= blank(&mut image, &layers);
    }
    let covered = !image.isolated && visit.is_some_and(|visit| is_covered(&after, visit.pid(), image.area));
    let image = fit(image)?;
    let (area, scale) = (image.area, f64::from(image.area.width) / f64::from(image.width));
    let mut text = format!(
        "{caption}: {}x{} pixels. Pixel (px, py) is the screen point x: {} + px * {scale:.4}, y: {} + py * {scale:.4}",
        image.width, image.height, area.x, area.y,
    );
    if blanked {
        text += "\n(protected content is blanked in grey)";
        if earlier.any_untold() || later.any_untold() {
            text += "\n(so is all of an app that could not be read; try again when it has caught up)";
        }
    }
    if covered {
        text += "\n(another app's window covers part of it)";
    }
    Ok(Report { png: Some(encode(&image)?), ..Report::text(text) })
}

/// Rectangles from back to front, each with whether it must be hidden, for a picture of `area` or of
/// one window `alone`.
fn layers(
    cx: Context,
    area: Rect,
    alone: Option<u32>,
    windows: &[ScreenWindow],
    secrets: &mut Secrets,
) -> Result<Vec<(Rect, bool)>> {
    let displays = cx.backend().displays()?;
    let pictured = |window: &&ScreenWindow| match alone {
        Some(id) => window.id == id,
        None => window.placement == Placement::OnScreen && window.frame.intersect(area).is_some(),
    };
    let mut layers = Vec::new();
    for (at, window) in windows.iter().enumerate().rev().filter(|(_, window)| pictured(window)) {
        let part = window.frame.intersect(area);
        let hides = |front: &ScreenWindow| {
            !front.transient && part.is_some_and(|part| front.frame.intersect(part) == Some(part))
        };
        if windows[..at].iter().filter(pictured).any(hides) {
            continue;
        }
        let owner = window.pid.and_then(|pid| cx.app(pid));
        // The system lays clear sheets over whole displays, which belong to apps such as the Dock.
        let is_overlay = window.transient && displays.iter().any(|display| display.frame == window.frame);
        match owner.as_ref().map(|owner| (owner, cx.bar(owner))) {
            Some((_, Some(Barred::NotAllowed))) if is_overlay => {}
            Some((_, Some(_))) => layers.push((window.frame, true)),
            _ if is_overlay || window.transient && window.frame.height <= BAR_HEIGHT => {}
            None if window.transient => {}
            None => layers.push((window.frame, true)),
            Some((owner, None)) => {
                // What shows through a transient window is still what lies behind it.
                layers.extend((!window.transient).then_some((window.frame, false)));
                let parts = secrets.of(cx, owner).iter().filter_map(|part| part.intersect(window.frame));
                layers.extend(parts.map(|part| (part, true)));
            }
        }
    }
    Ok(layers)
}

fn is_covered(windows: &[ScreenWindow], pid: Pid, area: Rect) -> bool {
    let mut there = windows.iter().filter(|window| {
        window.placement == Placement::OnScreen && !window.transient && window.frame.intersect(area).is_some()
    });
    there.next().is_some_and(|front| front.pid != Some(pid))
}
