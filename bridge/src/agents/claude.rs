//! Claude's session options. It forgets them on a resume or a fork, so every opening repeats them.

use home::config::{Action, Rule, ToolKind};
use home::tool_name::normal_pattern;
use serde_json::Value;

use super::{NEVER_MS, member, set_default};
use crate::acp::SHELL_TOOLS;
use crate::options::{Options, Shell};

/// What is left without a shell. It is a list of what may stay, so that a tool which a later Claude adds
/// is off until we have looked at it. None of these runs, schedules or publishes anything.
const HARMLESS_TOOLS: [(&str, ToolKind); 22] = [
    ("Read", ToolKind::Read),
    ("Glob", ToolKind::Search),
    ("Grep", ToolKind::Search),
    ("Write", ToolKind::Edit),
    ("Edit", ToolKind::Edit),
    ("NotebookEdit", ToolKind::Edit),
    ("WebFetch", ToolKind::Fetch),
    ("WebSearch", ToolKind::Fetch),
    ("Agent", ToolKind::Think),
    ("TodoWrite", ToolKind::Think),
    ("TaskCreate", ToolKind::Think),
    ("TaskGet", ToolKind::Think),
    ("TaskList", ToolKind::Think),
    ("TaskUpdate", ToolKind::Think),
    ("ExitPlanMode", ToolKind::SwitchMode),
    ("EnterPlanMode", ToolKind::Other),
    ("TaskStop", ToolKind::Other),
    ("ToolSearch", ToolKind::Other),
    ("Skill", ToolKind::Other),
    ("AskUserQuestion", ToolKind::Other),
    ("ListMcpResourcesTool", ToolKind::Other),
    ("ReadMcpResourceTool", ToolKind::Other),
];

/// Merges the bridge's settings into the params that open a session. It only ever narrows the host's.
pub(crate) fn configure(params: &mut Value, options: &Options, rules: &[Rule]) -> Result<(), &'static str> {
    let no_built_ins = params["_meta"]["disableBuiltInTools"] == true;
    let shell_off = options.shell_policy() == Shell::Off;
    let handed = hand_over(rules);
    let claude = member(params, &["_meta", "claudeCode", "options"]);

    // Left alone, Claude gives up on an HTTP server after 60 s, which is before we would.
    set_default(claude, &["env", "MCP_TOOL_TIMEOUT"], NEVER_MS.to_string());
    set_default(claude, &["env", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"], NEVER_MS.to_string());
    if let Some(model) = &options.model {
        set_default(claude, &["model"], model.as_str());
    }
    if claude["settings"].is_string() && (shell_off || !handed.is_empty()) {
        return Err("Deskhand cannot add its rules to `_meta.claudeCode.options.settings` while that is a \
                    path; send the settings as an object");
    }
    if shell_off {
        let wanted = |name: &&str| match claude["tools"].as_array() {
            Some(tools) => tools.iter().any(|tool| tool == name),
            None => !no_built_ins,
        };
        claude["tools"] = HARMLESS_TOOLS.iter().map(|(name, _)| *name).filter(wanted).collect();
        // This list, unlike that one, is known to bind subagents.
        SHELL_TOOLS.iter().for_each(|tool| append(&mut claude["disallowedTools"], tool));
        *member(claude, &["settings", "disableSkillShellExecution"]) = true.into();
    }
    for (list, entry) in handed {
        append(member(claude, &["settings", "permissions", list]), &entry);
    }
    Ok(())
}

fn append(list: &mut Value, item: &str) {
    match list.as_array_mut() {
        Some(items) if items.iter().any(|present| present == item) => {}
        Some(items) => items.push(item.into()),
        None => *list = [item].into(),
    }
}

/// Our `ask` and `deny` rules as entries for Claude's lists of those names, so that they hold where it
/// would not have asked. Its `deny` beats everything, while our first match wins: so a rule goes as `deny`
/// only if that cannot refuse too much. Otherwise Claude asks, and the bridge decides.
fn hand_over(rules: &[Rule]) -> Vec<(&'static str, String)> {
    let mut handed = Vec::new();
    for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.action != Action::Allow) {
        let excepted =
            rules[..index].iter().any(|earlier| earlier.action != Action::Deny && overlap(earlier, rule));
        // Claude's path rules cover whole families of tools.
        let widened = rule.path.is_some() && (rule.tool.is_some() || rule.kind == Some(ToolKind::Search));
        let list = if rule.action == Action::Deny && !excepted && !widened { "deny" } else { "ask" };
        handed.extend(entries(rule).into_iter().map(|entry| (list, entry)));
    }
    handed
}

