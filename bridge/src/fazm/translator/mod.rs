//! Keeps a chat for each of the app's keys, and translates between the app and the agent.
//!
//! Nothing here waits. A handler records what is wanted ([`from_app`]) or what came of it ([`from_agent`]),
//! and [`Translator::advance`] then sends a chat's next request.

mod from_agent;
mod from_app;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::catalog::Catalog;
use super::chat::{Chat, ChatId, Expired, Retry, Wishes};
use super::outbound::{Address, App};
use super::warmups::Warmups;
use crate::agents::Profile;
use crate::client::{Client, Failure, Request};

const HEARTBEAT: Duration = Duration::from_secs(30);

/// Why a request was sent.
pub(super) enum Step {
    Initialize,
    Open { chat: ChatId, cwd: String, resumed: Option<String> },
    SetModel { chat: ChatId, model: String },
    Prompt(ChatId),
    Fork { from: Address, to_key: String, wishes: Wishes },
    Close(ChatId),
}

enum Handshake {
    Needed,
    Sent,
    Done(Profile),
}

pub(super) struct Translator {
    pub(super) app: App,
    pub(super) agent: Client<Step>,
    handshake: Handshake,
    catalog: Catalog,
    chats: BTreeMap<ChatId, Chat>,
    /// Numbers chats and calls to the app's tools.
    serial: u64,
    warmups: Warmups,
    /// The keys that were in a warm-up, which are warmed again after a reset.
    kept_warm: HashMap<String, Wishes>,
    /// The sessions most recently interrupted, which are not resumed.
    interrupted: VecDeque<String>,
    /// The slash commands of sessions that the agent has yet to hand us.
    early_commands: HashMap<String, serde_json::Value>,
    next_heartbeat: Instant,
}

impl Translator {
    /// Starts the agent at once, so that it is ready sooner.
    pub(super) fn new(app: App, mut agent: Client<Step>, catalog: Catalog) -> Self {
        agent.request(Step::Initialize, Request::initialize());
        Self {
            app,
            agent,
            handshake: Handshake::Sent,
            catalog,
            chats: BTreeMap::new(),
            serial: 0,
            warmups: Warmups::default(),
            kept_warm: HashMap::new(),
            interrupted: VecDeque::new(),
            early_commands: HashMap::new(),
            next_heartbeat: Instant::now(),
        }
    }

