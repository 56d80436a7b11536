use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What the Mac has seen, and how it stands now.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Misuse of the C interfaces, such as an over-release or a read of a password.
    pub faults: Vec<String>,
    /// Round trips to apps, by function.
    pub messages: BTreeMap<String, usize>,
    /// How many different elements were asked for attributes.
    pub elements_read: usize,
    /// The length of the longest array that an app was made to build.
    pub longest_array: usize,
    /// What apps' own handlers were told, as `App: tag`.
    pub handled: Vec<String>,
    /// The value of each tagged view, by `App/tag`.
    pub values: BTreeMap<String, String>,
    /// Each window's frame, by title.
    pub windows: BTreeMap<String, [i32; 4]>,
    pub running: Vec<String>,
    pub front: Option<String>,
    /// Each command that was run: its program and arguments.
    pub commands: Vec<Vec<String>>,
    /// The privacy prompts that were raised.
    pub prompts: Vec<String>,
    pub taps_made: usize,
    pub power_assertions: usize,
    pub displays_asleep: bool,
    pub events_posted: usize,
    /// Where each drag was let go: the nearest tagged view, as `App/tag`.
    pub drops: Vec<String>,
    /// Keys and buttons that are down.
    pub held: usize,
    pub pointer: [f64; 2],
    pub clipboard: Vec<Vec<(String, String)>>,
}
