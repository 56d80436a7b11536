//! Running, finding and signalling processes.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde::{Deserialize, Serialize};

/// Runs a command that must succeed, and gives its stdout.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program:?} failed ({}):\n{stdout}{stderr}", output.status);
    stdout
}

/// Whether the process was there to receive the signal.
pub fn signal(pid: u32, signal: Signal) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw).expect("the id of a single process");
    kill_process(pid, signal).is_ok()
}

/// Lets a process run only in short bursts during `work`, as a machine under heavy load does.
pub fn starving(pid: u32, longest_stop_ms: u64, work: impl FnOnce() + Send) {
    let mut random = fastrand::Rng::with_seed(1);
    std::thread::scope(|scope| {
        let work = scope.spawn(work);
        while !work.is_finished() {
            signal(pid, Signal::STOP);
            std::thread::sleep(Duration::from_millis(random.u64(..longest_stop_ms)));
            signal(pid, Signal::CONT);
            std::thread::sleep(Duration::from_micros(random.u64(..4000)));
        }
    });
}

/// A zombie counts as gone.
pub fn is_alive(pid: u32) -> bool {
    find(pid).is_some()
}

/// A live process.
#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub resident_kb: u64,
    pub command: String,
}

impl Process {
    /// Whether its command line starts with this program.
    pub fn runs(&self, program: &Path) -> bool {
        self.command
            .strip_prefix(&*program.to_string_lossy())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    }
}

pub fn find(pid: u32) -> Option<Process> {
    list(&["-p", &pid.to_string()]).pop()
}

/// This user's processes whose command line or environment holds `text`.
pub(crate) fn mentioning(text: &str) -> Vec<Process> {
    let show_environment = if cfg!(target_os = "macos") { "-xE" } else { "xe" };
    let found = list(&[show_environment]).into_iter().filter(|process| process.command.contains(text));
    let pids: Vec<_> = found.map(|process| process.pid.to_string()).collect();
    // Listed again, so that no environment ends up in a test's output.
    if pids.is_empty() { Vec::new() } else { list(&["-p", &pids.join(",")]) }
}

fn list(selection: &[&str]) -> Vec<Process> {
    let mut ps = Command::new("ps");
    ps.args(selection).args(["-ww", "-o", "pid=,ppid=,rss=,stat=,command="]).stdin(Stdio::null());
    let output = ps.output().expect("ps is installed");
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect()
}

fn parse(line: &str) -> Option<Process> {
    let mut fields = line.split_whitespace();
    let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let resident_kb = fields.next()?.parse().ok()?;
    let is_zombie = fields.next()?.starts_with('Z');
    (!is_zombie).then(|| Process { pid, parent, resident_kb, command: fields.collect::<Vec<_>>().join(" ") })
}

/// A process that is hard to be rid of: it ignores SIGTERM, SIGHUP and SIGINT, and holds none of our pipes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Stubborn {
    Child,
    /// Behind a launcher that does obey SIGTERM, as `npx` does.
    Grandchild,
    /// As Claude's shell commands are.
    InOwnSession,
}

impl Stubborn {
    /// Gives its pid, once it is deaf to signals.
    pub(crate) fn start(self) -> u32 {
        const DEAF: &str = r#"trap "" TERM HUP INT; echo $$; exec sleep 3600"#;
        let mut command = Command::new("sh");
        match self {
            Self::Child => command.args(["-c", DEAF]),
            Self::Grandchild => command.args(["-c", r#"sh -c "$0" & wait"#, DEAF]),
            Self::InOwnSession => in_own_session(command.args(["-c", DEAF])),
        };
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let stdout = command.spawn().expect("sh starts").stdout.expect("piped");
        BufReader::new(stdout).lines().find_map(|line| line.ok()?.parse().ok()).expect("it prints its pid")
    }
}

#[expect(unsafe_code)]
pub fn in_own_session(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is a bare system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}

/// Lets the child run on without ever becoming a zombie, and gives its pid.
pub(crate) fn reap(mut child: Child) -> u32 {
    let pid = child.id();
    std::thread::spawn(move || child.wait());
    pid
}
