//! What the user had on the clipboard. All connections share it, since one may replace another's text.

use std::sync::Weak;

use crate::backend::{Backend, Clipboard};

pub(crate) struct Displaced {
    pub content: Clipboard,
    /// The clipboard's version with our text on it.
    pub ours: u64,
    pub claims: Weak<Claim>,
}

/// Held by each connection that has had its text in the place of the user's. The last to go puts that back.
pub(crate) struct Claim;

impl Displaced {
    pub(crate) fn is_unclaimed(&self) -> bool {
        self.claims.strong_count() == 0
    }

    /// What has been copied since stays.
    pub(crate) fn put_back(self, backend: &dyn Backend) {
        if backend.clipboard_version() == Ok(self.ours)
            && let Err(error) = backend.set_clipboard(&self.content)
        {
            tracing::warn!("Could not put the clipboard back: {error}");
        }
    }
}
