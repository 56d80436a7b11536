//! Runs `acp-bridge` as a person or an app would, and reads what came of it.

use std::process::{Command, Stdio};

use rig::{Agent, Home, process};
use serde_json::Value;

/// Tests leave the real machine's sleep alone.
pub(crate) const CONFIG: &str = "[desktop]\nkeep_awake = false\n";

pub(crate) fn new_home() -> Home {
    let home = Home::new();
    home.configure(CONFIG);
    home
}

/// `acp-bridge ARGS`, with the scripted agent and no desktop.
pub(crate) fn bridge(home: &Home, args: &[&str]) -> Command {
    bridge_with(home, args, &Agent::claude())
}

pub(crate) fn bridge_with(home: &Home, args: &[&str], agent: &Agent) -> Command {
    let mut command = home.bridge();
    command.args(args).args(["--desktop", "off", "--"]).args(agent.argv(home));
    command
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.stderr(Stdio::piped()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub(crate) fn assert(&self, code: i32, on_stderr: &str) {
        assert!(
            self.code == code && self.stderr.contains(on_stderr),
            "expected {code}, {on_stderr:?}: {self:#?}"
        );
    }

    pub(crate) fn last_json(&self) -> Value {
        serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap()
    }
}

/// What `status --json` lists.
pub(crate) fn status(home: &Home) -> Vec<Value> {
    serde_json::from_str(&process::output(home.bridge().args(["status", "--json"]))).unwrap()
}

/// The parameters of each call of `method` that the scripted agents got.
pub(crate) fn heard(home: &Home, method: &str) -> Vec<Value> {
    let calls = Agent::heard(home).into_iter().filter(|heard| heard.frame["method"] == method);
    calls.map(|mut heard| heard.frame["params"].take()).collect()
}

/// Adds the rig's misbehaving MCP server, as `tiny`, to a list of servers.
pub(crate) fn add_tiny_server(home: &Home, file: &str) {
    let argv = rig::McpServer::default().argv("tiny", home);
    home.write(file, serde_json::json!({"tiny": {"command": argv[0], "args": argv[1..]}}).to_string());
}
