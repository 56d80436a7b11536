//! Everything that the bridge decides, with no I/O and no clock.
//!
//! The driver tells a [`Proxy`] the time and what happened, through its `handle_*` methods. It then
//! performs each [`poll_effect`](Proxy::poll_effect), and calls [`handle_timeout`](Proxy::handle_timeout)
//! at the [`deadline`](Proxy::deadline). Calling that early does no harm.
//!
//! Frames enter at `from_host`, `from_agent` and `links`, and most leave there, unchanged. The other
//! modules each add one concern to the same state.

mod aliases;
mod backlog;
mod from_agent;
mod from_host;
mod links;
mod opening;
mod permission;
mod requests;
mod session;
mod settings;
mod status;
mod supervision;
#[cfg(test)]
mod tests;
mod turn;
mod underway;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use wire::{Id, Malformed, Message, Oversized, code};

use self::aliases::Aliases;
use self::backlog::Backlog;
use self::links::Attached;
use self::permission::Petition;
use self::requests::Requests;
use self::session::{Key, Sessions};
use self::settings::Settings;
pub(crate) use self::settings::UserFiles;
use self::supervision::Agent;
use crate::agents::setup::Step;
use crate::effect::{Context, Effect, Exit, LinkId, Peer, Ticket, Time};
use crate::options::Options;
use crate::route::RelayCommand;
use crate::watchdog::Hold;

/// What to do with the agent's answer to a request.
#[derive(Debug)]
enum ToAgent {
    Plain,
    /// With its params, which a restarted agent is given again.
    Initialize(serde_json::Value),
    Open(Key),
    /// One step of setting up a session that has just opened.
    Configure(Key),
    Prompt(Key),
    /// The host changes a mode, a model or another option.
    Choose(Key, Step),
    /// The host is done with the session.
    Close(Key),
    /// The bridge closes it, in order to reopen it.
    Reset(Key),
}

/// What to do with the host's answer to a request.
#[derive(Debug)]
enum ToHost {
    Plain,
    /// A question for a person, which holds a call's clock.
    Elicitation(Key, Hold),
    Permission(Ticket),
}

pub(crate) struct Proxy {
    cx: Context,
    settings: Settings,
    agent: Agent,
    to_agent: Requests<ToAgent>,
    to_host: Requests<ToHost>,
    backlog: Backlog,
    sessions: Sessions,
    aliases: Aliases,
    links: FxHashMap<LinkId, Attached>,
    petitions: Vec<Petition>,
    last_ticket: Ticket,
}

impl Proxy {
    pub(crate) fn new(options: Options, relay: RelayCommand, files: Box<dyn UserFiles>) -> Self {
        let mut proxy = Self {
            cx: Context::default(),
            agent: Agent::new(),
            settings: Settings::new(options, relay, files),
            to_agent: Requests::new(Peer::Agent),
            to_host: Requests::new(Peer::Host),
            backlog: Backlog::default(),
            sessions: Sessions::default(),
            aliases: Aliases::default(),
            links: FxHashMap::default(),
            petitions: Vec::new(),
            last_ticket: 0,
        };
        proxy.want_agent();
        proxy
    }

    pub(crate) fn handle_frame(&mut self, now: Time, from: Peer, line: Result<Bytes, Oversized>) {
        self.cx.now = now;
        match line {
            Ok(frame) => self.take_frame(from, &frame),
            Err(line) => self.refuse(
                from,
                line.request_id(),
                line.response_id(),
                code::INVALID_REQUEST,
                &line.to_string(),
            ),
        }
        self.catch_up();
    }

    /// The agent, or a server, can now be written to.
    pub(crate) fn handle_started(&mut self, now: Time, peer: Peer) {
        self.cx.now = now;
        match peer {
            Peer::Agent => self.agent_started(),
            Peer::Server(id) => self.with_link(id, |link, cx| link.handle_started(cx)),
            Peer::Host | Peer::Relay(_) => {}
        }
        self.catch_up();
    }

    /// The peer is of no more use, and [`handle_gone`](Self::handle_gone) will follow. What it wrote may
    /// still arrive in between.
    pub(crate) fn handle_dying(&mut self, now: Time, peer: Peer) {
        self.cx.now = now;
        match peer {
            Peer::Agent => self.agent.dying(),
            Peer::Server(id) => self.with_link(id, |link, _| link.handle_dying()),
            Peer::Host | Peer::Relay(_) => {}
        }
    }

