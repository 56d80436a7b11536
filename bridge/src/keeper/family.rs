//! Finds all that a child has started, and ends it. Processes are known by id and start time, never by name.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{self, Signal};
use serde::{Deserialize, Serialize};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Set for each child, and so inherited by what it starts. It finds a command that has left both its
/// process group and its parent, as Claude's do when Claude is killed.
pub(crate) const MARK_VARIABLE: &str = "DESKHAND_FAMILY";

/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// The desktop server waits up to 8 s for its calls to put back the keyboard, and then puts back the clipboard.
const DESKTOP_GRACE: Duration = Duration::from_secs(10);
/// Not even SIGKILL ends a process that is stuck in the kernel.
const GIVE_UP: Duration = Duration::from_secs(13);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Family {
    /// The child, which leads a process group.
    pub(crate) leader: u32,
    /// Its value of [`MARK_VARIABLE`]. With `None` the family is the group alone: the desktop server's
    /// descendants are apps, which belong to the user.
    pub(crate) mark: Option<String>,
}

/// An id alone may pass to another process.
type Identity = (sysinfo::Pid, u64);

/// Blocks until the families are gone.
pub(super) fn end(families: &[Family]) -> Result<(), sysinfo::Error> {
    let began = Instant::now();
    let mut system = System::new()?;
    let (mut lineage, mut warned) = (HashSet::new(), HashSet::new());
    let mut pause = Duration::from_millis(5);
    while !families.is_empty() && began.elapsed() < GIVE_UP {
        // Listed afresh each time, since a process may start another as it goes.
        let members = members(&mut system, families, &mut lineage);
        if members.is_empty() {
            break;
        }
        for member in members {
            if warned.insert(member) {
                // A stopped process would not act on the first.
                signal(member, Signal::TERM);
                signal(member, Signal::CONT);
            } else if began.elapsed() >= if lineage.contains(&member) { GRACE } else { DESKTOP_GRACE } {
                signal(member, Signal::KILL);
            }
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
    Ok(())
}

/// The living members. `lineage` gathers those whose children are members too, and outlasts their parents.
fn members(system: &mut System, families: &[Family], lineage: &mut HashSet<Identity>) -> HashSet<Identity> {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let is_other = |process: &&Process| process.pid().as_u32() != std::process::id();
    let living: Vec<_> = system
        .processes()
        .values()
        .filter(is_other)
        .filter(|it| it.status() != ProcessStatus::Zombie)
        .collect();

    let mut members = HashSet::new();
    for process in &living {
        let group = group_of(process.pid());
        let mark = process
            .environ()
            .iter()
            .find_map(|it| it.to_str()?.strip_prefix(MARK_VARIABLE)?.strip_prefix('='));
        for family in families {
            if group == Some(family.leader) || (mark.is_some() && mark == family.mark.as_deref()) {
                if family.mark.is_some() { &mut *lineage } else { &mut members }.insert(identity(process));
            }
        }
    }
    loop {
        let known = lineage.len();
        for process in &living {
            let parent = process.parent().and_then(|parent| system.process(parent));
            if parent.is_some_and(|parent| lineage.contains(&identity(parent))) {
                lineage.insert(identity(process));
            }
        }
        if lineage.len() == known {
            break;
        }
    }
    members.extend(living.into_iter().map(identity).filter(|it| lineage.contains(it)));
    members
}

fn identity(process: &Process) -> Identity {
    (process.pid(), process.start_time())
}

#[expect(unsafe_code, reason = "rustix's `getpgid` panics on a kernel thread, whose group is 0")]
fn group_of(pid: sysinfo::Pid) -> Option<u32> {
    let pid = pid.as_u32().try_into().ok()?;
    // SAFETY: it takes a number and gives a number.
    unsafe { libc::getpgid(pid) }.try_into().ok()
}

fn signal((member, _): Identity, signal: Signal) {
    if let Some(member) = member.as_u32().try_into().ok().and_then(process::Pid::from_raw) {
        // It may have gone since it was listed.
        let _ = process::kill_process(member, signal);
    }
}
