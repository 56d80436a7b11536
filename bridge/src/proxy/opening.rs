//! Opening a session, for the host or to bring it back. Both take the same way, so that a session never
//! comes back with fewer restrictions than it had.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};
use wire::{Id, code};

use super::session::{Key, Phase};
use super::underway::{OPENING_SILENCE, Opening, Reason};
use super::{Proxy, ToAgent};
use crate::acp::{self, Answer};
use crate::agents::claude;
use crate::agents::setup;
use crate::control::Outcome;
use crate::effect::Peer;
use crate::route::Roster;

pub(super) const LOST: &str = "The agent lost the session. This call's effect is unknown.";

impl Proxy {
    /// Takes the host's `session/new`, `fork`, `load` or `resume`. The last two name the `existing` session.
    pub(super) fn open(&mut self, id: Id, method: &str, existing: Option<&str>, frame: &Bytes) {
        let Some(params) = acp::params::<Value>(frame).filter(Value::is_object) else {
            let message = format!("Deskhand cannot read the params of {method}.");
            return self.cx.send(Peer::Host, wire::error(&id, code::INVALID_PARAMS, &message));
        };
        let key = self.sessions.key(existing).unwrap_or_else(|| self.sessions.create(existing));
        if let Some(session) = self.sessions.get(key) {
            session.has_history |= method != "session/new";
        }
        match self.begin_opening(key, Reason::Host, params.clone()) {
            Ok(ours) => {
                let frame =
                    if ours == params { frame.clone() } else { wire::with_member(frame, &["params"], &ours) };
                self.to_agent.relay(id, &frame, ToAgent::Open(key), &mut self.cx);
            }
            Err(why) => self.opening_failed(key, Some(id), why),
        }
    }

    /// Brings back a session that the agent no longer has.
    pub(super) fn reopen(&mut self, key: Key, after_reset: bool) {
        match (self.agent.profile.reopens_with(), self.sessions.get(key)) {
            (Some(method), _) => self.reopen_with(key, method, Reason::Resume { after_reset }),
            (None, Some(session)) if !session.has_history => {
                self.reopen_with(key, "session/new", Reason::Replace)
            }
            _ => self.opening_failed(key, None, "this agent can neither resume nor load a session"),
        }
    }

    fn reopen_with(&mut self, key: Key, method: &str, reason: Reason) {
        let Some(session) = self.sessions.get(key) else { return };
        let Some(mut params) = session.params.clone() else {
            return self.opening_failed(key, None, "it was not opened through this bridge");
        };
        if reason != Reason::Replace {
            params["sessionId"] = session.id.as_str().into();
        }
        match self.begin_opening(key, reason, params) {
            Ok(params) => drop(self.to_agent.ask(None, method, params, ToAgent::Open(key), &mut self.cx)),
            Err(why) => self.opening_failed(key, None, why),
        }
    }

    /// Gives the params that the agent is to get: the host's, with our servers and our restrictions.
    fn begin_opening(&mut self, key: Key, reason: Reason, params: Value) -> Result<Value, &'static str> {
        self.settings.refresh();
        let session = self.sessions.get(key).ok_or("the session is closed")?;
        session.cwd = params["cwd"].as_str().unwrap_or("/").into();
        session.overridden_refusals =
            self.agent.profile.is_opencode() && self.settings.files.has_overridden_refusals(&session.cwd);
        let mut roster = Roster::new(&self.settings.relay, key, session.cwd.clone());
        roster.add_hosts(&params["mcpServers"]);
        roster.add_users(&self.settings.files.servers(), &self.agent.profile);
        roster.add_ours(&self.settings.options);

