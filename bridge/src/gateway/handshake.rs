//! What the agent says only once in the handshake era, and a restarted server must be told again.

use bytes::Bytes;
use serde_json::{Value, json};
use wire::Id;

use super::{MOST_OPEN_REQUESTS, mcp};
use crate::acp;

/// The one revision in which a line may hold several messages.
const BATCHING_VERSION: &str = "2025-03-26";

#[derive(Debug)]
pub(super) struct Handshake {
    params: Value,
    /// The lists whose changes the agent was promised news of.
    changing: Vec<&'static str>,
    pub(super) allows_batches: bool,
    log_level: Option<String>,
    subscriptions: Vec<String>,
}

/// A request whose effect lasts as long as the server does.
#[derive(Debug)]
pub(super) enum Setting {
    LogLevel(String),
    Subscribe(String),
    Unsubscribe(String),
}

impl Setting {
    pub(super) fn of(method: &str, params: &mcp::Params<'_>) -> Option<Self> {
        match method {
            "logging/setLevel" => acp::read(params.level).map(Self::LogLevel),
            "resources/subscribe" => acp::read(params.uri).map(Self::Subscribe),
            "resources/unsubscribe" => acp::read(params.uri).map(Self::Unsubscribe),
            _ => None,
        }
    }
}

impl Handshake {
    /// From the params of `initialize`, and the result that the agent got.
    pub(super) fn new(params: Value, result: &Value) -> Self {
        let changes = |list: &&str| result["capabilities"][*list]["listChanged"] == true;
        Self {
            params,
            changing: ["tools", "prompts", "resources"].into_iter().filter(changes).collect(),
            allows_batches: result["protocolVersion"] == BATCHING_VERSION,
            log_level: None,
            subscriptions: Vec::new(),
        }
    }

    /// Notes a setting that the server has accepted.
    pub(super) fn remember(&mut self, setting: Setting) {
        match setting {
            Setting::LogLevel(level) => self.log_level = Some(level),
            Setting::Subscribe(uri) => {
                if !self.subscriptions.contains(&uri) && self.subscriptions.len() < MOST_OPEN_REQUESTS {
                    self.subscriptions.push(uri);
                }
            }
            Setting::Unsubscribe(uri) => self.subscriptions.retain(|other| *other != uri),
        }
    }

    pub(super) fn opening(&self, id: &Id) -> Bytes {
        wire::request(id, "initialize", self.params.clone())
    }

    /// For a server that has answered the opening. Nobody waits for its answers to these.
    pub(super) fn rest(&self) -> impl Iterator<Item = Bytes> {
        let level = self.log_level.iter().map(|level| ("logging/setLevel", json!({ "level": level })));
        let uris = self.subscriptions.iter().map(|uri| ("resources/subscribe", json!({ "uri": uri })));
        let settings = level.chain(uris).enumerate().map(|(number, (method, params))| {
            wire::request(&Id::Text(format!("deskhand-setting-{number}")), method, params)
        });
        [mcp::notification("notifications/initialized")].into_iter().chain(settings)
    }

    /// For the agent, whose lists came from another server than this one.
    pub(super) fn changes(&self) -> impl Iterator<Item = Bytes> {
        self.changing.iter().map(|list| mcp::notification(&format!("notifications/{list}/list_changed")))
    }
}
