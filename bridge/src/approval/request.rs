//! What an agent wants to do, as far as it bears on the answer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use home::Document;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::acp::{self, Tool, Update};

/// The arguments in which agents and MCP servers name a file.
const PATH_KEYS: [&str; 8] =
    ["file_path", "notebook_path", "path", "paths", "filePath", "filepath", "source", "destination"];

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub(crate) call: Option<String>,
    pub(crate) tool: Tool,
    /// As the agent wrote them.
    pub(crate) paths: Vec<PathBuf>,
    /// `None` for a gateway call, for which the agent asked nothing.
    pub(crate) offer: Option<Offer>,
}

/// The answers that a permission request allows.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Offer(Vec<Choice>);

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    option_id: String,
    #[serde(default)]
    kind: String,
}

impl Offer {
    fn of_kind(&self, kind: &str) -> Option<&str> {
        self.0.iter().find(|choice| choice.kind == kind).map(|choice| choice.option_id.as_str())
    }

    /// The first of `kinds` on offer. An agent that offers nothing at all expects `allow`.
    pub(crate) fn approval(&self, kinds: [&str; 2]) -> Option<&str> {
        kinds.iter().find_map(|kind| self.of_kind(kind)).or(self.0.is_empty().then_some("allow"))
    }

    /// Never `reject_always`, which the agent may write into the user's settings.
    pub(crate) fn refusal(&self) -> Option<&str> {
        self.of_kind("reject_once")
    }

    pub(crate) fn approves(&self, option: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|it| it.option_id == option && it.kind.starts_with("allow"))
    }

    pub(crate) fn leads_with_refusal(&self) -> bool {
        self.0.first().is_some_and(|choice| choice.kind.starts_with("reject"))
    }

    pub(crate) fn has_lasting_approval(&self) -> bool {
        self.of_kind("allow_always").is_some()
    }
}

impl Request {
    /// Reads a `session/request_permission`. `None` if any part that bears on the answer is unreadable.
    pub(crate) fn from_permission(frame: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Params<'a> {
            #[serde(borrow)]
            tool_call: Option<Update<'a>>,
            options: Option<Offer>,
        }

        let Params { tool_call, options } = acp::params(frame)?;
        let call = tool_call.unwrap_or_default();
        let (paths, offer) = (paths_of(&call)?, Some(options.unwrap_or_default()));
        Some(Self { call: acp::read(call.tool_call_id), tool: call.tool(), paths, offer })
    }

    /// Fills in what the agent has said of the call before. A request need give no more than the call's id.
    pub(crate) fn recall(&mut self, tool: &Tool, paths: &[PathBuf]) {
        let kind = if self.tool.kind == Default::default() { tool.kind } else { self.tool.kind };
        if self.tool.from_title {
            self.tool = tool.clone();
        }
        self.tool.kind = kind;
        if self.paths.is_empty() {
            self.paths = paths.into();
        }
    }
}

/// The files in a call's arguments, locations and diffs. `None` if one is there but cannot be read.
pub(crate) fn paths_of(call: &Update<'_>) -> Option<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Place {
        path: Option<PathBuf>,
    }
    let mut paths = paths_in(call.raw_input)?;
    for places in [call.locations, call.content].into_iter().flatten() {
        paths.extend(acp::read::<Vec<Place>>(places)?.into_iter().filter_map(|place| place.path));
    }
    paths.sort();
    paths.dedup();
    Some(paths)
}

/// The files that a tool's arguments name, and those of its `steps`. `None` if one is there but cannot be read.
pub(crate) fn paths_in(arguments: Option<&RawValue>) -> Option<Vec<PathBuf>> {
    let arguments = members(arguments)?;
    let mut paths = paths_among(&arguments)?;
    let steps: Option<Vec<&RawValue>> = acp::read(arguments.get("steps").copied());
    for step in steps.unwrap_or_default() {
        paths.extend(paths_among(&members(members(Some(step))?.remove("arguments"))?)?);
    }
    paths.retain(|path| path != Path::new(""));
    Some(paths)
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Anything but an object has none.
fn members(value: Option<&RawValue>) -> Option<Members<'_>> {
    value.filter(|raw| raw.get().starts_with('{')).map_or(Some(Members::new()), acp::read)
}

fn paths_among(arguments: &Members<'_>) -> Option<Vec<PathBuf>> {
    let is_string = |value: &&RawValue| value.get().starts_with('"');
    let mut paths = Vec::new();
    for (key, &value) in arguments.iter().filter(|(key, _)| PATH_KEYS.contains(&key.as_str())) {
        // A list under `path` is a way through menus or keys.
        let listed: Option<Vec<&RawValue>> = acp::read(value).filter(|_| key == "paths");
        for item in listed.unwrap_or(vec![value]).into_iter().filter(is_string) {
            paths.push(acp::read::<PathBuf>(item)?);
        }
    }
    if let Some(document) = arguments.get("document").copied().filter(is_string) {
        match Document::parse(&acp::read::<String>(document)?) {
            // Other servers take a whole text under this name.
            Document::Path(path) if path.starts_with(['/', '~']) && !path.contains('\n') => {
                paths.push(path.into())
            }
            Document::FileUrl(path) => paths.push(path.into()),
            Document::Path(_) | Document::Url(_) => {}
        }
    }
    Some(paths)
}
