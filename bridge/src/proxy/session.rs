//! What the bridge remembers of each session: enough to time its calls, and to bring it back.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::underway::{Interruption, OPENING_SILENCE, Opening, Prompt};
use crate::acp::{self, Tool, Update};
use crate::agents::setup::Step;
use crate::approval;
use crate::control::{Event, Outcome};
use crate::effect::{Context, Peer, Time, millis};
use crate::route::Route;
use crate::watchdog::{Call, Limit, Limits, Watchdog};

const REMEMBERED_AFTER_CLOSE: usize = 64;

/// Names a session from the request that opens it, which is before the agent gives it an id.
pub(super) type Key = u64;

#[derive(Debug, Default)]
pub(super) enum Phase {
    Opening(Box<Opening>),
    #[default]
    Live,
    /// Its turn was cancelled, and the agent has yet to answer each prompt.
    Cancelling {
        until: Time,
    },
    /// The agent ignored that, and has been told to close it.
    Resetting {
        until: Time,
    },
    /// The agent does not have it. It is reopened when next needed.
    Detached,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    /// Empty until the agent has answered.
    pub(super) id: String,
    pub(super) cwd: PathBuf,
    /// The agent may ask about what its own settings in that folder refuse.
    pub(super) overridden_refusals: bool,
    pub(super) phase: Phase,
    /// What the host opened it with. `None` until that has worked.
    pub(super) params: Option<Value>,
    /// The agent has something stored, which a new session could not replace.
    pub(super) has_history: bool,
    pub(super) mode: Option<String>,
    /// The latest for each option but the mode.
    pub(super) choices: Vec<Step>,
    /// By token.
    pub(super) routes: Vec<(String, Arc<Route>)>,
    /// The host's open prompts, oldest first. The agent works on the first, and queues the rest.
    pub(super) prompts: Vec<Prompt>,
    pub(super) watchdog: Watchdog,
    pub(super) interruption: Option<Interruption>,
    /// Recoveries since a call last completed.
    pub(super) strikes: u32,
    /// The id and tool of each MCP call that a person approved in this turn, and the gateway has yet to see.
    pub(super) approved: Vec<(Option<String>, String)>,
}

impl Session {
    pub(super) fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Live)
    }

    /// Whether its turn has been given up, so that nothing more may start in it.
    pub(super) fn is_stopping(&self) -> bool {
        matches!(self.phase, Phase::Cancelling { .. } | Phase::Resetting { .. })
    }

    pub(super) fn deadline(&self) -> Option<Time> {
        match &self.phase {
            Phase::Opening(_) => Some(self.watchdog.last_heard() + OPENING_SILENCE),
            Phase::Live => {
                let silence = || self.watchdog.silence_expiry().filter(|_| !self.prompts.is_empty());
                self.watchdog.next_expiry().map(|(time, _)| time).or_else(silence)
            }
            Phase::Cancelling { until } | Phase::Resetting { until } => Some(*until),
            Phase::Detached => None,
        }
    }

    /// Whether the agent owes an answer to any prompt.
    pub(super) fn is_working(&self) -> bool {
        self.prompts.iter().any(|prompt| prompt.agent_id.is_some())
    }

    pub(super) fn remember(&mut self, choice: Step) {
        if let Some(mode) = choice.mode() {
            self.mode = Some(mode.into());
        } else {
            self.choices.retain(|earlier| !earlier.sets_same_option(&choice));
            self.choices.push(choice);
        }
    }

    /// Follows a `tool_call` or `tool_call_update`. Gives `false` if the host must not see it.
    pub(super) fn track(
        &mut self,
        origin: Origin<'_>,
        update: &Update<'_>,
        limits: Limits<'_>,
        cx: &mut Context,
    ) -> bool {
        let Some(acp::Text(id)) = acp::read(update.tool_call_id) else { return true };
        let announces = update.session_update == "tool_call";
        // Once its turn is over, an agent may give the id of a call that we ended to a new one.
        if self.watchdog.is_buried(&id) && (!announces || self.is_stopping()) {
            return false;
        }
        if announces && self.watchdog.call(&id).is_none() {
            let mut call = Call::new(id.to_string(), origin.session, update.tool(), limits, cx.now);
            call.parent = update.parent().or_else(|| origin.parent.map(Into::into));
            call.replayed = matches!(self.phase, Phase::Opening(_)) && self.prompts.is_empty();
            if !call.replayed {
                self.prompts.first_mut().into_iter().for_each(|prompt| prompt.may_bounce = false);
                cx.report(Event::CallStarted {
                    session: self.id.clone(),
                    call: call.id.clone(),
                    tool: call.tool.label(),
                });
            }
            self.watchdog.open(call, cx.now);
        }
        let outcome = match acp::read(update.status) {
            Some("completed") => Outcome::Completed,
            Some("failed") => Outcome::Failed,
            Some("cancelled") => Outcome::Interrupted,
            status => {
                if let Some(call) = self.watchdog.call(&id) {
                    call.tool.kind = update.kind().unwrap_or(call.tool.kind);
                    if let Some(paths) = approval::paths_of(update).filter(|paths| !paths.is_empty()) {
                        call.paths = paths;
                    }
                }
                self.watchdog.update(&id, status == Some("in_progress"), update.raw_input, limits, cx.now);
                return true;
            }
        };
        if let Some(call) = self.watchdog.close(&id, cx.now) {
            if outcome == Outcome::Completed && !call.replayed {
                self.strikes = 0;
            }
            self.report_end(&call, if call.timed_out { Outcome::TimedOut } else { outcome }, cx);
        }
        true
    }

    /// Ends calls that the agent has left open, for the host, and for good.
    pub(super) fn end_calls(
        &mut self,
        which: impl Fn(&Call) -> bool,
        outcome: Outcome,
        why: &str,
        cx: &mut Context,
    ) {
        for call in self.watchdog.bury(which, cx.now) {
            cx.send(Peer::Host, acp::call_failed(&call.session, &call.id, why));
            self.report_end(&call, outcome, cx);
            if let Some(interruption) = &mut self.interruption {
                interruption.calls.push(format!("{} ({})", call.tool.name, call.id));
            }
        }
    }

    pub(super) fn report_timeout(&self, call: &str, tool: &Tool, limit: Limit, cx: &mut Context) {
        let (tool, limit_seconds) = (tool.label(), limit.duration.as_secs());
        tracing::warn!("Tool TIMEOUT: {tool} (id={call}) ran for more than {limit_seconds} s");
        let (session, call) = (self.id.clone(), call.into());
        cx.report(Event::Timeout { session, call, tool, class: limit.class, limit_seconds });
    }

    fn report_end(&self, call: &Call, outcome: Outcome, cx: &mut Context) {
        if !call.replayed {
            let (session, duration_ms) = (self.id.clone(), millis(cx.now - call.announced));
            cx.report(Event::CallEnded {
                session,
                call: call.id.clone(),
                tool: call.tool.label(),
                outcome,
                duration_ms,
            });
        }
    }
}

