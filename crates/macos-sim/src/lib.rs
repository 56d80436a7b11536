//! A simulated Mac: the C functions that the macOS back end imports, over a few small working apps.
//!
//! It encodes our beliefs about macOS, which `docs/macos.md` lists. So it proves the back end's
//! ownership, error handling and message counts, and nothing about Apple's own behaviour.
//!
//! Linking this crate supplies the functions. [`boot`] starts the Mac, [`apply`] makes things happen
//! to it, and [`report`] says what it has seen.
#![cfg(not(target_vendor = "apple"))]

mod apps;
mod commands;
mod control;
mod devices;
mod events;
mod exports;
mod happening;
mod heap;
mod keyboard;
mod mac;
mod pasteboard;
mod report;
mod trust;
mod ui;
mod value;

pub use apps::{PASSWORD, pid_of};
pub use commands::run_command;
pub use control::{apply, boot, leaks, report};
pub use happening::{Change, Cue, Happening};
pub use keyboard::Layout;
pub use report::Report;
pub use trust::Trust;
