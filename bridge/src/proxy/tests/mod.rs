//! The proxy on a virtual clock. A [`Sim`] plays the driver, and the tests play every peer.

mod clocks;
mod interleavings;
mod mcp;
mod permissions;
mod recovery;
mod sessions;
mod traces;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use home::Config;
use home::mcp_servers::Server;
use serde_json::{Value, json};

use super::{Proxy, UserFiles};
use crate::control::Event;
use crate::effect::{Effect, Exit, Peer, Time};
use crate::options::{Desktop, Options};

const RELAY: Peer = Peer::Relay(1);
const SERVER: Peer = Peer::Server(1);

impl UserFiles for Arc<Config> {
    fn config(&mut self) -> Arc<Config> {
        self.clone()
    }

    fn has_overridden_refusals(&mut self, _: &Path) -> bool {
        false
    }

    fn servers(&mut self) -> Vec<Server> {
        Vec::new()
    }
}

/// Processes start and stop in no time.
struct Sim {
    proxy: Proxy,
    now: Time,
    /// What the proxy has sent, and no test has taken yet.
    sent: Vec<(Peer, Bytes)>,
    events: Vec<Event>,
    started: Vec<Peer>,
    stopped: Vec<Peer>,
    /// The files that were to be looked at before an answer.
    reviewed: Vec<PathBuf>,
    /// What the agent was last told to start its first relay with.
    token: String,
    /// A server is neither reached nor given up on until the test says so.
    servers_are_slow: bool,
}

impl Sim {
    fn new(options: Options, config: &str) -> Self {
        let config = Arc::new(Config::parse("config.toml".as_ref(), config).unwrap());
        let proxy =
            Proxy::new(Options { desktop: Desktop::Off, ..options }, Default::default(), Box::new(config));
        let (now, sent, events, started, stopped, reviewed, token) = Default::default();
        let mut sim =
            Self { proxy, now, sent, events, started, stopped, reviewed, token, servers_are_slow: false };
        sim.perform();
        sim
    }

    /// Claude, with the session `s` open and its server `tiny` connected.
    fn open(options: Options, config: &str) -> Self {
        let mut sim = Self::new(options, config);
        sim.request(Peer::Host, "init", "initialize", json!({"protocolVersion": 1}));
        sim.answer("initialize", claude());
        sim.add_session("s");
        sim.connect_relay(1);
        sim
    }

    /// The same, in the middle of the host's prompt `p`.
    fn working_with(options: Options, config: &str) -> (Self, Value) {
        let mut sim = Self::open(options, config);
        let prompt = sim.prompt("s", "p");
        (sim, prompt)
    }

    fn working() -> (Self, Value) {
        Self::working_with(Options::default(), "")
    }

    fn add_session(&mut self, id: &str) {
        let servers = json!([{"name": "tiny", "command": "tiny"}]);
        self.request(Peer::Host, "new", "session/new", json!({"cwd": "/work", "mcpServers": servers}));
        self.answer("session/new", json!({"sessionId": id}));
        assert_eq!(self.one(Peer::Host, |frame| frame["id"] == "new")["result"]["sessionId"], id);
        self.take(Peer::Host);
    }

    fn connect_relay(&mut self, link: u64) {
        self.proxy.handle_relay(self.now, link, self.token.clone());
        self.perform();
    }

    fn perform(&mut self) {
        while let Some(effect) = self.proxy.poll_effect() {
            match effect {
                Effect::Send(peer, frame) => {
                    if let Some(token) = parse(&frame)["params"]["mcpServers"][0]["args"][2].as_str() {
                        self.token = token.into();
                    }
                    self.sent.push((peer, frame));
                }
                Effect::StartAgent { .. } => self.start(Peer::Agent),
                Effect::StartServer(link, _) if self.servers_are_slow => {
                    self.started.push(Peer::Server(link))
                }
                Effect::StartServer(link, _) => self.start(Peer::Server(link)),
                Effect::Stop(peer) => {
                    self.stopped.push(peer);
                    self.lose(peer);
                }
                Effect::Review(ticket, review) => {
                    self.reviewed.extend_from_slice(&review.request.paths);
                    self.proxy.handle_verdict(self.now, ticket, review.policy.decide(&review.request));
                }
                Effect::Report(event) => self.events.push(*event),
            }
        }
    }

    fn start(&mut self, peer: Peer) {
        self.started.push(peer);
        self.proxy.handle_started(self.now, peer);
    }

    fn lose(&mut self, peer: Peer) {
        self.proxy.handle_dying(self.now, peer);
        self.proxy.handle_gone(self.now, peer, Exit::because("exited with status 1"));
    }

    fn crash(&mut self, peer: Peer) {
        self.lose(peer);
        self.perform();
        self.take(peer);
    }

    fn wait(&mut self, seconds: u64) {
        self.wait_until(self.now + Duration::from_secs(seconds));
    }

    fn wait_until(&mut self, end: Time) {
        while let Some(deadline) = self.proxy.deadline().filter(|&deadline| deadline <= end) {
            self.now = self.now.max(deadline);
            self.proxy.handle_timeout(self.now);
            self.perform();
        }
        self.now = end;
    }

    fn send_bytes(&mut self, from: Peer, frame: Bytes) {
        self.proxy.handle_frame(self.now, from, Ok(frame));
        self.perform();
    }

    fn send(&mut self, from: Peer, frame: Value) {
        self.send_bytes(from, frame.to_string().into());
    }

