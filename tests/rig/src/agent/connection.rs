//! The agent's end of ACP: one dispatch for all that the host sends.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::requests::Requests;
use super::session::{Memory, Session};
use super::turn::Turn;
use super::{Agent, Dialect};
use crate::rpc::{self, Answer, emit, text};

pub(super) struct Connection {
    agent: Agent,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
    requests: Arc<Requests>,
    failures: Mutex<Vec<(String, i64)>>,
}

impl Connection {
    pub(super) fn new(agent: Agent) -> Self {
        let (sessions, requests) = Default::default();
        Self { failures: Mutex::new(agent.fails.clone()), agent, sessions, requests }
    }

    pub(super) fn receive(&self, frame: Value) {
        let params = &frame["params"];
        match (frame["method"].as_str(), frame.get("id")) {
            (Some(method), _) if self.agent.ignores.iter().any(|ignored| ignored == method) => {}
            (Some("session/cancel"), _) => drop(self.session(params).map(|session| session.cancel())),
            (Some("session/prompt"), Some(id)) => match self.session(params) {
                Ok(session) => self.start_turn(session, id.clone(), rpc::content_text(&params["prompt"])),
                Err(error) => emit(&rpc::response(id, Err(error))),
            },
            (Some(method), Some(id)) => emit(&rpc::response(id, self.answer(method, params))),
            (None, Some(_)) => self.requests.answer(frame),
            (_, None) => {}
        }
    }

    fn start_turn(&self, session: Arc<Session>, id: Value, prompt: String) {
        let turn = Turn::new(self.agent.clone(), Arc::clone(&self.requests), session);
        thread::spawn(move || emit(&rpc::response(&id, turn.run(prompt))));
    }

    fn answer(&self, method: &str, params: &Value) -> Answer {
        if let Some((_, code)) = self.failures.lock().extract_if(.., |(failing, _)| failing == method).next()
        {
            return Err(rpc::error(code, "Scripted failure"));
        }
        let remembers = !self.agent.forgetful;
        let named = text(&params["sessionId"]);
        match method {
            "initialize" => Ok(self.introduction()),
            "session/new" => Ok(self.open(new_session_id(), Memory::new(self.agent.dialect), params)),
            "session/fork" if remembers => Ok(self.open(new_session_id(), self.recall(named)?, params)),
            "session/resume" if remembers => Ok(self.open(named.to_owned(), self.recall(named)?, params)),
            "session/load" if remembers => {
                let opened = self.open(named.to_owned(), self.recall(named)?, params);
                self.session(params)?.replay();
                Ok(opened)
            }
            "session/close" if remembers => {
                self.sessions.lock().remove(named).ok_or_else(no_such_session)?.close();
                Ok(json!({}))
            }
            "session/set_mode" => self.session(params)?.set("mode", &params["modeId"]).map(|_| json!({})),
            "session/set_config_option" => {
                self.session(params)?.set(text(&params["configId"]), &params["value"])
            }
            "_rig/echo" => Ok(params.clone()),
            _ => Err(rpc::method_not_found()),
        }
    }

    fn introduction(&self) -> Value {
        let is_claude = self.agent.dialect == Dialect::Claude;
        let name = if is_claude { "@agentclientprotocol/claude-agent-acp" } else { "scripted-agent" };
        let mut capabilities = json!({"promptCapabilities": {"image": true, "embeddedContext": true}});
        if !self.agent.forgetful {
            capabilities["loadSession"] = true.into();
            capabilities["sessionCapabilities"] = json!({"close": {}, "fork": {}, "resume": {}});
        }
        json!({
            "protocolVersion": 1,
            "agentCapabilities": capabilities,
            "agentInfo": {"name": name, "title": "Scripted agent", "version": "1"},
            "authMethods": [],
        })
    }

    fn open(&self, id: String, memory: Memory, params: &Value) -> Value {
        let session = Arc::new(Session::open(&self.agent, id.clone(), memory, params));
        if let Some(replaced) = self.sessions.lock().insert(id, Arc::clone(&session)) {
            replaced.close();
        }
        session.describe()
    }

    fn recall(&self, id: &str) -> Result<Memory, Value> {
        Memory::load(&self.agent, id).ok_or_else(no_such_session)
    }

    fn session(&self, params: &Value) -> Result<Arc<Session>, Value> {
        self.sessions.lock().get(text(&params["sessionId"])).cloned().ok_or_else(no_such_session)
    }
}

fn new_session_id() -> String {
    format!("session-{:012x}", fastrand::u64(..1 << 48))
}

fn no_such_session() -> Value {
    rpc::error(-32002, "Session not found")
}
