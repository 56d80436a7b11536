//! The MCP gateway. The agent starts a relay in place of each stdio server, and the bridge runs the server.
//! So it knows when a call really starts, and can fail that call alone.
//!
//! A [`Link`] joins one relay to one server, through that server's restarts. It does no I/O.

mod handshake;
mod mcp;
mod questions;
mod request;
mod server;
mod stale;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::json;
use serde_json::value::RawValue;
use wire::{Id, Malformed, Message, code};

use self::handshake::{Handshake, Setting};
pub(crate) use self::mcp::arguments;
use self::questions::Questions;
pub(crate) use self::request::ToolCall;
use self::request::{Kind, Request, Stage};
use self::server::State;
use self::stale::Stale;
use crate::acp::{self, Tool};
use crate::control::{Class, Outcome};
use crate::effect::{Context, LinkId, Peer, Time};
use crate::route::{Launch, Route};
use crate::watchdog::{Cut, Limits, Stopwatch};

/// How long a server may keep its session waiting. Claude would wait for 30 s.
const HANDSHAKE: Duration = Duration::from_secs(7);
/// A short limit for tools must not fail a slow `tools/list`.
const SHORTEST_OTHER_LIMIT: Duration = Duration::from_secs(30);
const MOST_OPEN_REQUESTS: usize = 1024;

/// What a link has to tell its session.
#[derive(Debug)]
pub(crate) enum News {
    /// A call waits for [`Link::admit`] or [`Link::refuse`].
    Called {
        id: Id,
        call: ToolCall,
        frame: Bytes,
    },
    Ended {
        id: Id,
        call: ToolCall,
        outcome: Outcome,
    },
    /// A call has ended by asking for input, with which the agent will make it again.
    Unfinished(ToolCall),
}

#[derive(Debug)]
pub(crate) struct Link {
    id: LinkId,
    pub(crate) route: Arc<Route>,
    state: State,
    /// The agent's open requests, oldest first.
    requests: Vec<Request>,
    last_request: u64,
    /// The progress tokens of requests that we failed, which the agent has forgotten and the server may not have.
    stale_tokens: Stale,
    /// The ids of requests that ended without the answer which the server may yet give.
    stale_ids: Stale,
    questions: Questions,
    /// The `initialize` that the agent holds an answer to. The stateless era has none.
    handshake: Option<Handshake>,
    /// The version in the agent's last request, if that was of the stateless era.
    stateless_version: Option<String>,
    /// The agent was told that there are no tools, because the server was slow.
    stood_in: bool,
    pub(crate) news: VecDeque<News>,
}

impl Link {
    pub(crate) fn open(id: LinkId, route: Arc<Route>, cx: &mut Context) -> Self {
        let mut link = Self {
            id,
            route,
            state: State::Down,
            requests: Vec::new(),
            last_request: 0,
            stale_tokens: Stale::default(),
            stale_ids: Stale::default(),
            questions: Questions::default(),
            handshake: None,
            stateless_version: None,
            stood_in: false,
            news: VecDeque::new(),
        };
        link.start(cx);
        link
    }

    /// The messages in a line from either end, if it is a batch and the two have agreed to allow those.
    pub(crate) fn unbatch(&self, line: &Bytes) -> Option<Vec<Bytes>> {
        self.handshake.as_ref().filter(|handshake| handshake.allows_batches).and_then(|_| wire::unbatch(line))
    }

