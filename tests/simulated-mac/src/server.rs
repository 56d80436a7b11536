//! The server's side: boots the Mac, runs the real program on it, and takes orders from the test.
//!
//! They share the folder that `SIMULATED_MAC` names. Each process has a Mac of its own, so whatever
//! must outlast a re-execution is replayed from a file.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use desktop_macos::{Host, MacBackend};
use macos_sim::{Happening, Report};
use serde::{Deserialize, Serialize};

pub(crate) const FOLDER_VARIABLE: &str = "SIMULATED_MAC";
pub(crate) const CONTROL_SOCKET: &str = "control";
pub(crate) const AT_BOOT: &str = "at-boot.json";
pub(crate) const AT_EXIT: &str = "at-exit.json";
/// In milliseconds, in place of the permission poll's five seconds.
pub(crate) const POLL_VARIABLE: &str = "SIMULATED_MAC_POLL";

/// The server's threads may still be letting go of things after it returns.
const WIND_DOWN: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub(crate) struct Farewell {
    pub(crate) report: Report,
    pub(crate) leaks: Vec<String>,
}

/// Starts a fresh Mac, whose main thread is the caller's, and gives the real back end on it.
pub fn boot(folder: &Path) -> io::Result<MacBackend> {
    let applications = folder.join("Applications");
    macos_sim::boot(&applications)?;
    Ok(MacBackend::on(Host { run: macos_sim::run_command, application_folders: vec![applications] }))
}

/// What is still alive once everything that is going to be released has been.
fn lasting_leaks() -> Vec<String> {
    let deadline = Instant::now() + WIND_DOWN;
    while !macos_sim::leaks().is_empty() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    macos_sim::leaks()
}

pub fn main() -> io::Result<ExitCode> {
    let folder = env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
    let folder =
        folder.ok_or_else(|| io::Error::other(format!("set {FOLDER_VARIABLE} to a folder for the Mac")))?;
    let backend = Arc::new(boot(&folder)?);
    if let Ok(happenings) = fs::read(folder.join(AT_BOOT)) {
        serde_json::from_slice::<Vec<Happening>>(&happenings)?.into_iter().for_each(macos_sim::apply);
    }
    // The other commands are clients of a server, and never touch their own Mac.
    let is_server = env::args().nth(1).is_none_or(|command| command == "serve" || command == "--handover");
    if is_server {
        listen(&folder.join(CONTROL_SOCKET))?;
    }
    let poll = env::var(POLL_VARIABLE).ok().and_then(|milliseconds| milliseconds.parse().ok());

    desktop_macos::with_main_loop(|| {
        let code = match poll.map(Duration::from_millis) {
            Some(poll) => mcp_macos_use::run_with_poll_interval(backend, poll),
            None => mcp_macos_use::run(backend),
        };
        if is_server {
            let farewell = Farewell { leaks: lasting_leaks(), report: macos_sim::report() };
            fs::write(folder.join(AT_EXIT), serde_json::to_vec(&farewell)?)?;
        }
        Ok(code)
    })
}

/// Each connection brings one line, a list of happenings, and is answered with a report.
fn listen(socket: &Path) -> io::Result<()> {
    fs::remove_file(socket).ok();
    let listener = UnixListener::bind(socket)?;
    let obey = |mut stream: UnixStream| -> io::Result<()> {
        let mut line = String::new();
        BufReader::new(&stream).read_line(&mut line)?;
        serde_json::from_str::<Vec<Happening>>(&line)?.into_iter().for_each(macos_sim::apply);
        stream.write_all(&serde_json::to_vec(&macos_sim::report())?)
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(obey(stream))));
    Ok(())
}
