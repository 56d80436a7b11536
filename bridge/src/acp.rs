//! The few parts of ACP that the bridge reads and writes. It never rebuilds a frame from these views.

use std::borrow::Cow;

use bytes::Bytes;
use home::config::ToolKind;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wire::{Id, Malformed, Message};

pub(crate) const VERSION: u64 = 1;
/// The error code for a session that the agent does not have.
pub(crate) const NOT_FOUND: i64 = -32002;
pub(crate) const REQUEST_CANCELLED: i64 = -32800;

/// A response's `result` or `error`.
pub(crate) type Answer<'a> = Result<&'a RawValue, &'a RawValue>;

/// Reads a frame in one pass. Params of another shape than `P` count as absent.
pub(crate) fn peek<'a, P: Deserialize<'a>>(frame: &'a [u8]) -> Result<Message<'a, P>, Malformed> {
    Message::peek(frame).or_else(|_| {
        Ok(match Message::<IgnoredAny>::peek(frame)? {
            Message::Request { id, method, .. } => Message::Request { id, method, params: None },
            Message::Notification { method, .. } => Message::Notification { method, params: None },
            Message::Response { id, outcome } => Message::Response { id, outcome },
        })
    })
}

/// A request's params in full.
pub(crate) fn params<'a, P: Deserialize<'a>>(frame: &'a [u8]) -> Option<P> {
    match Message::peek(frame) {
        Ok(Message::Request { params, .. }) => params,
        _ => None,
    }
}

/// A member that was left raw, so that an odd value there costs us only that member.
pub(crate) fn read<'a, T: Deserialize<'a>>(raw: impl Into<Option<&'a RawValue>>) -> Option<T> {
    serde_json::from_str(raw.into()?.get()).ok()
}

/// A string that is borrowed unless it has escapes.
#[derive(Debug, Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

/// What any frame's params may say about where it belongs.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params<'a> {
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    #[serde(borrow)]
    pub(crate) update: Option<Update<'a>>,
    pub(crate) request_id: Option<&'a RawValue>,
    pub(crate) tool_call_id: Option<&'a RawValue>,
}

impl Params<'_> {
    pub(crate) fn session(&self) -> Option<&str> {
        self.session_id.as_ref().map(|id| &*id.0)
    }
}

/// A session update of any kind, or the tool call in a permission request.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Update<'a> {
    #[serde(borrow, default)]
    pub(crate) session_update: Cow<'a, str>,
    pub(crate) tool_call_id: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
    title: Option<&'a RawValue>,
    kind: Option<&'a RawValue>,
    pub(crate) status: Option<&'a RawValue>,
    pub(crate) raw_input: Option<&'a RawValue>,
    pub(crate) locations: Option<&'a RawValue>,
    pub(crate) content: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<&'a RawValue>,
    pub(crate) current_mode_id: Option<&'a RawValue>,
    pub(crate) config_options: Option<&'a RawValue>,
    /// `subagent_update` has the second name, and the older `subagent_spawned` the first.
    #[serde(alias = "sessionId")]
    pub(crate) subagent_session_id: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaudeMeta {
    tool_name: Option<String>,
    parent_tool_use_id: Option<String>,
}

impl Update<'_> {
    pub(crate) fn tool(&self) -> Tool {
        let kind = self.kind().unwrap_or_default();
        if let Some(name) = read(self.name).or_else(|| self.claude_meta().tool_name) {
            return Tool { name, kind, from_title: false };
        }
        let title: String = read(self.title).unwrap_or_default();
        let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
        let word = title.split(|c| !in_name(c)).next().unwrap_or_default();
        let is_name = !word.is_empty() && word.len() <= 128 && (word == title || word.starts_with("mcp__"));
        Tool { name: if is_name { word.into() } else { kind_name(kind) }, kind, from_title: true }
    }

    /// The call's kind, if this says more than `other`.
    pub(crate) fn kind(&self) -> Option<ToolKind> {
        read(self.kind).filter(|kind| *kind != ToolKind::Other)
    }

    /// The subagent's call that this one runs under.
    pub(crate) fn parent(&self) -> Option<String> {
        self.claude_meta().parent_tool_use_id
    }

    fn claude_meta(&self) -> ClaudeMeta {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Meta {
            claude_code: ClaudeMeta,
        }
        read::<Meta>(self.meta).map(|meta| meta.claude_code).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Tool {
    /// The name that the agent sent, else its title if that looks like a name, else its kind.
    pub(crate) name: String,
    pub(crate) kind: ToolKind,
    pub(crate) from_title: bool,
}

impl Tool {
    /// A tool behind the gateway.
    pub(crate) fn mcp(server: &str, tool: &str) -> Self {
        Self { name: home::tool_name::of_mcp(server, tool), kind: ToolKind::Other, from_title: false }
    }

    /// A name that is fit to keep. The title of a search or a command may be its argument.
    pub(crate) fn label(&self) -> String {
        let may_be_argument = self.from_title && self.kind != ToolKind::Other && !self.is_mcp();
        if may_be_argument { kind_name(self.kind) } else { self.name.clone() }
    }

    pub(crate) fn is_mcp(&self) -> bool {
        self.name.starts_with("mcp__")
    }

    /// Whether it runs a command or a script. Claude gives some of those another kind.
    pub(crate) fn is_shell(&self) -> bool {
        self.kind == ToolKind::Execute || SHELL_TOOLS.contains(&self.name.as_str())
    }
}

pub(crate) const SHELL_TOOLS: [&str; 4] = ["Bash", "Monitor", "PowerShell", "Workflow"];

fn kind_name(kind: ToolKind) -> String {
    format!("{kind:?}").to_lowercase()
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Failure {
    pub(crate) code: i64,
    pub(crate) message: String,
}

/// The error in an answer, if it is one.
pub(crate) fn failure(answer: Answer<'_>) -> Option<Failure> {
    answer.err().map(|error| read(error).unwrap_or_default())
}

/// Whether a prompt's answer says that its turn ran to an end of its own.
pub(crate) fn ran_to_its_end(answer: Answer<'_>) -> bool {
    answer.is_ok_and(|result| read::<Value>(result).is_none_or(|result| result["stopReason"] != "cancelled"))
}

pub(crate) fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub(crate) fn call_failed(session: &str, call: &str, why: &str) -> Bytes {
    let update = json!({
        "sessionUpdate": "tool_call_update",
        "toolCallId": call,
        "status": "failed",
        "content": [{ "type": "content", "content": text_block(why) }],
    });
    wire::notification("session/update", json!({ "sessionId": session, "update": update }))
}

pub(crate) fn prompt_cancelled(id: &Id) -> Bytes {
    wire::response(id, json!({ "stopReason": "cancelled" }))
}

/// Answers a permission request with an option, or else as cancelled.
pub(crate) fn permission_answer(id: &Id, option: Option<&str>) -> Bytes {
    let outcome = match option {
        Some(option) => json!({ "outcome": "selected", "optionId": option }),
        None => json!({ "outcome": "cancelled" }),
    };
    wire::response(id, json!({ "outcome": outcome }))
}

pub(crate) fn cancel_request(id: &Id) -> Bytes {
    wire::notification("$/cancel_request", json!({ "requestId": id }))
}

pub(crate) fn internal_error(id: &Id, message: &str) -> Bytes {
    wire::error(id, wire::code::INTERNAL_ERROR, message)
}
