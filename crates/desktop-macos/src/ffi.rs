//! The C declarations that the binding crates lack, or have in a form that we cannot use.

use std::ffi::{CStr, c_int, c_ulong, c_void};
use std::ptr::NonNull;

use core_foundation::array::CFArrayRef;
use core_foundation::base::{Boolean, CFIndex, CFTypeRef, OSStatus};
use core_foundation::data::CFDataRef;
use core_foundation::mach_port::CFMachPortRef;
use core_foundation::string::CFStringRef;
use core_graphics::event_source::CGEventSourceStateID;

/// A private function, looked up at run time so that its removal costs one detail and not our start.
pub(crate) fn private(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: it takes any name.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

pub(crate) const kCGAnyInputEventType: u32 = !0;

/// The event type is an integer: taps are also sent types that no enum lists.
type TapCallback = extern "C" fn(*mut c_void, u32, *mut c_void, *mut c_void) -> *mut c_void;

#[cfg_attr(target_os = "macos", link(name = "CoreGraphics", kind = "framework"))]
unsafe extern "C" {
    pub(crate) safe fn CGSessionCopyCurrentDictionary() -> CFTypeRef;
    pub(crate) safe fn CGEventSourceCounterForEventType(state: CGEventSourceStateID, kind: u32) -> u32;
    pub(crate) safe fn CGEventSourceSecondsSinceLastEventType(state: CGEventSourceStateID, kind: u32) -> f64;
    pub(crate) fn CGEventSourceSetLocalEventsSuppressionInterval(source: *mut c_void, seconds: f64);
    pub(crate) fn CGEventTapCreate(
        location: u32,
        placement: u32,
        options: u32,
        mask: u64,
        callback: TapCallback,
        context: *mut c_void,
    ) -> CFMachPortRef;
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct ProcessSerialNumber([u32; 2]);

pub(crate) const kSetFrontProcessFrontWindowOnly: u32 = 1;
pub(crate) const badPasteboardSyncErr: OSStatus = -25130;
pub(crate) const kPasteboardModified: u32 = 1;
pub(crate) const kPasteboardFlavorSystemTranslated: u32 = 1 << 8;

/// Opaque, and never dereferenced.
pub(crate) type PasteboardItemID = *mut c_void;

#[cfg_attr(target_os = "macos", link(name = "ApplicationServices", kind = "framework"))]
unsafe extern "C" {
    pub(crate) safe fn GetFrontProcess(process: &mut ProcessSerialNumber) -> i16;
    pub(crate) safe fn GetProcessForPID(pid: c_int, process: &mut ProcessSerialNumber) -> OSStatus;
    pub(crate) safe fn GetProcessPID(process: &ProcessSerialNumber, pid: &mut c_int) -> OSStatus;
    pub(crate) safe fn IsProcessVisible(process: &ProcessSerialNumber) -> Boolean;
    pub(crate) safe fn SetFrontProcessWithOptions(process: &ProcessSerialNumber, options: u32) -> OSStatus;

    pub(crate) fn PasteboardCreate(name: CFStringRef, board: &mut CFTypeRef) -> OSStatus;
    pub(crate) fn PasteboardSynchronize(board: CFTypeRef) -> u32;
    pub(crate) fn PasteboardClear(board: CFTypeRef) -> OSStatus;
    pub(crate) fn PasteboardGetItemCount(board: CFTypeRef, count: &mut c_ulong) -> OSStatus;
    pub(crate) fn PasteboardGetItemIdentifier(
        board: CFTypeRef,
        index_from_one: CFIndex,
        item: &mut PasteboardItemID,
    ) -> OSStatus;
    pub(crate) fn PasteboardCopyItemFlavors(
        board: CFTypeRef,
        item: PasteboardItemID,
        flavors: *mut CFArrayRef,
    ) -> OSStatus;
    pub(crate) fn PasteboardGetItemFlavorFlags(
        board: CFTypeRef,
        item: PasteboardItemID,
        flavor: CFStringRef,
        flags: &mut u32,
    ) -> OSStatus;
    pub(crate) fn PasteboardCopyItemFlavorData(
        board: CFTypeRef,
        item: PasteboardItemID,
        flavor: CFStringRef,
        data: *mut CFDataRef,
    ) -> OSStatus;
    pub(crate) fn PasteboardPutItemFlavor(
        board: CFTypeRef,
        item: PasteboardItemID,
        flavor: CFStringRef,
        data: CFDataRef,
        flags: u32,
    ) -> OSStatus;
}

pub(crate) const kUCKeyActionDisplay: u16 = 3;
pub(crate) const kUCKeyTranslateNoDeadKeysMask: u32 = 1;

#[cfg_attr(target_os = "macos", link(name = "Carbon", kind = "framework"))]
unsafe extern "C" {
    pub(crate) safe static kTISPropertyUnicodeKeyLayoutData: CFStringRef;
    pub(crate) safe fn IsSecureEventInputEnabled() -> Boolean;
    pub(crate) safe fn LMGetKbdType() -> u8;
    // The three TIS calls kill the process unless they are made on the main thread.
    pub(crate) fn TISCopyCurrentKeyboardLayoutInputSource() -> CFTypeRef;
    pub(crate) fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> CFTypeRef;
    pub(crate) fn TISGetInputSourceProperty(source: CFTypeRef, key: CFStringRef) -> CFTypeRef;
    pub(crate) fn UCKeyTranslate(
        layout: *const u8,
        code: u16,
        action: u16,
        modifiers: u32,
        keyboard_type: u32,
        options: u32,
        dead_key_state: &mut u32,
        capacity: c_ulong,
        length: &mut c_ulong,
        units: *mut u16,
    ) -> OSStatus;
}

pub(crate) const kIOPMAssertionLevelOn: u32 = 255;
pub(crate) const kIOPMUserActiveLocal: u32 = 0;

#[cfg_attr(target_os = "macos", link(name = "IOKit", kind = "framework"))]
unsafe extern "C" {
    pub(crate) fn IOPMAssertionCreateWithName(
        kind: CFStringRef,
        level: u32,
        name: CFStringRef,
        id: &mut u32,
    ) -> c_int;
    pub(crate) fn IOPMAssertionDeclareUserActivity(name: CFStringRef, kind: u32, id: &mut u32) -> c_int;
    pub(crate) safe fn IOPMAssertionRelease(id: u32) -> c_int;
}

// libproc. The `libc` crate declares it for Apple targets only, where it checks our copy below.
unsafe extern "C" {
    pub(crate) fn proc_listallpids(buffer: *mut c_void, bytes: c_int) -> c_int;
    pub(crate) fn proc_pidpath(pid: c_int, buffer: *mut c_void, bytes: u32) -> c_int;
    pub(crate) fn proc_pidinfo(
        pid: c_int,
        flavor: c_int,
        arg: u64,
        buffer: *mut c_void,
        bytes: c_int,
    ) -> c_int;
}

pub(crate) const PROC_PIDTBSDINFO: c_int = 3;
pub(crate) const PROC_PIDT_SHORTBSDINFO: c_int = 13;
pub(crate) const PROC_PIDPATHINFO_MAXSIZE: usize = 4096;

#[repr(C)]
#[derive(Default)]
pub(crate) struct BsdInfo {
    unused: [u32; 30],
    pub(crate) start_seconds: u64,
    pub(crate) start_microseconds: u64,
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct ShortBsdInfo {
    pid: u32,
    pub(crate) parent: u32,
    unused: [u32; 14],
}

#[cfg(target_os = "macos")]
const _: () = {
    use std::mem::offset_of;
    assert!(PROC_PIDTBSDINFO == libc::PROC_PIDTBSDINFO);
    assert!(PROC_PIDT_SHORTBSDINFO == libc::PROC_PIDT_SHORTBSDINFO);
    assert!(PROC_PIDPATHINFO_MAXSIZE == libc::PROC_PIDPATHINFO_MAXSIZE as usize);
    assert!(size_of::<BsdInfo>() == size_of::<libc::proc_bsdinfo>());
    assert!(offset_of!(BsdInfo, start_seconds) == offset_of!(libc::proc_bsdinfo, pbi_start_tvsec));
    assert!(size_of::<ShortBsdInfo>() == size_of::<libc::proc_bsdshortinfo>());
    assert!(offset_of!(ShortBsdInfo, parent) == offset_of!(libc::proc_bsdshortinfo, pbsi_ppid));
};
