use std::time::{Duration, Instant};

use super::{Point, Result};

/// The keyboard and pointer that all apps share. The engine takes the lock, checks the target,
/// orders the events and releases whatever it pressed.
pub trait InputDevice: Send + Sync {
    /// Posts the events in order. Each carries the modifiers that earlier ones left down, and no
    /// others; a move with a button down is a drag.
    fn send(&self, events: &[Input]) -> Result<()>;

    /// How to strike `key` under the live layout while `held` is down.
    fn keystroke(&self, key: Key, held: Modifiers) -> Result<Keystroke>;

    /// Types as much of the start of `text` as goes safely in one step, at least one character and
    /// at most a few dozen, and returns that length in bytes. Any Unicode works under any layout.
    /// `text` has no control characters. May wait for the app to take in the step before.
    fn type_some(&self, text: &str, deadline: Instant) -> Result<usize>;

    /// Ends a run of input: waits for it to be taken in, and undoes any change made to the layout.
    fn finish(&self, deadline: Instant);

    fn pointer(&self) -> Result<Point>;

    /// Whether a tooltip lies at the point, and would take a click meant for what is under it.
    fn is_tooltip_at(&self, point: Point) -> Result<bool>;

    /// What the person at the machine has done. Our own events never count.
    fn user_activity(&self) -> Result<UserActivity>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserActivity {
    /// Since their last key, click or move.
    pub idle: Duration,
    /// A running count of their key and button presses.
    pub presses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Move(Point),
    /// `count` is 2 for both halves of a double click's second click.
    Button {
        button: Button,
        down: bool,
        count: u8,
    },
    /// In lines; positive is down and right.
    Wheel {
        x: i32,
        y: i32,
    },
    /// `modifier` has one flag set.
    Modifier {
        modifier: Modifiers,
        down: bool,
    },
    Key {
        code: u16,
        down: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left,
    Right,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        /// Control, on Linux.
        const COMMAND = 1;
        const CONTROL = 1 << 1;
        const OPTION = 1 << 2;
        const SHIFT = 1 << 3;
        /// A flag on events, like those below; it never latches, and does nothing on Linux.
        const CAPS_LOCK = 1 << 4;
        const FUNCTION = 1 << 5;
        const NUMERIC_PAD = 1 << 6;
        const HELP = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Named(NamedKey),
    /// F1 to F20.
    Function(u8),
    /// The key that gives this character. Letters are in lower case.
    Char(char),
    /// The platform's own key code.
    Code(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedKey {
    Return,
    Tab,
    Space,
    Backspace,
    ForwardDelete,
    Escape,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keystroke {
    pub code: u16,
    /// What the layout needs besides, such as Shift for a digit on AZERTY.
    pub modifiers: Modifiers,
}
