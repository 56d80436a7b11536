//! A turn, from the host's prompt to its one answer, through whatever has to be repaired on the way.
//!
//! ACP has no way to stop one call. So the bridge cancels the turn and prompts the agent to continue,
//! while the host's prompt stays open. If the agent ignores the cancel, its session is closed and resumed.
//! If that fails, the agent is restarted.

use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use wire::Id;

use super::opening::LOST;
use super::session::{Key, Phase};
use super::underway::{Fate, Interruption, Prompt};
use super::{Proxy, ToAgent, ToHost};
use crate::acp::{self, Answer};
use crate::control::{Event, Outcome};
use crate::effect::Peer;
use crate::watchdog::{Cut, SILENCE};

/// How long the agent has to answer a cancel, and then a close.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_STRIKES: u32 = 3;

impl Proxy {
    pub(super) fn prompt(&mut self, id: Id, session: &str, frame: &Bytes) {
        self.settings.refresh();
        let key = self.sessions.key(Some(session)).unwrap_or_else(|| self.sessions.create(Some(session)));
        let Some(session) = self.sessions.get(key) else { return };
        if session.prompts.is_empty() {
            session.watchdog.hear(self.cx.now);
            session.strikes = 0;
        }
        let agent_id = Some(self.to_agent.relay(id.clone(), frame, ToAgent::Prompt(key), &mut self.cx));
        let frame = Some(frame.clone());
        session.prompts.push(Prompt { host_id: id, agent_id, frame, fate: Fate::GoOn, may_bounce: true });
    }

    pub(super) fn prompt_answered(&mut self, key: Key, id: &Id, answer: Answer<'_>, frame: Bytes) {
        let Some(session) = self.sessions.get(key) else { return };
        let Some(index) = session.prompts.iter().position(|it| it.agent_id.as_ref() == Some(id)) else {
            return;
        };
        session.watchdog.hear(self.cx.now);
        if answer.is_ok() {
            session.has_history = true;
            self.agent.proved_itself();
        }
        let cut_short = session.is_stopping() && !acp::ran_to_its_end(answer);
        // Claude's process for this session has died. The prompt reached no model, so it can be sent again.
        let bounced = acp::failure(answer).is_some_and(|failure| failure.code == acp::NOT_FOUND)
            && (session.is_live() && session.params.is_some() && session.prompts.len() == 1);

        let prompt = &mut session.prompts[index];
        prompt.agent_id = None;
        if bounced && prompt.fate == Fate::GoOn && prompt.frame.is_some() && prompt.may_bounce {
            prompt.may_bounce = false;
            self.cx.report(Event::Recovery {
                session: session.id.clone(),
                reason: "the agent had lost it".into(),
            });
            return self.detach(key, LOST);
        }
        let reply = match prompt.fate {
            Fate::GoOn if cut_short => None,
            Fate::Fail(_) if cut_short => prompt.ending(),
            _ => Some(frame),
        };
        if reply.is_some() {
            session.prompts.remove(index);
            session.strikes *= u32::from(index > 0);
        }
        let (idle, resumes) = (!session.is_working(), session.is_stopping());
        if idle {
            session.approved.clear();
            let why = "The turn ended before this call did. Its effect is unknown.";
            session.end_calls(|call| !call.replayed, Outcome::Interrupted, why, &mut self.cx);
        }
        let never_existed = idle && answer.is_err() && session.params.is_none() && session.is_live();
        if idle && resumes {
            self.withdraw_questions(key);
        }
        if let Some(reply) = reply {
            self.cx.send(Peer::Host, reply);
        }
        if never_existed {
            self.forget_session(key);
        } else if idle && resumes {
            self.go_on(key);
        }
    }

    /// Makes the session live, and sends the agent each prompt that waits.
    pub(super) fn go_on(&mut self, key: Key) {
        self.end_doomed_prompts(key);
        let Some(session) = self.sessions.get(key) else { return };
        session.phase = Phase::Live;
        session.watchdog.hear(self.cx.now);
        let mut notice = session.interruption.take().map(|interruption| interruption.notice());
        for prompt in session.prompts.iter_mut().filter(|prompt| prompt.agent_id.is_none()) {
            let (id, purpose, cx) = (prompt.host_id.clone(), ToAgent::Prompt(key), &mut self.cx);
            prompt.agent_id = Some(match (&prompt.frame, notice.take()) {
                (Some(frame), None) => self.to_agent.relay(id, frame, purpose, cx),
                // The turn before it ended just then, so the agent may have begun on this one.
                (Some(frame), Some(notice)) => {
                    self.to_agent.relay(id, &with_block(frame, notice), purpose, cx)
                }
                (None, notice) => {
                    let params = json!({ "sessionId": session.id, "prompt": Vec::from_iter(notice) });
                    self.to_agent.ask(Some(id), "session/prompt", params, purpose, cx)
                }
            });
        }
        self.backlog.stir();
    }

