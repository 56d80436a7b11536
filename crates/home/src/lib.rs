//! The user's Deskhand folder: configuration, consent and audit log.
//!
//! Both programs start with [`logging::init`] and [`Home::from_env`]. No file is required, and a
//! file that cannot be read never widens access.

pub mod audit;
pub mod config;
mod consent;
mod document;
mod file;
mod live;
pub mod logging;
pub mod mcp_servers;
mod paths;
mod spool;
pub mod text;
pub mod tool_name;

pub use config::Config;
pub use document::Document;
pub use file::{FileError, read_json};
pub use live::LiveConfig;
pub use paths::{Home, NoHome, expand_tilde};
