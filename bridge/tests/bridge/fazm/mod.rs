//! The Fazm protocol, with the test in the app's place.

mod host_tools;
mod sessions;
mod turns;

use std::process::Command;

use rig::{Agent, Home, Peer, Step, script};
use serde_json::{Value, json};

use crate::commands::bridge_with;

pub(crate) struct App {
    pub(crate) bridge: Peer,
    /// How many messages the test has taken.
    taken: usize,
}

impl App {
    fn start(home: &Home) -> Self {
        Self::with_agent(home, &Agent::claude())
    }

    fn with_agent(home: &Home, agent: &Agent) -> Self {
        Self::over(&mut bridge_with(home, &["--protocol", "fazm"], agent))
    }

    pub(crate) fn over(command: &mut Command) -> Self {
        let mut app = Self { bridge: Peer::spawn(command), taken: 0 };
        assert_eq!(app.until("init"), [json!({"type": "init", "sessionId": ""})]);
        app
    }

    pub(crate) fn send(&self, message: Value) {
        self.bridge.send(&message);
    }

    /// The messages since the last call, up to the first of this type.
    #[track_caller]
    pub(crate) fn until(&mut self, kind: &str) -> Vec<Value> {
        self.bridge.wait_since(self.taken, |message| message["type"] == kind);
        let mut messages = self.bridge.frames_since(self.taken);
        messages.truncate(1 + messages.iter().position(|message| message["type"] == kind).unwrap());
        self.taken += messages.len();
        messages
    }

    /// The next message of this type.
    #[track_caller]
    pub(crate) fn next(&mut self, kind: &str) -> Value {
        self.until(kind).pop().unwrap()
    }

    /// What the scripted agent reports of the session that gets a query with these `fields`.
    #[track_caller]
    fn report(&mut self, key: &str, fields: Value) -> Value {
        self.send(with(query(key, &[Step::Report]), fields));
        serde_json::from_str(self.next("result")["text"].as_str().unwrap()).unwrap()
    }
}

fn query(key: &str, steps: &[Step]) -> Value {
    json!({"type": "query", "id": "q", "sessionKey": key, "systemPrompt": "", "prompt": script(steps)})
}

fn with(mut message: Value, fields: Value) -> Value {
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    message
}

/// Each message's type, with its status if it has one.
fn outline(messages: &[Value]) -> Vec<String> {
    let words = |message: &Value| {
        ["type", "status"].iter().filter_map(|key| message[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    messages.iter().map(words).collect()
}
