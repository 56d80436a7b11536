//! What is on an X11 clipboard ends with its owner, so a server that exits as the owner leaves an heir.

use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use desktop::backend::Error;

use crate::environment::Environment;
use crate::lazy::{Attempt, Connect};
use crate::orphan;
use crate::x11::Server;
use crate::x11::clipboard::{self, Owner};

/// The name under which this program runs as the heir.
const NAME: &str = "deskhand-clipboard";
const PATIENCE: Duration = Duration::from_secs(5);

/// Returns once `owner` has been relieved.
pub(crate) fn bequeath(owner: &Owner, environment: &Environment) -> Result<(), Error> {
    if owner.thread.is_finished() {
        return Ok(());
    }
    let mut heir = orphan::command("/proc/self/exe", environment);
    orphan::spawn(heir.arg0(NAME).arg(owner.window.to_string()).current_dir("/"))
        .map_err(|error| Error::Failed(format!("cannot start {NAME}: {error}")))?;
    let deadline = Instant::now() + PATIENCE;
    while !owner.thread.is_finished() {
        if Instant::now() >= deadline {
            return Err(Error::Failed(format!("{NAME} did not take it over")));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// If this process is an heir, it holds the clipboard until someone else copies.
pub fn run_if_heir() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    arguments.next().filter(|name| name == NAME)?;
    let window = arguments.next()?.to_str()?.parse().ok()?;
    Some(
        inherit(window, &Environment::new(std::env::vars_os()))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    )
}

/// Takes over what `window` offers, and nothing that the user has copied since.
fn inherit(window: u32, environment: &Environment) -> Attempt<()> {
    let server = Server::connect(environment)?;
    let content = clipboard::read(environment, Instant::now() + PATIENCE)?;
    if server.clipboard_owner()? == window
        && let Some(owner) = clipboard::offer(environment, &content)?
    {
        drop((server, content));
        let _ = owner.thread.join();
    }
    Ok(())
}
