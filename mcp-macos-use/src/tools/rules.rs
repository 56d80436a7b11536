//! Keeps a batch from carrying a step past the user's rules. The bridge applies them, and of a batch it sees only
//! the name and the files.

use desktop::request::{Request, Verb};
use home::Document;
use home::config::{Action, Rule, ToolKind};
use home::tool_name::{self, DESKTOP_SERVER};

use super::PREFIX;

/// A step or a whole batch, as a rule sees it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub tool: &'a str,
    pub names_file: bool,
}

pub(super) fn names_file(request: &Request) -> bool {
    match request {
        Request::Open { document: Some(document), .. } => {
            !matches!(Document::parse(document), Document::Url(_))
        }
        Request::Act(deeds) => deeds.iter().any(|deed| matches!(deed.verb, Verb::ChooseFile(_))),
        _ => false,
    }
}

/// The number of a rule that may restrict `step`, and that may have had no say about the batch around it.
pub(super) fn evaded(rules: &[Rule], step: Subject, batch: Subject) -> Option<usize> {
    let mut batch_may_be_settled = false;
    for (number, rule) in (1..).zip(rules) {
        let (for_step, for_batch) = (may_match(rule, step), may_match(rule, batch));
        if for_step && rule.action != Action::Allow && (batch_may_be_settled || !for_batch) {
            return Some(number);
        }
        if for_step && rule.path.is_none() {
            return None;
        }
        // A path allows a batch only if it covers all of its files, and so this step's too.
        let allows_both = for_step && rule.action == Action::Allow;
        batch_may_be_settled |= for_batch && rule.action != Action::Deny && !allows_both;
    }
    None
}

fn may_match(rule: &Rule, subject: Subject) -> bool {
    let name = tool_name::of_mcp(DESKTOP_SERVER, &format!("{PREFIX}{}", subject.tool));
    (rule.path.is_none() || subject.names_file) && rule.covers_tool(&name, ToolKind::Other)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a batch that chooses a file and then reads the clipboard.
    #[test]
    fn a_step_is_held_back_only_by_a_rule_that_the_batch_may_not_have_met() {
        let (allow_open, deny_private) =
            ("{ path = '~/Open', action = 'allow' }", "{ path = '~/Private', action = 'deny' }");
        let allow_batch = "{ tool = '*_batch', action = 'allow' }";
        for (rules, expected) in [
            (String::new(), [None, None]),
            ("{ tool = '*CLIPBOARD', action = 'deny' }".into(), [None, Some(1)]),
            (
                "{ tool = '*_wait_for', action = 'deny' }, { kind = 'edit', action = 'deny' }".into(),
                [None, None],
            ),
            ("{ tool = 'mcp__macos-use__*', action = 'ask' }".into(), [None, None]),
            (
                "{ tool = '*_clipboard', action = 'deny' }, { tool = 'mcp__*', action = 'ask' }".into(),
                [None, Some(1)],
            ),
            (
                "{ tool = '*_cl*', action = 'allow' }, { tool = '*_clipboard', action = 'deny' }".into(),
                [None, None],
            ),
            ("{ tool = '*_choose*', path = '~/Private', action = 'ask' }".into(), [Some(1), None]),
            (format!("{allow_open}, {deny_private}"), [None, None]),
            (format!("{allow_open}, {{ tool = 'mcp__*', action = 'deny' }}"), [None, Some(2)]),
            (format!("{{ path = '~/Work', action = 'ask' }}, {deny_private}"), [Some(2), None]),
            (format!("{allow_batch}, {deny_private}"), [Some(2), None]),
            (format!("{allow_batch}, {{ action = 'deny' }}"), [Some(2), Some(2)]),
        ] {
            let config = home::Config::parse("config.toml".as_ref(), &format!("rules = [{rules}]")).unwrap();
            let batch = Subject { tool: "batch", names_file: true };
            let verdicts = [("choose_file_and_traverse", true), ("clipboard", false)]
                .map(|(tool, names_file)| evaded(&config.rules, Subject { tool, names_file }, batch));
            assert_eq!(verdicts, expected, "{rules}");
        }
    }
}
