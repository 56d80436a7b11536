#![cfg(target_os = "linux")]

mod aim;
mod apps;
mod backend;
mod clipboard;
mod commands;
mod cost;
mod drags;
mod faults;
mod launch;
mod meanwhile;
mod permissions;
mod screenshots;
mod tools;

use simulated_mac::{Change, Happening};

/// Asserts that a result holds each of these pieces.
#[track_caller]
fn assert_has(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "{piece:?} is missing from:\n{text}");
    }
}

/// The ref on the first line that holds `piece`.
#[track_caller]
fn ref_of(text: &str, piece: &str) -> String {
    let line =
        text.lines().find(|line| line.contains(piece)).unwrap_or_else(|| panic!("no {piece:?} in:\n{text}"));
    let is_ref = |word: &&str| word.strip_prefix('e').is_some_and(|number| number.parse::<u32>().is_ok());
    line.split_whitespace().find(is_ref).unwrap_or_else(|| panic!("no ref in {line:?}")).to_owned()
}

/// Opens the editor's settings window, and gives what appeared.
fn open_settings(agent: &simulated_mac::Agent) -> String {
    agent.open("TextEdit");
    agent.ok("menu_and_traverse", serde_json::json!({"path": ["TextEdit", "Settings"]}))
}

/// A change to the workbench's view with this tag.
fn on_bench(tag: &str, change: Change) -> Happening {
    Happening::View(format!("Workbench/{tag}"), change)
}
