//! One tool call, in the frames that real agents send.

use serde_json::{Value, json};

use super::turn::{Ended, Turn};
use super::{Dialect, Tool};
use crate::rpc::{emit, text};
use crate::{Silence, ToolResult};

/// The output of a call that worked, or of one that failed.
type Outcome = Result<String, String>;

impl Turn {
    pub(super) fn call(&self, tool: &Tool, parent: Option<&str>) -> Result<(), Ended> {
        let call = self.describe(tool, parent);
        let id = text(&call["toolCallId"]);
        let send = |kind: &str, mut update: Value| {
            update["sessionUpdate"] = kind.into();
            update["toolCallId"] = id.into();
            if let Some(meta) = call.get("_meta") {
                update["_meta"] = meta.clone();
            }
            emit(&self.session.update(update));
        };

        let mut announcement = call.clone();
        announcement["rawInput"] = json!({});
        send("tool_call", announcement);
        let mut input = json!({"rawInput": call["rawInput"]});
        if self.is_nameless() {
            input["status"] = "in_progress".into();
        }
        send("tool_call_update", input);

        let outcome = self.perform(tool, &call);
        let (status, output) = match &outcome {
            Ok(Ok(output)) => ("completed", output.as_str()),
            Ok(Err(output)) => ("failed", output.as_str()),
            Err(_) => ("failed", "Interrupted"),
        };
        output.clone_into(&mut self.last_output.lock());
        let content = json!([{"type": "content", "content": {"type": "text", "text": output}}]);
        send("tool_call_update", json!({"status": status, "content": content}));
        outcome.map(drop)
    }

    fn describe(&self, tool: &Tool, parent: Option<&str>) -> Value {
        let separator = if self.is_nameless() { "_" } else { ": " };
        let title = tool.server_and_tool().map(|(server, name)| [server, name].join(separator));
        let mut call = json!({
            "toolCallId": format!("toolu_{:012x}", fastrand::u64(..1 << 48)),
            "title": title.as_ref().unwrap_or(&tool.name),
            "kind": tool.kind(),
            "status": "pending",
            "rawInput": tool.input,
        });
        if let Some(path) = tool.input.get("file_path") {
            call["locations"] = json!([{"path": path}]);
        }
        if !self.is_nameless() {
            call["name"] = tool.name.as_str().into();
            call["_meta"]["claudeCode"]["toolName"] = tool.name.as_str().into();
            if let Some(parent) = parent {
                call["_meta"]["claudeCode"]["parentToolUseId"] = parent.into();
            }
        }
        call.as_object_mut().expect("an object").extend(tool.overrides.clone());
        call
    }

    fn perform(&self, tool: &Tool, call: &Value) -> Result<Outcome, Ended> {
        let permission = match &tool.options {
            Some(kinds) => self.ask(kinds, call)?,
            None => Ok("done".to_owned()),
        };
        if permission.is_err() {
            return Ok(permission);
        }
        self.play(&tool.work, call["toolCallId"].as_str())?;
        match tool.server_and_tool() {
            Some((server, name)) if tool.work.is_empty() => self.call_server(server, name, call),
            _ => Ok(permission),
        }
    }

    fn ask(&self, kinds: &[String], call: &Value) -> Result<Outcome, Ended> {
        let option = |kind: &String| json!({"optionId": kind.replace('_', "-"), "name": kind, "kind": kind});
        let options: Vec<_> = kinds.iter().map(option).collect();
        let params = json!({"sessionId": self.session.id, "toolCall": call, "options": options});
        let response = self.request("session/request_permission", params)?;
        let choice = response["result"]["outcome"]["optionId"].as_str().unwrap_or("cancelled").to_owned();
        Ok(if choice.starts_with("allow") { Ok(choice) } else { Err(choice) })
    }

    fn call_server(&self, server: &str, name: &str, call: &Value) -> Result<Outcome, Ended> {
        let client = match self.session.servers.client(server) {
            Ok(client) => client,
            Err(why) => return Ok(Err(why)),
        };
        let mut meta = json!({"progressToken": fastrand::u32(..)});
        if !self.is_nameless() {
            meta["claudecode/toolUseId"] = call["toolCallId"].clone();
        }
        let id = client.begin_with(json!({"name": name, "arguments": call["rawInput"], "_meta": meta}));
        self.wait(|slice| match client.response_within(&id, slice).map(ToolResult::of) {
            Ok(result) => Some(if result.is_error { Err(result.text) } else { Ok(result.text) }),
            Err(Silence::Closed) => Some(Err("Connection closed".to_owned())),
            Err(Silence::TimedOut) => None,
        })
        .inspect_err(|_| client.cancel(&id))
    }

    fn is_nameless(&self) -> bool {
        self.agent.dialect == Dialect::Nameless
    }
}
