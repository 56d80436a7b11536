//! Synthetic keys and pointer events, through XTEST.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use desktop::backend::{
    Button, Error, Input, InputDevice, Key, Keystroke, Modifiers, NamedKey, Point, Result, UserActivity,
};
use parking_lot::Mutex;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT,
    KeyButMask, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use xkeysym::Keysym;

use super::activity::{Activity, Deed};
use super::barrier::Barrier;
use super::keymap::{Keymap, symbol_of, synthetic_keyboard};
use super::typist::Typist;
use super::{Server, coordinate};
use crate::environment::Environment;
use crate::lazy::{Attempt, Connect, Lazy};

const LOOKAHEAD_CHARS: usize = 1000;
/// X11's key codes end below this. Ours, from here on, stand for symbols that the layout lacks.
const FIRST_VIRTUAL_CODE: u16 = 256;
/// For an app to take in a click or a shortcut, either of which may set it working for long.
const PATIENCE: Duration = Duration::from_secs(1);
/// A key that no keyboard has, and that stands for nothing.
const BLANK_KEY: u8 = 8;
const DOUBLE_CLICK_GAP: Duration = Duration::from_millis(5);

pub(crate) struct Devices {
    server: Server,
    keyboard: u16,
    activity: Activity,
    typist: Mutex<Option<Typist>>,
    virtual_keys: Mutex<Vec<Keysym>>,
    clicked: AtomicBool,
    /// The last run of input ended before the window manager had passed its click on.
    click_withheld: AtomicBool,
}

impl Connect for Devices {
    fn connect(environment: &Environment) -> Attempt<Self> {
        let (server, activity) = (Server::connect(environment)?, Activity::connect(environment)?);
        let keyboard = synthetic_keyboard(&server)?;
        let (typist, virtual_keys, clicked, click_withheld) = Default::default();
        Ok(Self { server, keyboard, activity, typist, virtual_keys, clicked, click_withheld })
    }
}

impl InputDevice for Lazy<Devices> {
    fn send(&self, events: &[Input]) -> Result<()> {
        self.with(|devices| {
            events.iter().try_for_each(|&event| devices.post(event))?;
            devices.server.sync()
        })
    }

    fn keystroke(&self, key: Key, _: Modifiers) -> Result<Keystroke> {
        self.with(|devices| devices.keystroke(key))
    }

    fn type_some(&self, text: &str, deadline: Instant) -> Result<usize> {
        self.with(|devices| devices.type_some(text, deadline))
    }

    fn finish(&self, deadline: Instant) {
        // Whether the keys arrived is read from the screen.
        let _ = self.with(|devices| devices.finish(deadline));
    }

    fn pointer(&self) -> Result<Point> {
        self.with(|Devices { server, .. }| {
            let pointer = server.connection.query_pointer(server.root)?.reply()?;
            Ok(Point { x: pointer.root_x.into(), y: pointer.root_y.into() })
        })
    }

    fn is_tooltip_at(&self, point: Point) -> Result<bool> {
        self.with(|devices| devices.server.is_tooltip_at(point))
    }

    fn user_activity(&self) -> Result<UserActivity> {
        self.with(|devices| devices.server.sync().map(|()| devices.activity.of_user()))
    }
}

impl Devices {
    fn post(&self, event: Input) -> Attempt<()> {
        match event {
            Input::Move(to) => {
                self.check_click_delivered()?;
                self.activity.expect(Deed::Move);
                self.fake(MOTION_NOTIFY_EVENT, 0, to)
            }
            Input::Button { button, down, count } => {
                if down && count > 1 {
                    // Chromium takes two presses with one timestamp for the same event.
                    self.server.sync()?;
                    std::thread::sleep(DOUBLE_CLICK_GAP);
                }
                self.button(if button == Button::Left { 1 } else { 3 }, down)
            }
            Input::Wheel { x, y } => {
                self.wheel(y, [4, 5])?;
                self.wheel(x, [6, 7])
            }
            Input::Modifier { modifier, down } => {
                self.with_typist(|typist| self.modifier(typist, modifier, down))
            }
            Input::Key { code, down } => self.with_typist(|typist| self.single_key(typist, code, down)),
        }
    }

