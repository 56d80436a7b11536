//! `AXUIElement`, made safe. Each method that returns an `AxResult` is one message to the app.

use std::ffi::c_void;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::transmute;
use std::ptr::NonNull;
use std::sync::{LazyLock, Once};
use std::time::Duration;

use accessibility_sys::*;
use core_foundation::array::CFArray;
use core_foundation::base::{CFHash, CFIndex, CFRange, TCFType};
use core_foundation::string::CFString;
use core_graphics::geometry::{CGPoint, CGSize};
use desktop::backend::{Pid, Point, Rect};

use crate::cf::Value;
use crate::ffi;

pub(crate) type AxResult<T> = Result<T, AXError>;

/// What each message to a frozen app costs.
pub(crate) const MESSAGING_TIMEOUT: Duration = Duration::from_secs(1);
const BRIEF_TIMEOUT: Duration = Duration::from_millis(100);

/// Equal, by `CFEqual`, to every other reference to the same element.
#[derive(Clone, PartialEq)]
pub(crate) struct Element(Value);

// SAFETY: an element is a token that names something in another process, and retain counts are atomic.
unsafe impl Send for Element {}
// SAFETY: as above. Its one mutable part, the timeout, is set only by the thread that is using it.
unsafe impl Sync for Element {}

impl Element {
    pub(crate) fn application(pid: Pid) -> Self {
        // SAFETY: a Create function, which takes any pid.
        unsafe { Self::created(AXUIElementCreateApplication(pid)) }
    }

    pub(crate) fn system_wide() -> Self {
        // SAFETY: a Create function.
        unsafe { Self::created(AXUIElementCreateSystemWide()) }
    }

    /// # Safety
    /// The caller owns `raw`.
    unsafe fn created(raw: AXUIElementRef) -> Self {
        static TIMEOUT: Once = Once::new();
        // SAFETY: the caller's promise.
        let adopt = |raw: AXUIElementRef| Self(unsafe { Value::adopt(raw.cast()) }.expect("never null"));
        // Only a timeout set on the system-wide element reaches every other element.
        // SAFETY: a Create function.
        TIMEOUT.call_once(|| adopt(unsafe { AXUIElementCreateSystemWide() }).set_timeout(MESSAGING_TIMEOUT));
        adopt(raw)
    }

    pub(crate) fn from_value(value: Value) -> Option<Self> {
        // SAFETY: it has no preconditions.
        (value.type_id() == unsafe { AXUIElementGetTypeID() }).then_some(Self(value))
    }

    pub(crate) fn raw(&self) -> AXUIElementRef {
        self.0.raw().cast_mut().cast()
    }

    /// The app that presents it. This is part of the token, so no message is sent.
    pub(crate) fn pid(&self) -> Option<Pid> {
        let mut pid = 0;
        // SAFETY: a live element and a place for the result.
        check(unsafe { AXUIElementGetPid(self.raw(), &mut pid) }).ok().map(|()| pid)
    }

    /// The process that serves it, which differs for a web page, a file panel or a pane of System Settings.
    pub(crate) fn server(&self) -> Option<Pid> {
        type GetPid = unsafe extern "C" fn(AXUIElementRef, &mut Pid) -> AXError;
        static GET: LazyLock<Option<GetPid>> = LazyLock::new(|| {
            // SAFETY: it has the signature of `AXUIElementGetPid`.
            Some(unsafe { transmute::<NonNull<c_void>, GetPid>(ffi::private(c"_AXUIElementGetActualPid")?) })
        });
        let (get, mut pid) = ((*GET)?, 0);
        // SAFETY: a live element and a place for the result.
        check(unsafe { get(self.raw(), &mut pid) }).ok().map(|()| pid)
    }

    /// Runs `messages` with only a short wait for each reply. Not for the system-wide element.
    pub(crate) fn briefly<T>(&self, messages: impl FnOnce(&Self) -> T) -> T {
        self.set_timeout(BRIEF_TIMEOUT);
        let result = messages(self);
        self.set_timeout(Duration::ZERO);
        result
    }