    pub(super) fn host_cancelled(&mut self, id: Option<&str>, frame: &Bytes) {
        self.cancel_prompts(id);
        let mut agent_has_it = self.agent.is_ready();
        if let Some(session) = self.sessions.key(id).and_then(|key| self.sessions.get(key)) {
            agent_has_it &= session.is_live() || session.is_working();
            if session.is_live() && session.is_working() {
                session.phase = Phase::Cancelling { until: self.cx.now + PATIENCE };
            }
        }
        if agent_has_it {
            self.cx.send(Peer::Agent, frame.clone());
        }
    }

    /// Sees to it that none of a session's prompts goes on, whatever recovery is under way.
    pub(super) fn cancel_prompts(&mut self, id: Option<&str>) {
        if let Some(key) = self.sessions.key(id) {
            for prompt in self.sessions.get(key).into_iter().flat_map(|session| &mut session.prompts) {
                prompt.fate = Fate::Cancel;
            }
            self.end_doomed_prompts(key);
        }
        let waiting = self.backlog.take(|waiting| waiting.is_prompt && waiting.session.as_deref() == id);
        for id in waiting.into_iter().filter_map(|waiting| waiting.id) {
            self.cx.send(Peer::Host, acp::prompt_cancelled(&id));
        }
    }

    pub(super) fn host_cancelled_request(&mut self, id: Option<Id>, frame: &Bytes) {
        let Some(id) = id else { return };
        if !self.backlog.take(|waiting| waiting.id.as_ref() == Some(&id)).is_empty() {
            return self.cx.send(Peer::Host, wire::error(&id, acp::REQUEST_CANCELLED, "Request cancelled"));
        }
        self.to_agent.relay_cancel(&id, frame, &mut self.cx);
        for key in self.sessions.keys(|session| session.prompts.iter().any(|prompt| prompt.host_id == id)) {
            let prompts = self.sessions.get(key).into_iter().flat_map(|session| &mut session.prompts);
            prompts.filter(|prompt| prompt.host_id == id).for_each(|prompt| prompt.fate = Fate::Cancel);
            self.end_doomed_prompts(key);
        }
    }

    /// Answers each prompt that the agent is not working on, and that is not to go on.
    pub(super) fn end_doomed_prompts(&mut self, key: Key) {
        let Some(session) = self.sessions.get(key) else { return };
        let doomed = session.prompts.extract_if(.., |it| it.agent_id.is_none() && it.fate != Fate::GoOn);
        doomed.filter_map(|prompt| prompt.ending()).for_each(|ending| self.cx.send(Peer::Host, ending));
        if session.prompts.is_empty() {
            session.interruption = None;
        }
    }

    pub(super) fn session_timed_out(&mut self, key: Key) {
        let Some(session) = self.sessions.get(key) else { return };
        match session.phase {
            Phase::Opening(_) => self.opening_timed_out(key),
            Phase::Live => {
                let overdue = session.watchdog.next_expiry();
                let culprit = overdue.map(|(_, call)| (call.id.clone(), Cut::Timeout(call.limit)));
                self.interrupt(key, culprit);
            }
            Phase::Cancelling { .. } => self.cancel_ignored(key),
            Phase::Resetting { .. } => {
                session.phase = Phase::Detached;
                self.restart_agent("did not close a session that had hung".into());
            }
            Phase::Detached => {}
        }
    }

