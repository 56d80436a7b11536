//! Displays, the window list and the session.

use crate::heap::{Object, Ref, with};
use crate::mac::{App, DISPLAYS, mac};
use crate::value::{Id, Value};

/// Zero is no display.
const MAIN_DISPLAY: u32 = 1;
const ON_SCREEN_ONLY: u32 = 1;
const INCLUDES_OTHER_SPACES: i32 = 2;

#[repr(C)]
struct Rect([f64; 2], [f64; 2]);

#[unsafe(no_mangle)]
extern "C" fn CGMainDisplayID() -> u32 {
    MAIN_DISPLAY
}

/// A sleeping display is not active. With no buffer it only counts.
#[unsafe(no_mangle)]
unsafe extern "C" fn CGGetActiveDisplayList(capacity: u32, out: *mut u32, count: &mut u32) -> i32 {
    *count = if mac().seen.displays_asleep { 0 } else { DISPLAYS.len() as u32 };
    if !out.is_null() {
        *count = capacity.min(*count);
        (0..*count).for_each(|index| unsafe { *out.add(index as usize) = MAIN_DISPLAY + index });
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn CGDisplayBounds(display: u32) -> Rect {
    let (frame, _) = DISPLAYS[(display - MAIN_DISPLAY) as usize];
    Rect(frame.origin(), frame.size())
}

#[unsafe(no_mangle)]
extern "C" fn CGDisplayCopyDisplayMode(display: u32) -> Ref {
    let (frame, scale) = DISPLAYS[(display - MAIN_DISPLAY) as usize];
    mac()
        .heap
        .insert(Object::DisplayMode { points: frame.width as usize, pixels: frame.width as usize * scale })
}

#[unsafe(no_mangle)]
extern "C" fn CGDisplayModeGetWidth(mode: Ref) -> usize {
    let heap = &mut mac().heap;
    with!(heap, mode, Object::DisplayMode { points, .. } => *points)
}

#[unsafe(no_mangle)]
extern "C" fn CGDisplayModeGetPixelWidth(mode: Ref) -> usize {
    let heap = &mut mac().heap;
    with!(heap, mode, Object::DisplayMode { pixels, .. } => *pixels)
}

#[unsafe(no_mangle)]
extern "C" fn CGDisplayModeRelease(mode: Ref) {
    mac().heap.release(mode);
}

#[unsafe(no_mangle)]
extern "C" fn CGWindowListCopyWindowInfo(options: u32, _: u32) -> Ref {
    let mut mac = mac();
    if mac.window_list_fails {
        return 0;
    }
    let mut listed = mac.surfaces();
    match options & ON_SCREEN_ONLY {
        // Only the list of what is on screen is promised to run from front to back.
        0 => listed.reverse(),
        _ => listed.retain(|(app, id)| app.shows(*id)),
    }
    let infos = listed.into_iter().map(|(app, id)| window_info(app, id, mac.screen_recording)).collect();
    mac.heap.create(Value::List(infos))
}

/// An entry that does not apply is left out, and so is the title without Screen Recording.
fn window_info(app: &App, id: Id, with_title: bool) -> Value {
    let frame = app.ui.frame(id);
    let bounds = [("X", frame.x), ("Y", frame.y), ("Width", frame.width), ("Height", frame.height)];
    let always = [
        ("kCGWindowNumber", app.window_number(id).into()),
        ("kCGWindowOwnerPID", app.ui.token(id).owner.into()),
        ("kCGWindowLayer", app.ui[id].layer().into()),
        ("kCGWindowAlpha", 1.into()),
        ("kCGWindowBounds", Value::dictionary(bounds.map(|(key, number)| (key, number.into())))),
    ];
    let title = app.ui.attribute(id, "AXTitle").filter(|_| with_title).map(|title| ("kCGWindowName", title));
    Value::dictionary(
        always.into_iter().chain(title).chain(app.shows(id).then(|| ("kCGWindowIsOnscreen", true.into()))),
    )
}

#[unsafe(no_mangle)]
extern "C" fn CGSMainConnectionID() -> i32 {
    1
}

/// A closed window is on no Space, and a minimised one stays on its own.
#[unsafe(no_mangle)]
extern "C" fn CGSCopySpacesForWindows(_: i32, mask: i32, windows: Ref) -> Ref {
    let mut mac = mac();
    let windows = mac.heap.value(windows);
    let is_held = mac.surfaces().into_iter().any(|(app, id)| {
        windows == Value::List(vec![app.window_number(id).into()])
            && !app.ui[id].is("closed")
            && (!app.ui[id].is("elsewhere") || mask & INCLUDES_OTHER_SPACES != 0)
    });
    mac.heap.create(Value::List(is_held.then(|| 1.into()).into_iter().collect()))
}

#[unsafe(no_mangle)]
extern "C" fn CGSessionCopyCurrentDictionary() -> Ref {
    let mut mac = mac();
    let locked = mac.locked.then(|| ("CGSSessionScreenIsLocked", true.into()));
    mac.heap.create(Value::dictionary(locked.into_iter().chain([("kCGSSessionOnConsoleKey", true.into())])))
}

#[unsafe(no_mangle)]
extern "C" fn CGPreflightScreenCaptureAccess() -> bool {
    let mac = &mut *mac();
    *mac.preflighted.get_or_insert(mac.screen_recording)
}

#[unsafe(no_mangle)]
extern "C" fn CGRequestScreenCaptureAccess() -> bool {
    let mut mac = mac();
    mac.seen.prompts.push("Screen Recording".into());
    mac.screen_recording
}
