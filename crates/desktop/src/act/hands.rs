//! Synthetic input. It is shared with the user and with other agents, so it is taken in turns,
//! aimed again before each send, and always left as it was found.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, Instant};

use super::front::{bring_forward, is_foremost, is_part_of};
use crate::backend::{Button, Handle, Input, InputDevice, Key, Keystroke, Modifiers, Pid, Point};
use crate::context::Context;
use crate::keys::Chord;
use crate::memory::ParkedPointer;
use crate::refusal::{Result, refuse};
use crate::request::Click;
use crate::visit::Visit;

const LOCK_WAIT: Duration = Duration::from_secs(30);
/// How long the user must have been idle, and how long we wait for that.
const USER_PAUSE: Duration = Duration::from_millis(700);
const USER_WAIT: Duration = Duration::from_secs(8);
const INTAKE_LIMIT: Duration = Duration::from_secs(2);
const TOOLTIP_WAIT: Duration = Duration::from_secs(2);
/// Locks, tooltips and the user send us no events.
const RECHECK: Duration = Duration::from_millis(5);

pub(super) struct Hands<'a> {
    cx: Context<'a>,
    _turn: File,
    user_presses: u64,
    /// Where the pointer goes back to, once we have moved it.
    home: Option<Point>,
    /// The events that release what is down, the last first.
    held: Vec<Input>,
}

impl<'a> Hands<'a> {
    /// Waits for the input and for the user, and brings the app to the front with `window` on top.
    /// The visit's scene is fresh afterwards.
    pub(super) fn take(visit: &mut Visit<'a>, window: Option<usize>) -> Result<Self> {
        let (cx, started) = (visit.cx, Instant::now());
        let turn = lock(cx)?;
        let user_presses = wait_for_user(cx)?;
        let waited = started.elapsed() > 4 * RECHECK;
        let hands = Self { cx, _turn: turn, user_presses, home: None, held: Vec::new() };
        if !bring_forward(visit, window)? && waited {
            visit.look()?;
        }
        Ok(hands)
    }

