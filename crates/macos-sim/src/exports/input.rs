//! `CGEvent`, its sources and event taps.

use std::time::Duration;

use super::buffer;
use crate::devices::{self, Event, MODIFIER_KEYS, PIXELS_PER_LINE};
use crate::happening::Cue;
use crate::heap::{Object, Ref, with};
use crate::mac::mac;
use crate::trust::Trust;

const CLICK_STATE: u32 = 1;
const LISTEN_ONLY: u32 = 1;
const LINE_UNITS: u32 = 1;
const ANY_INPUT: u32 = !0;
const COMBINED_SESSION_STATE: i32 = 0;
const SUPPRESSION_INTERVAL: Duration = Duration::from_millis(250);

#[repr(C)]
#[derive(Default)]
struct Point(f64, f64);

fn create(source: Ref, event: Event) -> Ref {
    let mac = &mut *mac();
    let mutes_user_for = match source {
        0 => SUPPRESSION_INTERVAL,
        _ => with!(mac.heap, source, Object::EventSource { mutes_user_for } => *mutes_user_for),
    };
    mac.heap.insert(Object::Event(Event { location: mac.devices.pointer, mutes_user_for, ..event }))
}

fn with_event<T: Default>(event: Ref, work: impl FnOnce(&mut Event) -> T) -> T {
    let heap = &mut mac().heap;
    with!(heap, event, Object::Event(event) => work(event))
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSourceCreate(state: i32) -> Ref {
    match state {
        -1..=1 => mac().heap.insert(Object::EventSource { mutes_user_for: SUPPRESSION_INTERVAL }),
        _ => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSourceSetLocalEventsSuppressionInterval(source: Ref, seconds: f64) {
    let heap = &mut mac().heap;
    with!(heap, source, Object::EventSource { mutes_user_for } => *mutes_user_for = Duration::from_secs_f64(seconds));
}

#[unsafe(no_mangle)]
extern "C" fn CGEventCreate(source: Ref) -> Ref {
    create(source, Event::default())
}

#[unsafe(no_mangle)]
extern "C" fn CGEventCreateKeyboardEvent(source: Ref, code: u16, down: bool) -> Ref {
    let kind = match down {
        _ if MODIFIER_KEYS.iter().any(|(modifier, _)| *modifier == code) => devices::FLAGS_CHANGED,
        true => devices::KEY_DOWN,
        false => devices::KEY_UP,
    };
    create(source, Event { kind, code, ..Event::default() })
}

#[unsafe(no_mangle)]
extern "C" fn CGEventCreateMouseEvent(source: Ref, kind: u32, Point(x, y): Point, _: u32) -> Ref {
    let event = create(source, Event { kind, ..Event::default() });
    CGEventSetLocation(event, Point(x, y));
    event
}

#[unsafe(no_mangle)]
extern "C" fn CGEventCreateScrollWheelEvent2(
    source: Ref,
    units: u32,
    wheels: u32,
    up: i32,
    _: i32,
    _: i32,
) -> Ref {
    if !(1..=3).contains(&wheels) {
        return mac().heap.fault("a scroll event needs from one to three wheels");
    }
    let pixels_up = if units == LINE_UNITS { up * PIXELS_PER_LINE } else { up };
    create(source, Event { kind: devices::SCROLL, pixels_up, ..Event::default() })
}

#[unsafe(no_mangle)]
extern "C" fn CGEventGetType(event: Ref) -> u32 {
    with_event(event, |event| event.kind)
}

#[unsafe(no_mangle)]
extern "C" fn CGEventGetLocation(event: Ref) -> Point {
    with_event(event, |event| Point(event.location[0], event.location[1]))
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSetLocation(event: Ref, Point(x, y): Point) {
    with_event(event, |event| event.location = [x, y]);
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSetFlags(event: Ref, flags: u64) {
    with_event(event, |event| event.flags = Some(flags));
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSetIntegerValueField(event: Ref, field: u32, value: i64) {
    if field == CLICK_STATE {
        with_event(event, |event| event.clicks = value);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CGEventKeyboardSetUnicodeString(event: Ref, length: usize, units: *const u16) {
    with_event(event, |event| event.text = unsafe { buffer(units, length as isize) }.to_vec());
}

#[unsafe(no_mangle)]
extern "C" fn CGEventPost(_: u32, event: Ref) {
    let event = with_event(event, |event| event.clone());
    mac().post(&event);
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSourceCounterForEventType(state: i32, kind: u32) -> u32 {
    let mut mac = mac();
    if state != COMBINED_SESSION_STATE {
        return mac.heap.fault("a program in a login session should use the combined state");
    }
    if kind == devices::KEY_DOWN {
        mac.cue(Cue::UserChecked);
    }
    mac.devices.counters.get(&kind).copied().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn CGEventSourceSecondsSinceLastEventType(state: i32, kind: u32) -> f64 {
    let mut mac = mac();
    if (state, kind) != (COMBINED_SESSION_STATE, ANY_INPUT) {
        return mac.heap.fault("only the session's idle time is simulated");
    }
    mac.devices.last_event.map_or(600.0, |at| at.elapsed().as_secs_f64())
}

/// It asks the system afresh, so a stale cache does not affect it. A refusal comes with a prompt.
#[unsafe(no_mangle)]
extern "C" fn CGEventTapCreate(_: u32, _: u32, options: u32, _: u64, _: usize, _: usize) -> Ref {
    let mut mac = mac();
    mac.seen.taps_made += 1;
    if options != LISTEN_ONLY {
        return mac.heap.fault("a filtering tap can freeze all input");
    }
    if mac.trust.in_a_new_process() != Trust::Granted {
        mac.seen.prompts.push("Input Monitoring".into());
        return 0;
    }
    mac.heap.insert(Object::Tap { installed: true })
}

#[unsafe(no_mangle)]
extern "C" fn CFMachPortInvalidate(tap: Ref) {
    let heap = &mut mac().heap;
    with!(heap, tap, Object::Tap { installed } => *installed = false);
}

#[unsafe(no_mangle)]
extern "C" fn IsSecureEventInputEnabled() -> u8 {
    0
}
