//! The clipboard, which is the user's: what we replace on it goes back.

use std::sync::Weak;
use std::time::{Duration, Instant};

use crate::backend::{Backend, Clipboard, States};
use crate::context::Context;
use crate::engine::Engine;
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

/// What the user had on the clipboard. All connections share it, since one may replace another's text.
pub(crate) struct Displaced {
    content: Clipboard,
    /// The clipboard's version with our text on it.
    ours: u64,
}

pub(crate) fn set(cx: Context, text: &str, keep: bool) -> Result<Report> {
    let (backend, mut displaced) = (cx.backend(), cx.engine.displaced_clipboard.lock());
    let version = backend.clipboard_version()?;
    let mut users = match &*displaced {
        _ if keep => None,
        Some(old) if old.ours == version => Some(old.content.clone()),
        _ => Some(read(backend)?),
    };
    let later = match &mut users {
        None => "",
        // A password manager clears what it copied after a while, and would not clear it again.
        Some(secret) if secret.concealed => {
            *secret = Clipboard::default();
            "; the password that it held is gone, and it is emptied when this connection ends"
        }
        Some(_) => "; what it held goes back when this connection ends",
    };
    cx.call.cancel.check()?;
    backend.set_clipboard(&Clipboard { text: Some(text.to_owned()), ..Clipboard::default() })?;
    let ours = backend.clipboard_version()?;
    *displaced = users.map(|content| Displaced { content, ours });
    cx.remember().uses_clipboard |= !keep;
    let account = format!("put {} on the clipboard{later}", count(text.chars().count(), "character"));
    Ok(Report::action(Outcome::Changed, &account))
}

impl Engine {
    /// For a server that exits while calls are still running. Otherwise the last session to end does it.
    pub fn put_back_clipboard(&self) {
        restore(&*self.backend, &mut self.displaced_clipboard.lock());
    }

    pub(crate) fn put_back_unused_clipboard(&self) {
        let mut displaced = self.displaced_clipboard.lock();
        if !self.memories.lock().iter().filter_map(Weak::upgrade).any(|memory| memory.lock().uses_clipboard) {
            restore(&*self.backend, &mut displaced);
        }
    }
}

fn restore(backend: &dyn Backend, displaced: &mut Option<Displaced>) {
    if let Some(Displaced { content, ours }) = displaced.take()
        && backend.clipboard_version() == Ok(ours)
        && let Err(error) = backend.set_clipboard(&content)
    {
        tracing::warn!("Could not put the clipboard back: {error}");
    }
}
