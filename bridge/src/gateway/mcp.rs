//! The few parts of MCP that the gateway reads and writes, in both of its eras.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wire::Id;

use crate::acp;

/// What the params of any frame may hold that the gateway acts on.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params<'a> {
    #[serde(borrow)]
    pub(super) name: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    pub(super) meta: Option<&'a RawValue>,
    pub(super) request_id: Option<&'a RawValue>,
    pub(super) progress_token: Option<&'a RawValue>,
    pub(super) logger: Option<&'a RawValue>,
    pub(super) data: Option<&'a RawValue>,
    pub(super) level: Option<&'a RawValue>,
    pub(super) uri: Option<&'a RawValue>,
    pub(super) task: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Meta {
    /// The id of the same call in ACP.
    #[serde(rename = "claudecode/toolUseId")]
    pub(super) tool_use: Option<String>,
    #[serde(rename = "progressToken")]
    pub(super) progress_token: Option<Id>,
    /// Every request of the stateless era has it.
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub(super) stateless_version: Option<String>,
}

/// The arguments of a `tools/call`.
pub(crate) fn arguments(frame: &[u8]) -> Option<&RawValue> {
    #[derive(Deserialize)]
    struct Call<'a> {
        #[serde(borrow)]
        arguments: Option<&'a RawValue>,
    }
    acp::params::<Call<'_>>(frame)?.arguments
}

/// The version in an answer to `initialize` or to `server/discover`.
pub(super) fn server_version(answer: &RawValue) -> Option<String> {
    let answer: Value = acp::read(answer)?;
    let info = answer.get("serverInfo").unwrap_or(&answer["_meta"]["io.modelcontextprotocol/serverInfo"]);
    info["version"].as_str().map(Into::into)
}

/// Whether a result of the stateless era asks for input, with which the agent will repeat its request.
pub(super) fn needs_input(result: &RawValue) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Typed<'a> {
        result_type: &'a str,
    }
    acp::read::<Typed<'_>>(result).is_some_and(|result| result.result_type == "input_required")
}

/// A request that any living server answers. The stateless era has no `ping`.
pub(super) fn probe(id: &Id, stateless_version: Option<&str>) -> Bytes {
    let Some(version) = stateless_version else { return wire::request(id, "ping", json!({})) };
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": { "name": "acp-bridge", "version": crate::VERSION },
    });
    wire::request(id, "server/discover", json!({ "_meta": meta }))
}

/// The stateless era requires `resultType`, and the older one ignores it.
fn result(id: &Id, mut result: Value) -> Bytes {
    result["resultType"] = "complete".into();
    wire::response(id, result)
}

/// A failure that the model is shown, and that leaves its turn running.
pub(super) fn tool_error(id: &Id, text: &str) -> Bytes {
    result(id, json!({ "content": [acp::text_block(text)], "isError": true }))
}

pub(super) fn no_tools(id: &Id) -> Bytes {
    result(id, json!({ "tools": [] }))
}

/// The result of `initialize` on behalf of a server that may yet bring tools.
pub(super) fn stand_in(name: &str, params: &Value) -> Value {
    json!({
        "protocolVersion": params["protocolVersion"],
        "capabilities": { "tools": { "listChanged": true } },
        "serverInfo": { "name": name, "version": "unknown" },
    })
}

pub(super) fn notification(method: &str) -> Bytes {
    wire::notification(method, json!({}))
}

pub(super) fn cancelled(id: &Id, reason: &str) -> Bytes {
    wire::notification("notifications/cancelled", json!({ "requestId": id, "reason": reason }))
}

pub(super) fn renamed(frame: &Bytes, path: &[&str], from: &Id, to: &Id) -> Bytes {
    if from == to { frame.clone() } else { wire::with_member(frame, path, to) }
}
