use core_foundation::base::TCFType;
use core_foundation::string::CFString;
use parking_lot::Mutex;

use crate::ffi;

const REASON: &str = "Deskhand is operating apps";

/// The power assertions that light the display and keep it on, and with it the Mac.
#[derive(Default)]
pub(crate) struct Wakefulness(Mutex<Vec<Assertion>>);

struct Assertion(u32);

impl Wakefulness {
    pub(crate) fn hold(&self, awake: bool) {
        let mut held = self.0.lock();
        if !awake {
            held.clear();
        } else if held.is_empty() {
            held.extend([Assertion::keep_display_on(), Assertion::light_display()].into_iter().flatten());
        }
    }
}

impl Assertion {
    /// This alone leaves a display that is already off as it is.
    fn keep_display_on() -> Option<Self> {
        let [kind, reason] = ["PreventUserIdleDisplaySleep", REASON].map(CFString::from_static_string);
        let (kind, reason, mut id) = (kind.as_concrete_TypeRef(), reason.as_concrete_TypeRef(), 0);
        // SAFETY: both strings live to the end of this function.
        let status =
            unsafe { ffi::IOPMAssertionCreateWithName(kind, ffi::kIOPMAssertionLevelOn, reason, &mut id) };
        (status == 0).then(|| Self(id))
    }

    fn light_display() -> Option<Self> {
        let (reason, mut id) = (CFString::from_static_string(REASON), 0);
        // SAFETY: a live string.
        let status = unsafe {
            ffi::IOPMAssertionDeclareUserActivity(
                reason.as_concrete_TypeRef(),
                ffi::kIOPMUserActiveLocal,
                &mut id,
            )
        };
        (status == 0).then(|| Self(id))
    }
}

impl Drop for Assertion {
    fn drop(&mut self) {
        ffi::IOPMAssertionRelease(self.0);
    }
}