    fn request(&mut self, from: Peer, id: impl Into<Value>, method: &str, params: Value) {
        self.send(from, json!({"id": id.into(), "method": method, "params": params}));
    }

    fn notify(&mut self, from: Peer, method: &str, params: Value) {
        self.send(from, json!({"method": method, "params": params}));
    }

    fn respond(&mut self, from: Peer, request: &Value, result: Value) {
        self.send(from, json!({"id": request["id"], "result": result}));
    }

    fn fail(&mut self, request: &Value, code: i64) {
        self.send(Peer::Agent, json!({"id": request["id"], "error": {"code": code, "message": "no"}}));
    }

    /// The agent answers the one request of this method that it has been sent, which is returned.
    #[track_caller]
    fn answer(&mut self, method: &str, result: Value) -> Value {
        let request = self.expect(Peer::Agent, method);
        self.respond(Peer::Agent, &request, result);
        request
    }

    /// The host prompts. Gives the prompt as the agent got it.
    #[track_caller]
    fn prompt(&mut self, session: &str, id: &str) -> Value {
        self.send_prompt(session, id);
        self.expect(Peer::Agent, "session/prompt")
    }

    fn send_prompt(&mut self, session: &str, id: &str) {
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": id}]});
        self.request(Peer::Host, id, "session/prompt", params);
    }

    fn end_turn(&mut self, prompt: &Value, reason: &str) {
        self.respond(Peer::Agent, prompt, json!({"stopReason": reason}));
    }

    fn cancel(&mut self) {
        self.notify(Peer::Host, "session/cancel", json!({"sessionId": "s"}));
    }

    fn update(&mut self, session: &str, update: Value) {
        self.notify(Peer::Agent, "session/update", json!({"sessionId": session, "update": update}));
    }

    fn say(&mut self, session: &str) {
        self.update(session, json!({"sessionUpdate": "agent_message_chunk"}));
    }

    /// Announces a call in `s`, whose id is its tool's name.
    fn announce(&mut self, tool: &str) {
        self.announce_with(tool, json!({"name": tool}));
    }

    fn announce_with(&mut self, call: &str, mut update: Value) {
        (update["sessionUpdate"], update["toolCallId"]) = ("tool_call".into(), call.into());
        self.update("s", update);
    }

    fn amend(&mut self, call: &str, mut update: Value) {
        (update["sessionUpdate"], update["toolCallId"]) = ("tool_call_update".into(), call.into());
        self.update("s", update);
    }

    fn complete(&mut self, call: &str) {
        self.amend(call, json!({"status": "completed"}));
    }

    fn ask(&mut self, id: u64, call: &str) {
        let options =
            ["allow_once", "allow_always", "reject_once"].map(|kind| json!({"optionId": kind, "kind": kind}));
        let params = json!({"sessionId": "s", "toolCall": {"toolCallId": call}, "options": options});
        self.request(Peer::Agent, id, "session/request_permission", params);
    }

    /// Calls `mcp__tiny__work` through the gateway.
    fn call(&mut self, id: u64, tool_use: Option<&str>) {
        let meta = json!({"progressToken": id, "claudecode/toolUseId": tool_use});
        self.request(RELAY, id, "tools/call", json!({"name": "work", "_meta": meta}));
    }

    fn take(&mut self, peer: Peer) -> Vec<Value> {
        self.take_if(peer, |_| true)
    }

    fn take_if(&mut self, peer: Peer, which: impl Fn(&Value) -> bool) -> Vec<Value> {
        let taken = self.sent.extract_if(.., |(to, frame)| *to == peer && which(&parse(frame)));
        taken.map(|(_, frame)| parse(&frame)).collect()
    }

    #[track_caller]
    fn one(&mut self, peer: Peer, which: impl Fn(&Value) -> bool) -> Value {
        let mut frames = self.take_if(peer, which);
        assert_eq!(frames.len(), 1, "took {frames:?}, left {:?}", self.sent);
        frames.remove(0)
    }

    #[track_caller]
    fn expect(&mut self, peer: Peer, method: &str) -> Value {
        self.one(peer, |frame| frame["method"] == method)
    }

    /// The host's one answer to its request `id`.
    #[track_caller]
    fn answer_to(&mut self, id: &str) -> Value {
        self.one(Peer::Host, |frame| frame["id"] == id && frame.get("method").is_none())
    }

    fn timeouts(&self) -> Vec<&str> {
        let calls = self.events.iter().filter_map(|event| match event {
            Event::Timeout { call, .. } => Some(call.as_str()),
            _ => None,
        });
        calls.collect()
    }

    /// Checks that `call` times out in exactly so many seconds, and nothing else does.
    #[track_caller]
    fn times_out_in(&mut self, seconds: u64, call: &str) {
        let earlier = self.timeouts().len();
        self.wait(seconds - 1);
        assert_eq!(self.timeouts()[earlier..], [""; 0], "too early");
        self.wait(1);
        assert_eq!(self.timeouts()[earlier..], [call]);
    }
}

fn parse(frame: &[u8]) -> Value {
    serde_json::from_slice(frame).unwrap()
}

fn claude() -> Value {
    json!({
        "agentInfo": {"name": "@agentclientprotocol/claude-agent-acp"},
        "agentCapabilities": {"sessionCapabilities": {"close": {}, "resume": {}}},
    })
}

#[track_caller]
fn assert_says(frame: &Value, text: &str) {
    assert!(frame.to_string().contains(text), "{text:?} is not in {frame}");
}
