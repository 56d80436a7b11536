//! Decides whether a tool call may go ahead.
//!
//! [`Policy::decide`] is a pure function, and is enough for a request that names no file. One that does
//! becomes a [`Review`], which looks at the disk and so runs on a thread of its own.

mod files;
mod request;
mod rules;
mod undo;

use std::path::PathBuf;

use home::config::{Action, Rule, ToolKind};

use self::files::File;
pub(crate) use self::files::Places;
pub(crate) use self::request::{Offer, Request, paths_in, paths_of};
use crate::options::{Approve, Shell};

#[derive(Debug, Clone)]
pub(crate) struct Policy {
    pub(crate) approve: Approve,
    pub(crate) shell: Shell,
    /// Only Claude's options say whether a request is meant for a person.
    pub(crate) claude: bool,
    /// The agent asks even about what its own settings refuse, and we cannot tell which that is.
    pub(crate) overridden_refusals: bool,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub(crate) action: Action,
    pub(crate) reason: String,
    /// The copies that were taken.
    pub(crate) undo: Vec<PathBuf>,
}

impl Verdict {
    pub(crate) fn new(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into(), undo: Vec::new() }
    }
}

impl Approve {
    /// The option with which to approve. Claude answers `allow_always` by writing rules into the user's
    /// project, after which its calls pass the bridge by.
    pub(crate) fn pick(self, offer: &Offer) -> Option<&str> {
        offer.approval(match self {
            Self::Safe => ["allow_once", "allow_always"],
            Self::All => ["allow_always", "allow_once"],
        })
    }
}

impl Policy {
    pub(crate) fn decide(&self, request: &Request) -> Verdict {
        self.decide_on(request, &[])
    }

    fn decide_on(&self, request: &Request, files: &[File]) -> Verdict {
        if request.tool.is_shell() && self.shell == Shell::Off {
            return Verdict::new(Action::Deny, "the shell is off");
        }
        let verdict = match rules::first_match(&self.rules, &request.tool, files) {
            Some((number, action)) => Verdict::new(action, format!("rule {number} in config.toml")),
            None => {
                match request.offer.as_ref().and_then(|offer| self.reason_to_ask(request, offer, files)) {
                    Some(reason) => Verdict::new(Action::Ask, reason),
                    None => Verdict::new(Action::Allow, "approved by default"),
                }
            }
        };
        let only_refusals = request.offer.as_ref().is_some_and(|offer| self.approve.pick(offer).is_none());
        match (verdict.action, self.approve) {
            (Action::Allow, Approve::Safe) if only_refusals => {
                Verdict::new(Action::Ask, "only refusals on offer")
            }
            (Action::Allow, Approve::All) if only_refusals => {
                Verdict::new(Action::Deny, "only refusals on offer")
            }
            _ => verdict,
        }
    }

    /// Approving is sound only while the agent cannot run code. These are the ways in which it could.
    fn reason_to_ask(&self, request: &Request, offer: &Offer, files: &[File]) -> Option<&'static str> {
        let shell = request.tool.is_shell();
        if shell && self.shell == Shell::Ask {
            return Some("a shell command");
        }
        if self.overridden_refusals {
            return Some("the agent's settings in this folder may refuse it");
        }
        if self.approve == Approve::All {
            return None;
        }
        if request.tool.kind == ToolKind::SwitchMode {
            return Some("leaving plan mode");
        }
        // Ordinary shell commands often come without `allow_always`.
        if self.claude && (offer.leads_with_refusal() || !(shell || offer.has_lasting_approval())) {
            return Some("the agent means it for a person");
        }
        files.iter().filter(|_| !shell).find_map(|file| file.unusual)
    }
}

/// A decision that needs the file system.
#[derive(Debug)]
pub(crate) struct Review {
    pub(crate) policy: Policy,
    pub(crate) request: Request,
    /// The session's folder.
    pub(crate) cwd: PathBuf,
}

impl Review {
    /// Decides, and copies what an approval would let the agent change. Blocks.
    pub(crate) fn run(mut self, places: &Places) -> Verdict {
        let Self { policy, request, cwd } = &mut self;
        for pattern in policy.rules.iter_mut().filter_map(|rule| rule.path.as_mut()) {
            *pattern = places.pattern(pattern, cwd);
        }
        let mut files = Vec::new();
        for path in &request.paths {
            let may_be_remote = request.tool.is_mcp() && !files::is_local(path);
            let judged = |file: File| File { unusual: file.unusual.filter(|_| !may_be_remote), ..file };
            files.extend(places.files(path, cwd).into_iter().map(judged));
        }

        let mut verdict = policy.decide_on(request, &files);
        let changes = matches!(request.tool.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
        if verdict.action != Action::Allow || !changes {
            return verdict;
        }
        files.sort_by(|a, b| a.real.cmp(&b.real));
        files.dedup_by(|a, b| a.real == b.real);
        for File { real, .. } in files {
            match undo::keep(&real, &places.undo) {
                Ok(None) => {}
                Ok(Some(copy)) => {
                    tracing::info!("Copied {} to {}", real.display(), copy.display());
                    verdict.undo.push(copy);
                }
                Err(error) => {
                    tracing::warn!("cannot copy {} for undo: {error}", real.display());
                    return Verdict::new(Action::Ask, "the file cannot be copied for undo");
                }
            }
        }
        verdict
    }
}
