//! The platform-neutral engine that reads and operates apps.
//!
//! A [`Session`] takes [`request`]s as plain data and answers with a [`Report`]. Every decision is
//! made here; a [`backend`] only translates.

mod act;
mod app;
mod awake;
pub mod backend;
mod call;
mod clipboard;
mod context;
mod displaced;
mod engine;
pub mod health;
pub mod keys;
mod lists;
mod look;
mod memory;
mod open;
mod page;
mod paths;
mod quote;
mod refs;
mod refusal;
mod report;
pub mod request;
mod roles;
mod run;
mod scene;
mod session;
mod settle;
mod stay;
mod visit;
mod words;

pub use call::{Call, Cancel};
pub use engine::Engine;
pub use lists::AppLists;
pub use quote::quote;
pub use report::{Outcome, Report};
pub use session::Session;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
