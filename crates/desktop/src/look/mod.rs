//! Requests that only read.

pub(crate) mod apps;
pub(crate) mod find;
pub(crate) mod guard;
mod picture;
pub(crate) mod screenshot;
pub(crate) mod search;
mod secrets;
pub(crate) mod text;
