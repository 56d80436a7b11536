//! Tool names as the user's rules see them.

use wildmatch::WildMatch;

/// The name under which the desktop server is registered.
pub const DESKTOP_SERVER: &str = "macos-use";

/// An MCP tool, named as Claude names it.
pub fn of_mcp(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}").replace(|c| !is_kept(c), "_")
}

/// Blind to letter case, and to the characters that Claude replaces in a name.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(&normal_pattern(pattern)).matches(&normal_pattern(name))
}

pub fn normal_pattern(pattern: &str) -> String {
    pattern.replace(|c| !is_kept(c) && !matches!(c, '*' | '?'), "_")
}

/// Claude writes `_` for any other character in an MCP tool's name.
fn is_kept(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}
