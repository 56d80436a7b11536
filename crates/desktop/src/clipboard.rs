//! The clipboard, which is the user's: what we replace on it goes back.

use std::time::{Duration, Instant};

use crate::backend::{Backend, Clipboard, States};
use crate::context::Context;
use crate::memory::DisplacedClipboard;
use crate::quote::{count, quote};
use crate::refusal::{Result, refuse};
use crate::report::{Outcome, Report};
use crate::scene::Scene;
use crate::words::mentions_pasting;

const READ_LIMIT: Duration = Duration::from_secs(2);
/// Even with every character escaped, this fits a result.
const MAX_SHOWN: usize = 30_000;

fn read(backend: &dyn Backend) -> Result<Clipboard> {
    Ok(backend.clipboard(Instant::now() + READ_LIMIT)?)
}

pub(crate) fn is_paste_command(role: &str, name: &str) -> bool {
    matches!(role, "MenuItem" | "Button" | "MenuButton") && mentions_pasting(name)
}

/// Pasted anywhere else, a password could be read from the screen.
pub(crate) fn check_may_paste(cx: Context, scene: &Scene) -> Result<()> {
    let into_password = scene.focus().is_some_and(|at| scene.tree[at].node.states.contains(States::SECURE));
    if !into_password && read(cx.backend())?.concealed {
        return refuse!("the clipboard holds a password, which may be pasted into a password field only");
    }
    Ok(())
}

pub(crate) fn get(cx: Context) -> Result<Report> {
    let content = read(cx.backend())?;
    if content.concealed {
        return refuse!("the clipboard holds something that a password manager marked as secret");
    }
    let Some(text) = content.text else { return Ok(Report::text("the clipboard holds no text".into())) };
    let mut limit = MAX_SHOWN;
    let mut quoted = quote(&text, limit);
    while quoted.len() > MAX_SHOWN {
        limit = limit * MAX_SHOWN / quoted.len() * 9 / 10;
        quoted = quote(&text, limit);
    }
    let total = text.chars().count();
    let cut = if total > limit {
        format!("\n(cut after {limit}; paste it into a field and use read_text for the rest)")
    } else {
        String::new()
    };
    Ok(Report::text(format!("the clipboard holds {}\n{quoted}{cut}", count(total, "character"))))
}

pub(crate) fn set(cx: Context, text: &str, keep: bool) -> Result<Report> {
    let backend = cx.backend();
    let version = backend.clipboard_version()?;
    let still_ours = cx
        .remember()
        .displaced_clipboard
        .as_ref()
        .filter(|old| old.ours == version)
        .map(|old| old.content.clone());
    let users = match still_ours {
        _ if keep => None,
        Some(content) => Some(content),
        None => Some(read(backend)?),
    };
    cx.call.cancel.check()?;
    backend.set_clipboard(&Clipboard { text: Some(text.to_owned()), ..Clipboard::default() })?;
    let ours = backend.clipboard_version()?;
    cx.remember().displaced_clipboard = users.map(|content| DisplacedClipboard { content, ours });
    let later = if keep { "" } else { "; what it held goes back when this connection ends" };
    let account = format!("put {} on the clipboard{later}", count(text.chars().count(), "character"));
    Ok(Report::action(Outcome::Changed, &account))
}

pub(crate) fn restore(backend: &dyn Backend, displaced: &DisplacedClipboard) {
    if backend.clipboard_version() == Ok(displaced.ours)
        && let Err(error) = backend.set_clipboard(&displaced.content)
    {
        tracing::warn!("Could not put the clipboard back: {error}");
    }
}
