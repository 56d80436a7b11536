//! What is on an X11 clipboard ends with its owner, so a server that exits as the owner leaves an heir.

use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use desktop::backend::Error;

use crate::environment::Environment;
use crate::lazy::{Attempt, Connect};
use crate::orphan;
use crate::x11::clipboard::{self, Copies};

/// The name under which this program runs as the heir.
const NAME: &str = "deskhand-clipboard";
const PATIENCE: Duration = Duration::from_secs(5);

/// Returns once `owner`, the thread that serves the clipboard, has been relieved.
pub(crate) fn bequeath(owner: &JoinHandle<()>, environment: &Environment) -> Result<(), Error> {
    if owner.is_finished() {
        return Ok(());
    }
    orphan::spawn(orphan::command("/proc/self/exe", environment).arg0(NAME).current_dir("/"))
        .map_err(|error| Error::Failed(format!("cannot start {NAME}: {error}")))?;
    let deadline = Instant::now() + PATIENCE;
    while !owner.is_finished() {
        if Instant::now() >= deadline {
            return Err(Error::Failed(format!("{NAME} did not take it over")));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// If this process is an heir, it holds the clipboard until someone else copies.
pub fn run_if_heir() -> Option<ExitCode> {
    (std::env::args_os().next()? == NAME).then(|| match inherit(&Environment::new(std::env::vars_os())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    })
}

fn inherit(environment: &Environment) -> Attempt<()> {
    let copies = Copies::connect(environment)?;
    let before = copies.count()?;
    let content = clipboard::read(environment, Instant::now() + PATIENCE)?;
    if copies.count()? == before
        && let Some(owner) = clipboard::offer(environment, &content)?
    {
        drop((copies, content));
        let _ = owner.join();
    }
    Ok(())
}
