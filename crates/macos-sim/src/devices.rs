//! Input events, and the state of the keyboard and the pointer.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::value::Token;

pub(crate) const LEFT_DOWN: u32 = 1;
pub(crate) const LEFT_UP: u32 = 2;
pub(crate) const RIGHT_DOWN: u32 = 3;
pub(crate) const RIGHT_UP: u32 = 4;
pub(crate) const MOVED: u32 = 5;
pub(crate) const LEFT_DRAGGED: u32 = 6;
pub(crate) const KEY_DOWN: u32 = 10;
pub(crate) const KEY_UP: u32 = 11;
pub(crate) const FLAGS_CHANGED: u32 = 12;
pub(crate) const SCROLL: u32 = 22;

pub(crate) const SHIFT: u64 = 1 << 17;
pub(crate) const COMMAND: u64 = 1 << 20;
/// Command, Shift, Option and Control.
pub(crate) const MODIFIER_KEYS: [(u16, u64); 4] = [(55, COMMAND), (56, SHIFT), (58, 1 << 19), (59, 1 << 18)];
pub(crate) const PIXELS_PER_LINE: i32 = 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct Event {
    pub(crate) kind: u32,
    pub(crate) location: [f64; 2],
    pub(crate) code: u16,
    /// `None` until set, which lets in whatever the user is holding.
    pub(crate) flags: Option<u64>,
    pub(crate) text: Vec<u16>,
    pub(crate) clicks: i64,
    pub(crate) pixels_up: i32,
    /// The suppression interval of its source.
    pub(crate) mutes_user_for: Duration,
}

#[derive(Default)]
pub(crate) struct Devices {
    pub(crate) pointer: [f64; 2],
    /// By event type. Like the time below, they take in synthetic events and the user's alike.
    pub(crate) counters: BTreeMap<u32, u32>,
    pub(crate) last_event: Option<Instant>,
    pub(crate) keys_down: BTreeSet<u16>,
    pub(crate) buttons_down: BTreeSet<u32>,
    pub(crate) pressed: Option<Token>,
    pub(crate) dragged: bool,
    pub(crate) user_muted_until: Option<Instant>,
}

impl Devices {
    pub(crate) fn held(&self) -> usize {
        self.keys_down.len() + self.buttons_down.len()
    }

    pub(crate) fn user_presses(&mut self) {
        if self.user_muted_until.is_none_or(|until| until <= Instant::now()) {
            self.count(KEY_DOWN);
        }
    }

    pub(crate) fn count(&mut self, kind: u32) {
        *self.counters.entry(kind).or_default() += 1;
        self.last_event = Some(Instant::now());
    }
}
