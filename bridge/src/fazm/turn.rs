//! One turn, as the app sees it: from the agent's updates to a `result` or an `error`.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use home::text::truncate;
use serde_json::{Value, json};

use super::host_tools::{HostCall, Reply};
use super::inbound::Mode;
use super::outbound::{Address, App, Outbound, Usage};
use crate::client::{Call, CallFields, Calls, Change, Update};

const LONGEST_OUTPUT: usize = 2000;
const HEARTBEAT_AFTER: Duration = Duration::from_secs(60);
const TIMEOUT_SETTINGS: &str = "fazm://settings/tool-timeouts";

/// Claude's own search for tools, which is not worth showing.
const HIDDEN_TOOL: &str = "ToolSearch";

/// Updates that Fazm's own build of the Claude adapter sends, already in the app's form.
const VERBATIM: [&str; 7] = [
    "api_retry",
    "compact_boundary",
    "status_change",
    "task_notification",
    "task_started",
    "tool_progress",
    "tool_use_summary",
];

#[derive(Default)]
pub(super) struct Turn {
    mode: Mode,
    text: String,
    cost_usd: f64,
    calls: Calls,
    /// A tool was called since the last text.
    after_tool: bool,
    /// The limit that each timed-out call passed, until its end is shown.
    timeouts: HashMap<String, u64>,
    /// Calls to the app's own tools, waiting for their `tool_result`.
    host_calls: HashMap<String, Reply>,
}

impl Turn {
    pub(super) fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    pub(super) fn on_update(&mut self, app: &mut App, to: &Address, update: Update) {
        match update {
            Update::Text { content } => {
                if std::mem::take(&mut self.after_tool) {
                    app.tell(to, Outbound::TextBlockBoundary);
                }
                self.text += &content.text;
                app.tell(to, Outbound::TextDelta { text: &content.text });
            }
            Update::Thought { content } => app.tell(to, Outbound::ThinkingDelta { text: &content.text }),
            Update::ToolCall(fields) => {
                if let Some(call) = self.calls.announce(&fields).filter(|call| is_shown(call)) {
                    self.after_tool = true;
                    // The app counts running tools by these words on stderr.
                    tracing::info!("Tool started: {}", call.name);
                    app.tell(to, activity(call, "started", None));
                }
                self.on_call_update(app, to, *fields);
            }
            Update::ToolCallChange(fields) => self.on_call_update(app, to, *fields),
            Update::Other(update) => on_other_update(app, to, update),
        }
    }

    fn on_call_update(&mut self, app: &mut App, to: &Address, fields: CallFields) {
        match self.calls.update(fields) {
            Some(Change::Input(call)) if is_shown(call) => {
                app.tell(to, activity(call, "started", Some(&call.input)))
            }
            Some(Change::Completed(call) | Change::Failed(call)) => self.show_end(app, to, call),
            _ => {}
        }
    }

    fn show_end(&mut self, app: &mut App, to: &Address, call: Call) {
        let timeout = self.timeouts.remove(&call.id);
        if !is_shown(&call) {
            return;
        }
        tracing::info!("Tool completed: {}", call.name);
        app.tell(to, activity(&call, "completed", None));
        let (name, tool_use_id) = (&*call.name, &*call.id);
        if let Some(duration_seconds) = timeout {
            let reason =
                &format!("{name} timed out after {duration_seconds} s. To allow more: {TIMEOUT_SETTINGS}");
            app.tell(to, Outbound::ToolResultDisplay { tool_use_id, name, output: reason });
            app.tell(
                to,
                Outbound::ToolHangCanceled { tool_name: name, tool_use_id, duration_seconds, reason },
            );
        } else if !call.output.is_empty() {
            let output = truncate(&call.output, LONGEST_OUTPUT);
            app.tell(to, Outbound::ToolResultDisplay { tool_use_id, name, output });
        }
    }

    pub(super) fn on_timeout(&mut self, call: String, limit_seconds: u64) {
        self.timeouts.insert(call, limit_seconds);
    }

    pub(super) fn add_cost(&mut self, usd: f64) {
        self.cost_usd += usd;
    }

    pub(super) fn has_open_calls(&self) -> bool {
        !self.calls.open().is_empty()
    }

    /// Shows signs of life during a long call, since the app abandons a silent turn.
    pub(super) fn heartbeat(&self, app: &mut App, to: &Address, now: Instant) {
        if let Some(call) = self.calls.open().first().filter(|call| now - call.started >= HEARTBEAT_AFTER) {
            let status = &format!("working:{}@{}s", call.name, (now - call.started).as_secs());
            app.tell(to, Outbound::StatusChange { status });
        }
    }

    pub(super) fn relay(&mut self, app: &mut App, to: &Address, call_id: String, call: HostCall) {
        // It was cancelled on its way here.
        if call.reply.is_closed() {
            return;
        }
        if self.mode == Mode::Ask && call.writes_sql() {
            let _ = call.reply.send(Err("Only a single SELECT is allowed in ask mode."));
            return;
        }
        app.tell(to, Outbound::ToolUse { call_id: &call_id, name: &call.name, input: &call.input });
        self.host_calls.insert(call_id, call.reply);
    }

    pub(super) fn take_host_call(&mut self, id: &str) -> Option<Reply> {
        self.host_calls.remove(id)
    }

    /// Ends the turn with the agent's answer to its prompt.
    pub(super) fn finish(mut self, app: &mut App, to: &Address, answer: &Value) {
        self.close_calls(app, to);
        let tokens = |key| answer["usage"][key].as_u64().unwrap_or(0);
        let usage = Usage {
            cost_usd: answer["_meta"]["costUsd"].as_f64().unwrap_or(self.cost_usd),
            input_tokens: tokens("inputTokens"),
            output_tokens: tokens("outputTokens"),
            cache_read_tokens: tokens("cachedReadTokens"),
            cache_write_tokens: tokens("cachedWriteTokens"),
        };
        app.tell(
            to,
            Outbound::Result { text: &self.text, usage, interrupted: answer["stopReason"] == "cancelled" },
        );
    }

    /// Ends the turn with its text so far, without waiting for the agent.
    pub(super) fn interrupt(self, app: &mut App, to: &Address) {
        self.finish(app, to, &json!({ "stopReason": "cancelled" }));
    }

    pub(super) fn close_calls(&mut self, app: &mut App, to: &Address) {
        for call in self.calls.take_open() {
            self.show_end(app, to, call);
        }
    }
}

fn is_shown(call: &Call) -> bool {
    call.name != HIDDEN_TOOL
}

fn activity<'a>(call: &'a Call, status: &'a str, input: Option<&'a Value>) -> Outbound<'a> {
    Outbound::ToolActivity { name: &call.name, status, tool_use_id: &call.id, input }
}

fn on_other_update(app: &mut App, to: &Address, update: Value) {
    let Value::Object(mut fields) = update else { return };
    let kind = fields.remove("sessionUpdate").unwrap_or_default();
    if kind == "plan" {
        let entries = fields.get("entries").and_then(Value::as_array).into_iter().flatten();
        for step in entries.filter_map(|entry| entry["content"].as_str()) {
            app.tell(to, Outbound::ThinkingDelta { text: &format!("{step}\n") });
        }
    } else if VERBATIM.iter().any(|verbatim| kind == *verbatim) {
        fields.retain(|name, _| !matches!(&**name, "sessionId" | "sessionKey"));
        fields.insert("type".into(), kind);
        app.tell(to, Outbound::Verbatim(fields));
    }
}
