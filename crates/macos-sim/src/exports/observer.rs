use super::accessibility::{Failure, ILLEGAL_ARGUMENT, message};
use crate::heap::{Object, ObserverCallback, Ref, with};
use crate::mac::mac;
use crate::value::Pid;

const INVALID_OBSERVER: i32 = -25203;
const NOTIFICATION_UNSUPPORTED: i32 = -25207;
const ALREADY_REGISTERED: i32 = -25209;

#[unsafe(no_mangle)]
extern "C" fn AXObserverCreate(pid: Pid, callback: ObserverCallback, out: &mut Ref) -> i32 {
    let heap = &mut mac().heap;
    let source = heap.insert(Object::Source { perform: None, signalled: false });
    *out = heap.insert(Object::Observer { pid, callback, source, watched: Vec::new() });
    0
}

#[unsafe(no_mangle)]
extern "C" fn AXObserverAddNotification(observer: Ref, element: Ref, name: Ref, context: usize) -> i32 {
    message("AXObserverAddNotification", element, |mac, token| {
        let name = mac.heap.text(name);
        let Some(Object::Observer { pid, watched, .. }) = mac.heap.get(observer) else {
            return Err(Failure::Code(INVALID_OBSERVER));
        };
        let refusal = match name.as_str() {
            _ if *pid != token.app => ILLEGAL_ARGUMENT,
            // Only a web area posts it.
            "AXLoadComplete" => NOTIFICATION_UNSUPPORTED,
            _ if watched.iter().any(|(known, _)| *known == name) => ALREADY_REGISTERED,
            _ => {
                watched.push((name, context));
                return Ok(());
            }
        };
        Err(Failure::Code(refusal))
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXObserverGetRunLoopSource(observer: Ref) -> Ref {
    let heap = &mut mac().heap;
    with!(heap, observer, Object::Observer { source, .. } => *source)
}