    fn device(&self) -> &'a dyn InputDevice {
        self.cx.backend().input()
    }

    fn check_uninterrupted(&self) -> Result<()> {
        self.cx.call.cancel.check()?;
        if self.device().user_activity()?.presses != self.user_presses {
            return refuse!(
                "the user pressed a key or clicked, so input was stopped; read the screen before going on"
            );
        }
        Ok(())
    }

    fn check_keys_arrive(&self, visit: &Visit) -> Result<()> {
        self.check_uninterrupted()?;
        self.check_is_front(visit, self.cx.backend().front_app()?)
    }

    fn check_is_front(&self, visit: &Visit, front: Option<Pid>) -> Result<()> {
        match front {
            Some(front) if is_part_of(visit, front) => Ok(()),
            None => refuse!("the app lost the keyboard focus; read the screen, then try again"),
            other => refuse!(
                "{} came to the front and would have got the keys; try again",
                self.cx.title_of(other)
            ),
        }
    }

    pub(super) fn check_reaches(&self, visit: &Visit, point: Point) -> Result<()> {
        self.check_uninterrupted()?;
        let Point { x, y } = point;
        match self.cx.backend().owner_at(point)? {
            Some(owner) if is_part_of(visit, owner) => Ok(()),
            None => {
                refuse!("the app has no window at x:{x} y:{y}; refresh_traversal gives current positions")
            }
            other => {
                refuse!("x:{x} y:{y} is covered by {}; move or close that first", self.cx.title_of(other))
            }
        }
    }

    /// A tooltip swallows a click, but goes once its app has noticed the pointer on it.
    fn clear_way(&mut self, visit: &mut Visit, point: Point) -> Result<()> {
        self.check_reaches(visit, point)?;
        if !self.device().is_tooltip_at(point)? {
            return Ok(());
        }
        visit.prepare(|visit| self.send(visit, &[Input::Move(point)]))?;
        let end = Instant::now() + TOOLTIP_WAIT;
        while self.device().is_tooltip_at(point)? {
            if Instant::now() >= end {
                return refuse!("a tooltip stays in the way; hover elsewhere first");
            }
            self.cx.call.cancel.pause(RECHECK)?;
        }
        self.check_reaches(visit, point)
    }

    fn send(&mut self, visit: &mut Visit, events: &[Input]) -> Result<()> {
        if self.home.is_none() && events.iter().any(|event| matches!(event, Input::Move(_))) {
            let now = self.device().pointer()?;
            let parked = self.cx.remember().parked_pointer.take().filter(|parked| parked.at == now);
            self.home = Some(parked.map_or(now, |parked| parked.home));
        }
        // Noted before sending, so that a send that fails half way is released too.
        self.held.extend(events.iter().filter_map(|&event| release_of(event)));
        visit.sent = true;
        self.device().send(events)?;
        self.held.retain(|release| !events.contains(release));
        Ok(())
    }

    fn send_with(&mut self, visit: &mut Visit, modifiers: Modifiers, events: &[Input]) -> Result<()> {
        let each = |down| modifiers.iter().map(move |modifier| Input::Modifier { modifier, down });
        let mut ups: Vec<_> = each(false).collect();
        ups.reverse();
        self.send(visit, &each(true).chain(events.iter().copied()).chain(ups).collect::<Vec<_>>())
    }

    pub(super) fn strike(&mut self, visit: &mut Visit, chord: Chord) -> Result<()> {
        let stroke = self.device().keystroke(chord.key, chord.modifiers)?;
        self.check_keys_arrive(visit)?;
        self.send_stroke(visit, chord, stroke)
    }

    /// For a dialog that earlier keys may be closing. Once it has given up the keyboard nothing is sent,
    /// because the window behind would take the key for its own.
    pub(super) fn strike_if_open(&mut self, visit: &mut Visit, dialog: &Handle, chord: Chord) -> Result<()> {
        let stroke = self.device().keystroke(chord.key, chord.modifiers)?;
        let (is_open, front) = (is_foremost(visit, dialog)?, self.cx.backend().front_app()?);
        self.check_uninterrupted()?;
        if !is_open || front.is_none() {
            return Ok(());
        }
        self.check_is_front(visit, front)?;
        self.send_stroke(visit, chord, stroke)
    }

    fn send_stroke(&mut self, visit: &mut Visit, chord: Chord, stroke: Keystroke) -> Result<()> {
        let key = |down| Input::Key { code: stroke.code, down };
        self.send_with(visit, chord.modifiers | stroke.modifiers, &[key(true), key(false)])
    }

    /// Types the start of `text`, and gives its length in bytes.
    pub(super) fn type_some(&mut self, visit: &mut Visit, text: &str) -> Result<usize> {
        self.check_keys_arrive(visit)?;
        visit.sent = true;
        Ok(self.device().type_some(text, Instant::now() + INTAKE_LIMIT)?)
    }

    pub(super) fn click(&mut self, visit: &mut Visit, point: Point, click: Click) -> Result<()> {
        self.clear_way(visit, point)?;
        let button = click.button;
        let presses = (1..=click.count)
            .flat_map(|count| [true, false].map(|down| Input::Button { button, down, count }));
        self.send_with(
            visit,
            click.modifiers,
            &std::iter::once(Input::Move(point)).chain(presses).collect::<Vec<_>>(),
        )
    }

    pub(super) fn wheel(&mut self, visit: &mut Visit, point: Point, x: i32, y: i32) -> Result<()> {
        self.clear_way(visit, point)?;
        self.send(visit, &[Input::Move(point), Input::Wheel { x, y }])
    }

    pub(super) fn hover(mut self, visit: &mut Visit, point: Point) -> Result<()> {
        self.check_reaches(visit, point)?;
        self.send(visit, &[Input::Move(point)])?;
        self.cx.remember().parked_pointer = self.home.take().map(|home| ParkedPointer { at: point, home });
        Ok(())
    }

    /// Lets go over `to` only if `may_drop` then agrees.
    pub(super) fn drag(
        &mut self,
        visit: &mut Visit,
        from: Point,
        to: Point,
        may_drop: impl FnOnce(&Visit) -> Result<()>,
    ) -> Result<()> {
        const STEPS: i32 = 8;
        /// Apps follow a drag frame by frame, and take one that is over within a frame for a click.
        const FRAME: Duration = Duration::from_millis(17);
        let button = |down| Input::Button { button: Button::Left, down, count: 1 };
        self.clear_way(visit, from)?;
        self.send(visit, &[Input::Move(from), button(true)])?;
        // A drag that is cut short is let go where it began, not over whatever it had reached.
        let retreat = Input::Move(from);
        self.held.push(retreat);
        let along = |step: i32| {
            let between = |a: i32, b: i32| a + (b - a) * step / STEPS;
            Point { x: between(from.x, to.x), y: between(from.y, to.y) }
        };
        // A target agrees to a drop only once the pointer has moved within it a few times.
        let within = |step: i32| Point { x: to.x + step % 2, ..to };
        for point in (1..=STEPS).map(along).chain((1..=STEPS).map(within)) {
            self.cx.call.cancel.pause(FRAME)?;
            self.check_uninterrupted()?;
            self.send(visit, &[Input::Move(point)])?;
        }
        self.cx.call.cancel.pause(3 * FRAME)?;
        may_drop(visit)?;
        self.check_uninterrupted()?;
        self.held.retain(|&event| event != retreat);
        self.send(visit, &[button(false)])
    }

    /// Whether this is the paste shortcut, by whichever name its key was given.
    pub(super) fn pastes(&self, chord: Chord) -> bool {
        let code = |key| self.device().keystroke(key, chord.modifiers).map(|stroke| stroke.code);
        chord.modifiers.intersects(Modifiers::COMMAND | Modifiers::CONTROL)
            && code(chord.key) == code(Key::Char('v'))
    }
}

