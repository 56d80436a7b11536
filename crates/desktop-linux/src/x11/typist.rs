//! Types any character under any layout, by lending it a spare key code.
//!
//! An app looks a key up in the layout when it handles the event, not when it was sent. So a code
//! is lent again only behind a barrier.

use std::time::Instant;

use desktop::backend::Error;
use x11rb::protocol::xkb::{ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::ModMask;
use xkeysym::Keysym;

use super::Server;
use super::barrier::Barrier;
use super::keymap::{Keymap, Loan, Stroke, symbol_of};
use super::pace::Pace;
use crate::lazy::Attempt;

/// The most characters that are typed between two checks of the target.
const STEP: usize = 48;
/// The rows of a US keyboard, each with its first code.
const US_ROWS: [(&str, u8); 4] =
    [("1234567890-=", 10), ("qwertyuiop[]", 24), ("asdfghjkl;'`", 38), ("\\zxcvbnm,./", 51)];

/// One run of keys, and the changes to the keyboard that it must undo.
pub(super) struct Typist {
    pub keymap: Keymap,
    pub pace: Option<Pace>,
    loans: Vec<Loan>,
    unconfirmed: Option<Barrier>,
}

impl Typist {
    pub(super) fn begin(server: &Server, keyboard: u16) -> Attempt<Self> {
        let (keymap, pace) = (Keymap::read(server, keyboard)?, Pace::of_front_app(server)?);
        if keymap.caps_lock {
            set_caps_lock(server, false)?;
        }
        // A process that was killed while it typed has left its loans to us.
        Ok(Self { loans: keymap.loans.clone(), keymap, pace, unconfirmed: None })
    }

    /// Strokes for the start of `symbols`, as far as the spare codes go, and at least for one.
    pub(super) fn strokes(
        &mut self,
        server: &Server,
        symbols: &[Keysym],
        deadline: Instant,
    ) -> Attempt<Vec<Stroke>> {
        self.confirm(server, deadline)?;
        let holds_real_key = self.loans.iter().any(|loan| !self.keymap.spare.contains(&loan.code));
        if holds_real_key || symbols.first().is_some_and(|&first| self.stroke(first).is_none()) {
            // Looking far ahead makes one change of the layout last for many steps.
            let mut lacking = Vec::new();
            for &symbol in symbols.iter().filter(|&&symbol| self.keymap.stroke(symbol).is_none()) {
                if lacking.len() < self.keymap.spare.len() * 2 && !lacking.contains(&symbol) {
                    lacking.push(symbol);
                }
            }
            let loan =
                |(&code, pair): (&u8, &[Keysym])| Loan { code, symbols: [pair[0], pair[pair.len() - 1]] };
            self.lend(server, self.keymap.spare.iter().zip(lacking.chunks(2)).map(loan).collect(), deadline)?;
        }
        let strokes: Vec<_> = symbols.iter().take(STEP).map_while(|&symbol| self.stroke(symbol)).collect();
        if strokes.is_empty() { Err(no_spare_key().into()) } else { Ok(strokes) }
    }

    /// A code that gives `symbol` in a shortcut. GTK goes by the symbol and Chromium by the place of
    /// the key, so a key of the US keyboard is lent its own place.
    pub(super) fn shortcut_key(&mut self, server: &Server, symbol: Keysym, deadline: Instant) -> Attempt<u8> {
        let character = char::from_u32(symbol.raw()).filter(char::is_ascii);
        let place = US_ROWS.iter().find_map(|(row, first)| Some(first + row.find(character?)? as u8));
        let code = place.or(self.keymap.spare.first().copied()).ok_or_else(no_spare_key)?;
        let shifted = character.map_or(symbol, |character| symbol_of(character.to_ascii_uppercase()));
        let loans = vec![Loan { code, symbols: [symbol, shifted] }];
        if self.loans != loans {
            self.confirm(server, deadline)?;
            self.lend(server, loans, deadline)?;
        }
        Ok(code)
    }

    /// Places a barrier behind the keys so far.
    pub(super) fn mark(&mut self, server: &Server) -> Attempt<()> {
        self.unconfirmed = Some(Barrier::place(server)?);
        Ok(())
    }

    pub(super) fn end(mut self, server: &Server, deadline: Instant) -> Attempt<()> {
        let confirmed = self.confirm(server, deadline);
        let restored = self.lend(server, Vec::new(), deadline);
        if self.keymap.caps_lock {
            set_caps_lock(server, true)?;
        }
        restored.and(confirmed)
    }

    fn stroke(&self, symbol: Keysym) -> Option<Stroke> {
        let lent = |loan: &Loan| {
            let level = loan.symbols.iter().position(|&lent| lent == symbol)?;
            Some(Stroke { code: loan.code, shift: level == 1 })
        };
        self.keymap.stroke(symbol).or_else(|| self.loans.iter().find_map(lent))
    }

    fn lend(&mut self, server: &Server, loans: Vec<Loan>, deadline: Instant) -> Attempt<()> {
        self.keymap.replace_loans(server, &self.loans, &loans)?;
        self.loans = loans;
        // An app may hear of the new layout on another connection than its keys, so it gets a turn first.
        if self.loans.is_empty() { Ok(()) } else { Barrier::place(server)?.wait(server, deadline) }
    }

    /// Waits for the last barrier.
    pub(super) fn confirm(&mut self, server: &Server, deadline: Instant) -> Attempt<()> {
        self.unconfirmed.map_or(Ok(()), |barrier| barrier.wait(server, deadline))?;
        self.unconfirmed = None;
        Ok(())
    }
}

fn no_spare_key() -> Error {
    Error::Failed(
        "the keyboard layout lacks this character and has no spare key for it; switch layouts".into(),
    )
}

fn set_caps_lock(server: &Server, on: bool) -> Attempt<()> {
    let (keyboard, none) = (ID::USE_CORE_KBD.into(), ModMask::default());
    let locked = if on { ModMask::LOCK } else { none };
    server.connection.xkb_latch_lock_state(
        keyboard,
        ModMask::LOCK,
        locked,
        false,
        Group::M1,
        none,
        false,
        0,
    )?;
    Ok(())
}
