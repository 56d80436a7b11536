//! The desktop tools over MCP, in real apps. Set `DESKHAND_TRANSCRIPT` to see every call.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod browser;
mod clipboard;
mod honesty;
mod input;
mod lists;
mod tasks;
mod tools;

use desktop_tests::Operator;
use rig::{App, Desktop, Window};

/// A desktop with one app showing, and a connection that has seen its tree.
struct Stage {
    operator: Operator,
    window: Window,
    tree: String,
    desktop: Desktop,
}

impl Stage {
    fn with(app: App, shows: &str) -> Self {
        let desktop = Desktop::start();
        let window = desktop.launch(app);
        Self::on(desktop, window, shows)
    }

    fn with_page(html: &str, shows: &str) -> Self {
        let desktop = Desktop::start();
        let window = desktop.browse(html);
        Self::on(desktop, window, shows)
    }

    fn with_traps() -> Self {
        Self::with_page(include_str!("../../fixtures/traps.html"), "Ready")
    }

    fn on(desktop: Desktop, window: Window, shows: &str) -> Self {
        let operator = Operator::start(&desktop);
        let tree = operator.tree_with(window.pid, shows);
        Self { operator, window, tree, desktop }
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "expected {start:?} to start:\n{text}");
}
