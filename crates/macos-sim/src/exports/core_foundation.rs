use std::hash::BuildHasher;

use super::{buffer, type_id};
use crate::heap::{self, Object, Ref, with};
use crate::mac::mac;
use crate::value::Value;

const UTF8: u32 = 0x0800_0100;
const SINT64: u32 = 4;
const FLOAT64: u32 = 6;

#[repr(C)]
struct Range {
    start: isize,
    length: isize,
}

#[unsafe(no_mangle)]
static kCFAllocatorDefault: Ref = 0;
#[unsafe(no_mangle)]
static kCFAllocatorNull: Ref = heap::NULL;
#[unsafe(no_mangle)]
static kCFBooleanTrue: Ref = heap::TRUE;
#[unsafe(no_mangle)]
static kCFBooleanFalse: Ref = heap::FALSE;
#[unsafe(no_mangle)]
static kCFTypeArrayCallBacks: [usize; 5] = [0; 5];
#[unsafe(no_mangle)]
static kCFTypeDictionaryKeyCallBacks: [usize; 6] = [0; 6];
#[unsafe(no_mangle)]
static kCFTypeDictionaryValueCallBacks: [usize; 5] = [0; 5];

#[unsafe(no_mangle)]
extern "C" fn CFRetain(object: Ref) -> Ref {
    mac().heap.retain(object)
}

#[unsafe(no_mangle)]
extern "C" fn CFRelease(object: Ref) {
    mac().heap.release(object);
}

#[unsafe(no_mangle)]
extern "C" fn CFEqual(one: Ref, other: Ref) -> u8 {
    let heap = &mut mac().heap;
    match [heap.value(one), heap.value(other)] {
        // What has no value is equal to itself alone.
        [Value::Null, _] => one == other,
        [one, other] => one == other,
    }
    .into()
}

/// Different elements do collide, so that the hash alone cannot pass for identity.
#[unsafe(no_mangle)]
extern "C" fn CFHash(object: Ref) -> usize {
    let heap = &mut mac().heap;
    with!(heap, object, Object::Element { token, .. } => rustc_hash::FxBuildHasher.hash_one(token.view / 2) as usize)
}

#[unsafe(no_mangle)]
extern "C" fn CFGetTypeID(object: Ref) -> usize {
    match mac().heap.get(object) {
        Some(Object::Scalar(Value::Text(_))) => type_id::STRING,
        Some(Object::Scalar(Value::Number(_))) => type_id::NUMBER,
        Some(Object::Scalar(Value::Flag(_))) => type_id::BOOLEAN,
        Some(Object::Scalar(Value::Data(_))) => type_id::DATA,
        Some(Object::Scalar(Value::Point(_) | Value::Size(_) | Value::Range(_) | Value::Error(_))) => {
            type_id::AX_VALUE
        }
        Some(Object::Array(_)) => type_id::ARRAY,
        Some(Object::Dictionary(_)) => type_id::DICTIONARY,
        Some(Object::Element { .. }) => type_id::ELEMENT,
        _ => type_id::OTHER,
    }
}

#[unsafe(no_mangle)]
extern "C" fn CFStringGetTypeID() -> usize {
    type_id::STRING
}

#[unsafe(no_mangle)]
extern "C" fn CFDictionaryGetTypeID() -> usize {
    type_id::DICTIONARY
}

#[unsafe(no_mangle)]
extern "C" fn CFArrayGetTypeID() -> usize {
    type_id::ARRAY
}

#[unsafe(no_mangle)]
extern "C" fn CFDataGetTypeID() -> usize {
    type_id::DATA
}

#[unsafe(no_mangle)]
extern "C" fn CFBooleanGetTypeID() -> usize {
    type_id::BOOLEAN
}

