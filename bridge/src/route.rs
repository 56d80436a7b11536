//! Which servers a session gets, and the entries that send the agent to them by way of a relay.

use std::hash::BuildHasher;
use std::path::PathBuf;

use home::mcp_servers::Server;
use home::tool_name::DESKTOP_SERVER;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::Profile;
use crate::options::{Desktop, Options};

/// One session's way to one server.
#[derive(Debug, Hash)]
pub(crate) struct Route {
    pub(crate) name: String,
    pub(crate) launch: Launch,
    pub(crate) cwd: PathBuf,
}

#[derive(Debug, Hash)]
pub(crate) enum Launch {
    Program(Program),
    /// A front end's server.
    Socket(PathBuf),
    Desktop,
}

/// ACP's entry for a server on stdio.
#[derive(Debug, Hash, Deserialize)]
pub(crate) struct Program {
    pub(crate) command: PathBuf,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    #[serde(default)]
    pub(crate) env: Vec<Variable>,
}

#[derive(Debug, Hash, Deserialize)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) value: String,
}

/// How the agent starts a relay.
#[derive(Debug, Clone, Default)]
pub(crate) struct RelayCommand {
    pub(crate) program: String,
    pub(crate) socket: String,
}

/// A session's servers, as they are gathered. Of two with one name, the first stays.
pub(crate) struct Roster<'a> {
    relay: &'a RelayCommand,
    session: u64,
    cwd: PathBuf,
    /// What the agent is told.
    pub(crate) entries: Vec<Value>,
    /// By token.
    pub(crate) routes: Vec<(String, Route)>,
}

impl<'a> Roster<'a> {
    pub(crate) fn new(relay: &'a RelayCommand, session: u64, cwd: PathBuf) -> Self {
        Self { relay, session, cwd, entries: Vec::new(), routes: Vec::new() }
    }

    pub(crate) fn add_hosts(&mut self, entries: &Value) {
        entries.as_array().into_iter().flatten().for_each(|entry| self.add(entry.clone()));
    }

    pub(crate) fn add_users(&mut self, servers: &[Server], agent: &Profile) {
        for server in servers {
            let entry = server.to_acp();
            match entry["type"].as_str().filter(|transport| !agent.speaks(transport)) {
                Some(transport) => {
                    tracing::warn!(
                        "skipping the MCP server `{}`: the agent takes none over {transport}",
                        server.name
                    );
                }
                None if self.has(&server.name) => {}
                None => self.add(entry),
            }
        }
    }

    pub(crate) fn add_ours(&mut self, options: &Options) {
        for server in &options.servers {
            self.relay(&server.name, Launch::Socket(server.socket.clone()));
        }
        if options.desktop != Desktop::Off {
            self.relay(DESKTOP_SERVER, Launch::Desktop);
        }
    }

    fn add(&mut self, entry: Value) {
        let on_stdio = entry["type"].is_null() || entry["type"] == "stdio";
        match (entry["name"].as_str(), Program::deserialize(&entry)) {
            (Some(name), Ok(program)) if on_stdio => self.relay(name, Launch::Program(program)),
            _ => self.entries.push(entry),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry["name"] == name)
    }

    fn relay(&mut self, name: &str, launch: Launch) {
        if self.has(name) {
            return;
        }
        let route = Route { name: name.into(), launch, cwd: self.cwd.clone() };
        // Claude rebuilds a live session exactly when its entries change, so the token follows the route.
        let token = format!("{}-{:x}", self.session, FxBuildHasher.hash_one(&route));
        let RelayCommand { program, socket } = self.relay;
        self.entries
            .push(json!({ "name": name, "command": program, "args": ["relay", socket, token], "env": [] }));
        self.routes.push((token, route));
    }
}
