//! Waiting out a browser's animation of a scroll.

use std::time::Duration;

use crate::backend::{Abilities, Handle};
use crate::refusal::Result;
use crate::scene::Weight;
use crate::visit::Visit;

const SLOW_GAP: Duration = Duration::from_millis(900);
const PROMPT_GAP: Duration = Duration::from_millis(200);
const MAX_REPORTS: usize = 4;

/// It has ended once nothing moves for longer than the gap between two of the page's reports.
pub(super) fn await_glide(visit: &mut Visit, page: &Handle) -> Result<()> {
    let is_prompt = visit.abilities(page).is_ok_and(|abilities| abilities.contains(Abilities::PROMPT_PAGE));
    let mut gap = SLOW_GAP;
    for _ in 0..MAX_REPORTS {
        let before = visit.scene.clone();
        if !visit.watch_for(gap, Weight::Position, |now| now.weight_since(&before) >= Weight::Position)? {
            break;
        }
        gap = if is_prompt { PROMPT_GAP } else { SLOW_GAP };
    }
    Ok(())
}
