//! What our own commands ask of a server, besides tools. Grants belong to the process that acts, so that is
//! the one to check them and to raise their prompts.

use desktop::backend::Grant;
use serde::{Deserialize, Serialize};

pub(crate) const METHOD: &str = "deskhand/control";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Control {
    /// Gives a `Report`.
    Report,
    Prompt {
        grant: Grant,
    },
    OpenSettings {
        grant: Grant,
    },
    /// Re-executes the server, since macOS may tell only a fresh process of a new grant.
    Restart,
    /// Gives `Findings`.
    Selftest,
    /// Gives the number of refs that all connections hold, by which a leak would show.
    Refs,
}
