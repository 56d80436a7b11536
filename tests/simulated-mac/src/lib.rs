//! The real desktop server and the real macOS back end, run on the simulator.
//!
//! ```ignore
//! let mac = Mac::new();
//! let agent = mac.connect();
//! agent.open("Calculator");
//! mac.apply(Happening::PressReturns("Calculator".into(), -25200));
//! agent.ok("click_and_traverse", json!({"element": "7"}));
//! assert_eq!(mac.value("Calculator/display"), "7");
//! agent.finish(); // fails on any leak, over-release or key left down
//! ```
#![cfg(target_os = "linux")]

pub mod server;

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub use macos_sim::{Change, Cue, Happening, Layout, PASSWORD, Report, Trust, pid_of};
use rig::{Home, McpClient, ToolResult};
use serde_json::{Value, json};

use server::Farewell;

/// A Mac whose user has consented.
pub struct Mac {
    pub home: Home,
    folder: PathBuf,
}

impl Mac {
    #[expect(clippy::new_without_default, reason = "it starts a process")]
    pub fn new() -> Self {
        let mut home = Home::new();
        let folder = home.scratch("mac");
        fs::create_dir(&folder).expect("the scratch folder is writable");
        home.set_env(server::FOLDER_VARIABLE, &folder);
        home.consent("");
        Self { home, folder }
    }

    /// Sets the pace of the permission poll and its retries.
    pub fn polling_every(mut self, interval: Duration) -> Self {
        self.home.set_env(server::POLL_VARIABLE, interval.as_millis().to_string());
        self
    }

    /// What each process finds from now on, a re-executed one included.
    pub fn at_boot(&self, happenings: &[Happening]) {
        fs::write(self.folder.join(server::AT_BOOT), json!(happenings).to_string())
            .expect("the folder is writable");
    }

    /// `mcp-server-macos-use`, on this Mac.
    pub fn command(&self) -> Command {
        self.home.command(rig::binary::named("simulated-mac-server"))
    }

    /// Starts a server on stdio.
    pub fn connect(&self) -> Agent<'_> {
        Agent { mac: self, client: McpClient::start(&mut self.command()) }
    }

    /// Makes something happen under the running server.
    pub fn apply(&self, happening: Happening) {
        if let Happening::Trust(trust) = happening {
            self.at_boot(&[Happening::Trust(trust.in_a_new_process())]);
        }
        self.exchange(&[happening]);
    }

    /// Makes these happen the next time that the cue comes.
    pub fn at(&self, cue: Cue, happenings: impl Into<Vec<Happening>>) {
        self.apply(Happening::After(1, cue, happenings.into()));
    }

    pub fn report(&self) -> Report {
        self.exchange(&[])
    }

    /// What the view with this `App/tag` holds, according to its app.
    #[track_caller]
    pub fn value(&self, view: &str) -> String {
        self.report().values.remove(view).unwrap_or_else(|| panic!("there is no view {view}"))
    }

    /// How often an app's own code has handled this `App: tag`.
    pub fn times_handled(&self, what: &str) -> usize {
        self.report().handled.iter().filter(|handled| *handled == what).count()
    }

    /// The last report of a server that has exited, which must have left nothing behind.
    #[track_caller]
    pub fn expect_clean_exit(&self) -> Report {
        let farewell = fs::read(self.folder.join(server::AT_EXIT)).expect("the server exited in good order");
        let Farewell { report, leaks } = serde_json::from_slice(&farewell).expect("a farewell");
        assert_eq!(report.faults, [""; 0], "the C interfaces were misused");
        assert_eq!(leaks, [""; 0], "objects were leaked");
        assert_eq!((report.held, report.power_assertions), (0, 0), "keys or power assertions are still held");
        report
    }

    /// Sends `happenings` once: a server that re-executes before its reply must not get them again.
    fn exchange(&self, mut happenings: &[Happening]) -> Report {
        rig::wait_for("the simulator's report", || {
            let mut stream = UnixStream::connect(self.folder.join(server::CONTROL_SOCKET)).ok()?;
            writeln!(stream, "{}", json!(happenings)).ok()?;
            happenings = &[];
            serde_json::from_reader(std::io::BufReader::new(stream)).ok()
        })
    }
}

/// An MCP client that names tools without their prefix.
pub struct Agent<'a> {
    mac: &'a Mac,
    pub client: McpClient,
}

impl Agent<'_> {
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.client.tool(&format!("macos-use_{tool}"), arguments)
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).ok()
    }

    #[track_caller]
    pub fn error(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).error()
    }

    #[track_caller]
    pub fn open(&self, app: &str) -> String {
        self.ok("open_application_and_traverse", json!({"identifier": app}))
    }

    #[track_caller]
    pub fn click(&self, element: &str) -> String {
        self.ok("click_and_traverse", json!({"element": element}))
    }

    /// Hangs up, and checks that the server leaves nothing behind.
    #[track_caller]
    pub fn finish(self) -> Report {
        self.client.close();
        assert!(self.client.wait_for_exit().success(), "{}", self.client.last_words());
        self.mac.expect_clean_exit()
    }
}

/// The AX messages that a click and its diff cost in a window of 500 elements, whose app announces
/// the change in good time. An event that came late would cost one more reading of the window.
pub fn messages_for_a_click() -> usize {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Switchboard");
    mac.apply(Happening::NotifiesFirst("Switchboard".into()));
    mac.apply(Happening::ResetCounts);
    let diff = agent.click("Mute 59");
    let report = mac.report();
    assert!(diff.starts_with("changed") && diff.contains("59\" now checked"), "{diff}");
    assert!(report.elements_read >= 500, "only {} elements were read", report.elements_read);
    agent.finish();
    report.messages.values().sum()
}