    pub(crate) fn handle_agent_frame(
        &mut self,
        frame: &Bytes,
        limits: Limits<'_>,
        cx: &mut Context,
    ) -> Result<(), Malformed> {
        match acp::peek::<mcp::Params<'_>>(frame)? {
            Message::Request { id, method, params } => {
                self.take_request(id, &method, &params.unwrap_or_default(), frame, limits, cx);
            }
            Message::Notification { method, params } => {
                let onward = match &*method {
                    "notifications/cancelled" => {
                        params.and_then(|it| acp::read(it.request_id)).and_then(|id| self.cancel(&id, frame))
                    }
                    // A lenient server would run it, unjudged and untimed.
                    "tools/call" => None,
                    _ => Some(frame.clone()),
                };
                if let (Some(frame), State::Up | State::Probed { .. }) = (onward, &self.state) {
                    cx.send(Peer::Server(self.id), frame);
                }
            }
            Message::Response { id, .. } => {
                if let Some(answer) = id.and_then(|id| self.questions.answer(&id, frame)) {
                    cx.send(Peer::Server(self.id), answer);
                }
            }
        }
        self.advance(cx);
        Ok(())
    }

    /// Gives what the server is to be told, if it has the request and that is one which may be cancelled.
    fn cancel(&mut self, id: &Id, frame: &Bytes) -> Option<Bytes> {
        let sent_as = self.find(id)?.sent_as();
        let may_be_cancelled = !matches!(self.end(id, Outcome::Interrupted)?, Kind::Initialize(_));
        Some(mcp::renamed(frame, &["params", "requestId"], id, &sent_as.filter(|_| may_be_cancelled)?))
    }

    fn take_request(
        &mut self,
        id: Id,
        method: &str,
        params: &mcp::Params<'_>,
        frame: &Bytes,
        limits: Limits<'_>,
        cx: &mut Context,
    ) {
        if self.requests.len() >= MOST_OPEN_REQUESTS || self.find(&id).is_some() {
            return self.reply(
                wire::error(&id, code::INVALID_REQUEST, "too many open requests, or this id is in use"),
                cx,
            );
        }
        let mcp::Meta { tool_use, progress_token, stateless_version } =
            acp::read(params.meta).unwrap_or_default();
        self.stateless_version = stateless_version;
        progress_token.iter().for_each(|token| self.stale_tokens.remove(token));
        let mut stage = Stage::Queued(frame.clone());
        let kind = match method {
            "server/discover" => Kind::Discover,
            "initialize" => Kind::Initialize(acp::params(frame).unwrap_or_default()),
            "subscriptions/listen" => Kind::Subscription,
            "tools/list" if self.stood_in => return self.reply(mcp::no_tools(&id), cx),
            "ping" if self.stood_in => return self.reply(wire::response(&id, json!({})), cx),
            "tools/call" => {
                let Some(name) = acp::read::<acp::Text<'_>>(params.name) else {
                    return self.reply(wire::error(&id, code::INVALID_PARAMS, "the call names no tool"), cx);
                };
                let tool = Tool::mcp(&self.route.name, &name.0);
                let (limit, wants_task) = (limits.of_tool(&tool), params.task.is_some());
                let call = ToolCall { limit, tool, tool_use, arrived: cx.now, wants_task };
                self.news.push_back(News::Called {
                    id: id.clone(),
                    call: call.clone(),
                    frame: frame.clone(),
                });
                stage = Stage::Judging(frame.clone());
                Kind::Call(call)
            }
            _ => Kind::Other {
                limit: limits.of_class(Class::Mcp).duration.max(SHORTEST_OTHER_LIMIT),
                setting: Setting::of(method, params),
            },
        };
        let (clock, total) = Default::default();
        self.last_request += 1;
        // A subscription's notifications name its id, so that one is never changed.
        let is_reused = self.stale_ids.contains(&id) && !matches!(kind, Kind::Subscription);
        self.requests.push(Request {
            alias: is_reused.then(|| Id::Text(format!("deskhand-{}", self.last_request))),
            id,
            number: self.last_request,
            kind,
            stage,
            progress_token,
            clock,
            total,
        });
    }

    pub(crate) fn handle_server_frame(&mut self, frame: &Bytes, cx: &mut Context) -> Result<(), Malformed> {
        let message = acp::peek::<mcp::Params<'_>>(frame)?;
        if let State::Probed { .. } = self.state {
            self.state = State::Up;
        }
        match message {
            Message::Response { id: Some(id), outcome } => self.take_answer(&id, outcome, frame, cx),
            Message::Response { id: None, .. } => {}
            Message::Request { id, .. } if self.questions.is_full() => {
                cx.send(Peer::Server(self.id), acp::internal_error(&id, "too many open requests"));
            }
            Message::Request { id, method, .. } => {
                let question = self.questions.ask(id, &method, frame, self.last_request);
                self.reply(question, cx);
            }
            Message::Notification { method, params } => {
                if let Some(frame) =
                    self.take_notification(&method, &params.unwrap_or_default(), frame, cx.now)
                {
                    self.reply(frame, cx);
                }
            }
        }
        self.advance(cx);
        Ok(())
    }

    fn take_answer(&mut self, id: &Id, answer: acp::Answer<'_>, frame: &Bytes, cx: &mut Context) {
        if matches!(&self.state, State::Greeting(greeting) if greeting == id) {
            return self.greeted(answer, cx);
        }
        // Anything else answers a request of ours, or comes after the call was ended.
        if let Some(request) = self.requests.iter().find(|it| it.is_sent() && it.server_id() == id) {
            let asked = request.id.clone();
            let outcome = if answer.is_ok() { Outcome::Completed } else { Outcome::Failed };
            if let (Some(kind), Ok(result)) = (self.end(&asked, outcome), answer) {
                self.take_result(kind, result);
            }
            self.reply(mcp::renamed(frame, &["id"], id, &asked), cx);
        }
        self.stale_ids.remove(id);
    }

    fn take_result(&mut self, kind: Kind, result: &RawValue) {
        match kind {
            Kind::Initialize(params) => {
                self.handshake = Some(Handshake::new(params, &acp::read(result).unwrap_or_default()));
                self.check_version(result);
            }
            Kind::Discover => self.check_version(result),
            Kind::Call(call) if self.stateless_version.is_some() && mcp::needs_input(result) => {
                self.news.push_back(News::Unfinished(call));
            }
            Kind::Other { setting: Some(setting), .. } => {
                if let Some(handshake) = &mut self.handshake {
                    handshake.remember(setting);
                }
            }
            _ => {}
        }
    }

    /// Gives what the agent is to get.
    fn take_notification(
        &mut self,
        method: &str,
        params: &mcp::Params<'_>,
        frame: &Bytes,
        now: Time,
    ) -> Option<Bytes> {
        match method {
            "notifications/progress" => {
                let token = acp::read(params.progress_token).filter(|it| !self.stale_tokens.contains(it))?;
                let about = |request: &&mut Request| request.progress_token.as_ref() == Some(&token);
                self.requests.iter_mut().filter(about).for_each(|request| request.clock.restart(now));
            }
            "notifications/cancelled" => {
                let id = acp::read(params.request_id)?;
                // This is how a stateless server ends a subscription.
                if !self.find(&id).is_some_and(|request| matches!(request.kind, Kind::Subscription)) {
                    return self.questions.withdraw(&id, frame);
                }
                self.end(&id, Outcome::Completed);
            }
            "notifications/message" if acp::read(params.logger) == Some("deskhand") => {
                if let Some(notice) = acp::read::<String>(params.data) {
                    tracing::info!("{notice}");
                }
                // It is sent for our sake, whatever log level the agent has asked for.
                return None;
            }
            _ => {}
        }
        Some(frame.clone())
    }

    /// Lets a call through. `session` is told to a front end's own server.
    pub(crate) fn admit(&mut self, id: &Id, session: &str, cx: &mut Context) {
        let ours = matches!(self.route.launch, Launch::Socket(_));
        if let Some(request) = self.find(id)
            && let Stage::Judging(frame) = &request.stage
        {
            let stamp = || wire::with_member(frame, &["params", "_meta", "deskhand/sessionId"], &session);
            request.stage = Stage::Queued(if ours { stamp() } else { frame.clone() });
            self.advance(cx);
        }
    }

    pub(crate) fn refuse(&mut self, id: &Id, why: &str, cx: &mut Context) {
        self.fail(id, Outcome::Failed, why, cx);
    }

    /// Fails a call that is still running, and finds out whether its server lives.
    pub(crate) fn cut(&mut self, id: &Id, cut: Cut, cx: &mut Context) {
        let Some(request) = self.find(id) else { return };
        let Some(call) = request.call() else { return };
        let (why, sent) = (cut.explain(&call.tool), request.sent_as());
        let outcome = if cut == Cut::ByHand { Outcome::Interrupted } else { Outcome::TimedOut };
        self.fail(id, outcome, &why, cx);
        self.suspect(sent.as_ref(), cx);
        self.advance(cx);
    }

    pub(crate) fn deadline(&self) -> Option<Time> {
        self.requests.iter().filter_map(Request::expiry).chain(self.state.deadline()).min()
    }

    pub(crate) fn handle_timeout(&mut self, cx: &mut Context) {
        let now = cx.now;
        while let Some(request) = self.requests.iter().find(|it| it.expiry().is_some_and(|time| time <= now))
        {
            let (id, sent, name) = (request.id.clone(), request.sent_as(), &self.route.name);
            match &request.kind {
                Kind::Call(call) => self.cut(&id, Cut::Timeout(call.limit), cx),
                Kind::Initialize(_) => self.stand_in(id, cx),
                // This answer sends the agent on to `initialize`.
                Kind::Discover => {
                    tracing::warn!("the MCP server `{name}` has not answered `server/discover`");
                    self.end(&id, Outcome::TimedOut);
                    self.reply(wire::error(&id, code::METHOD_NOT_FOUND, "the server did not answer"), cx);
                }
                Kind::Subscription | Kind::Other { .. } => {
                    self.fail(&id, Outcome::TimedOut, &format!("The MCP server `{name}` timed out."), cx);
                    self.suspect(sent.as_ref(), cx);
                }
            }
        }
        if self.state.deadline().is_some_and(|time| time <= now) {
            self.stop("did not answer a ping", cx);
        }
        self.advance(cx);
    }

    /// The open tool calls, each with its request's id and its clock.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&Id, &ToolCall, Stopwatch)> {
        self.requests.iter().filter_map(|request| Some((&request.id, request.call()?, request.clock)))
    }

    /// Does whatever has become possible: starts the server, sends it what waits, and sets the clocks.
    fn advance(&mut self, cx: &mut Context) {
        // A question that has outlived all the requests that may have caused it holds up no later one.
        let oldest = self.requests.iter().find(|it| it.is_sent() && !matches!(it.kind, Kind::Subscription));
        let waits_for_person = oldest.is_some_and(|request| self.questions.may_hold(request.number));
        let mut any_queued = false;
        for request in &mut self.requests {
            if let (State::Up, Stage::Queued(frame)) = (&self.state, &request.stage) {
                cx.send(
                    Peer::Server(self.id),
                    mcp::renamed(frame, &["id"], &request.id, request.server_id()),
                );
                request.stage = Stage::Sent;
                request.clock.restart(cx.now);
            }
            let queued = matches!(request.stage, Stage::Queued(_));
            // Each other state that keeps a request queued has a deadline of its own.
            let running = request.is_sent() || (queued && matches!(self.state, State::Greeting(_)));
            request.clock.run_if(running && !waits_for_person, cx.now);
            request.total.run_if(running && !waits_for_person, cx.now);
            any_queued |= queued;
        }
        if any_queued && matches!(self.state, State::Down) {
            self.start(cx);
        }
    }

    fn find(&mut self, id: &Id) -> Option<&mut Request> {
        self.requests.iter_mut().find(|request| request.id == *id)
    }

    /// Takes a request out of the table, which is what keeps it from being answered twice.
    fn end(&mut self, id: &Id, outcome: Outcome) -> Option<Kind> {
        let request = self.requests.remove(self.requests.iter().position(|request| request.id == *id)?);
        request.sent_as().into_iter().for_each(|id| self.stale_ids.add(id));
        if let Kind::Call(call) = &request.kind {
            self.news.push_back(News::Ended { id: request.id, call: call.clone(), outcome });
        }
        Some(request.kind)
    }

    fn fail(&mut self, id: &Id, outcome: Outcome, why: &str, cx: &mut Context) {
        let token = self.find(id).filter(|it| it.is_sent()).and_then(|request| request.progress_token.take());
        token.into_iter().for_each(|token| self.stale_tokens.add(token));
        match self.end(id, outcome) {
            Some(Kind::Call(call)) if !call.wants_task => self.reply(mcp::tool_error(id, why), cx),
            Some(_) => self.reply(acp::internal_error(id, why), cx),
            None => {}
        }
    }

    fn reply(&self, frame: Bytes, cx: &mut Context) {
        cx.send(Peer::Relay(self.id), frame);
    }
}