        let mut ours = params.clone();
        if !roster.entries.is_empty() {
            ours["mcpServers"] = roster.entries.into();
        }
        if self.agent.profile.is_claude() {
            claude::configure(&mut ours, &self.settings.options, &self.settings.config.rules)?;
        }
        let tokens: Vec<_> = roster.routes.iter().map(|(token, _)| token.clone()).collect();
        // The agent may start its relays before it answers. The old routes stay until it has.
        session.routes.retain(|(token, _)| !tokens.contains(token));
        session.routes.extend(roster.routes.into_iter().map(|(token, route)| (token, Arc::new(route))));
        session.watchdog.hear(self.cx.now);
        let (steps, held) = Default::default();
        session.phase = Phase::Opening(Opening { reason, params, tokens, steps, held }.into());
        self.supersede_links(key);
        Ok(ours)
    }

    pub(super) fn opened(&mut self, key: Key, origin: Option<Id>, answer: Answer<'_>, mut frame: Bytes) {
        let Some(session) = self.sessions.get(key) else { return self.refuse_closed(origin) };
        let Phase::Opening(opening) = &mut session.phase else { return self.refuse_closed(origin) };
        if let Some(failure) = acp::failure(answer) {
            return match opening.reason {
                Reason::Host => {
                    self.abandon_opening(key);
                    self.cx.send(Peer::Host, frame);
                }
                Reason::Resume { .. } if !session.has_history => {
                    self.reopen_with(key, "session/new", Reason::Replace)
                }
                _ => self.opening_failed(key, None, &failure.message),
            };
        }
        let result: Value = acp::read(answer.ok()).unwrap_or_default();
        let named = result["sessionId"].as_str();
        if let (Reason::Replace, Some(named)) = (opening.reason, named) {
            self.aliases.set(&session.id, named);
        }

        let mut corrected = result.clone();
        let wishes = setup::Wishes {
            claude: self.agent.profile.is_claude(),
            model: self.settings.options.model.as_deref(),
            mode: session.mode.as_deref(),
            choices: if opening.is_for_host() { &[] } else { &session.choices },
        };
        let planned = setup::plan(&wishes, &mut corrected).map(|steps| opening.steps = steps);
        session.mode = setup::current_mode(&corrected).map(Into::into).or(session.mode.take());
        if opening.is_for_host() {
            if corrected != result {
                frame = wire::with_member(&frame, &["result"], &corrected);
            }
            opening.held.push(frame);
        }
        if let (true, Some(named)) = (session.id.is_empty(), named) {
            self.sessions.name(key, named);
        }
        match planned {
            Ok(()) => self.configure(key, origin),
            Err(why) => self.set_up_failed(key, origin, &why),
        }
    }

    pub(super) fn configured(&mut self, key: Key, origin: Option<Id>, answer: Answer<'_>) {
        let Some(Phase::Opening(opening)) = self.sessions.get(key).map(|session| &mut session.phase) else {
            return self.refuse_closed(origin);
        };
        if let (Some(step), Some(failure)) = (opening.steps.pop_front(), acp::failure(answer)) {
            let why = format!("the agent refused {}: {}", step.method, failure.message);
            if step.required {
                return self.set_up_failed(key, origin, &why);
            }
            tracing::warn!("{why}");
        }
        self.configure(key, origin);
    }

    /// Takes the next step of set-up, or declares the session open.
    fn configure(&mut self, key: Key, origin: Option<Id>) {
        let Some(session) = self.sessions.get(key) else { return };
        let Phase::Opening(opening) = &mut session.phase else { return };
        if let Some(step) = opening.steps.front() {
            let mut params = step.params.clone();
            params["sessionId"] = session.id.as_str().into();
            self.to_agent.ask(origin, &step.method, params, ToAgent::Configure(key), &mut self.cx);
            return;
        }
        let (mut params, held) = (opening.params.take(), std::mem::take(&mut opening.held));
        session.routes.retain(|(token, _)| opening.tokens.contains(token));
        params.as_object_mut().map(|params| params.shift_remove("sessionId"));
        (session.params, session.phase) = (Some(params), Phase::Live);
        // A call that was cut off in an earlier life is replayed as pending, and never ended.
        let why = "This call was interrupted earlier. Its effect is unknown.";
        session.end_calls(|call| call.replayed, Outcome::Interrupted, why, &mut self.cx);

        let tokens: Vec<_> = session.routes.iter().map(|(token, _)| token.clone()).collect();
        self.close_links(|_, attached| attached.session == key && !tokens.contains(&attached.token));
        let mut held = held.into_iter();
        if let Some(answer) = held.next() {
            self.cx.send(Peer::Host, answer);
        }
        for update in held {
            // It was well-formed when it was put aside.
            let _ = self.take_agent_frame(update);
        }
        self.go_on(key);
    }

    pub(super) fn opening_timed_out(&mut self, key: Key) {
        let ours =
            |purpose: &ToAgent| matches!(purpose, ToAgent::Open(of) | ToAgent::Configure(of) if *of == key);
        let origin = self.to_agent.abandon(ours).pop().and_then(|(_, open)| open.origin);
        let why = format!("the agent did not answer in {} s", OPENING_SILENCE.as_secs());
        self.opening_failed(key, origin, &why);
    }

    /// The agent has opened a session that nobody will use, and that may cost it a process.
    fn set_up_failed(&mut self, key: Key, origin: Option<Id>, why: &str) {
        if let Some(session) =
            self.sessions.get(key).filter(|it| !it.is_working() && self.agent.profile.can_close())
        {
            let params = json!({ "sessionId": session.id });
            self.to_agent.ask(None, "session/close", params, ToAgent::Plain, &mut self.cx);
        }
        self.opening_failed(key, origin, why);
    }

    /// `origin` is the host's request, if the host is the one who wanted the session opened.
    fn opening_failed(&mut self, key: Key, origin: Option<Id>, why: &str) {
        if let Some(id) = origin {
            self.abandon_opening(key);
            return self
                .cx
                .send(Peer::Host, acp::internal_error(&id, &format!("Cannot open the session: {why}.")));
        }
        let Some(session) = self.sessions.get(key) else { return };
        let phase = std::mem::replace(&mut session.phase, Phase::Detached);
        if matches!(phase, Phase::Opening(opening) if opening.reason == Reason::Resume { after_reset: true })
        {
            return self.restart_agent(format!("could not resume a session that had hung ({why})"));
        }
        let (id, message) = (
            session.id.clone(),
            format!("The agent lost this session, and cannot resume it: {why}. Start a new one."),
        );
        tracing::warn!("cannot resume the session {id}: {why}");
        self.refuse_waiting(Some(&id), &message);
        self.abandon_opening(key);
    }

    /// Leaves the session as it was before: not there, or there to be reopened.
    pub(super) fn abandon_opening(&mut self, key: Key) {
        let Some(session) = self.sessions.get(key) else { return };
        if session.params.is_none() {
            return self.forget_session(key);
        }
        session.end_calls(
            |call| call.replayed,
            Outcome::Interrupted,
            "The session did not load.",
            &mut self.cx,
        );
        session.phase = Phase::Live;
        if !session.is_working() {
            self.detach(key, LOST);
        }
        self.backlog.stir();
    }

    /// Takes it that the agent no longer has the session, and ends what ran in it. The prompts stay.
    pub(super) fn detach(&mut self, key: Key, why: &str) {
        self.abandon_turn(key, why);
        self.close_links(|_, attached| attached.session == key);
        if let Some(session) = self.sessions.get(key) {
            session.phase = Phase::Detached;
        }
        self.backlog.stir();
    }

    fn refuse_closed(&mut self, origin: Option<Id>) {
        if let Some(id) = origin {
            self.cx
                .send(Peer::Host, acp::internal_error(&id, "The session was closed while it was opening."));
        }
    }

    pub(super) fn forget_session(&mut self, key: Key) {
        self.hand_over_links(key);
        self.detach(key, "The session was closed. This call's effect is unknown.");
        if let Some(session) = self.sessions.get(key) {
            for prompt in session.prompts.drain(..) {
                self.cx.send(Peer::Host, acp::prompt_cancelled(&prompt.host_id));
            }
        }
        self.sessions.remove(key);
    }
}
