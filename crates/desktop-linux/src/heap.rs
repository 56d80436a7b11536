//! glibc keeps the memory of the largest job that it has seen, unless it is told otherwise.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// In elements, which take about a kilobyte each.
const LARGE_JOB: usize = 10_000;
const TRIM_EVERY: Duration = Duration::from_secs(1);
/// Nothing says when the engine is done with a job's result, but it is by then.
const TRIM_FOR: Duration = Duration::from_secs(15);

/// When the last large job ended, for as long as a thread is trimming after it.
static LAST_JOB: Mutex<Option<Instant>> = Mutex::new(None);

/// Calls hop between threads, and each thread would have a heap of its own. Call this before starting any.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator has no other control"))]
pub fn share_one_heap() {
    // SAFETY: `mallopt` takes no pointers, and locks the allocator while it changes this setting.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// After a large job, gives what it frees back to the system.
pub(crate) fn note_job(elements: usize) {
    if elements < LARGE_JOB {
        return;
    }
    let mut last = LAST_JOB.lock();
    if last.is_some() || std::thread::Builder::new().name("heap-trim".into()).spawn(keep_trimming).is_ok() {
        *last = Some(Instant::now());
    }
}

fn keep_trimming() {
    while LAST_JOB.lock().take_if(|last| last.elapsed() > TRIM_FOR).is_none() {
        std::thread::sleep(TRIM_EVERY);
        // In a run of jobs, the next would only take the memory again.
        if LAST_JOB.lock().is_some_and(|last| last.elapsed() >= TRIM_EVERY) {
            trim();
        }
    }
}

#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator has no other control"))]
fn trim() {
    // SAFETY: `malloc_trim` takes no pointers, locks the allocator, and releases only free pages.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
