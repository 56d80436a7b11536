//! A pseudo-terminal, for what behaves differently when a person is there.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command};

use rig::{Home, process, wait_for, wait_until};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

/// Dropping it hangs up.
pub(crate) struct Terminal {
    master: File,
    child: Child,
    shown: Vec<u8>,
}

impl Terminal {
    /// Runs `command` as the terminal's foreground job.
    pub(crate) fn running(home: &Home, command: &Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let mut shell = home.command("sh");
        shell.args(["-c", r#"exec "$@" <>"$0" >&0 2>&0"#]).arg(OsStr::from_bytes(name.as_bytes()));
        shell.arg(command.get_program()).args(command.get_args());
        let child = process::in_own_session(&mut shell).spawn().unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        Self { master: master.into(), child, shown: Vec::new() }
    }

    /// All that was shown since the last call, once that includes `text`.
    pub(crate) fn read_until(&mut self, text: &str) -> String {
        wait_until(&format!("{text:?} on the terminal"), || self.catch_up().contains(text));
        String::from_utf8_lossy(&std::mem::take(&mut self.shown)).into()
    }

    pub(crate) fn type_in(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        let exit = wait_for("the command to end", || {
            self.catch_up();
            self.child.try_wait().unwrap()
        });
        exit.code()
    }

    fn catch_up(&mut self) -> String {
        // It always ends in an error: there is nothing more for now, or nobody at the other end.
        let _ = self.master.read_to_end(&mut self.shown);
        String::from_utf8_lossy(&self.shown).into()
    }
}