#[unsafe(no_mangle)]
extern "C" fn CFNumberGetTypeID() -> usize {
    type_id::NUMBER
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFStringCreateWithBytes(
    _: Ref,
    bytes: *const u8,
    length: isize,
    encoding: u32,
    _: u8,
) -> Ref {
    match (encoding, str::from_utf8(unsafe { buffer(bytes, length) })) {
        (UTF8, Ok(text)) => mac().heap.create(text.into()),
        _ => mac().heap.fault("a string was not UTF-8"),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFStringCreateWithBytesNoCopy(
    allocator: Ref,
    bytes: *const u8,
    length: isize,
    encoding: u32,
    is_external: u8,
    _: Ref,
) -> Ref {
    unsafe { CFStringCreateWithBytes(allocator, bytes, length, encoding, is_external) }
}

#[unsafe(no_mangle)]
extern "C" fn CFStringGetLength(string: Ref) -> isize {
    let heap = &mut mac().heap;
    with!(heap, string, Object::Scalar(Value::Text(units)) => units.len() as isize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFStringGetCharacters(string: Ref, Range { start, length }: Range, out: *mut u16) {
    let heap = &mut mac().heap;
    let units: Vec<u16> = with!(heap, string, Object::Scalar(Value::Text(units)) => units.clone());
    match units.get(start as usize..(start + length) as usize) {
        Some(units) => unsafe { out.copy_from(units.as_ptr(), units.len()) },
        None => heap.fault("a range lies outside its string"),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFNumberCreate(_: Ref, kind: u32, number: *const u8) -> Ref {
    match kind {
        SINT64 => mac().heap.create(Value::Number(unsafe { *number.cast::<i64>() } as f64)),
        FLOAT64 => mac().heap.create(Value::Number(unsafe { *number.cast() })),
        _ => mac().heap.fault("this kind of number is not simulated"),
    }
}

#[unsafe(no_mangle)]
extern "C" fn CFNumberGetValue(number: Ref, kind: u32, out: &mut f64) -> bool {
    let heap = &mut mac().heap;
    if kind != FLOAT64 {
        return heap.fault("this kind of number is not simulated");
    }
    *out = with!(heap, number, Object::Scalar(Value::Number(number)) => *number);
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFDataCreate(_: Ref, bytes: *const u8, length: isize) -> Ref {
    mac().heap.create(Value::Data(unsafe { buffer(bytes, length) }.to_vec()))
}

#[unsafe(no_mangle)]
extern "C" fn CFDataGetLength(data: Ref) -> isize {
    let heap = &mut mac().heap;
    with!(heap, data, Object::Scalar(Value::Data(bytes)) => bytes.len() as isize)
}

/// Null for empty data, as on a Mac.
#[unsafe(no_mangle)]
extern "C" fn CFDataGetBytePtr(data: Ref) -> *const u8 {
    let heap = &mut mac().heap;
    with!(heap, data, Object::Scalar(Value::Data(bytes)) => if bytes.is_empty() { std::ptr::null() } else { bytes.as_ptr() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFArrayCreate(_: Ref, items: *const Ref, length: isize, _: usize) -> Ref {
    let heap = &mut mac().heap;
    let items = unsafe { buffer(items, length) }.iter().map(|&item| heap.retain(item)).collect();
    heap.insert(Object::Array(items))
}

#[unsafe(no_mangle)]
extern "C" fn CFArrayGetCount(array: Ref) -> isize {
    let heap = &mut mac().heap;
    with!(heap, array, Object::Array(items) => items.len() as isize)
}

#[unsafe(no_mangle)]
extern "C" fn CFArrayGetValueAtIndex(array: Ref, index: isize) -> Ref {
    let heap = &mut mac().heap;
    let item = with!(heap, array, Object::Array(items) => items.get(index as usize).copied());
    item.unwrap_or_else(|| heap.fault("an index lies outside its array"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn CFDictionaryCreate(
    _: Ref,
    keys: *const Ref,
    values: *const Ref,
    length: isize,
    _: usize,
    _: usize,
) -> Ref {
    let heap = &mut mac().heap;
    let entries = unsafe { buffer(keys, length).iter().zip(buffer(values, length)) };
    let entries = entries.map(|(&key, &value)| [heap.retain(key), heap.retain(value)]).collect();
    heap.insert(Object::Dictionary(entries))
}

#[unsafe(no_mangle)]
extern "C" fn CFDictionaryGetValueIfPresent(dictionary: Ref, key: Ref, out: &mut Ref) -> u8 {
    let heap = &mut mac().heap;
    let entries: Vec<[Ref; 2]> = with!(heap, dictionary, Object::Dictionary(entries) => entries.clone());
    let key = heap.value(key);
    let entry = entries.into_iter().find(|[candidate, _]| heap.value(*candidate) == key);
    entry.map(|[_, value]| *out = value).is_some().into()
}
