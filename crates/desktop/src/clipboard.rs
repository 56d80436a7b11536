//! The clipboard, which is the user's: what we replace on it goes back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::backend::{Backend, Clipboard, States};
use crate::context::Context;
use crate::displaced::{Claim, Displaced};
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
    let (backend, mut displaced) = (cx.backend(), cx.engine.displaced_clipboard.lock());
    let version = backend.clipboard_version()?;
    let earlier = displaced.as_ref().filter(|old| old.ours == version);
    let claim = earlier.and_then(|old| old.claims.upgrade()).unwrap_or_else(|| Arc::new(Claim));
    let mut users = match earlier {
        _ if keep => None,
        Some(old) => Some(old.content.clone()),
        None => Some(read(backend)?),
    };
    let later = match &mut users {
        None => "",
        // A password manager clears what it copied after a while, and would not clear it again.
        Some(secret) if secret.concealed => {
            *secret = Clipboard::default();
            "; the password that it held is gone, and will not go back"
        }
        Some(_) => "; what it held goes back once every connection that set it has ended",
    };
    cx.call.cancel.check()?;
    backend.set_clipboard(&Clipboard { text: Some(text.to_owned()), ..Clipboard::default() })?;
    let ours = backend.clipboard_version()?;
    *displaced = users.map(|content| Displaced { content, ours, claims: Arc::downgrade(&claim) });
    cx.remember().clipboard_claim = Some(claim);
    let account = format!("put {} on the clipboard{later}", count(text.chars().count(), "character"));
    Ok(Report::action(Outcome::Changed, &account))
}
