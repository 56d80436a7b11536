use crate::happening::Cue;
use crate::heap::{Object, Ref, with};
use crate::mac::{Mac, mac};
use crate::pasteboard::{Flavors, TEXT};
use crate::value::Value;

const OUT_OF_SYNC: i32 = -25130;
const BAD_INDEX: i32 = -25131;
const BAD_ITEM: i32 = -25132;
const BAD_FLAVOR: i32 = -25133;
const DUPLICATE_FLAVOR: i32 = -25134;
const NOT_OWNER: i32 = -25135;

const SYSTEM_TRANSLATED: u32 = 1 << 8;
/// The system offers this wherever there is text.
const TRANSLATED_TEXT: &str = "public.utf16-external-plain-text";
const PROMISED_FILE: &str = "com.apple.pasteboard.promised-file-url";

/// A reference can be used only if it has been synchronised since the last change.
fn in_sync(board: Ref, work: impl FnOnce(&mut Mac) -> Result<(), i32>) -> i32 {
    let mac = &mut *mac();
    if with!(mac.heap, board, Object::Pasteboard { seen } => *seen) != mac.pasteboard.generation {
        return OUT_OF_SYNC;
    }
    work(mac).err().unwrap_or(0)
}

impl Mac {
    fn offered(&mut self, item: usize) -> Result<Flavors, i32> {
        let mut flavors = self.pasteboard.flavors(item).ok_or(BAD_ITEM)?.clone();
        if let Some((_, text)) = flavors.iter().find(|(kind, _)| kind == TEXT) {
            let units = String::from_utf8_lossy(text).encode_utf16().flat_map(u16::to_be_bytes).collect();
            flavors.push((TRANSLATED_TEXT.into(), units));
        }
        Ok(flavors)
    }

    fn flavor(&mut self, item: usize, kind: Ref) -> Result<(String, Vec<u8>), i32> {
        let kind = self.heap.text(kind);
        self.offered(item)?.into_iter().find(|(offered, _)| *offered == kind).ok_or(BAD_FLAVOR)
    }
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardCreate(name: Ref, out: &mut Ref) -> i32 {
    let mac = &mut *mac();
    if mac.heap.text(name) != "com.apple.pasteboard.clipboard" {
        mac.heap.fault::<()>("only the clipboard is simulated");
    }
    *out = mac.heap.insert(Object::Pasteboard { seen: mac.pasteboard.generation });
    0
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardSynchronize(board: Ref) -> u32 {
    let mac = &mut *mac();
    let now = mac.pasteboard.generation;
    let modified = with!(mac.heap, board, Object::Pasteboard { seen } => std::mem::replace(seen, now) != now);
    u32::from(modified) | u32::from(mac.pasteboard.is_ours) << 1
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardClear(board: Ref) -> i32 {
    let mac = &mut *mac();
    with!(mac.heap, board, Object::Pasteboard { .. } => mac.pasteboard.fill(Vec::new()));
    mac.pasteboard.is_ours = true;
    0
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardGetItemCount(board: Ref, out: &mut usize) -> i32 {
    in_sync(board, |mac| {
        *out = mac.pasteboard.items.len();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardGetItemIdentifier(board: Ref, index_from_one: isize, out: &mut usize) -> i32 {
    in_sync(board, |mac| {
        mac.pasteboard.items.get((index_from_one - 1) as usize).map(|(id, _)| *out = *id).ok_or(BAD_INDEX)
    })
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardCopyItemFlavors(board: Ref, item: usize, out: &mut Ref) -> i32 {
    in_sync(board, |mac| {
        let kinds = mac.offered(item)?.into_iter().map(|(kind, _)| kind.into()).collect();
        *out = mac.heap.create(Value::List(kinds));
        mac.cue(Cue::FlavorsListed);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardGetItemFlavorFlags(board: Ref, item: usize, kind: Ref, out: &mut u32) -> i32 {
    in_sync(board, |mac| {
        *out = if mac.flavor(item, kind)?.0 == TRANSLATED_TEXT { SYSTEM_TRANSLATED } else { 0 };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardCopyItemFlavorData(board: Ref, item: usize, kind: Ref, out: &mut Ref) -> i32 {
    in_sync(board, |mac| {
        let (kind, bytes) = mac.flavor(item, kind)?;
        if kind == PROMISED_FILE {
            mac.heap.fault::<()>("an app was made to write a promised file, with no place set for it");
        }
        *out = mac.heap.create(Value::Data(bytes));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PasteboardPutItemFlavor(board: Ref, item: usize, kind: Ref, data: Ref, _: u32) -> i32 {
    in_sync(board, |mac| {
        if !mac.pasteboard.is_ours {
            return Err(NOT_OWNER);
        }
        let kind = mac.heap.text(kind);
        let bytes = with!(mac.heap, data, Object::Scalar(Value::Data(bytes)) => bytes.clone());
        match mac.pasteboard.flavors(item) {
            Some(flavors) if flavors.iter().any(|(known, _)| *known == kind) => return Err(DUPLICATE_FLAVOR),
            Some(flavors) => flavors.push((kind, bytes)),
            None => mac.pasteboard.items.push((item, vec![(kind, bytes)])),
        }
        Ok(())
    })
}
