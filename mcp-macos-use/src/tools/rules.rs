//! Keeps a batch from carrying a step past the user's rules. The bridge applies them, and sees only the batch.

use home::config::{Action, Rule, ToolKind};
use home::tool_name::{self, DESKTOP_SERVER};

use super::PREFIX;

/// The number of a rule that may restrict `tool`, and that has had no say about the batch around it.
pub(super) fn evaded(rules: &[Rule], tool: &str) -> Option<usize> {
    let for_batch = |rule: &Rule| covers(rule, "batch");
    let batch_rule = rules.iter().position(|rule| rule.path.is_none() && for_batch(rule));
    // The bridge does see the files that steps name.
    let has_say = |rule: &Rule| rule.path.is_none() || (rule.action != Action::Allow && !for_batch(rule));
    let at = rules.iter().position(|rule| covers(rule, tool) && has_say(rule))?;
    (rules[at].action != Action::Allow && Some(at) != batch_rule).then_some(at + 1)
}

fn covers(rule: &Rule, tool: &str) -> bool {
    let name = tool_name::of_mcp(DESKTOP_SERVER, &format!("{PREFIX}{tool}"));
    rule.kind.is_none_or(|kind| kind == ToolKind::Other)
        && rule.tool.as_ref().is_none_or(|pattern| tool_name::matches(pattern, &name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_held_back_only_by_a_rule_that_the_batch_did_not_meet() {
        for (rules, expected) in [
            ("", None),
            ("{ tool = '*CLIPBOARD', action = 'deny' }", Some(1)),
            ("{ tool = '*_clipboard', action = 'ask' }", Some(1)),
            ("{ tool = '*_wait_for', action = 'deny' }, { kind = 'edit', action = 'deny' }", None),
            ("{ tool = 'mcp__macos-use__*', action = 'ask' }", None),
            ("{ tool = '*_clipboard', action = 'deny' }, { tool = 'mcp__*', action = 'ask' }", Some(1)),
            ("{ tool = '*_batch', action = 'allow' }, { action = 'deny' }", Some(2)),
            ("{ tool = '*_c*', action = 'allow' }, { tool = '*_clipboard', action = 'deny' }", None),
            ("{ path = '~/Private', action = 'deny' }", None),
            ("{ path = '~/Open', action = 'allow' }, { tool = '*_clipboard', action = 'deny' }", Some(2)),
            ("{ tool = '*_clipboard', path = '~/Private', action = 'deny' }", Some(1)),
        ] {
            let config = home::Config::parse("config.toml".as_ref(), &format!("rules = [{rules}]")).unwrap();
            assert_eq!(evaded(&config.rules, "clipboard"), expected, "{rules}");
        }
    }
}
