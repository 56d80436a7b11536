//! The C functions. Nothing checks these signatures against the callers', so they follow the headers.
//!
//! A pointer to one value is taken as a reference. A function with a raw buffer is `unsafe`, and
//! relies on its caller exactly as the real one does.
#![expect(unsafe_code, reason = "exports C symbols")]
#![expect(clippy::undocumented_unsafe_blocks, reason = "each relies on the C function's own contract")]

mod accessibility;
mod ax_value;
mod core_foundation;
mod input;
mod layout;
mod observer;
mod pasteboard;
mod power;
mod processes;
mod run_loop;
mod screen;

/// `CFTypeID`s.
mod type_id {
    pub(super) const STRING: usize = 7;
    pub(super) const DICTIONARY: usize = 18;
    pub(super) const ARRAY: usize = 19;
    pub(super) const DATA: usize = 20;
    pub(super) const BOOLEAN: usize = 21;
    pub(super) const NUMBER: usize = 22;
    pub(super) const ELEMENT: usize = 100;
    pub(super) const AX_VALUE: usize = 101;
    pub(super) const OTHER: usize = 999;
}

/// C lets an empty buffer be null.
unsafe fn buffer<'a, T>(start: *const T, length: isize) -> &'a [T] {
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length as usize) } }
}