    /// Zero restores the process's default.
    fn set_timeout(&self, timeout: Duration) {
        // SAFETY: a live element.
        unsafe { AXUIElementSetMessagingTimeout(self.raw(), timeout.as_secs_f32()) };
    }

    pub(crate) fn attribute(&self, name: &'static str) -> AxResult<Value> {
        let name = CFString::from_static_string(name);
        // SAFETY: live arguments, and a Copy function.
        unsafe {
            Value::copied(|out| AXUIElementCopyAttributeValue(self.raw(), name.as_concrete_TypeRef(), out))
        }?
        .ok_or(kAXErrorNoValue)
    }

    /// The element that an attribute such as `AXParent` names.
    pub(crate) fn related(&self, name: &'static str) -> AxResult<Self> {
        Self::from_value(self.attribute(name)?).ok_or(kAXErrorNoValue)
    }

    pub(crate) fn attributes(&self, names: &[&'static str]) -> AxResult<Attributes> {
        let strings: Vec<_> = names.iter().map(|name| CFString::from_static_string(name)).collect();
        let array = CFArray::from_CFTypes(&strings);
        // SAFETY: live arguments, and a Copy function.
        let slots = unsafe {
            Value::copied(|out| {
                let out = std::ptr::from_mut(out).cast();
                AXUIElementCopyMultipleAttributeValues(self.raw(), array.as_concrete_TypeRef(), 0, out)
            })
        }?;
        Ok(Attributes(names.iter().copied().zip(slots.ok_or(kAXErrorFailure)?.items()).collect()))
    }

    /// The length of an array attribute, without fetching it.
    pub(crate) fn count(&self, name: &'static str) -> AxResult<usize> {
        let (name, mut count) = (CFString::from_static_string(name), 0);
        // SAFETY: live arguments and a place for the result.
        check(unsafe {
            AXUIElementGetAttributeValueCount(self.raw(), name.as_concrete_TypeRef(), &mut count)
        })?;
        Ok(count.try_into().unwrap_or(0))
    }

    /// The start of an array attribute. Asking for any of an empty array is an error.
    pub(crate) fn first(&self, name: &'static str, count: usize) -> AxResult<Vec<Self>> {
        let name = CFString::from_static_string(name);
        // SAFETY: live arguments, and a Copy function.
        let items = unsafe {
            Value::copied(|out| {
                let out = std::ptr::from_mut(out).cast();
                AXUIElementCopyAttributeValues(
                    self.raw(),
                    name.as_concrete_TypeRef(),
                    0,
                    count as CFIndex,
                    out,
                )
            })
        }?;
        Ok(items.as_ref().map(elements).unwrap_or_default())
    }

    pub(crate) fn actions(&self) -> AxResult<Vec<String>> {
        // SAFETY: a live element, and a Copy function.
        let names = unsafe {
            Value::copied(|out| AXUIElementCopyActionNames(self.raw(), std::ptr::from_mut(out).cast()))
        }?;
        Ok(names.iter().flat_map(Value::items).filter_map(|name| name.text()).collect())
    }

    pub(crate) fn is_settable(&self, name: &'static str) -> AxResult<bool> {
        let (name, mut settable) = (CFString::from_static_string(name), 0);
        // SAFETY: live arguments and a place for the result.
        check(unsafe {
            AXUIElementIsAttributeSettable(self.raw(), name.as_concrete_TypeRef(), &mut settable)
        })?;
        Ok(settable != 0)
    }

    pub(crate) fn set(&self, name: &'static str, value: impl Into<Value>) -> AxResult<()> {
        let (name, value) = (CFString::from_static_string(name), value.into());
        // SAFETY: live arguments.
        check(unsafe { AXUIElementSetAttributeValue(self.raw(), name.as_concrete_TypeRef(), value.raw()) })
    }

    pub(crate) fn perform(&self, action: &'static str) -> AxResult<()> {
        let action = CFString::from_static_string(action);
        // SAFETY: live arguments.
        check(unsafe { AXUIElementPerformAction(self.raw(), action.as_concrete_TypeRef()) })
    }

    pub(crate) fn hit_test(&self, point: Point) -> AxResult<Self> {
        let (x, y) = (point.x as f32, point.y as f32);
        // SAFETY: a live element, and a Copy function.
        unsafe {
            Value::copied(|out| {
                AXUIElementCopyElementAtPosition(self.raw(), x, y, std::ptr::from_mut(out).cast())
            })
        }?
        .and_then(Self::from_value)
        .ok_or(kAXErrorNoValue)
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: a live object.
        state.write_usize(unsafe { CFHash(self.0.raw()) });
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AXUIElement({:p})", self.raw())
    }
}

pub(crate) fn check(code: AXError) -> AxResult<()> {
    if code == kAXErrorSuccess { Ok(()) } else { Err(code) }
}

/// Turns "it has none" into `None`, and keeps the errors that say that there was no answer.
pub(crate) fn optional<T>(result: AxResult<T>) -> AxResult<Option<T>> {
    match result {
        Err(code @ (kAXErrorCannotComplete | kAXErrorInvalidUIElement | kAXErrorAPIDisabled)) => Err(code),
        other => Ok(other.ok()),
    }
}

fn elements(array: &Value) -> Vec<Element> {
    array.items().into_iter().filter_map(Element::from_value).collect()
}

/// The answer to a batch. A slot that failed holds `CFNull` or an error, so it reads as absent.
pub(crate) struct Attributes(Vec<(&'static str, Value)>);

impl Attributes {
    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(slot, _)| *slot == name).map(|(_, value)| value)
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub(crate) fn error(&self, name: &str) -> Option<AXError> {
        unpack(self.get(name)?)
    }

    /// `None` if it is blank.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.text().filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.flag()
    }

    pub(crate) fn element(&self, name: &str) -> Option<Element> {
        Element::from_value(self.get(name)?.clone())
    }

    pub(crate) fn elements(&self, name: &str) -> Vec<Element> {
        self.get(name).map(elements).unwrap_or_default()
    }

    pub(crate) fn frame(&self) -> Option<Rect> {
        let origin: CGPoint = unpack(self.get(kAXPositionAttribute)?)?;
        let size: CGSize = unpack(self.get(kAXSizeAttribute)?)?;
        Some(crate::screen::rect(origin, size))
    }
}

/// A type that travels inside an `AXValue`.
///
/// # Safety
/// `TAG` is the `AXValueType` whose C layout the type has.
pub(crate) unsafe trait Packed {
    const TAG: AXValueType;
}

// SAFETY: this and the three below are as in AXValue.h.
unsafe impl Packed for CGPoint {
    const TAG: AXValueType = kAXValueTypeCGPoint;
}
// SAFETY: see above.
unsafe impl Packed for CGSize {
    const TAG: AXValueType = kAXValueTypeCGSize;
}
// SAFETY: see above.
unsafe impl Packed for CFRange {
    const TAG: AXValueType = kAXValueTypeCFRange;
}
// SAFETY: see above.
unsafe impl Packed for AXError {
    const TAG: AXValueType = kAXValueTypeAXError;
}

pub(crate) fn pack<T: Packed>(value: T) -> Value {
    // SAFETY: the tag matches the layout, and this is a Create function.
    unsafe { Value::adopt(AXValueCreate(T::TAG, (&raw const value).cast()).cast()) }
        .expect("the tag is valid")
}

fn unpack<T: Packed + Default>(value: &Value) -> Option<T> {
    let mut unpacked = T::default();
    // SAFETY: it is checked to be an AXValue, which writes nothing unless it holds this tag's type.
    let matched = unsafe {
        value.type_id() == AXValueGetTypeID()
            && AXValueGetValue(value.raw().cast_mut().cast(), T::TAG, (&raw mut unpacked).cast())
    };
    matched.then_some(unpacked)
}
