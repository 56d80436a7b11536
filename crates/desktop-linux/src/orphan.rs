//! Processes that belong to the user's session, and outlive ours.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::environment::Environment;

/// What an app needs to join the session. Everything else stays behind, because a secret can go by
/// any name. Without `WAYLAND_DISPLAY` it opens on X11, where input can reach it.
const INHERITED: &str = "AT_SPI_BUS_ADDRESS DBUS_SESSION_BUS_ADDRESS DESKTOP_SESSION DISPLAY HOME LANG \
    LANGUAGE LOGNAME PATH SHELL SSH_AUTH_SOCK TMPDIR TZ USER XAUTHORITY XMODIFIERS";
const INHERITED_PREFIXES: &str = "GDK_ GIO_ GSETTINGS_ GSK_ GTK_ KDE_ LC_ QT_ XCURSOR_ XDG_";
const WITHHELD_WORDS: &str = "KEY PASSWORD SECRET TOKEN A11Y";

/// A command with none of our secrets and none of our pipes.
pub(crate) fn command(program: &str, environment: &Environment) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(environment.iter().filter(|(name, _)| is_inherited(name)));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn is_inherited(name: &str) -> bool {
    let wanted = INHERITED.split(' ').any(|known| name == known)
        || INHERITED_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix));
    wanted && !WITHHELD_WORDS.split(' ').any(|word| name.contains(word))
}

/// Runs the command in a session of its own, as the child of a process that exits at once, so that
/// nothing which ends our descendants ends it. A failure to execute it is still reported.
#[expect(unsafe_code, reason = "the standard library cannot fork twice")]
pub(crate) fn spawn(command: &mut Command) -> io::Result<()> {
    // SAFETY: the closure runs in the single-threaded child, and makes only system calls.
    unsafe {
        command.pre_exec(|| {
            // Before the fork, so that the orphan is never seen in our process group.
            rustix::process::setsid()?;
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(rustix::process::setsid().map(drop)?),
                _ => libc::_exit(0),
            }
        });
    }
    command.spawn()?.wait().map(drop)
}
