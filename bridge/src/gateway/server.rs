//! The life of the server behind a link: started when needed, probed when suspect, replaced when lost.

use std::time::Duration;

use serde_json::value::RawValue;
use wire::Id;

use super::handshake::Handshake;
use super::request::{Kind, Stage};
use super::stale::Stale;
use super::{HANDSHAKE, Link, mcp};
use crate::acp;
use crate::control::{Event, Outcome};
use crate::effect::{Context, Effect, Exit, Peer, Time};
use crate::route::Launch;

/// How long a suspect server has to say anything at all.
const PROBE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) enum State {
    Down,
    Starting,
    /// It owes an answer to this `initialize`, for which the agent is not waiting.
    Greeting(Id),
    Up,
    /// It has been pinged. New requests wait, since it may be about to be replaced.
    Probed {
        until: Time,
    },
    /// Its processes are being ended. The next server may need what they hold.
    Stopping {
        reason: Option<&'static str>,
        was_up: bool,
    },
}

impl State {
    pub(super) fn deadline(&self) -> Option<Time> {
        match self {
            Self::Probed { until } => Some(*until),
            _ => None,
        }
    }

    fn was_up(&self) -> bool {
        matches!(self, Self::Up | Self::Probed { .. } | Self::Stopping { was_up: true, .. })
    }
}

impl Link {
    pub(super) fn start(&mut self, cx: &mut Context) {
        self.state = State::Starting;
        cx.push(Effect::StartServer(self.id, self.route.clone()));
    }

    pub(crate) fn handle_started(&mut self, cx: &mut Context) {
        self.state = match &self.handshake {
            Some(handshake) => {
                let id = Id::from("deskhand-initialize");
                cx.send(Peer::Server(self.id), handshake.opening(&id));
                State::Greeting(id)
            }
            None => State::Up,
        };
        self.advance(cx);
    }

    /// Answers `initialize` for a slow server, so that the session goes ahead without its tools.
    pub(super) fn stand_in(&mut self, id: Id, cx: &mut Context) {
        let Some(owed) = self.find(&id).map(|request| request.server_id().clone()) else { return };
        let Some(Kind::Initialize(params)) = self.end(&id, Outcome::TimedOut) else { return };
        let name = &self.route.name;
        tracing::warn!(
            "the MCP server `{name}` has not answered its handshake in {} s; going on without its tools until it does",
            HANDSHAKE.as_secs()
        );
        let result = mcp::stand_in(name, &params);
        (self.handshake, self.stood_in) = (Some(Handshake::new(params, &result)), true);
        self.reply(wire::response(&id, result), cx);
        if matches!(self.state, State::Up | State::Probed { .. }) {
            self.state = State::Greeting(owed);
        }
    }

    pub(super) fn greeted(&mut self, answer: acp::Answer<'_>, cx: &mut Context) {
        if answer.is_err() {
            return self.stop("refused its handshake", cx);
        }
        (self.state, self.stood_in) = (State::Up, false);
        if let Some(handshake) = &self.handshake {
            handshake.rest().for_each(|frame| cx.send(Peer::Server(self.id), frame));
            handshake.changes().for_each(|frame| self.reply(frame, cx));
        }
    }

    /// An installed service goes on running its old version after an upgrade.
    pub(super) fn check_version(&self, introduction: &RawValue) {
        if matches!(self.route.launch, Launch::Desktop)
            && let Some(version) = mcp::server_version(introduction)
            && let Some(notice) = service::Program::Desktop.version_notice(&version)
        {
            tracing::warn!("{notice}");
        }
    }

    /// Follows up on a request that got no answer. `sent` is its id, if the server ever had it.
    pub(super) fn suspect(&mut self, sent: Option<&Id>, cx: &mut Context) {
        let Some(id) = sent else {
            if matches!(self.state, State::Greeting(_)) && !self.stood_in {
                self.stop("did not answer its handshake", cx);
            }
            return;
        };
        let ping = Id::Text(format!("deskhand-ping-{id}"));
        cx.send(Peer::Server(self.id), mcp::cancelled(id, "Deskhand stopped waiting"));
        cx.send(Peer::Server(self.id), mcp::probe(&ping, self.stateless_version.as_deref()));
        // A server that does one thing at a time is silent during another call, which may be healthy.
        let busy = self.requests.iter().any(|request| request.is_sent() && request.call().is_some());
        if !busy && matches!(self.state, State::Up) {
            self.state = State::Probed { until: cx.now + PROBE };
        }
    }

    pub(super) fn stop(&mut self, reason: &'static str, cx: &mut Context) {
        self.state = State::Stopping { reason: Some(reason), was_up: self.state.was_up() };
        cx.push(Effect::Stop(Peer::Server(self.id)));
    }

    pub(crate) fn handle_dying(&mut self) {
        if !matches!(self.state, State::Stopping { .. }) {
            self.state = State::Stopping { reason: None, was_up: self.state.was_up() };
        }
    }

    pub(crate) fn handle_gone(&mut self, mut exit: Exit, cx: &mut Context) {
        let state = std::mem::replace(&mut self.state, State::Down);
        if let State::Stopping { reason: Some(reason), .. } = state {
            exit.cause = reason.into();
        }
        let name = self.route.name.clone();
        tracing::warn!("the MCP server `{name}` {}", exit.cause);
        cx.report(Event::Restart { process: name.clone(), reason: exit.cause.clone() });
        for question in self.questions.abandon() {
            self.reply(mcp::cancelled(&question, "The server has gone"), cx);
        }

        let lost = self.requests.iter().filter_map(|request| match request.stage {
            Stage::Sent => {
                Some((request.id.clone(), "This call's effect is unknown: check before repeating it."))
            }
            // What waited for this very start fails with it, or a broken server would be started for ever.
            Stage::Queued(_) if !state.was_up() => Some((request.id.clone(), "This call was not made.")),
            _ => None,
        });
        for (id, fate) in lost.collect::<Vec<_>>() {
            self.fail(
                &id,
                Outcome::Failed,
                &format!("The MCP server `{name}` {exit}\n{fate} The next call starts the server again."),
                cx,
            );
        }
        self.stale_ids = Stale::default();
        self.advance(cx);
    }

    /// Ends the link, and with it the relay and the server.
    pub(crate) fn close(&mut self, cx: &mut Context) {
        while let Some(id) = self.requests.last().map(|request| request.id.clone()) {
            self.end(&id, Outcome::Interrupted);
        }
        cx.push(Effect::Stop(Peer::Relay(self.id)));
        cx.push(Effect::Stop(Peer::Server(self.id)));
    }
}
