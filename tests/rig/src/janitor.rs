//! A process that cleans up after a [`Home`](crate::Home) when its owner lets go of it, or dies.

use std::fs;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::process::{self, Process, Signal};
use crate::{binary, wait_until};

pub(crate) struct Janitor(Child);

impl Janitor {
    pub(crate) fn start(root: &Path) -> Self {
        let mut command = Command::new(binary::rig());
        // A group of its own keeps it clear of the Ctrl-C that ends its owner.
        command.arg("janitor").arg(root).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null());
        Self(command.spawn().expect("the janitor starts"))
    }

    /// Adds a file that lies outside the root.
    pub(crate) fn remove_later(&mut self, file: &str) {
        writeln!(self.0.stdin.as_mut().expect("piped"), "{file}").expect("the janitor listens");
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Waiting closes its stdin.
        let _ = self.0.wait();
    }
}

/// The processes that were started with their home under `root`. The environment marks them, because a
/// parent, a group and a session can all be left behind. Chromium overwrites its environment, and is known by its
/// `--user-data-dir`.
pub(crate) fn residents(root: &Path) -> Vec<Process> {
    process::mentioning(&format!("={}/", root.display()))
}

pub(crate) fn evict(root: &Path) {
    wait_until("the home's processes to end", || {
        residents(root).iter().filter(|resident| process::signal(resident.pid, Signal::KILL)).count() == 0
    });
}

/// The janitor's own side.
pub fn main(root: &Path) {
    let files: Vec<_> = io::stdin().lock().lines().map_while(Result::ok).collect();
    evict(root);
    for file in files {
        let _ = fs::remove_file(file);
    }
    // A test may have left a folder read-only.
    let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(root).status();
    wait_until("the home's folder to go", || fs::remove_dir_all(root).is_ok() || !root.exists());
}
