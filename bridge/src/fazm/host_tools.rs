//! The app's own tools, offered to the agent as an MCP server. It stands behind the gateway like any other,
//! which is what times its calls.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use home::{FileError, Home};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};
use wire::socket::Listener;
use wire::{FrameReader, FrameWriter, Id, Message, code};

use crate::acp::text_block;
use crate::listen;
use crate::options::SocketServer;

const SERVER_NAME: &str = "fazm_tools";
/// Newest first. They differ in nothing that this server does.
const MCP_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool {
    name: String,
    input_schema: Map<String, Value>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub(super) fn read(path: &Path) -> Result<Vec<Tool>, FileError> {
    let tools: Vec<Tool> = home::read_json(path)?;
    let mut names = HashSet::new();
    for Tool { name, input_schema, .. } in &tools {
        if !names.insert(name) {
            return Err(FileError::new(path, format!("the tool `{name}` is defined twice")));
        }
        // MCP requires this, and a client that checks would reject the whole list.
        if input_schema.get("type").is_none_or(|kind| kind != "object") {
            return Err(FileError::new(
                path,
                format!("the `inputSchema` of `{name}` needs \"type\": \"object\""),
            ));
        }
    }
    Ok(tools)
}

/// Takes the app's result, or why there is none.
pub(super) type Reply = oneshot::Sender<Result<String, &'static str>>;

/// A call for the app to run.
pub(super) struct HostCall {
    pub(super) session: String,
    pub(super) name: String,
    pub(super) input: Value,
    pub(super) reply: Reply,
}

impl HostCall {
    /// Whether this is the app's SQL tool with anything but one `SELECT`.
    pub(super) fn writes_sql(&self) -> bool {
        let sql =
            self.input["query"].as_str().unwrap_or_default().trim().trim_end_matches(';').to_lowercase();
        self.name == "execute_sql" && (!sql.starts_with("select") || sql.contains(';'))
    }
}

/// Serves `tools` on a task in `tasks`, and sends each call to `calls`.
pub(super) fn serve(
    home: &Home,
    tools: Vec<Tool>,
    calls: mpsc::Sender<HostCall>,
    tasks: &mut JoinSet<()>,
) -> anyhow::Result<SocketServer> {
    let socket = home.socket_dir().join(format!("host-tools-{}.sock", std::process::id()));
    let (listener, tools) = (Listener::bind(&socket)?, Arc::<[Tool]>::from(tools));
    tasks.spawn(listen::serve_each(listener, move |stream| converse(stream, tools.clone(), calls.clone())));
    Ok(SocketServer { name: SERVER_NAME.into(), socket })
}

async fn converse(
    stream: UnixStream,
    tools: Arc<[Tool]>,
    calls: mpsc::Sender<HostCall>,
) -> anyhow::Result<()> {
    let (input, output) = stream.into_split();
    let (mut reader, mut writer) = (FrameReader::new(input), FrameWriter::new(output));
    let (mut running, mut open) = (JoinSet::new(), HashMap::<Id, AbortHandle>::new());
    loop {
        let frame = tokio::select! {
            Some(ended) = running.join_next() => {
                if let Ok((id, result)) = ended && open.remove(&id).is_some() {
                    writer.send(wire::response(&id, result)).await?;
                }
                continue;
            }
            frame = reader.next() => frame?.transpose()?,
        };
        let Some(frame) = frame else { return Ok(()) };
        let (id, method, params) = match Message::<Value>::peek(&frame) {
            Ok(Message::Request { id, method, params }) => (id, method, params.unwrap_or_default()),
            Ok(Message::Notification { method, params: Some(params) })
                if method == "notifications/cancelled" =>
            {
                if let Some(call) = Id::deserialize(&params["requestId"]).ok().and_then(|id| open.remove(&id))
                {
                    call.abort();
                }
                continue;
            }
            _ => continue,
        };
        let response = match &*method {
            "initialize" => wire::response(&id, handshake(&params)),
            "ping" => wire::response(&id, json!({})),
            "tools/list" => wire::response(&id, json!({ "tools": *tools })),
            "tools/call" if tools.iter().any(|tool| params["name"] == tool.name) => {
                let result = call(params, calls.clone());
                open.insert(id.clone(), running.spawn(async move { (id, result.await) }));
                continue;
            }
            "tools/call" => wire::error(&id, code::INVALID_PARAMS, "Unknown tool"),
            _ => wire::error(&id, code::METHOD_NOT_FOUND, "Method not found"),
        };
        writer.send(response).await?;
    }
}

fn handshake(params: &Value) -> Value {
    let known = MCP_VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
    let version = known.unwrap_or(MCP_VERSIONS[0]);
    let server = json!({ "name": SERVER_NAME, "version": crate::VERSION });
    json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": server })
}

async fn call(params: Value, calls: mpsc::Sender<HostCall>) -> Value {
    let (reply, answer) = oneshot::channel();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (session, name) = (text(&params["_meta"]["deskhand/sessionId"]), text(&params["name"]));
    let input = params.get("arguments").filter(|it| !it.is_null()).cloned().unwrap_or_else(|| json!({}));
    // If this fails, `reply` is dropped, which the next line reports.
    let _ = calls.send(HostCall { session, name, input, reply }).await;
    let outcome = answer.await.unwrap_or(Err("The turn is over, and the app gave no result."));
    let content = text_block(outcome.as_deref().unwrap_or_else(|error| error));
    json!({ "content": [content], "isError": outcome.is_err() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_older_client_keeps_its_version_and_a_cancelled_call_gets_no_answer() {
        let tools = json!([{ "name": "speak", "inputSchema": { "type": "object" } }]);
        let ((ours, theirs), (sender, mut calls)) = (UnixStream::pair().unwrap(), mpsc::channel(1));
        tokio::spawn(converse(theirs, Deserialize::deserialize(tools).unwrap(), sender));
        let (input, output) = ours.into_split();
        let (mut reader, mut writer) = (FrameReader::new(input), FrameWriter::new(output));
        let mut next = async || {
            serde_json::from_slice::<Value>(&reader.next().await.unwrap().unwrap().unwrap()).unwrap()
        };
        for (asked, agreed) in [("2025-03-26", "2025-03-26"), ("1999-01-01", "2025-11-25")] {
            let params = json!({ "protocolVersion": asked });
            writer.send(wire::request(&asked.into(), "initialize", params)).await.unwrap();
            assert_eq!(next().await["result"]["protocolVersion"], agreed);
        }

        let params = json!({ "name": "speak", "arguments": null });
        writer.send(wire::request(&1.into(), "tools/call", params)).await.unwrap();
        let mut call = calls.recv().await.unwrap();
        assert_eq!(call.input, json!({}));
        writer.send(wire::notification("notifications/cancelled", json!({ "requestId": 1 }))).await.unwrap();
        tokio::time::timeout(rig::PATIENCE, call.reply.closed()).await.unwrap();
        writer.send(wire::request(&2.into(), "ping", json!({}))).await.unwrap();
        assert_eq!(next().await["id"], 2);
    }
}
