//! What a session has under way: its opening, its prompts, and a turn that is being cut short.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use wire::Id;

use crate::acp;
use crate::agents::setup::Step;

/// How long the agent may say nothing while it opens a session.
pub(super) const OPENING_SILENCE: Duration = Duration::from_secs(120);
const MOST_HELD_UPDATES: usize = 256;

#[derive(Debug)]
pub(super) struct Opening {
    pub(super) reason: Reason,
    /// The host's params, before our changes.
    pub(super) params: Value,
    /// The tokens of the routes that the agent was given.
    pub(super) tokens: Vec<String>,
    /// The steps of set-up that remain. The first is under way.
    pub(super) steps: VecDeque<Step>,
    /// The agent's answer and its updates since, which the host gets once set-up is done.
    pub(super) held: Vec<Bytes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Host,
    /// `after_reset`: the agent has just closed it for us. If this fails, the agent itself is at fault.
    Resume {
        after_reset: bool,
    },
    /// A new session takes the place of one that was never stored.
    Replace,
}

impl Opening {
    pub(super) fn is_for_host(&self) -> bool {
        self.reason == Reason::Host
    }

    /// Whether an update goes to the host now. One from our own reopening never does: the host has seen it.
    pub(super) fn lets_pass(&mut self, update: &Bytes) -> bool {
        let holds = self.is_for_host() && (1..MOST_HELD_UPDATES).contains(&self.held.len());
        if holds {
            self.held.push(update.clone());
        }
        self.is_for_host() && !holds
    }
}

#[derive(Debug)]
pub(super) struct Prompt {
    pub(super) host_id: Id,
    /// The request by which the agent is working on it. `None` while it waits to be sent again.
    pub(super) agent_id: Option<Id>,
    /// `None` once it may have had an effect, and so must never be sent again.
    pub(super) frame: Option<Bytes>,
    pub(super) fate: Fate,
    /// It is sent again if the agent says "not found". That holds once, and only until it has called a tool.
    pub(super) may_bounce: bool,
}

/// What becomes of a prompt whose turn is cut short.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fate {
    GoOn,
    Cancel,
    Fail(String),
}

impl Prompt {
    /// What the host is told if the prompt does not go on.
    pub(super) fn ending(&self) -> Option<Bytes> {
        match &self.fate {
            Fate::GoOn => None,
            Fate::Cancel => Some(acp::prompt_cancelled(&self.host_id)),
            Fate::Fail(why) => Some(acp::internal_error(&self.host_id, why)),
        }
    }

    pub(super) fn fail(&mut self, why: &str) {
        if self.fate == Fate::GoOn {
            self.fate = Fate::Fail(why.into());
        }
    }
}

/// Why the bridge cancelled a turn, and which calls that cut off.
#[derive(Debug)]
pub(super) struct Interruption {
    pub(super) reason: String,
    pub(super) calls: Vec<String>,
}

impl Interruption {
    /// Claude tells the model that the user refused the call and that it must stop, so that is set right.
    pub(super) fn notice(&self) -> Value {
        let list: String = self
            .calls
            .iter()
            .map(|call| format!("- {call}: effect unknown, check before repeating\n"))
            .collect();
        acp::text_block(&format!(
            "[Deskhand] Your turn was interrupted because {}. The user did not reject the task, whatever a \
             tool result may say.\n{list}Continue from where you were.",
            self.reason
        ))
    }
}
