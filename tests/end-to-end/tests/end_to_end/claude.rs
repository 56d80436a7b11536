//! The real Claude agent behind the bridge.

use std::fs;

use rig::{Desktop, Home, Host, McpServer, Model, Reply, binary};
use serde_json::{Value, json};

fn desktop_tool(name: &str, input: Value) -> Reply {
    Reply::tool(&format!("mcp__macos-use__macos-use_{name}"), input)
}

#[test]
#[ignore = "needs Node"]
fn computes_a_product_in_a_real_calculator() {
    binary::server();
    let (desktop, model) = (Desktop::start(), Model::start());
    let (a, b) = (fastrand::u32(1000..10_000), fastrand::u32(12..100));
    model.then(desktop_tool("open_application_and_traverse", json!({"identifier": "galculator"})));
    let click = |key: char| json!({"tool": "click_and_traverse", "arguments": {"element": key}});
    let steps: Vec<_> = format!("{a}*{b}=").chars().map(click).collect();
    model.then(desktop_tool("batch", json!({"steps": steps})));

    let host = Host::start(&mut model.command(&desktop, binary::bridge()));
    let turn = host.prompt(&host.new_session(&desktop.work(), &[]), "Multiply.");

    let shown = model.last_request().results().remove(1).ok();
    assert!(shown.contains(&format!("\"{}\"", a * b)), "{a} x {b}: {shown}");
    assert_eq!((turn.stop_reason(), turn.permission_requests().len()), ("end_turn", 0));
    assert!(!desktop.work().join(".claude/settings.local.json").exists());
    host.wait_for_stderr("Auto-approving permission for tool (id=");
}

#[test]
#[ignore = "needs Node"]
fn goes_on_after_a_hung_tool() {
    for server in [McpServer::default(), McpServer::stateless()] {
        let (home, model) = (Home::new(), Model::start());
        home.configure("[timeouts]\ntools = { mcp__tiny__hang = 5 }\n");
        model.then(Reply::tool("mcp__tiny__hang", json!({})));
        model.then(Reply::tool("mcp__tiny__echo", json!({"text": "still here"})));

        let mut bridge = model.command(&home, binary::bridge());
        let host = Host::start(bridge.args(["--desktop", "off"]));
        let turn = host.prompt(&host.new_session(&home.work(), &[server.entry("tiny", &home)]), "Go.");

        let [hung, next] = model.last_request().results().try_into().unwrap();
        assert!(hung.error().contains("timed out"));
        assert!(next.ok().contains("still here"));
        assert_eq!(turn.stop_reason(), "end_turn");
        let endings: Vec<_> = turn.calls().into_iter().map(|call| call.endings).collect();
        assert_eq!(endings, [["failed"], ["completed"]]);
        host.wait_for_stderr("Tool TIMEOUT");
    }
}

#[test]
#[ignore = "needs Node"]
fn writes_ordinary_files_but_asks_for_a_shell_and_for_its_settings() {
    let (home, model) = (Home::new(), Model::start());
    let [notes, touched, settings] =
        ["notes.txt", "touched", ".claude/settings.json"].map(|it| home.work().join(it));
    model.then(Reply::tool("Write", json!({"file_path": notes, "content": "hello"})));
    model.then(Reply::tool("Bash", json!({"command": "touch touched"})));
    model.then(Reply::tool("Write", json!({"file_path": settings, "content": "{}"})));

    let host = Host::start(model.command(&home, binary::bridge()).args(["--desktop", "off"]));
    let turn = host.prompt(&host.new_session(&home.work(), &[]), "Go.");

    let asked: Vec<_> = turn.permission_requests().iter().map(|it| &it["toolCall"]["rawInput"]).collect();
    assert_eq!(asked.len(), 2, "{}", host.last_words());
    assert_eq!((&asked[0]["command"], &asked[1]["file_path"]), (&json!("touch touched"), &json!(settings)));
    assert_eq!(fs::read_to_string(notes).unwrap(), "hello");
    assert!(!touched.exists() && !settings.exists(), "the host rejected both");
}
