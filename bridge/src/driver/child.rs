//! A child process: started under the keeper's eye, heard on stderr, and ended with all that it started.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, Command};
use tokio::time::timeout;
use wire::{Input, Output};

use crate::effect::Exit;
use crate::keeper::{Family, MARK_VARIABLE, Note};

const KEPT_LINES: usize = 10;
const LONGEST_LINE: u64 = 1024;
/// How long a child whose pipes have closed gets to exit by itself, and so to tell us why.
pub(super) const LAST_WORDS: Duration = Duration::from_millis(200);

/// The bridge's end of a keeper's stdin. Dropping it sets that keeper to work.
#[derive(Debug)]
pub(super) struct Keeper {
    /// This executable.
    program: PathBuf,
    notes: io::PipeWriter,
}

impl Keeper {
    pub(super) fn start(program: PathBuf) -> io::Result<(Self, tokio::process::Child)> {
        let (stdin, notes) = io::pipe()?;
        // It outlives us, so it must not hold the host's pipes open, nor our folder in use.
        let mut command = Command::new(&program);
        command.arg("keeper").stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
        Ok((Self { program, notes }, command.spawn()?))
    }

    pub(super) fn tell(&self, note: &Note) {
        let line = serde_json::to_string(note).map_err(io::Error::from);
        if let Err(error) = line.and_then(|line| (&self.notes).write_all((line + "\n").as_bytes())) {
            tracing::warn!("cannot reach the keeper ({error}); children may outlive this bridge");
        }
    }

    /// Ends one family now, by way of a keeper of its own.
    async fn end(&self, family: &Family) -> io::Result<()> {
        let (keeper, mut process) = Self::start(self.program.clone())?;
        keeper.tell(&Note::Watch(family.clone()));
        drop(keeper);
        if !process.wait().await?.success() {
            return Err(io::Error::other("it failed"));
        }
        self.tell(&Note::Forget(family.leader));
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Child {
    /// What the log calls it.
    name: String,
    process: tokio::process::Child,
    family: Family,
    keeper: Arc<Keeper>,
    stderr: Option<BufReader<ChildStderr>>,
    partial_line: Vec<u8>,
    last_lines: VecDeque<String>,
}

impl Child {
    /// Starts a child whose descendants end with it.
    pub(super) fn start(name: &str, mut command: Command, keeper: &Arc<Keeper>) -> io::Result<Self> {
        let mark = format!("{:016x}", fastrand::u64(..));
        command.env(MARK_VARIABLE, &mark).stdin(Stdio::piped()).stdout(Stdio::piped());
        Self::spawn(name, command, Some(mark), keeper)
    }

    /// Starts a child that speaks on a socket, and whose descendants are the user's.
    pub(super) fn start_alone(name: &str, mut command: Command, keeper: &Arc<Keeper>) -> io::Result<Self> {
        command.env_remove(MARK_VARIABLE).stdin(Stdio::null()).stdout(Stdio::null());
        Self::spawn(name, command, None, keeper)
    }

    fn spawn(
        name: &str,
        mut command: Command,
        mark: Option<String>,
        keeper: &Arc<Keeper>,
    ) -> io::Result<Self> {
        let mut process = command.stderr(Stdio::piped()).process_group(0).spawn()?;
        let family = Family { leader: process.id().ok_or(io::ErrorKind::NotFound)?, mark };
        keeper.tell(&Note::Watch(family.clone()));
        Ok(Self {
            name: name.into(),
            stderr: process.stderr.take().map(BufReader::new),
            process,
            family,
            keeper: keeper.clone(),
            partial_line: Vec::new(),
            last_lines: VecDeque::new(),
        })
    }

    pub(super) fn pid(&self) -> u32 {
        self.family.leader
    }

    pub(super) fn pipes(&mut self) -> io::Result<(Input, Output)> {
        let pipes = self.process.stdout.take().zip(self.process.stdin.take());
        let (stdout, stdin) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((wire::pipe::input(stdout), wire::pipe::output(stdin)))
    }

    /// Logs its stderr until it exits. Safe to cancel.
    pub(super) async fn exited(&mut self) -> Option<ExitStatus> {
        loop {
            tokio::select! {
                status = self.process.wait() => return status.ok(),
                Some(line) = next_line(&mut self.stderr, &mut self.partial_line) => self.log(line),
            }
        }
    }

    /// Gives it `patience` to exit by itself, ends it and its family, and says how it went.
    pub(super) async fn end(mut self, patience: Duration) -> Exit {
        let status = timeout(patience, self.exited()).await.ok().flatten();
        if let Err(error) = self.keeper.end(&self.family).await {
            tracing::warn!(
                "cannot use a keeper ({error}); what {} started will run until the bridge ends",
                self.name
            );
        }
        // This reaps it. It has only to be killed if the keeper failed.
        let _ = timeout(LAST_WORDS, self.process.kill()).await;
        let rest = async {
            while let Some(line) = next_line(&mut self.stderr, &mut self.partial_line).await {
                self.log(line);
            }
        };
        // An app that it opened may hold its stderr for good.
        let _ = timeout(LAST_WORDS, rest).await;
        let cause = match status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => format!("exited with status {code}"),
            Some((_, Some(signal))) => format!("was killed by signal {signal}"),
            _ => "closed its connection".into(),
        };
        Exit { cause, stderr: self.last_lines.into() }
    }

    fn log(&mut self, line: String) {
        if line.is_empty() {
            return;
        }
        tracing::info!("{}: {line}", self.name);
        if self.last_lines.len() == KEPT_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(home::text::one_line(&line).into_owned());
    }
}

/// A longer line comes in pieces. Safe to cancel, since `partial` keeps what has been read.
async fn next_line(stderr: &mut Option<BufReader<ChildStderr>>, partial: &mut Vec<u8>) -> Option<String> {
    let room = LONGEST_LINE.saturating_sub(partial.len() as u64);
    let read = stderr.as_mut()?.take(room).read_until(b'\n', partial).await;
    if read.is_err() || partial.is_empty() {
        *stderr = None;
        return None;
    }
    Some(String::from_utf8_lossy(&std::mem::take(partial)).trim_end().into())
}
