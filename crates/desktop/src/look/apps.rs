//! `list_apps`. It asks the window server alone, so no app can hold it up.

use std::fmt::Write;

use crate::app::title;
use crate::backend::Placement;
use crate::context::Context;
use crate::lists::Barred;
use crate::page::{MAX_RESULT, placement};
use crate::quote::{bare, count, quote};
use crate::refusal::Result;
use crate::report::Report;

const MAX_WINDOWS_PER_APP: usize = 20;

pub(crate) fn list_apps(cx: Context) -> Result<Report> {
    let backend = cx.backend();
    let (mut apps, mut windows, front) =
        (backend.apps()?, backend.windows()?, backend.front_app().ok().flatten());
    windows.retain(|window| {
        !window.transient && (window.placement != Placement::OffScreen || !window.title.is_empty())
    });
    apps.sort_by_cached_key(|app| {
        let depth = windows.iter().position(|window| window.pid == Some(app.pid));
        (depth.unwrap_or(usize::MAX), app.identity.name.to_lowercase())
    });
    let mut text = String::new();
    for (number, display) in (1..).zip(backend.displays()?) {
        let frame = display.frame;
        let _ = writeln!(
            text,
            "display {number}: {}x{} at x:{} y:{} scale:{}",
            frame.width, frame.height, frame.x, frame.y, display.scale
        );
    }
    for (at, app) in apps.iter().enumerate() {
        if text.len() > MAX_RESULT / 4 * 3 {
            let _ = writeln!(
                text,
                "(cut: {} did not fit; name one to use it)",
                count(apps.len() - at, "more app")
            );
            break;
        }
        let id = app.identity.id.as_ref().filter(|id| !id.eq_ignore_ascii_case(&app.identity.name));
        let id = id.map(|id| format!(" {}", bare(id))).unwrap_or_default();
        let front = if front == Some(app.pid) { " in front" } else { "" };
        let own: Vec<_> = windows.iter().filter(|window| window.pid == Some(app.pid)).collect();
        let (state, listed) = match cx.bar(app) {
            Some(Barred::Protected(_)) => (" protected", 0),
            Some(Barred::NotAllowed) => (" not allowed", 0),
            None if own.is_empty() => (" no window", 0),
            None => ("", MAX_WINDOWS_PER_APP),
        };
        let _ = writeln!(text, "{}{id}{front}{state}", title(app));
        for window in own.iter().take(listed) {
            let frame = window.frame;
            let place = match window.placement {
                Placement::OnScreen => {
                    format!("{}x{} at x:{} y:{}", frame.width, frame.height, frame.x, frame.y)
                }
                elsewhere => placement(elsewhere).to_owned(),
            };
            let _ = writeln!(text, "  window {} {place}", quote(&window.title, 80));
        }
        if listed > 0 && own.len() > listed {
            let _ = writeln!(text, "  ({})", count(own.len() - listed, "more window"));
        }
    }
    if apps.is_empty() {
        text += "(no app is running)";
    }
    Ok(Report::text(text.trim_end().to_owned()))
}
