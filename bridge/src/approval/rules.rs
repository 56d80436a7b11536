//! The user's `[[rules]]`.

use std::path::Path;

use home::config::{Action, Rule, ToolKind};
use wildmatch::WildMatch;

use super::files::File;
use crate::acp::Tool;

/// The first rule that matches, with its number. Path patterns must have been made absolute.
pub(super) fn first_match(rules: &[Rule], tool: &Tool, files: &[File]) -> Option<(usize, Action)> {
    let kind = if tool.is_shell() { ToolKind::Execute } else { tool.kind };
    let matches = |rule: &Rule| {
        // A command can touch far more than the files that it names, so they alone never allow it.
        let by_files_alone = rule.path.is_some() && rule.tool.is_none() && rule.kind.is_none();
        !(tool.is_shell() && rule.action == Action::Allow && by_files_alone)
            && rule.covers_tool(&tool.name, kind)
            && rule.path.as_ref().is_none_or(|pattern| files_match(pattern, rule.action, files))
    };
    (1..).zip(rules).find(|(_, rule)| matches(rule)).map(|(number, rule)| (number, rule.action))
}

/// To restrict a call, one file under any of its names is enough. To allow it, all must really be there.
fn files_match(pattern: &str, action: Action, files: &[File]) -> bool {
    match action {
        Action::Allow => {
            !files.is_empty() && files.iter().all(|file| covers(pattern, &file.real, WildMatch::new))
        }
        Action::Ask | Action::Deny => (files.iter().flat_map(|file| [&file.named, &file.real]))
            .any(|path| covers(pattern, path, WildMatch::new_case_insensitive)),
    }
}

/// Whether the pattern matches the path, or a folder that holds it.
fn covers(pattern: &str, path: &Path, compile: fn(&str) -> WildMatch) -> bool {
    let names: Vec<_> = path.iter().skip(1).map(|name| name.to_string_lossy()).collect();
    // Each way in which the parts so far can match, as the number of names that it has used up.
    let mut used = vec![0];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        used = match (part, used.first()) {
            (_, None) => return false,
            ("**", Some(&fewest)) => (fewest..=names.len()).collect(),
            _ => {
                let part = compile(part);
                let fits = |&count: &usize| names.get(count).is_some_and(|name| part.matches(name));
                used.into_iter().filter(fits).map(|count| count + 1).collect()
            }
        };
    }
    !used.is_empty()
}
