use super::type_id;
use crate::heap::Ref;
use crate::mac::mac;
use crate::value::Value;

#[unsafe(no_mangle)]
extern "C" fn AXValueGetTypeID() -> usize {
    type_id::AX_VALUE
}

#[unsafe(no_mangle)]
unsafe extern "C" fn AXValueCreate(tag: u32, content: *const u8) -> Ref {
    let value = match tag {
        1 => Value::Point(unsafe { *content.cast() }),
        2 => Value::Size(unsafe { *content.cast() }),
        4 => Value::Range(unsafe { *content.cast() }),
        _ => return 0,
    };
    mac().heap.create(value)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn AXValueGetValue(value: Ref, tag: u32, out: *mut u8) -> bool {
    let heap = &mut mac().heap;
    match (heap.value(value), tag) {
        (Value::Point(pair), 1) | (Value::Size(pair), 2) => unsafe { *out.cast() = pair },
        (Value::Error(code), 5) => unsafe { *out.cast() = code },
        (Value::Range(range), 4) => unsafe { *out.cast() = range },
        (Value::Point(_) | Value::Size(_) | Value::Range(_) | Value::Error(_), _) => return false,
        _ => return heap.fault("an object is not an AXValue"),
    }
    true
}
