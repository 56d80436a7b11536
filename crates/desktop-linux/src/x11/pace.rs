//! Holds back a key from an app that would ignore it because it was struck a moment ago.

use std::time::Duration;

use super::Server;
use crate::lazy::Attempt;

/// Apps that show each key down for a while, and how long. They ignore it meanwhile.
const SLOW_KEYS: &[(&str, Duration)] = &[("galculator", Duration::from_millis(105))];

/// One run of keys.
pub(super) struct Pace {
    down_for: Duration,
    /// The keys that may be down. Before the first pause, any may be, from a click.
    struck: Option<Vec<u8>>,
}

impl Pace {
    /// `None` for an app that takes keys at any speed.
    pub(super) fn of_front_app(server: &Server) -> Attempt<Option<Self>> {
        let front = server.active_window()?.map(|id| server.window(id)).transpose()?.flatten();
        let is_front = |app: &str| front.iter().flat_map(|window| &window.app_names).any(|name| name == app);
        let slow = SLOW_KEYS.iter().find(|(app, _)| is_front(app));
        Ok(slow.map(|&(_, down_for)| Self { down_for, struck: None }))
    }

    /// The pause that must come first, if any, and how many of the keys may then be struck.
    pub(super) fn admit(&mut self, codes: &[u8]) -> (Option<Duration>, usize) {
        self.struck.take_if(|struck| codes.first().is_some_and(|first| struck.contains(first)));
        let pause = self.struck.is_none().then_some(self.down_for);
        let struck = self.struck.get_or_insert_default();
        let before = struck.len();
        for &code in codes {
            if struck.contains(&code) {
                break;
            }
            struck.push(code);
        }
        (pause, struck.len() - before)
    }
}
