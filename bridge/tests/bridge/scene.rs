//! A host, the bridge, an agent and its servers, as real processes.

use std::ops::Deref;

use rig::{Agent, Call, Home, Host, McpServer, Step, Tool, Turn};
use serde_json::{Value, json};

/// A bridge before a scripted agent, with one session that has the misbehaving server `tiny`.
pub(crate) struct Scene {
    pub(crate) host: Host,
    pub(crate) session: String,
    pub(crate) home: Home,
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self::of(Home::new(), &Agent::claude(), &[])
    }

    pub(crate) fn of(home: Home, agent: &Agent, flags: &[&str]) -> Self {
        Self::serving(home, agent, flags, &McpServer::default())
    }

    pub(crate) fn serving(home: Home, agent: &Agent, flags: &[&str], server: &McpServer) -> Self {
        let mut bridge = home.bridge();
        let host =
            Host::start(bridge.args(["--desktop", "off"]).args(flags).arg("--").args(agent.argv(&home)));
        let session = host.new_session(&home.work(), &[server.entry("tiny", &home)]);
        Self { host, session, home }
    }

    #[track_caller]
    pub(crate) fn play(&self, steps: &[Step]) -> Turn {
        self.host.play(&self.session, steps)
    }

    /// A turn of one call, which must end once.
    #[track_caller]
    pub(crate) fn use_tool(&self, tool: Tool) -> Call {
        let turn = self.play(&[tool.into()]);
        assert_eq!(turn.stop_reason(), "end_turn");
        let call = turn.calls().remove(0);
        assert_eq!(call.endings.len(), 1, "{call:?}");
        call
    }

    /// What the agent says of itself and of the session.
    #[track_caller]
    pub(crate) fn report(&self) -> Value {
        let turn = self.play(&[Step::Report]);
        assert_eq!(turn.stop_reason(), "end_turn");
        serde_json::from_str(&turn.text()).unwrap()
    }

    /// What `tiny` says of itself.
    #[track_caller]
    pub(crate) fn about_server(&self) -> Value {
        let call = self.use_tool(tiny("about"));
        serde_json::from_str(&call.output).unwrap_or_else(|_| panic!("{call:?}"))
    }

    /// The first audit record that has these members.
    pub(crate) fn audited(&self, members: &Value) -> Value {
        let fits =
            |record: &Value| members.as_object().unwrap().iter().all(|(key, value)| record[key] == *value);
        rig::wait_for("an audit record", || self.home.audit().into_iter().find(fits))
    }
}

impl Deref for Scene {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

pub(crate) fn configured(toml: &str) -> Home {
    let home = Home::new();
    home.configure(toml);
    home
}

pub(crate) fn tiny(tool: &str) -> Tool {
    Tool::mcp("tiny", tool, json!({}))
}

pub(crate) fn pid(about: &Value) -> u32 {
    serde_json::from_value(about["pid"].clone()).unwrap()
}

#[track_caller]
pub(crate) fn error_of(response: &Value) -> &str {
    response["error"]["message"].as_str().unwrap_or_else(|| panic!("no error in {response}"))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
