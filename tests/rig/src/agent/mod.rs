//! An ACP agent that plays the [`script`] in its prompt. To a prompt without one it says `heard: PROMPT`.

mod call;
mod connection;
mod requests;
mod script;
mod servers;
mod session;
mod turn;

use std::path::PathBuf;

pub use script::{Step, Tool, script};
use serde::{Deserialize, Serialize};
pub use servers::server_command;

use crate::{Era, Heard, Home, binary, journal};

const JOURNAL: &str = "agent.jsonl";

/// How the scripted agent behaves, whatever its script.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Agent {
    pub dialect: Dialect,
    /// The MCP era that it tries first. As Claude does, it falls back on the handshake.
    pub era: Era,
    /// It offers no `session/load`, `resume`, `fork` or `close`.
    pub forgetful: bool,
    /// Methods that it never answers.
    pub ignores: Vec<String>,
    /// Methods that fail with these error codes, each entry once.
    pub fails: Vec<(String, i64)>,
    /// What it plays when a prompt has no script.
    pub default_script: Option<Vec<Step>>,
    /// Where it keeps its sessions and what it heard. [`argv`](Self::argv) sets it.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub enum Dialect {
    /// Tool frames carry Claude's names and ids, under the scripted agent's own name.
    #[default]
    Named,
    /// It also gives Claude's name as its own, and opens sessions in mode `auto`.
    Claude,
    /// As opencode: titles alone, `in_progress` at once, and no tool-use id in MCP calls.
    Nameless,
}

impl Agent {
    pub fn claude() -> Self {
        Self { dialect: Dialect::Claude, era: Era::Stateless, ..Self::default() }
    }

    pub fn nameless() -> Self {
        Self { dialect: Dialect::Nameless, ..Self::default() }
    }

    pub fn argv(&self, home: &Home) -> Vec<String> {
        binary::rig_argv("agent", &Self { folder: Some(home.scratch("")), ..self.clone() })
    }

    /// All that this home's scripted agents have read so far.
    pub fn heard(home: &Home) -> Vec<Heard> {
        journal::read(&home.scratch(JOURNAL))
    }

    /// The agent's own side.
    pub fn main(self) {
        let frames = journal::listen(self.folder.as_ref().map(|folder| folder.join(JOURNAL)).as_deref());
        let connection = connection::Connection::new(self);
        frames.for_each(|frame| connection.receive(frame));
    }
}