    /// Cancels the turn in order to continue it. `culprit` is the call that hangs; `None` means silence.
    pub(super) fn interrupt(&mut self, key: Key, culprit: Option<(String, Cut)>) {
        let Some(session) = self.sessions.get(key) else { return };
        let culprit = culprit.and_then(|(id, cut)| Some((session.watchdog.call(&id)?.tool.clone(), id, cut)));
        let reason = match &culprit {
            Some((tool, _, cut)) => cut.summary(tool),
            None => format!("the agent said nothing for {} minutes", SILENCE.as_secs() / 60),
        };
        session.interruption = Some(Interruption { reason: reason.clone(), calls: Vec::new() });
        if let Some((tool, id, cut)) = culprit {
            let mut outcome = Outcome::Interrupted;
            if let Cut::Timeout(limit) = cut {
                session.report_timeout(&id, &tool, limit, &mut self.cx);
                outcome = Outcome::TimedOut;
            }
            session.end_calls(|call| call.id == id, outcome, &cut.explain(&tool), &mut self.cx);
        }
        let why = format!("Interrupted because {reason}. This call's effect is unknown.");
        session.end_calls(|_| true, Outcome::Interrupted, &why, &mut self.cx);

        tracing::warn!("cancelling the turn in session {}: {reason}", session.id);
        self.cx.report(Event::Recovery { session: session.id.clone(), reason: reason.clone() });
        self.cx.send(Peer::Agent, wire::notification("session/cancel", json!({ "sessionId": session.id })));
        session.strikes += 1;
        match session.prompts.first_mut() {
            Some(prompt) => {
                prompt.frame = None;
                if session.strikes >= MOST_STRIKES {
                    prompt.fail(&format!(
                        "Deskhand gave up: the turn hung {MOST_STRIKES} times in a row, last when {reason}."
                    ));
                }
                session.phase = Phase::Cancelling { until: self.cx.now + PATIENCE };
            }
            // The agent began this turn itself, and nobody waits for its end.
            None => session.interruption = None,
        }
        self.withdraw_questions(key);
    }

    fn cancel_ignored(&mut self, key: Key) {
        self.abandon_turn(key, "The agent did not stop this call. Its effect is unknown.");
        self.end_doomed_prompts(key);
        let Some(session) = self.sessions.get(key) else { return };
        if !self.agent.profile.can_close() || !self.agent.is_ready() {
            session.phase = Phase::Detached;
            return self.restart_agent("ignored a cancel".into());
        }
        tracing::warn!("the agent ignored a cancel; closing and resuming the session {}", session.id);
        self.cx.report(Event::Recovery {
            session: session.id.clone(),
            reason: "the agent ignored a cancel".into(),
        });
        session.phase = Phase::Resetting { until: self.cx.now + PATIENCE };
        let params = json!({ "sessionId": session.id });
        self.to_agent.ask(None, "session/close", params, ToAgent::Reset(key), &mut self.cx);
    }

    /// Takes the agent's answer to our `session/close`.
    pub(super) fn reset(&mut self, key: Key, answer: Answer<'_>) {
        let Some(session) = self.sessions.get(key).filter(|it| matches!(it.phase, Phase::Resetting { .. }))
        else {
            return;
        };
        session.phase = Phase::Detached;
        if acp::failure(answer).is_some_and(|failure| failure.code != acp::NOT_FOUND) {
            return self.restart_agent("could not close a session that had hung".into());
        }
        self.detach(key, LOST);
        self.reopen(key, true);
    }

    /// Stops waiting for the agent to end the turn. The prompts stay, for the caller to end or send again.
    pub(super) fn abandon_turn(&mut self, key: Key, why: &str) {
        self.to_agent.abandon(|purpose| matches!(purpose, ToAgent::Prompt(of) if *of == key));
        self.withdraw_questions(key);
        let Some(session) = self.sessions.get(key) else { return };
        session.prompts.iter_mut().for_each(|prompt| prompt.agent_id = None);
        session.approved.clear();
        session.end_calls(|_| true, Outcome::Interrupted, why, &mut self.cx);
    }

    /// Takes back whatever a person is being asked about a turn that is over.
    fn withdraw_questions(&mut self, key: Key) {
        self.withdraw_petitions(|petition| petition.session == Some(key));
        for (id, open) in
            self.to_host.abandon(|purpose| matches!(purpose, ToHost::Elicitation(of, _) if *of == key))
        {
            self.cx.send(Peer::Host, acp::cancel_request(&id));
            if let (Some(origin), ToHost::Elicitation(_, hold)) = (open.origin, open.purpose) {
                self.cx.send(Peer::Agent, wire::response(&origin, json!({ "action": "cancel" })));
                self.release(Some(key), &hold);
            }
        }
    }
}

fn with_block(prompt: &Bytes, block: Value) -> Bytes {
    let mut params: Value = acp::params(prompt).unwrap_or_default();
    let Some(blocks) = params.get_mut("prompt").and_then(Value::as_array_mut) else { return prompt.clone() };
    blocks.push(block);
    wire::with_member(prompt, &["params", "prompt"], blocks)
}