    pub(crate) fn handle_gone(&mut self, now: Time, peer: Peer, exit: Exit) {
        self.cx.now = now;
        match peer {
            Peer::Agent => self.agent_gone(exit),
            Peer::Server(id) => self.with_link(id, |link, cx| link.handle_gone(exit, cx)),
            Peer::Relay(id) => self.close_links(|link, _| link == id),
            Peer::Host => {}
        }
        self.catch_up();
    }

    pub(crate) fn handle_timeout(&mut self, now: Time) {
        self.cx.now = now;
        let is_due = |deadline: Option<Time>| deadline.is_some_and(|time| time <= now);
        for id in self.link_ids(|_, attached| is_due(attached.link.deadline())) {
            self.with_link(id, |link, cx| link.handle_timeout(cx));
        }
        self.expire_petitions();
        for key in self.sessions.keys(|session| is_due(session.deadline())) {
            self.session_timed_out(key);
        }
        if is_due(self.agent.deadline()) {
            self.agent_timed_out();
        }
        self.catch_up();
    }

    pub(crate) fn poll_effect(&mut self) -> Option<Effect> {
        Some(match self.cx.effects.pop_front()? {
            Effect::Send(Peer::Agent, frame) => Effect::Send(Peer::Agent, self.aliases.for_agent(frame)),
            effect => effect,
        })
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        let sessions = self.sessions.iter().filter_map(|(_, session)| session.deadline());
        let links = self.links.values().filter_map(|attached| attached.link.deadline());
        let petitions = self.petitions.iter().map(Petition::deadline);
        sessions.chain(links).chain(petitions).chain(self.agent.deadline()).min()
    }

    /// Whether there is room for more from the host.
    pub(crate) fn wants_host_input(&self) -> bool {
        !self.backlog.is_full()
    }

    /// Whether anything from the host has yet to reach the agent.
    pub(crate) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Whether the agent has yet to answer any request of the host's.
    pub(crate) fn owes_host(&self) -> bool {
        self.to_agent.any_relayed()
    }

    fn take_frame(&mut self, from: Peer, frame: &Bytes) {
        let Err(fault) = self.dispatch(from, frame) else { return };
        match self.link_of(from).and_then(|link| link.unbatch(frame)) {
            Some(messages) => messages.iter().for_each(|message| self.take_frame(from, message)),
            None => self.refuse_malformed(from, frame, &fault),
        }
    }

    fn dispatch(&mut self, from: Peer, frame: &Bytes) -> Result<(), Malformed> {
        match from {
            Peer::Host => self.take_host_frame(frame),
            Peer::Agent => self.take_agent_frame(self.aliases.for_host(frame.clone())),
            Peer::Relay(id) => self.take_relay_frame(id, frame),
            Peer::Server(id) => self.take_server_frame(id, frame),
        }
    }

    /// The line may hold a key, a prompt or screen text, so no log gets any of it.
    fn refuse_malformed(&mut self, from: Peer, frame: &[u8], fault: &Malformed) {
        let text = String::from_utf8_lossy(frame);
        // If only its encoding is wrong, it still says who is waiting.
        let (request, response) = match Message::parse(text.as_bytes()) {
            Ok(Message::Request { id, .. }) => (Some(id), None),
            Ok(Message::Response { id, .. }) => (None, id),
            _ => (None, None),
        };
        let why = format!("a line of {} bytes is not JSON-RPC, since {fault}", frame.len());
        self.refuse(from, request, response, fault.code(), &why);
    }

    /// Drops a line that must not pass, and answers whoever would otherwise wait for ever.
    fn refuse(&mut self, from: Peer, request: Option<Id>, response: Option<Id>, code: i64, why: &str) {
        let sender = match (from, self.link_of(from)) {
            (Peer::Server(_), Some(link)) => format!("the MCP server `{}`", link.route.name),
            _ => from.to_string(),
        };
        let message = format!("Deskhand refused what {sender} sent: {why}");
        tracing::warn!("ignoring what {sender} sent: {why}");
        if let Some(id) = response {
            // Our own frame is well-formed.
            let _ = self.dispatch(from, &crate::acp::internal_error(&id, &message));
        } else if request.is_some() || from == Peer::Host {
            self.cx.send(from, wire::error(request.as_ref(), code, &message));
        }
    }
}