/// Claude's own tools that a rule may match.
fn built_ins(rule: &Rule) -> impl Iterator<Item = (&'static str, ToolKind)> {
    let all = HARMLESS_TOOLS.into_iter().chain(SHELL_TOOLS.map(|name| (name, ToolKind::Execute)));
    all.filter(|(name, kind)| rule.covers_tool(name, *kind))
}

/// The names under which Claude takes a path rule for those of them that touch files.
fn file_families(rule: &Rule) -> impl Iterator<Item = &'static str> {
    built_ins(rule).filter_map(|(_, kind)| match kind {
        ToolKind::Read | ToolKind::Search => Some("Read"),
        ToolKind::Edit => Some("Edit"),
        _ => None,
    })
}

fn entries(rule: &Rule) -> Vec<String> {
    let Some(path) = &rule.path else {
        let others = match (&rule.tool, rule.kind) {
            (Some(pattern), None) => Some(normal_pattern(pattern)),
            (Some(pattern), Some(ToolKind::Other)) if pattern.starts_with("mcp__") => {
                Some(normal_pattern(pattern))
            }
            (None, None | Some(ToolKind::Other)) => Some("mcp__*".into()),
            _ => None,
        };
        return built_ins(rule).map(|(name, _)| name.into()).chain(others).collect();
    };
    let path = path_pattern(path);
    file_families(rule)
        .flat_map(|family| [format!("{family}({path})"), format!("{family}({path}/**)")])
        .collect()
}

/// Claude marks an absolute path with two slashes, and reads brackets as a set of characters.
fn path_pattern(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/').replace('[', "\\[").replace(']', "\\]");
    match pattern.split_once('/') {
        Some(("", _)) => format!("/{pattern}"),
        Some(("**", _)) => format!("//{pattern}"),
        Some(("~" | ".", _)) => pattern,
        Some(_) => format!("./{pattern}"),
        None if matches!(pattern.as_str(), "~" | ".") => pattern,
        None => format!("//**/{pattern}"),
    }
}

/// Whether `a` might match some call that Claude would take `b`'s entries to cover. In doubt, yes.
fn overlap(a: &Rule, b: &Rule) -> bool {
    if b.path.is_some() && file_families(a).next().is_none() {
        return false;
    }
    let names = a.tool.as_deref().map(normal_pattern).zip(b.tool.as_deref().map(normal_pattern));
    // Paths can be told apart only if they start from the same place: the root, the home or the session.
    let paths = a.path.as_deref().map(path_pattern).zip(b.path.as_deref().map(path_pattern));
    let paths = paths.filter(|(a, b)| a.chars().next() == b.chars().next());
    a.kind.zip(b.kind).is_none_or(|(a, b)| a == b)
        && names.is_none_or(stems_agree)
        && paths.is_none_or(stems_agree)
}

/// Whether two patterns agree as far as the first wildcard, or the end, of either.
fn stems_agree((a, b): (String, String)) -> bool {
    let stem = |pattern: &str| pattern.split(['*', '?']).next().unwrap_or_default().to_lowercase();
    let (a, b) = (stem(&a), stem(&b));
    a.starts_with(&b) || b.starts_with(&a)
}