    /// When [`on_deadline`](Self::on_deadline) is next due.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let due = |chat: &Chat| match chat.retry {
            Retry::At(time) => Some(time),
            _ => chat.turn.as_ref().filter(|turn| turn.has_open_calls()).map(|_| self.next_heartbeat),
        };
        self.chats.values().filter_map(due).min()
    }

    pub(super) fn on_deadline(&mut self, now: Instant) {
        if now >= self.next_heartbeat {
            self.next_heartbeat = now + HEARTBEAT;
            for (turn, address) in self.chats.values_mut().filter_map(Chat::running) {
                turn.heartbeat(&mut self.app, address, now);
            }
        }
        for id in self.ids_where(|chat| matches!(chat.retry, Retry::At(time) if time <= now)) {
            self.chats.entry(id).and_modify(|chat| chat.retry = Retry::No);
            self.advance(id);
        }
    }

    /// Sends the chat's next request: it needs a session in the right folder, then its model, then its prompt.
    fn advance(&mut self, id: ChatId) {
        let Some(chat) = self.chats.get_mut(&id) else { return };
        if chat.busy || matches!(chat.retry, Retry::At(_)) {
            return;
        }
        let agent = match &self.handshake {
            Handshake::Done(agent) => agent,
            Handshake::Sent => return,
            Handshake::Needed => {
                self.handshake = Handshake::Sent;
                return self.agent.request(Step::Initialize, Request::initialize());
            }
        };
        let misplaced = chat.session.take_if(|session| session.cwd != chat.wishes.cwd);
        let (step, request) = if let Some(misplaced) = misplaced {
            let session = std::mem::take(&mut chat.address.session);
            chat.resume = misplaced.has_history.then(|| session.clone());
            (Step::Close(id), Request::close(&session))
        } else if chat.session.is_none() {
            let setup = chat.wishes.setup(self.catalog.servers(&mut self.app));
            let request = match &chat.resume {
                Some(session) => Request::resume(agent, session, setup),
                None => Request::new_session(setup),
            };
            (Step::Open { chat: id, cwd: chat.wishes.cwd.clone(), resumed: chat.resume.clone() }, request)
        } else {
            match chat.change_of_model() {
                Ok(Some((request, model))) => (Step::SetModel { chat: id, model }, request),
                Ok(None) => {
                    self.warmups.settle(&mut self.app, id, None);
                    let Some(request) = chat.take_prompt(&mut self.app) else { return };
                    (Step::Prompt(id), request)
                }
                Err(failure) => return self.refuse_model(id, &failure),
            }
        };
        chat.busy = true;
        self.agent.request(step, request);
    }

    fn refuse_model(&mut self, id: ChatId, failure: &Failure) {
        self.chats.entry(id).and_modify(|chat| chat.wishes.model = None);
        self.fail(id, failure);
    }

    fn fail(&mut self, id: ChatId, failure: &Failure) {
        let Some(chat) = self.chats.get_mut(&id) else { return };
        tracing::warn!("{}: {failure}", chat.address.key);
        chat.fail(&mut self.app, failure);
        self.warmups.settle(&mut self.app, id, Some(failure.to_string()));
    }

    /// The chat for `key`, made if need be. If it has no session yet, it will reopen `resume`.
    fn chat_for(&mut self, key: &str, resume: Option<String>) -> ChatId {
        let id = self.id_of(key).unwrap_or_else(|| self.next_serial());
        let resume = resume.filter(|session| !session.is_empty());
        let obstacle = resume.as_ref().and_then(|session| self.obstacle(id, session));
        let chat = self.chats.entry(id).or_insert_with(|| Chat::new(key, Wishes::default()));
        match (resume.filter(|_| chat.session.is_none() && !chat.busy), obstacle) {
            (Some(session), Some(reason)) => chat.expired = Some(Expired { session, reason: reason.into() }),
            (Some(session), None) => chat.resume = Some(session),
            (None, _) => {}
        }
        id
    }

    /// Why the chat `id` may not resume `session`.
    fn obstacle(&self, id: ChatId, session: &str) -> Option<&'static str> {
        if self.interrupted.iter().any(|interrupted| interrupted == session) {
            return Some("the session was interrupted");
        }
        let holds = |chat: &Chat| chat.address.session == session || chat.resume.as_deref() == Some(session);
        self.ids_where(holds)
            .iter()
            .any(|other| *other != id)
            .then_some("the session is open under another key")
    }

    /// Drops the chat for `key`, ending its turn and closing its session.
    fn forget(&mut self, key: &str) {
        let Some((id, chat)) = self.id_of(key).and_then(|id| self.chats.remove_entry(&id)) else { return };
        if let Some(turn) = chat.turn {
            turn.interrupt(&mut self.app, &chat.address);
        }
        if chat.session.is_some() {
            if chat.busy {
                self.agent.cancel_turn(&chat.address.session);
            }
            self.agent.request(Step::Close(id), Request::close(&chat.address.session));
        }
        self.warmups.settle(&mut self.app, id, None);
    }

    fn id_of(&self, key: &str) -> Option<ChatId> {
        self.ids_where(|chat| chat.address.key == key).pop()
    }

    fn ids_where(&self, test: impl Fn(&Chat) -> bool) -> Vec<ChatId> {
        self.chats.iter().filter(|(_, chat)| test(chat)).map(|(id, _)| *id).collect()
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

#[cfg(test)]
mod tests {
    use home::Home;
    use serde_json::{Value, json};
    use tokio::io::{AsyncReadExt, duplex, empty, sink};
    use wire::FrameWriter;

    use super::*;
    use crate::client::Incoming;
    use crate::fazm::turn::Turn;
    use crate::options::Options;

    #[tokio::test]
    async fn a_call_that_is_a_minute_old_beats_every_half_minute_until_it_ends() {
        let (to_app, mut from_bridge) = duplex(1 << 16);
        let mut translator = Translator::new(
            App(FrameWriter::new(Box::new(to_app))),
            Client::new(Box::new(empty()), Box::new(sink())),
            Catalog::new(&Home::at("unread"), &Options::default()),
        );
        let chat = Chat { turn: Some(Turn::default()), ..Chat::new("main", Wishes::default()) };
        translator.chats.insert(1, chat);
        let call = |kind: &str, status: &str| {
            let update =
                json!({ "sessionUpdate": kind, "toolCallId": "c", "name": "Bash", "status": status });
            Incoming::Update { session: String::new(), update: serde_json::from_value(update).unwrap() }
        };
        assert_eq!(translator.deadline(), None);

        let before = Instant::now();
        translator.on_incoming(call("tool_call", "pending"));
        let began = Instant::now();
        assert!(translator.deadline().is_some_and(|due| due <= began));
        for seconds in [0, 30, 60, 90, 120] {
            let now = began + Duration::from_secs(seconds);
            translator.on_deadline(now);
            translator.on_deadline(now + Duration::from_secs(29));
            assert_eq!(translator.deadline(), Some(now + Duration::from_secs(30)));
        }
        translator.on_incoming(call("tool_call_update", "completed"));
        assert_eq!(translator.deadline(), None);

        translator.app.0.flush().await.unwrap();
        drop(translator);
        let mut told = String::new();
        from_bridge.read_to_string(&mut told).await.unwrap();
        let messages = told.lines().map(|line| line.parse::<Value>().unwrap());
        let beats: Vec<_> = messages.filter(|it| it["type"] == "status_change").collect();
        assert_eq!(beats.len(), 3, "{told}");
        for (beat, age) in beats.iter().zip([60, 90, 120]) {
            // The call took its start from the real clock.
            let mut ages = age..=age + (began - before).as_secs();
            assert!(ages.any(|age| beat["status"] == format!("working:Bash@{age}s")), "{beat}");
            assert_eq!(beat["sessionKey"], "main");
        }
    }
}
