//! What the product holds on to.

use std::time::Duration;

use rig::{Desktop, McpClient, Usage, binary};
use serde_json::json;

use crate::seat::SEATS;

/// A host is shown about 100 elements at a time and 60 new ones in each turn. Dead ones are swept in thousands.
const MOST_REFS: u64 = SEATS as u64 * 2500;

/// What all of the bridge's processes, and the desktop service, hold between two rounds.
pub(crate) struct Footprint {
    programs: [(&'static str, Usage); 2],
    refs: u64,
}

impl Footprint {
    pub(crate) fn of(desktop: &Desktop) -> Self {
        let programs = [("acp-bridge", binary::bridge()), ("mcp-server-macos-use", binary::server())]
            .map(|(name, program)| (name, Usage::of(desktop.running(&program))));
        let service = McpClient::connect(&desktop.desktop_socket());
        let refs =
            service.call("deskhand/control", json!({"action": "refs"}))["refs"].as_u64().expect("a count");
        Self { programs, refs }
    }

    pub(crate) fn print_head() {
        println!(
            "\n| Turns | Time | acp-bridge: processes, descriptors, heap and stacks | mcp-server-macos-use | Refs |"
        );
        println!("|---|---|---|---|---|");
    }

    pub(crate) fn print(&self, turns: usize, elapsed: Duration) {
        let describe =
            |(_, it): (_, Usage)| format!("{}, {}, {:.1} MB", it.processes, it.descriptors, it.anonymous_mb);
        println!("| {turns} | {elapsed:.0?} | {} | {} |", self.programs.map(describe).join(" | "), self.refs);
    }

    pub(crate) fn check_refs(&self) {
        assert!(self.refs <= MOST_REFS, "the service piles up refs");
    }

    /// The slack is about one seat's share, since a seat may be caught while it restarts.
    pub(crate) fn check_counts(&self, later: &Self) {
        for ((name, before), (_, after)) in self.programs.iter().zip(&later.programs) {
            assert!(after.processes <= before.processes + 3, "{name} piles up processes");
            assert!(after.descriptors <= before.descriptors * 5 / 4 + 8, "{name} piles up descriptors");
        }
    }

    pub(crate) fn check_memory(&self, later: &Self) {
        for ((name, before), (_, after)) in self.programs.iter().zip(&later.programs) {
            assert!(after.anonymous_mb <= before.anonymous_mb * 1.25 + 2.0, "{name} piles up memory");
        }
    }
}
