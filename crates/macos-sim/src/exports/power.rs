//! Power assertions.

use crate::heap::Ref;
use crate::mac::{Mac, mac};

const LEVEL_ON: u32 = 255;
const BAD_ARGUMENT: i32 = 0xe000_02c2_u32.cast_signed();

impl Mac {
    fn assert_power(&mut self, name: Ref, id: &mut u32) -> i32 {
        if self.heap.text(name).is_empty() {
            return BAD_ARGUMENT;
        }
        *id = self.power_assertions.last().map_or(1, |last| last + 1);
        self.power_assertions.push(*id);
        0
    }
}

/// It keeps the displays on, and does not light one that is off.
#[unsafe(no_mangle)]
extern "C" fn IOPMAssertionCreateWithName(kind: Ref, level: u32, name: Ref, id: &mut u32) -> i32 {
    let mut mac = mac();
    match (mac.heap.text(kind).as_str(), level) {
        ("PreventUserIdleDisplaySleep", LEVEL_ON) => mac.assert_power(name, id),
        _ => BAD_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn IOPMAssertionDeclareUserActivity(name: Ref, _: u32, id: &mut u32) -> i32 {
    let mut mac = mac();
    mac.seen.displays_asleep = false;
    mac.assert_power(name, id)
}

#[unsafe(no_mangle)]
extern "C" fn IOPMAssertionRelease(id: u32) -> i32 {
    let mut mac = mac();
    match mac.power_assertions.iter().position(|&held| held == id) {
        Some(index) => _ = mac.power_assertions.remove(index),
        None => mac.heap.fault("a power assertion was released that is not held"),
    }
    0
}
