//! A request from the agent to a server, from its arrival to its one answer.

use std::time::Duration;

use bytes::Bytes;
use wire::Id;

use super::handshake::Setting;
use crate::acp::Tool;
use crate::effect::Time;
use crate::watchdog::{Limit, Stopwatch};

/// Progress restarts a request's clock, but only up to this many limits in all.
const PROGRESS_FACTOR: u32 = 10;

#[derive(Debug)]
pub(super) struct Request {
    pub(super) id: Id,
    /// Its id for the server, if a late answer to an earlier request could be taken for this one's.
    pub(super) alias: Option<Id>,
    /// Counts the link's requests.
    pub(super) number: u64,
    pub(super) kind: Kind,
    pub(super) stage: Stage,
    pub(super) progress_token: Option<Id>,
    /// Since the last sign of progress.
    pub(super) clock: Stopwatch,
    pub(super) total: Stopwatch,
}

#[derive(Debug)]
pub(super) enum Kind {
    Discover,
    /// With its params, which a restarted server is given again.
    Initialize(serde_json::Value),
    /// Stays open for as long as the agent wants news.
    Subscription,
    Call(ToolCall),
    Other {
        limit: Duration,
        setting: Option<Setting>,
    },
}

#[derive(Debug)]
pub(super) enum Stage {
    /// The rules have yet to let it pass.
    Judging(Bytes),
    /// The server is not ready for it.
    Queued(Bytes),
    Sent,
}

#[derive(Debug, Clone)]
pub(crate) struct ToolCall {
    pub(crate) tool: Tool,
    /// The id of the same call in ACP, if the agent tells us.
    pub(crate) tool_use: Option<String>,
    pub(crate) limit: Limit,
    pub(crate) arrived: Time,
    /// The agent expects a task for an answer, and would not understand a tool's result.
    pub(super) wants_task: bool,
}

impl Request {
    pub(super) fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            Kind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub(super) fn is_sent(&self) -> bool {
        matches!(self.stage, Stage::Sent)
    }

    pub(super) fn server_id(&self) -> &Id {
        self.alias.as_ref().unwrap_or(&self.id)
    }

    pub(super) fn sent_as(&self) -> Option<Id> {
        self.is_sent().then(|| self.server_id().clone())
    }

    pub(super) fn expiry(&self) -> Option<Time> {
        let limit = match &self.kind {
            Kind::Discover | Kind::Initialize(_) => super::HANDSHAKE,
            Kind::Subscription => return None,
            Kind::Call(call) => call.limit.duration,
            Kind::Other { limit, .. } => *limit,
        };
        self.clock.reaches(limit).min(self.total.reaches(limit * PROGRESS_FACTOR))
    }
}
