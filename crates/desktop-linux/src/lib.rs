//! The engine's Linux back end: trees from AT-SPI, windows and input from X11, and apps from
//! desktop entries. What sets one toolkit apart from another is tabled in `atspi/quirks.rs`.
#![cfg(target_os = "linux")]

mod apps;
mod atspi;
mod backend;
mod dbus;
mod environment;
mod heap;
mod heir;
mod lazy;
mod orphan;
mod services;
mod trust;
mod wait;
mod x11;

pub use backend::LinuxBackend;
pub use heap::share_one_heap;
pub use heir::run_if_heir;
