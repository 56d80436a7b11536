//! The general pasteboard, through its C interface.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use core_foundation::base::{CFIndex, OSStatus, TCFType};
use core_foundation::data::CFData;
use core_foundation::string::CFString;
use desktop::backend::{Clipboard, Error, Result};
use parking_lot::Mutex;

use crate::cf::Value;
use crate::ffi::{self, PasteboardItemID};

const TEXT: &str = "public.utf8-plain-text";
/// The mark that password managers agree on: <http://nspasteboard.org>.
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
/// Asking for a promised file makes its app write it, and the promise cannot be put back.
const FILE_PROMISE: &str = "com.apple.pasteboard.promised-";
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

type OsResult<T> = std::result::Result<T, OSStatus>;

/// The clipboard may hold several items, such as files. Flavors of the second are named `2/<type>`.
#[derive(Clone, Default)]
pub(crate) struct Pasteboard(Arc<Mutex<Option<Board>>>);

struct Board {
    reference: Value,
    version: u64,
}

// SAFETY: a pasteboard reference may be used from any thread, one at a time, which the mutex ensures.
unsafe impl Send for Board {}

impl Pasteboard {
    /// On a thread of its own: apps supply some flavors only when asked, and may never answer.
    pub(crate) fn read(&self, deadline: Instant) -> Result<Clipboard> {
        let (pasteboard, (sender, result)) = (self.clone(), mpsc::sync_channel(1));
        thread::spawn(move || {
            let flavors = pasteboard.with(|board| board.flavors());
            // Otherwise the reference could outlive a caller that has its answer.
            drop(pasteboard);
            sender.send(flavors)
        });
        let patience = deadline.saturating_duration_since(Instant::now());
        let flavors = result.recv_timeout(patience).map_err(|_| stalled())??;
        let texts: Vec<_> = (flavors.iter().filter(|(name, _)| item_and_type(name).1 == TEXT))
            .map(|(_, bytes)| String::from_utf8_lossy(bytes))
            .collect();
        Ok(Clipboard {
            text: (!texts.is_empty()).then(|| texts.join("\n")),
            concealed: flavors.iter().any(|(name, _)| item_and_type(name).1 == CONCEALED),
            flavors,
        })
    }

    pub(crate) fn write(&self, content: &Clipboard) -> Result<()> {
        self.with(|board| {
            board.clear()?;
            if !content.flavors.is_empty() {
                // One flavor that is refused must not cost the user the rest.
                let results = content.flavors.iter().map(|(name, bytes)| board.put(name, bytes));
                return results.reduce(OsResult::or).unwrap_or(Ok(()));
            }
            if content.concealed {
                board.put(CONCEALED, &[])?;
            }
            content.text.iter().try_for_each(|text| board.put(TEXT, text.as_bytes()))
        })
    }

    pub(crate) fn version(&self) -> Result<u64> {
        self.with(|board| Ok(board.version))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Board) -> OsResult<T>) -> Result<T> {
        let failed =
            |status| Error::Failed(format!("macOS refused the clipboard (error {status}); try again"));
        let mut slot = self.0.try_lock_for(LOCK_TIMEOUT).ok_or_else(stalled)?;
        let board = match &mut *slot {
            Some(board) => board,
            empty => empty.insert(Board::open().map_err(failed)?),
        };
        board.synchronize();
        work(board).map_err(failed)
    }
}

impl Board {
    fn open() -> OsResult<Self> {
        let name = CFString::from_static_string("com.apple.pasteboard.clipboard");
        // SAFETY: a live name, and a Create function.
        let reference =
            unsafe { Value::copied(|out| ffi::PasteboardCreate(name.as_concrete_TypeRef(), out)) }?;
        Ok(Self { reference: reference.ok_or(-1)?, version: 0 })
    }

