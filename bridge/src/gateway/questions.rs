//! A server's own requests to the agent, which only the handshake era has.

use bytes::Bytes;
use wire::Id;

use super::MOST_OPEN_REQUESTS;
use super::mcp::renamed;

/// A person may have to answer the first, and to approve the second.
const FOR_A_PERSON: [&str; 2] = ["elicitation/create", "sampling/createMessage"];

#[derive(Debug)]
struct Question {
    id: Id,
    /// The id by which the agent knows it.
    alias: Id,
    /// If it waits for a person: the number of the last request that may have caused it.
    holds_up_to: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Questions {
    open: Vec<Question>,
    asked: u64,
    /// A new server counts from the start again, and must not get an answer that was meant for the old one.
    renumbers: bool,
}

impl Questions {
    pub(super) fn is_full(&self) -> bool {
        self.open.len() >= MOST_OPEN_REQUESTS
    }

    /// Gives the frame for the agent. `last_request` is the number of the agent's latest request.
    pub(super) fn ask(&mut self, id: Id, method: &str, frame: &Bytes, last_request: u64) -> Bytes {
        self.asked += 1;
        let alias = if self.renumbers { Id::Text(format!("deskhand-{}", self.asked)) } else { id.clone() };
        let frame = renamed(frame, &["id"], &id, &alias);
        let holds_up_to = FOR_A_PERSON.contains(&method).then_some(last_request);
        self.open.push(Question { id, alias, holds_up_to });
        frame
    }

    /// Gives the agent's answer as the server must get it, if that is still waiting.
    pub(super) fn answer(&mut self, alias: &Id, frame: &Bytes) -> Option<Bytes> {
        let question = self.open.extract_if(.., |question| question.alias == *alias).next()?;
        Some(renamed(frame, &["id"], alias, &question.id))
    }

    /// Gives the server's cancellation as the agent must get it, if that has yet to answer.
    pub(super) fn withdraw(&mut self, id: &Id, frame: &Bytes) -> Option<Bytes> {
        let question = self.open.extract_if(.., |question| question.id == *id).next()?;
        Some(renamed(frame, &["params", "requestId"], id, &question.alias))
    }

    /// The server is gone. Gives the ids that the agent is still working on.
    pub(super) fn abandon(&mut self) -> Vec<Id> {
        self.renumbers = self.asked > 0;
        self.open.drain(..).map(|question| question.alias).collect()
    }

    /// Whether the request with this number may be waiting for a person. No frame says which one is.
    pub(super) fn may_hold(&self, request: u64) -> bool {
        self.open.iter().any(|question| question.holds_up_to >= Some(request))
    }
}