impl Drop for Hands<'_> {
    fn drop(&mut self) {
        let releases: Vec<_> = self.held.drain(..).rev().collect();
        if !releases.is_empty()
            && let Err(error) = self.device().send(&releases)
        {
            tracing::warn!("Could not release the keys and buttons that were down: {error}");
        }
        self.device().finish(Instant::now() + INTAKE_LIMIT);
        if let Some(home) = self.home {
            let _ = self.device().send(&[Input::Move(home)]);
        }
    }
}

fn release_of(event: Input) -> Option<Input> {
    match event {
        Input::Button { button, down: true, count } => Some(Input::Button { button, down: false, count }),
        Input::Modifier { modifier, down: true } => Some(Input::Modifier { modifier, down: false }),
        Input::Key { code, down: true } => Some(Input::Key { code, down: false }),
        _ => None,
    }
}

fn lock(cx: Context) -> Result<File> {
    let path = &cx.engine.input_lock;
    let failed =
        |error: std::io::Error| refuse!("cannot lock {} for synthetic input: {error}", path.display());
    let file = File::options().create(true).append(true).mode(0o600).open(path).or_else(failed)?;
    let end = Instant::now() + LOCK_WAIT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < end => cx.call.cancel.pause(RECHECK)?,
            Err(TryLockError::WouldBlock) => {
                return refuse!("another agent is using the keyboard and pointer; try again");
            }
            Err(TryLockError::Error(error)) => return failed(error),
        }
    }
}

/// Gives the count of the user's presses once they have paused.
fn wait_for_user(cx: Context) -> Result<u64> {
    let end = Instant::now() + USER_WAIT;
    loop {
        let activity = cx.backend().input().user_activity()?;
        match USER_PAUSE.checked_sub(activity.idle) {
            None => return Ok(activity.presses),
            Some(rest) if Instant::now() < end => cx.call.cancel.pause(rest)?,
            Some(_) => {
                return refuse!("the user is using the keyboard or pointer; try again when they pause");
            }
        }
    }
}