    fn finish(&self, deadline: Instant) -> Attempt<()> {
        let typed = self.typist.lock().take().map_or(Ok(()), |typist| typist.end(&self.server, deadline));
        let clicked =
            if self.clicked.swap(false, Ordering::Relaxed) { self.await_clicks(deadline) } else { Ok(()) };
        Barrier::stand_down(&self.server).and(typed).and(clicked)
    }

    /// The window manager sees each click first, and until it passes the click on, the button counts
    /// as down. GTK 4 drops the click if the pointer has left by then.
    fn await_clicks(&self, deadline: Instant) -> Attempt<()> {
        while self.is_button_down()? {
            if Instant::now() >= deadline {
                self.click_withheld.store(true, Ordering::Relaxed);
                return Err(Error::NoAnswer.into());
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Barrier::place(&self.server)?.wait(&self.server, deadline.min(Instant::now() + PATIENCE))
    }

    fn check_click_delivered(&self) -> Attempt<()> {
        if self.click_withheld.load(Ordering::Relaxed) && self.is_button_down()? {
            let cause = "the window manager has yet to pass on the last click; wait, and read the screen";
            return Err(Error::Failed(cause.into()).into());
        }
        self.click_withheld.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn is_button_down(&self) -> Attempt<bool> {
        let pointer = self.server.connection.query_pointer(self.server.root)?.reply()?;
        Ok(pointer.mask.intersects(KeyButMask::BUTTON1 | KeyButMask::BUTTON3))
    }

    fn keystroke(&self, key: Key) -> Attempt<Keystroke> {
        let symbol = match key {
            Key::Code(code @ 8..FIRST_VIRTUAL_CODE) => {
                return Ok(Keystroke { code, modifiers: Modifiers::empty() });
            }
            Key::Code(code) => {
                return Err(Error::Failed(format!("X11 key codes run from 8 to 255, not {code}")).into());
            }
            Key::Named(named) => named_symbol(named),
            Key::Function(number) => Keysym::new(Keysym::F1.raw() + u32::from(number) - 1),
            Key::Char(character) => symbol_of(character),
        };
        if let Some(stroke) = Keymap::read(&self.server, self.keyboard)?.stroke(symbol) {
            let modifiers = if stroke.shift { Modifiers::SHIFT } else { Modifiers::empty() };
            return Ok(Keystroke { code: stroke.code.into(), modifiers });
        }
        let mut known = self.virtual_keys.lock();
        let index = known.iter().position(|&known| known == symbol).unwrap_or(known.len());
        let code = u16::try_from(index + usize::from(FIRST_VIRTUAL_CODE)).map_err(|_| Error::Unsupported)?;
        if index == known.len() {
            known.push(symbol);
        }
        Ok(Keystroke { code, modifiers: Modifiers::empty() })
    }

    fn type_some(&self, text: &str, deadline: Instant) -> Attempt<usize> {
        let symbols: Vec<_> = text.chars().take(LOOKAHEAD_CHARS).map(symbol_of).collect();
        self.with_typist(|typist| {
            let mut strokes = typist.strokes(&self.server, &symbols, deadline)?;
            let codes: Vec<_> = strokes.iter().map(|stroke| stroke.code).collect();
            strokes.truncate(self.admit(typist, &codes, deadline)?);
            for run in strokes.chunk_by(|one, next| one.shift == next.shift) {
                let shift = if run[0].shift { Modifiers::SHIFT } else { Modifiers::empty() };
                self.modifier(typist, shift, true)?;
                let struck =
                    run.iter().try_for_each(|it| self.key(it.code, true).and(self.key(it.code, false)));
                self.modifier(typist, shift, false).and(struck)?;
            }
            typist.mark(&self.server)?;
            Ok(text.chars().take(strokes.len()).map(char::len_utf8).sum())
        })
    }

    fn single_key(&self, typist: &mut Typist, code: u16, down: bool) -> Attempt<()> {
        let deadline = Instant::now() + PATIENCE;
        let (code, is_lent) = match u8::try_from(code) {
            Ok(code) => (code, false),
            Err(_) => {
                let symbol = self.virtual_keys.lock().get(usize::from(code - FIRST_VIRTUAL_CODE)).copied();
                (typist.shortcut_key(&self.server, symbol.ok_or(Error::Unsupported)?, deadline)?, true)
            }
        };
        if down {
            self.admit(typist, &[code], deadline)?;
        }
        self.key(code, down)?;
        if is_lent && !down { typist.mark(&self.server) } else { Ok(()) }
    }

    /// Waits until the app would heed the first of these keys, and says how many it will heed.
    fn admit(&self, typist: &mut Typist, codes: &[u8], deadline: Instant) -> Attempt<usize> {
        let (pause, count) = typist.pace.as_mut().map_or((None, codes.len()), |pace| pace.admit(codes));
        if let Some(pause) = pause {
            typist.mark(&self.server)?;
            typist.confirm(&self.server, deadline)?;
            std::thread::sleep(pause);
            // The app's timers are now due, but if it has not run meanwhile, it takes input first. GTK
            // gives them a turn after each key event, and none after a ping.
            self.key(BLANK_KEY, true).and(self.key(BLANK_KEY, false))?;
        }
        Ok(count)
    }

    fn with_typist<T>(&self, work: impl FnOnce(&mut Typist) -> Attempt<T>) -> Attempt<T> {
        match &mut *self.typist.lock() {
            Some(typist) => work(typist),
            idle => work(idle.insert(Typist::begin(&self.server, self.keyboard)?)),
        }
    }

    fn modifier(&self, typist: &Typist, modifier: Modifiers, down: bool) -> Attempt<()> {
        let symbols = match modifier {
            Modifiers::COMMAND | Modifiers::CONTROL => [Keysym::Control_L, Keysym::Control_R],
            Modifiers::OPTION => [Keysym::Alt_L, Keysym::Alt_R],
            Modifiers::SHIFT => [Keysym::Shift_L, Keysym::Shift_R],
            _ => return Ok(()),
        };
        let stroke = symbols.into_iter().find_map(|symbol| typist.keymap.stroke(symbol));
        let missing = || Error::Failed(format!("the keyboard layout has no key for {:?}", symbols[0]));
        self.key(stroke.ok_or_else(missing)?.code, down)
    }

    /// Each line is a click of one of two buttons.
    fn wheel(&self, lines: i32, [back, forward]: [u8; 2]) -> Attempt<()> {
        let button = if lines < 0 { back } else { forward };
        (0..lines.unsigned_abs()).try_for_each(|_| self.button(button, true).and(self.button(button, false)))
    }

    fn key(&self, code: u8, down: bool) -> Attempt<()> {
        if down {
            self.activity.expect(Deed::Key(code.into()));
        }
        self.fake(if down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT }, code, Point::default())
    }

    fn button(&self, button: u8, down: bool) -> Attempt<()> {
        if down {
            self.activity.expect(Deed::Button(button.into()));
            self.clicked.store(true, Ordering::Relaxed);
        }
        self.fake(if down { BUTTON_PRESS_EVENT } else { BUTTON_RELEASE_EVENT }, button, Point::default())
    }

    fn fake(&self, kind: u8, detail: u8, at: Point) -> Attempt<()> {
        let Server { connection, root, .. } = &self.server;
        connection.xtest_fake_input(
            kind,
            detail,
            x11rb::CURRENT_TIME,
            *root,
            coordinate(at.x),
            coordinate(at.y),
            0,
        )?;
        Ok(())
    }
}

fn named_symbol(key: NamedKey) -> Keysym {
    match key {
        NamedKey::Return => Keysym::Return,
        NamedKey::Tab => Keysym::Tab,
        NamedKey::Space => Keysym::space,
        NamedKey::Backspace => Keysym::BackSpace,
        NamedKey::ForwardDelete => Keysym::Delete,
        NamedKey::Escape => Keysym::Escape,
        NamedKey::Home => Keysym::Home,
        NamedKey::End => Keysym::End,
        NamedKey::PageUp => Keysym::Page_Up,
        NamedKey::PageDown => Keysym::Page_Down,
        NamedKey::Left => Keysym::Left,
        NamedKey::Right => Keysym::Right,
        NamedKey::Up => Keysym::Up,
        NamedKey::Down => Keysym::Down,
    }
}
