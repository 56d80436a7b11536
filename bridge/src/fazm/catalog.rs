//! The MCP servers and the models that the app shows. Each list is sent when it changes.

use std::path::PathBuf;

use home::Home;
use home::mcp_servers::{Server, Transport, read_if_present};
use serde_json::{Value, json};

use super::outbound::{App, Outbound};
use crate::agents::models::{Model, Models};
use crate::options::{Desktop, Options};

pub(super) struct Catalog {
    built_in: Vec<String>,
    /// The app's own list, which reaches the agent as a host's servers do.
    apps_file: PathBuf,
    /// The list that the bridge adds by itself.
    bridges_file: PathBuf,
    sent_servers: Option<Vec<Value>>,
    sent_models: Vec<Model>,
}

impl Catalog {
    pub(super) fn new(home: &Home, options: &Options) -> Self {
        let desktop = (options.desktop != Desktop::Off).then(|| home::tool_name::DESKTOP_SERVER.into());
        Self {
            built_in: options.servers.iter().map(|server| server.name.clone()).chain(desktop).collect(),
            apps_file: home::expand_tilde("~/.fazm/mcp-servers.json".as_ref()),
            bridges_file: options.mcp_config.clone().unwrap_or_else(|| home.mcp_servers_file()),
            sent_servers: None,
            sent_models: Vec::new(),
        }
    }

    /// The app's servers as they are now, for a session that is about to open.
    pub(super) fn servers(&mut self, app: &mut App) -> Vec<Value> {
        let own = read_if_present(&self.apps_file).inspect_err(|error| tracing::warn!("ignoring {error}"));
        let (own, added) = (own.unwrap_or_default(), read_if_present(&self.bridges_file).unwrap_or_default());
        let added = added.iter().filter(|server| own.iter().all(|own| own.name != server.name));
        let users: Vec<_> = own.iter().chain(added).collect();
        let built_in = self.built_in.iter().filter(|name| users.iter().all(|server| server.name != **name));
        let built_in = built_in.map(|name| json!({ "name": name, "command": "", "builtin": true }));
        let servers: Vec<_> = built_in.chain(users.iter().map(|server| describe(server))).collect();
        if self.sent_servers.as_ref() != Some(&servers) {
            app.announce(Outbound::McpServersAvailable { servers: self.sent_servers.insert(servers) });
        }
        own.iter().map(Server::to_acp).collect()
    }

    pub(super) fn note_models(&mut self, app: &mut App, models: &Models) {
        let models: Vec<_> = models.list.iter().filter(|model| model.id != "default").cloned().collect();
        if !models.is_empty() && models != self.sent_models {
            self.sent_models = models;
            app.announce(Outbound::ModelsAvailable { models: &self.sent_models });
        }
    }
}

fn describe(server: &Server) -> Value {
    let command = match &server.transport {
        Transport::Stdio { command, .. } => command.to_string_lossy(),
        Transport::Http { url, .. } | Transport::Sse { url, .. } => url.into(),
    };
    json!({ "name": server.name, "command": command, "builtin": false })
}
