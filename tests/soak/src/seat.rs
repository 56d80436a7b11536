//! One host on the daemon, with its own agent.

use std::collections::HashSet;

use rig::{Agent, Begun, Desktop, Host, McpServer, Step, Tool, Turn, binary, script};
use serde_json::{Value, json};

pub(crate) const SEATS: usize = 4;
const TOOL_LIMIT_SECONDS: &str = "5";

pub(crate) struct Seat {
    host: Host,
    session: String,
    /// The last argument of its agent's command line.
    tag: String,
}

impl Seat {
    pub(crate) fn take(desktop: &Desktop, number: usize) -> Self {
        let tag = format!("seat-{number}");
        let agent = if number.is_multiple_of(2) { Agent::claude() } else { Agent::nameless() };
        let mut connect = desktop.bridge();
        connect.args(["connect", "--"]).args(agent.argv(desktop)).arg(&tag);
        let host = Host::start(connect.env("FAZM_TOOL_TIMEOUT_SECONDS", TOOL_LIMIT_SECONDS));
        let session = host.new_session(&desktop.work(), &[McpServer::default().entry("tiny", desktop)]);
        Self { host, session, tag }
    }

    pub(crate) fn host_pid(&self) -> u32 {
        self.host.pid()
    }

    pub(crate) fn agent_pid(&self, desktop: &Desktop) -> Option<u32> {
        let mut agents = desktop.running(&binary::rig()).into_iter();
        agents.find(|process| process.command.ends_with(&self.tag)).map(|process| process.pid)
    }

    /// The turn's first call presses its own button in the browser.
    pub(crate) fn begin(&self, turn: usize, browser: u32, calculator: u32) -> Begun {
        let click =
            |arguments: Value| Tool::mcp("macos-use", "macos-use_click_and_traverse", arguments).ask();
        let key = ["7", "AC", "4", "AC", "1"][turn % 5];
        let calls = [
            click(json!({"pid": browser, "element": format!("Turn {turn}."), "role": "Button"})),
            Tool::mcp("tiny", "hang", json!({"seconds": 0.03})),
            click(json!({"pid": calculator, "element": key})),
        ];
        self.host.begin(&self.session, &script(&calls.map(Step::from)))
    }

    pub(crate) fn finish(&self, begun: &Begun) -> Turn {
        let turn = self.host.finish(begun);
        for call in turn.calls() {
            assert_eq!(call.endings.len(), 1, "a call must end once: {call:?}\n{}", self.host.last_words());
        }
        turn
    }

    /// Hangs up, and checks that no request was ever answered twice.
    pub(crate) fn leave(&self) {
        self.host.close();
        self.host.wait_for_eof();
        let mut answered = HashSet::new();
        for response in self.host.frames().iter().filter(|frame| frame["method"].is_null()) {
            // A host that was killed may have been cut off in the middle of a line.
            assert!(response.is_string() || answered.insert(&response["id"]), "answered twice: {response}");
        }
    }
}