/// Where a frame from the agent belongs.
#[derive(Debug, Clone, Copy)]
pub(super) struct Origin<'a> {
    pub(super) key: Key,
    /// The id in the frame. A subagent may have one of its own.
    pub(super) session: &'a str,
    /// The call that runs that subagent.
    pub(super) parent: Option<&'a str>,
}

#[derive(Debug, Default)]
pub(super) struct Sessions {
    by_key: FxHashMap<Key, Session>,
    keys: FxHashMap<String, Key>,
    /// Each subagent's session id, with the session and the call that it works for.
    subagents: FxHashMap<String, (Key, String)>,
    /// The watchdogs of the latest sessions to close. The agent may yet speak of the calls that they ended.
    closed: VecDeque<(String, Watchdog)>,
    last_key: Key,
}

impl Sessions {
    pub(super) fn create(&mut self, id: Option<&str>) -> Key {
        self.last_key += 1;
        self.by_key.insert(self.last_key, Session::default());
        if let Some(id) = id {
            self.name(self.last_key, id);
        }
        self.last_key
    }

    pub(super) fn name(&mut self, key: Key, id: &str) {
        if let Some(session) = self.by_key.get_mut(&key) {
            session.id = id.into();
            if let Some(index) = self.closed.iter().position(|(closed, _)| closed == id) {
                self.closed
                    .remove(index)
                    .into_iter()
                    .for_each(|(_, earlier)| session.watchdog.inherit(earlier));
            }
            self.keys.insert(id.into(), key);
        }
    }

    pub(super) fn adopt(&mut self, key: Key, subagent: String) {
        let call = self.get(key).and_then(|session| session.watchdog.subagent_call());
        let parent = call.map_or_else(|| subagent.clone(), |call| call.id.clone());
        self.subagents.entry(subagent).or_insert((key, parent));
    }

    pub(super) fn remove(&mut self, key: Key) {
        self.closed.extend(self.by_key.remove(&key).map(|session| (session.id, session.watchdog)));
        self.closed.drain(..self.closed.len().saturating_sub(REMEMBERED_AFTER_CLOSE));
        self.keys.retain(|_, named| *named != key);
        self.subagents.retain(|_, (owner, _)| *owner != key);
    }

    /// Whether an update is about a call that we ended when its session closed.
    pub(super) fn is_posthumous(&self, id: Option<&str>, update: &Update<'_>) -> bool {
        let closed = self.closed.iter().find(|(closed, _)| Some(closed.as_str()) == id);
        closed
            .zip(acp::read::<String>(update.tool_call_id))
            .is_some_and(|((_, watchdog), call)| watchdog.is_buried(&call))
    }

    /// The session that the host knows by `id`.
    pub(super) fn key(&self, id: Option<&str>) -> Option<Key> {
        self.keys.get(id?).copied()
    }

    /// The session in which the agent works when it says `id`.
    pub(super) fn locate<'a>(&'a mut self, id: Option<&'a str>) -> Option<(Origin<'a>, &'a mut Session)> {
        let session = id?;
        let origin = match self.keys.get(session) {
            Some(&key) => Origin { key, session, parent: None },
            None => self.subagents.get(session).map(|(key, call)| Origin {
                key: *key,
                session,
                parent: Some(call),
            })?,
        };
        Some((origin, self.by_key.get_mut(&origin.key)?))
    }

    pub(super) fn get(&mut self, key: Key) -> Option<&mut Session> {
        self.by_key.get_mut(&key)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Key, &Session)> {
        self.by_key.iter().map(|(key, session)| (*key, session))
    }

    /// Oldest first.
    pub(super) fn keys(&self, which: impl Fn(&Session) -> bool) -> Vec<Key> {
        let mut keys: Vec<_> =
            self.iter().filter(|(_, session)| which(session)).map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys
    }
}
