//! Synthetic input, as `CGEvent`s.

mod activity;
mod keys;

use std::thread;
use std::time::{Duration, Instant};

use core_graphics::event::{
    CGEvent, CGEventFlags, CGEventTapLocation, CGEventType, CGMouseButton, EventField, ScrollEventUnit,
};
use core_graphics::event_source::{CGEventSource, CGEventSourceStateID};
use core_graphics::geometry::CGPoint;
use desktop::backend::{
    Button, Error, Input, InputDevice, Key, Keystroke, Modifiers, Point, Result, UserActivity,
};
use foreign_types::ForeignType;
use parking_lot::Mutex;

use crate::ffi;
use activity::Activity;

/// An event's text is cut at this many UTF-16 units.
const MAX_UNITS: usize = 20;
/// Wheel events in line units are unreliable, so we send AppKit's own line height.
const PIXELS_PER_LINE: i32 = 10;

// Posting is not acknowledged, so these gaps are all that keeps an app from being overrun.
const KEY_GAP: Duration = Duration::from_millis(2);
const BUTTON_GAP: Duration = Duration::from_millis(12);
const FINAL_GAP: Duration = Duration::from_millis(20);
/// How long after a move the system may still report the pointer's old place.
const POINTER_LAG: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Devices(Mutex<State>);

#[derive(Default)]
struct State {
    /// One for all events, because the system forgets what a source holds down when it is released.
    source: Option<CGEventSource>,
    modifiers: Modifiers,
    button: Option<Button>,
    /// Where we last put the pointer, and when.
    moved: Option<(CGPoint, Instant)>,
    activity: Activity,
}

// SAFETY: an event source belongs to no thread, and the mutex lets one use it at a time.
unsafe impl Send for State {}

impl InputDevice for Devices {
    fn send(&self, events: &[Input]) -> Result<()> {
        let mut state = self.0.lock();
        events.iter().try_for_each(|&event| state.send(event))
    }

    /// A help tag is taken to let clicks through.
    fn is_tooltip_at(&self, _: Point) -> Result<bool> {
        Ok(false)
    }

    fn keystroke(&self, key: Key, held: Modifiers) -> Result<Keystroke> {
        keys::keystroke(key, held)
    }

    fn type_some(&self, text: &str, _: Instant) -> Result<usize> {
        let mut units = 0;
        let overflow = text.find(|character: char| {
            units += character.len_utf16();
            units > MAX_UNITS
        });
        let chunk = &text[..overflow.unwrap_or(text.len())];
        let mut state = self.0.lock();
        for down in [true, false] {
            let event = created(CGEvent::new_keyboard_event(state.source()?, 0, down))?;
            event.set_string(chunk);
            state.post(&event, KEY_GAP);
        }
        Ok(chunk.len())
    }

    fn finish(&self, deadline: Instant) {
        self.0.lock().pause(FINAL_GAP.min(deadline.saturating_duration_since(Instant::now())));
    }

    fn pointer(&self) -> Result<Point> {
        let CGPoint { x, y } = self.0.lock().pointer()?;
        Ok(Point { x: x.round() as i32, y: y.round() as i32 })
    }

    fn user_activity(&self) -> Result<UserActivity> {
        Ok(self.0.lock().activity.sample())
    }
}

impl State {
    fn source(&mut self) -> Result<CGEventSource> {
        let source = self.source.take().map_or_else(new_source, Ok)?;
        Ok(self.source.insert(source).clone())
    }

    fn send(&mut self, input: Input) -> Result<()> {
        let source = self.source()?;
        let (event, gap) = match input {
            Input::Move(point) => {
                self.moved = Some((CGPoint::new(point.x.into(), point.y.into()), Instant::now()));
                let (kind, gap) = match self.button {
                    None => (CGEventType::MouseMoved, KEY_GAP),
                    Some(Button::Left) => (CGEventType::LeftMouseDragged, BUTTON_GAP),
                    Some(Button::Right) => (CGEventType::RightMouseDragged, BUTTON_GAP),
                };
                (self.mouse_event(source, kind)?, gap)
            }
            Input::Button { button, down, count } => {
                let kind = match (button, down) {
                    (Button::Left, true) => CGEventType::LeftMouseDown,
                    (Button::Left, false) => CGEventType::LeftMouseUp,
                    (Button::Right, true) => CGEventType::RightMouseDown,
                    (Button::Right, false) => CGEventType::RightMouseUp,
                };
                self.button = down.then_some(button);
                let event = self.mouse_event(source, kind)?;
                event.set_integer_value_field(EventField::MOUSE_EVENT_CLICK_STATE, count.into());
                (event, BUTTON_GAP)
            }
            Input::Wheel { x, y } => {
                // For CoreGraphics the first axis is vertical, and positive is up and left.
                let [up, left] = [y, x].map(|lines| lines.saturating_mul(-PIXELS_PER_LINE));
                let event =
                    created(CGEvent::new_scroll_event(source, ScrollEventUnit::PIXEL, 2, up, left, 0))?;
                event.set_location(self.pointer()?);
                (event, BUTTON_GAP)
            }
            Input::Modifier { modifier, down } => {
                self.modifiers.set(modifier, down);
                let Some(code) = keys::modifier_key(modifier) else { return Ok(()) };
                (created(CGEvent::new_keyboard_event(source, code, down))?, KEY_GAP)
            }
            Input::Key { code, down } => (created(CGEvent::new_keyboard_event(source, code, down))?, KEY_GAP),
        };
        self.post(&event, gap);
        Ok(())
    }

    fn mouse_event(&mut self, source: CGEventSource, kind: CGEventType) -> Result<CGEvent> {
        // The last argument matters only for a third button; the type names the others.
        created(CGEvent::new_mouse_event(source, kind, self.pointer()?, CGMouseButton::Left))
    }

    fn pointer(&mut self) -> Result<CGPoint> {
        match self.moved {
            Some((point, at)) if self.button.is_some() || at.elapsed() < POINTER_LAG => Ok(point),
            _ => Ok(created(CGEvent::new(self.source()?))?.location()),
        }
    }

    fn post(&mut self, event: &CGEvent, gap: Duration) {
        self.pause(gap);
        // Set even when empty, or keys that the user is holding would leak in.
        event.set_flags(keys::flags(self.modifiers) | CGEventFlags::CGEventFlagNonCoalesced);
        self.activity.before_posting(event.get_type());
        event.post(CGEventTapLocation::HID);
    }

    fn pause(&self, gap: Duration) {
        if let Some(posted) = self.activity.last_post() {
            thread::sleep(gap.saturating_sub(posted.elapsed()));
        }
    }
}

fn new_source() -> Result<CGEventSource> {
    let source = created(CGEventSource::new(CGEventSourceStateID::Private))?;
    // By default each event mutes the user's own for 0.25 s, so that they could not stop a run of ours.
    // SAFETY: a live source.
    unsafe { ffi::CGEventSourceSetLocalEventsSuppressionInterval(source.as_ptr().cast(), 0.0) };
    Ok(source)
}

fn created<T>(result: std::result::Result<T, ()>) -> Result<T> {
    result.map_err(|()| {
        Error::Failed("macOS would not create an input event; is anyone logged in at the Mac?".into())
    })
}
