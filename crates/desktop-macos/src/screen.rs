//! What the window server knows: displays, windows and the session. No app is asked anything.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::LazyLock;

use core_foundation::array::{CFArray, CFArrayRef};
use core_foundation::base::{CFTypeRef, TCFType};
use core_foundation::number::CFNumber;
use core_graphics::display::CGDisplay;
use core_graphics::geometry::{CGPoint, CGSize};
use core_graphics::window::{self, CGWindowListOption};
use desktop::backend::{Display, Error, Pid, Placement, Rect, Result, ScreenWindow};

use crate::cf::Value;
use crate::{ffi, process_manager};

/// From normal windows up to the Dock, which takes in floating and modal panels.
const ORDINARY_LAYERS: Range<f64> = 0.0..20.0;
/// Apps keep many slivers off screen that are never shown.
const SMALLEST_OFF_SCREEN_WINDOW: i32 = 64;

pub(crate) fn rect(origin: CGPoint, size: CGSize) -> Rect {
    let [x, y, width, height] = [origin.x, origin.y, size.width, size.height].map(|it| it.round() as i32);
    Rect { x, y, width, height }
}

pub(crate) fn displays() -> Result<Vec<Display>> {
    let ids = CGDisplay::active_displays()
        .map_err(|code| Error::Failed(format!("macOS could not list the displays (CGError {code})")))?;
    // A sleeping display is not active, but its windows are still there.
    let ids = if ids.is_empty() { vec![CGDisplay::main().id] } else { ids };
    let displays = ids.into_iter().map(CGDisplay::new).map(|display| {
        let bounds = display.bounds();
        let mode = display.display_mode().filter(|mode| mode.width() > 0);
        let scale = mode.map_or(1.0, |mode| mode.pixel_width() as f64 / mode.width() as f64);
        Display { frame: rect(bounds.origin, bounds.size), scale }
    });
    Ok(displays.collect())
}

/// From front to back.
pub(crate) fn visible_windows() -> Vec<ScreenWindow> {
    list(window::kCGWindowListOptionOnScreenOnly).unwrap_or_default()
}

/// The visible windows come first, from a list of their own: only that one is promised to be in order.
pub(crate) fn all_windows() -> Result<Vec<ScreenWindow>> {
    let others = list(window::kCGWindowListOptionAll)?
        .into_iter()
        .filter(|window| window.placement != Placement::OnScreen && !window.transient)
        .filter(|window| window.frame.width.min(window.frame.height) >= SMALLEST_OFF_SCREEN_WINDOW)
        .filter_map(|window| Some(ScreenWindow { placement: whereabouts(&window)?, ..window }));
    Ok(list(window::kCGWindowListOptionOnScreenOnly)?.into_iter().chain(others).collect())
}

fn list(option: CGWindowListOption) -> Result<Vec<ScreenWindow>> {
    let option = option | window::kCGWindowListExcludeDesktopElements;
    let infos = window::copy_window_info(option, window::kCGNullWindowID).ok_or_else(|| {
        Error::Failed("macOS would not list the windows; is anyone logged in at the Mac?".into())
    })?;
    Ok(Value::new(infos).items().iter().filter_map(describe).collect())
}

/// `None` for a window that is fully transparent.
fn describe(info: &Value) -> Option<ScreenWindow> {
    let number = |from: &Value, key| from.get(key)?.number();
    let bounds = info.get("kCGWindowBounds")?;
    let origin = CGPoint::new(number(&bounds, "X")?, number(&bounds, "Y")?);
    let size = CGSize::new(number(&bounds, "Width")?, number(&bounds, "Height")?);
    let on_screen = number(info, "kCGWindowIsOnscreen") == Some(1.0);
    let window = ScreenWindow {
        id: number(info, "kCGWindowNumber")? as u32,
        pid: number(info, "kCGWindowOwnerPID").map(|pid| pid as Pid),
        title: info.get("kCGWindowName").and_then(|name| name.text()).unwrap_or_default(),
        frame: rect(origin, size),
        placement: if on_screen { Placement::OnScreen } else { Placement::OffScreen },
        transient: !ORDINARY_LAYERS.contains(&number(info, "kCGWindowLayer")?),
    };
    (number(info, "kCGWindowAlpha") != Some(0.0)).then_some(window)
}

/// Why a window is off screen. `None` for one that is closed, which apps keep for reuse.
fn whereabouts(window: &ScreenWindow) -> Option<Placement> {
    let spaces = SPACES.as_ref();
    if spaces.is_some_and(|spaces| !spaces.hold(window.id, Spaces::ALL)) {
        return None;
    }
    Some(match spaces {
        _ if window.pid.is_some_and(process_manager::is_hidden) => Placement::Hidden,
        Some(spaces) if spaces.hold(window.id, Spaces::CURRENT) => Placement::Minimized,
        Some(_) => Placement::OtherSpace,
        None => Placement::OffScreen,
    })
}

/// No public call knows about Spaces.
static SPACES: LazyLock<Option<Spaces>> = LazyLock::new(|| {
    let (connection, copy) =
        (ffi::private(c"CGSMainConnectionID")?, ffi::private(c"CGSCopySpacesForWindows")?);
    // SAFETY: these are the signatures that window managers have relied on since Spaces appeared.
    unsafe {
        let connection = transmute::<NonNull<c_void>, extern "C" fn() -> c_int>(connection)();
        Some(Spaces { connection, copy: transmute::<NonNull<c_void>, CopySpacesForWindows>(copy) })
    }
});

type CopySpacesForWindows = unsafe extern "C" fn(c_int, c_int, CFArrayRef) -> CFTypeRef;

struct Spaces {
    connection: c_int,
    copy: CopySpacesForWindows,
}

impl Spaces {
    const CURRENT: c_int = 5;
    const ALL: c_int = 7;

    fn hold(&self, window: u32, which: c_int) -> bool {
        let windows = CFArray::from_CFTypes(&[CFNumber::from(i64::from(window))]);
        // SAFETY: a live array of numbers, and a Copy function.
        let spaces =
            unsafe { Value::adopt((self.copy)(self.connection, which, windows.as_concrete_TypeRef())) };
        spaces.is_some_and(|spaces| !spaces.items().is_empty())
    }
}

/// `None` outside a graphical login.
pub(crate) fn session() -> Option<Value> {
    // SAFETY: a Copy function.
    unsafe { Value::adopt(ffi::CGSessionCopyCurrentDictionary()) }
}

/// Locked, or switched to another user.
pub(crate) fn is_locked() -> bool {
    let Some(session) = session() else { return false };
    let flag = |key| session.get(key)?.flag();
    flag("CGSSessionScreenIsLocked") == Some(true) || flag("kCGSSessionOnConsoleKey") == Some(false)
}