    /// The C interface has no change count, only this flag, which it gives once for each change.
    fn synchronize(&mut self) {
        // SAFETY: a live pasteboard.
        let flags = unsafe { ffi::PasteboardSynchronize(self.reference.raw()) };
        self.version += u64::from(flags & ffi::kPasteboardModified != 0);
    }

    fn clear(&mut self) -> OsResult<()> {
        // SAFETY: a live pasteboard.
        check(unsafe { ffi::PasteboardClear(self.reference.raw()) })?;
        self.version += 1;
        self.synchronize();
        Ok(())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> OsResult<()> {
        let (item, kind) = item_and_type(name);
        let (kind, data) = (CFString::new(kind), CFData::from_buffer(bytes));
        let (board, item) = (self.reference.raw(), ptr::without_provenance_mut(item));
        // SAFETY: live arguments; an item's id is any number that we choose.
        check(unsafe {
            ffi::PasteboardPutItemFlavor(
                board,
                item,
                kind.as_concrete_TypeRef(),
                data.as_concrete_TypeRef(),
                0,
            )
        })
    }

    fn flavors(&self) -> OsResult<Vec<(String, Vec<u8>)>> {
        let (board, mut count, mut flavors) = (self.reference.raw(), 0, Vec::new());
        // SAFETY: a live pasteboard.
        check(unsafe { ffi::PasteboardGetItemCount(board, &mut count) })?;
        for index in 1..=count as CFIndex {
            let mut item = ptr::null_mut();
            // SAFETY: a live pasteboard, and a Copy function.
            let kinds = unsafe {
                check(ffi::PasteboardGetItemIdentifier(board, index, &mut item))?;
                Value::copied(|out| ffi::PasteboardCopyItemFlavors(board, item, ptr::from_mut(out).cast()))?
            };
            for kind in kinds.iter().flat_map(Value::items).filter_map(|kind| kind.text()) {
                let Some(bytes) = self.bytes(item, &kind)? else { continue };
                flavors.push((if index == 1 { kind } else { format!("{index}/{kind}") }, bytes));
            }
        }
        Ok(flavors)
    }

    /// `None` for a flavor that the system derives from another, and will derive again. A mark may
    /// have no data at all.
    fn bytes(&self, item: PasteboardItemID, kind: &str) -> OsResult<Option<Vec<u8>>> {
        let (board, name, mut flags) = (self.reference.raw(), CFString::new(kind), 0);
        // SAFETY: live arguments.
        unsafe { ffi::PasteboardGetItemFlavorFlags(board, item, name.as_concrete_TypeRef(), &mut flags) };
        if flags & ffi::kPasteboardFlavorSystemTranslated != 0 && kind != TEXT
            || kind.starts_with(FILE_PROMISE)
        {
            return Ok(None);
        }
        // SAFETY: live arguments, and a Copy function.
        let data = unsafe {
            Value::copied(|out| {
                ffi::PasteboardCopyItemFlavorData(
                    board,
                    item,
                    name.as_concrete_TypeRef(),
                    ptr::from_mut(out).cast(),
                )
            })
        };
        // The user has copied something else, so what was read so far is part of nothing.
        if data == Err(ffi::badPasteboardSyncErr) {
            return Err(ffi::badPasteboardSyncErr);
        }
        Ok(match data.ok().flatten().and_then(|data| data.data()) {
            // Empty data has a null pointer, which `bytes` would make a slice of.
            Some(data) if data.is_empty() => Some(Vec::new()),
            Some(data) => Some(data.bytes().to_vec()),
            None => (kind == CONCEALED).then(Vec::new),
        })
    }
}

fn item_and_type(name: &str) -> (usize, &str) {
    name.split_once('/').and_then(|(item, kind)| Some((item.parse().ok()?, kind))).unwrap_or((1, name))
}

fn check(status: OSStatus) -> OsResult<()> {
    if status == 0 { Ok(()) } else { Err(status) }
}

fn stalled() -> Error {
    Error::Failed("the app that filled the clipboard is not answering; try again later".into())
}
