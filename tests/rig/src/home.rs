//! A throw-away user.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::janitor::{self, Janitor};
use crate::overtime::{self, Overtime};
use crate::process::{Process, reap};
use crate::{Peer, binary, journal};

/// A temporary home folder, and the environment of its user. Dropping it ends that user's processes.
pub struct Home {
    root: PathBuf,
    environment: BTreeMap<String, OsString>,
    _overtime: Overtime,
    pub(crate) janitor: Janitor,
}

impl Home {
    #[expect(clippy::new_without_default, reason = "it starts a process")]
    pub fn new() -> Self {
        Self::lasting(overtime::LIMIT)
    }

    /// After `limit`, its processes are killed and the test fails.
    pub fn lasting(limit: Duration) -> Self {
        // macOS's own temporary folder is too long for the paths of sockets.
        let root = tempfile::Builder::new().prefix("deskhand-").tempdir_in("/tmp").expect("/tmp is writable");
        let root = root.keep().canonicalize().expect("the folder exists");
        let (janitor, _overtime) = (Janitor::start(&root), Overtime::watch(&root, limit));
        let mut home = Self { janitor, _overtime, environment: BTreeMap::new(), root };
        for (variable, folder) in [("HOME", "home"), ("TMPDIR", "tmp"), ("XDG_RUNTIME_DIR", "run")] {
            home.set_env(variable, private_folder(home.root.join(folder)));
        }
        private_folder(home.work());
        home.set_env("PATH", env::var_os("PATH").unwrap_or_default());
        home.set_env("LANG", "C.UTF-8");
        home
    }

    /// `$HOME`.
    pub fn path(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The folder in which commands start.
    pub fn work(&self) -> PathBuf {
        self.path().join("work")
    }

    /// Deskhand's folder. It does not exist until something is written to it.
    pub fn deskhand(&self) -> PathBuf {
        self.path().join(".deskhand")
    }

    /// A place outside `$HOME` and `$TMPDIR`, for the test's own files.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a file, given relative to `$HOME`, along with its folders.
    pub fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(file);
        private_folder(path.parent().expect("a file has a folder").to_owned());
        fs::write(&path, content).expect("the home is writable");
        path
    }

    /// Replaces `config.toml`.
    pub fn configure(&self, toml: &str) {
        self.write(".deskhand/config.toml", toml);
    }

    /// Replaces `config.toml` with the consent to work the desktop, followed by `more`.
    pub fn consent(&self, more: &str) {
        self.configure(&format!("[features]\ngui_automation = true\n{more}"));
    }

    /// The entries of the audit log.
    pub fn audit(&self) -> Vec<Value> {
        journal::read(&self.deskhand().join("audit.jsonl"))
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.environment.insert(variable.to_owned(), value.as_ref().to_owned());
    }

    pub fn env(&self, variable: &str) -> Option<&OsStr> {
        self.environment.get(variable).map(OsString::as_os_str)
    }

    /// A command that runs as this user, with nothing of the caller's environment but `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(self.work());
        command
    }

    /// `acp-bridge`. Unless it is given `--desktop off`, call [`binary::server`] too.
    pub fn bridge(&self) -> Command {
        self.command(binary::bridge())
    }

    /// `mcp-server-macos-use`.
    pub fn server(&self) -> Command {
        self.command(binary::server())
    }

    /// Where `mcp-server-macos-use serve` listens.
    pub fn desktop_socket(&self) -> PathBuf {
        self.deskhand().join("run/desktop.sock")
    }

    /// Starts `mcp-server-macos-use serve`, and gives its pid once it listens.
    pub fn start_service(&self) -> u32 {
        self.serve(self.server(), &self.desktop_socket())
    }

    /// Starts `acp-bridge serve`, and gives its pid once it listens.
    pub fn start_daemon(&self) -> u32 {
        self.serve(self.bridge(), &self.deskhand().join("run/daemon.sock"))
    }

    fn serve(&self, mut program: Command, socket: &Path) -> u32 {
        let pid = self.spawn(program.arg("serve"));
        Peer::connect(socket);
        pid
    }

    /// Starts a command in the background, with its output in the [`log`](Self::log), and gives its pid.
    pub fn spawn(&self, command: &mut Command) -> u32 {
        reap(self.detach(command.stdout(self.log_file())))
    }

    pub(crate) fn detach(&self, command: &mut Command) -> Child {
        let started = command.stdin(Stdio::null()).stderr(self.log_file()).process_group(0).spawn();
        let program = command.get_program();
        started.unwrap_or_else(|error| {
            panic!("cannot start {program:?} (see `scripts/install --help`): {error}")
        })
    }

    fn log_file(&self) -> File {
        File::options().create(true).append(true).open(self.scratch("background.log")).expect("the log opens")
    }

    /// What the commands in the background have printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.scratch("background.log")).unwrap_or_default()).into_owned()
    }

    /// This user's live processes, however they were detached.
    pub fn processes(&self) -> Vec<Process> {
        janitor::residents(&self.root)
    }

    /// Those of them that run one program.
    pub fn running(&self, program: &Path) -> Vec<Process> {
        self.processes().into_iter().filter(|process| process.runs(program)).collect()
    }
}

fn private_folder(path: PathBuf) -> PathBuf {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&path).expect("the home is writable");
    path
}
