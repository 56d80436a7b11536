//! Reference-counted objects. A reference is a number dressed as a pointer, and is never reused, so
//! a use after release is a recorded fault and not undefined behaviour.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::devices::Event;
use crate::value::{Pid, Token, Value};

pub(crate) type Ref = usize;
pub(crate) type ObserverCallback = extern "C" fn(Ref, Ref, Ref, usize);

// The frameworks' constants, which are never freed.
pub(crate) const TRUE: Ref = 0x10;
pub(crate) const FALSE: Ref = 0x20;
pub(crate) const NULL: Ref = 0x30;
pub(crate) const RUN_LOOP: Ref = 0x40;
pub(crate) const DEFAULT_MODE: Ref = 0x50;
pub(crate) const PROMPT_KEY: Ref = 0x60;
pub(crate) const LAYOUT_KEY: Ref = 0x70;
const FIRST_MORTAL: Ref = 0x1000;

#[derive(Debug)]
pub(crate) enum Object {
    Scalar(Value),
    Array(Vec<Ref>),
    Dictionary(Vec<[Ref; 2]>),
    Element { token: Token, timeout: Option<Duration> },
    Observer { pid: Pid, callback: ObserverCallback, source: Ref, watched: Vec<(String, usize)> },
    Source { perform: Option<extern "C" fn(usize)>, signalled: bool },
    Event(Event),
    EventSource { mutes_user_for: Duration },
    InputSource { layout_data: Ref },
    DisplayMode { points: usize, pixels: usize },
    Pasteboard { seen: u64 },
    Tap { installed: bool },
    Opaque,
}

pub(crate) struct Heap {
    objects: FxHashMap<Ref, (Object, usize)>,
    next: Ref,
    pub(crate) faults: Vec<String>,
}

impl Default for Heap {
    fn default() -> Self {
        let constants = [
            (TRUE, Object::Scalar(true.into())),
            (FALSE, Object::Scalar(false.into())),
            (NULL, Object::Scalar(Value::Null)),
            (RUN_LOOP, Object::Opaque),
            (DEFAULT_MODE, Object::Scalar("kCFRunLoopDefaultMode".into())),
            (PROMPT_KEY, Object::Scalar("AXTrustedCheckOptionPrompt".into())),
            (LAYOUT_KEY, Object::Scalar("TISPropertyUnicodeKeyLayoutData".into())),
        ];
        let objects = constants.into_iter().map(|(reference, object)| (reference, (object, 1))).collect();
        Self { objects, next: FIRST_MORTAL, faults: Vec::new() }
    }
}

/// Takes something from an object of one kind. Any other is a fault, and gives the default.
macro_rules! with {
    ($heap:expr, $reference:expr, $pattern:pat => $result:expr) => {
        match $heap.get($reference) {
            Some($pattern) => $result,
            Some(_) => $heap.fault(concat!("an object is not ", stringify!($pattern))),
            None => Default::default(),
        }
    };
}
pub(crate) use with;

impl Heap {
    pub(crate) fn fault<T: Default>(&mut self, what: impl Into<String>) -> T {
        self.faults.push(what.into());
        T::default()
    }

    /// The caller owns the result.
    pub(crate) fn insert(&mut self, object: Object) -> Ref {
        self.next += 0x10;
        self.objects.insert(self.next, (object, 1));
        self.next
    }

    /// As on a Mac, each call makes a new object, even for an element that already has one.
    pub(crate) fn create(&mut self, value: Value) -> Ref {
        let object = match value {
            Value::Flag(flag) => return if flag { TRUE } else { FALSE },
            Value::Null => return NULL,
            Value::Element(token) => Object::Element { token, timeout: None },
            Value::List(items) => Object::Array(items.into_iter().map(|item| self.create(item)).collect()),
            Value::Dictionary(entries) => Object::Dictionary(
                entries.into_iter().map(|(key, value)| [self.create(key), self.create(value)]).collect(),
            ),
            scalar => Object::Scalar(scalar),
        };
        self.insert(object)
    }

    pub(crate) fn value(&mut self, reference: Ref) -> Value {
        match self.get(reference) {
            Some(Object::Scalar(value)) => value.clone(),
            Some(Object::Element { token, .. }) => Value::Element(*token),
            Some(Object::Array(items)) => {
                Value::List(items.clone().into_iter().map(|item| self.value(item)).collect())
            }
            Some(Object::Dictionary(entries)) => Value::Dictionary(
                entries
                    .clone()
                    .into_iter()
                    .map(|[key, value]| (self.value(key), self.value(value)))
                    .collect(),
            ),
            _ => Value::Null,
        }
    }

    pub(crate) fn text(&mut self, reference: Ref) -> String {
        with!(self, reference, Object::Scalar(text @ Value::Text(_)) => text.text())
    }

    pub(crate) fn get(&mut self, reference: Ref) -> Option<&mut Object> {
        self.slot(reference, "use after release").map(|(object, _)| object)
    }

    pub(crate) fn retain(&mut self, reference: Ref) -> Ref {
        if let Some((_, count)) = self.slot(reference, "retain after release") {
            *count += 1;
        }
        reference
    }

    pub(crate) fn release(&mut self, reference: Ref) {
        let Some((_, count)) = self.slot(reference, "over-release") else { return };
        if reference < FIRST_MORTAL {
            return;
        }
        *count -= 1;
        if *count > 0 {
            return;
        }
        let owned = match self.objects.remove(&reference).map(|(object, _)| object) {
            Some(Object::Array(items)) => items,
            Some(Object::Dictionary(entries)) => entries.concat(),
            Some(Object::Observer { source: owned, .. } | Object::InputSource { layout_data: owned }) => {
                vec![owned]
            }
            Some(Object::Tap { installed: true }) => self.fault("an event tap was left installed"),
            _ => Vec::new(),
        };
        owned.into_iter().for_each(|item| self.release(item));
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = (Ref, &Object)> {
        let mortal = self.objects.iter().filter(|(reference, _)| **reference >= FIRST_MORTAL);
        mortal.map(|(reference, (object, _))| (*reference, object))
    }

    fn slot(&mut self, reference: Ref, if_freed: &str) -> Option<&mut (Object, usize)> {
        let slot = self.objects.get_mut(&reference);
        if slot.is_none() {
            let existed = (FIRST_MORTAL..=self.next).contains(&reference);
            self.faults.push(format!("{} at {reference:#x}", if existed { if_freed } else { "no object" }));
        }
        slot
    }
}
