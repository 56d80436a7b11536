//! The main run loop, which also delivers observers' notifications.

use parking_lot::MutexGuard;

use crate::heap::{self, Object, ObserverCallback, Ref, with};
use crate::mac::{DELIVERED, Mac, STIRRED, mac};
use crate::value::{Pid, Token, Value};

#[repr(C)]
struct SourceContext {
    unused: [usize; 9],
    perform: extern "C" fn(usize),
}

#[unsafe(no_mangle)]
static kCFRunLoopDefaultMode: Ref = heap::DEFAULT_MODE;

impl Mac {
    pub(super) fn expect_main_thread(&mut self, what: &str) {
        if self.main_thread != Some(std::thread::current().id()) {
            self.heap.fault(format!("{what} was used off the main thread"))
        }
    }

    fn take_signalled(&mut self) -> Option<extern "C" fn(usize)> {
        self.run_loop.sources.iter().find_map(|&source| match self.heap.get(source) {
            Some(Object::Source { perform, signalled }) => perform.filter(|_| std::mem::take(signalled)),
            _ => None,
        })
    }

    /// The observers that are on the run loop and want this notification, each with its context.
    fn audience(&self, app: Pid, name: &str) -> Vec<(ObserverCallback, Ref, usize)> {
        let listening = self.heap.live().filter_map(|(observer, object)| match object {
            Object::Observer { pid, callback, source, watched }
                if *pid == app && self.run_loop.sources.contains(source) =>
            {
                watched
                    .iter()
                    .find(|(watched, _)| watched == name)
                    .map(|(_, context)| (*callback, observer, *context))
            }
            _ => None,
        });
        listening.collect()
    }
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopGetCurrent() -> Ref {
    mac().expect_main_thread("a run loop");
    heap::RUN_LOOP
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopSourceCreate(_: Ref, _: isize, context: &SourceContext) -> Ref {
    mac().heap.insert(Object::Source { perform: Some(context.perform), signalled: false })
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopAddSource(_: Ref, source: Ref, mode: Ref) {
    let mut mac = mac();
    // The loop runs in the default mode alone.
    if mode == heap::DEFAULT_MODE && !mac.run_loop.sources.contains(&source) {
        mac.heap.retain(source);
        mac.run_loop.sources.push(source);
    }
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopRemoveSource(_: Ref, source: Ref, mode: Ref) {
    let mut mac = mac();
    if mode == heap::DEFAULT_MODE
        && let Some(index) = mac.run_loop.sources.iter().position(|&added| added == source)
    {
        mac.run_loop.sources.remove(index);
        mac.heap.release(source);
    }
}

/// This alone does not wake the loop.
#[unsafe(no_mangle)]
extern "C" fn CFRunLoopSourceSignal(source: Ref) {
    let heap = &mut mac().heap;
    with!(heap, source, Object::Source { signalled, .. } => *signalled = true);
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopWakeUp(_: Ref) {
    STIRRED.notify_all();
}

#[unsafe(no_mangle)]
extern "C" fn CFRunLoopStop(_: Ref) {
    mac().run_loop.stopped = true;
    STIRRED.notify_all();
}

/// It forgets an earlier stop, and returns at once if it has no source.
#[unsafe(no_mangle)]
extern "C" fn CFRunLoopRun() {
    let mut mac = mac();
    mac.run_loop.stopped = false;
    while !mac.run_loop.stopped && !mac.run_loop.sources.is_empty() {
        if let Some(perform) = mac.take_signalled() {
            MutexGuard::unlocked(&mut mac, || perform(0));
        } else if let Some(&(pid, name)) = mac.run_loop.notifications.front() {
            for (callback, observer, context) in mac.audience(pid, name) {
                let [element, name] =
                    [Value::Element(Token::application(pid)), name.into()].map(|it| mac.heap.create(it));
                MutexGuard::unlocked(&mut mac, || callback(observer, element, name, context));
                [element, name].into_iter().for_each(|borrowed| mac.heap.release(borrowed));
            }
            mac.run_loop.notifications.pop_front();
            DELIVERED.notify_all();
        } else {
            STIRRED.wait(&mut mac);
        }
    }
}
