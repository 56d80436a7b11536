//! The shape of `config.toml`. Anything unknown is an error, so that a typo cannot disarm a rule.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::{FileError, tool_name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub features: Features,
    pub desktop: Desktop,
    pub timeouts: Timeouts,
    /// The first match wins.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    /// The user's consent to reading and operating apps.
    pub gui_automation: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Desktop {
    /// `None` allows every app that is not protected.
    pub allowed_apps: Option<Vec<String>>,
    /// Added to the built-in list of protected apps.
    pub protected_apps: Vec<String>,
    /// Taken off that list.
    pub unprotected_apps: Vec<String>,
    pub keep_awake: bool,
}

impl Default for Desktop {
    fn default() -> Self {
        Self {
            allowed_apps: None,
            protected_apps: Vec::new(),
            unprotected_apps: Vec::new(),
            keep_awake: true,
        }
    }
}

/// The limits that the user set, by class and by tool name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    pub internal: Option<Seconds>,
    pub mcp: Option<Seconds>,
    pub default: Option<Seconds>,
    pub tools: BTreeMap<String, Seconds>,
}

/// A positive whole number of seconds, small enough to add to any instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer) {
            Ok(seconds @ 1..) => Ok(Self(Duration::from_secs(seconds.into()))),
            _ => Err(D::Error::custom("expected a positive whole number of seconds, such as 120")),
        }
    }
}

/// What to do with the calls that match every field given.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A pattern for the tool's name.
    pub tool: Option<String>,
    pub kind: Option<ToolKind>,
    /// A pattern for a path that the call touches.
    pub path: Option<String>,
    pub action: Action,
}

impl Rule {
    /// Whether it is about this tool, whatever files a call names.
    pub fn covers_tool(&self, name: &str, kind: ToolKind) -> bool {
        self.tool.as_ref().is_none_or(|pattern| tool_name::matches(pattern, name))
            && self.kind.is_none_or(|wanted| wanted == kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Allow,
    Ask,
    Deny,
}

/// ACP's kinds of tool call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Think,
    Fetch,
    SwitchMode,
    #[default]
    Other,
}

impl Config {
    /// Parses `text`. Errors name `path` and the line.
    pub fn parse(path: &Path, text: &str) -> Result<Self, FileError> {
        toml::from_str(text).map_err(|error| error_at(path, text, error.span(), error.message()))
    }
}

pub(crate) fn error_at(path: &Path, text: &str, span: Option<Range<usize>>, message: &str) -> FileError {
    let line = 1 + text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
    FileError::new(path, format!("line {line}: {message}"))
}
