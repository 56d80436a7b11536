//! Text Input Sources and `UCKeyTranslate`.

use crate::heap::{self, Object, Ref, with};
use crate::keyboard::Layout;
use crate::mac::mac;
use crate::value::Value;

#[unsafe(no_mangle)]
static kTISPropertyUnicodeKeyLayoutData: Ref = heap::LAYOUT_KEY;

fn input_source(choose: fn(Layout) -> Layout) -> Ref {
    let mac = &mut *mac();
    mac.expect_main_thread("Text Input Sources");
    let layout_data = mac.heap.create(Value::Data(vec![choose(mac.layout) as u8]));
    mac.heap.insert(Object::InputSource { layout_data })
}

#[unsafe(no_mangle)]
extern "C" fn TISCopyCurrentKeyboardLayoutInputSource() -> Ref {
    input_source(|current| current)
}

#[unsafe(no_mangle)]
extern "C" fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> Ref {
    input_source(Layout::ascii_capable)
}

#[unsafe(no_mangle)]
extern "C" fn TISGetInputSourceProperty(source: Ref, key: Ref) -> Ref {
    let mac = &mut *mac();
    mac.expect_main_thread("Text Input Sources");
    with!(mac.heap, source, Object::InputSource { layout_data } => if key == heap::LAYOUT_KEY { *layout_data } else { 0 })
}

#[unsafe(no_mangle)]
extern "C" fn LMGetKbdType() -> u8 {
    40
}

#[unsafe(no_mangle)]
extern "C" fn UCKeyTranslate(
    layout: &u8,
    code: u16,
    _: u16,
    modifiers: u32,
    _: u32,
    _: u32,
    _: &mut u32,
    _: usize,
    length: &mut usize,
    unit: &mut u16,
) -> i32 {
    // Command overrides Shift.
    let (shift, option) = (modifiers & 3 == 2, modifiers & 8 != 0);
    let character = Layout::ALL[usize::from(*layout)].character(code, shift).filter(|_| !option);
    *length = character.map(|character| *unit = character as u16).iter().len();
    0
}
