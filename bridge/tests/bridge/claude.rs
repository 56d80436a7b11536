//! The real Claude agent, talking to a scripted model.

use rig::{Model, Reply, binary, process};
use serde_json::json;

use crate::commands::{Ended, new_home};
use crate::daemon::detached_result;
use crate::fazm::App;

#[test]
#[ignore = "needs Node"]
fn a_fazm_turn_uses_a_tool_of_the_app() {
    let (home, model) = (new_home(), Model::start());
    let tools = home.write("tools.json", r#"[{"name": "execute_sql", "inputSchema": {"type": "object"}}]"#);
    model.then(Reply::tool("mcp__fazm_tools__execute_sql", json!({"query": "SELECT 1"})));
    model.then_with(|request| Reply::text(&request.results()[0].text));
    let mut command = model.command(&home, binary::bridge());
    let mut app =
        App::over(command.args(["--protocol", "fazm", "--desktop", "off", "--host-tools"]).arg(tools));
    app.send(json!({"type": "query", "prompt": "Count", "systemPrompt": "You are Fazm", "model": "haiku"}));
    let (call, rows) = (app.next("tool_use"), format!("{} rows", fastrand::u32(..)));
    assert_eq!(call["input"], json!({"query": "SELECT 1"}));
    app.send(json!({"type": "tool_result", "callId": call["callId"], "result": rows}));
    let result = app.next("result");
    assert!(result["text"].as_str().unwrap().starts_with(&rows), "{result}");
    assert!(result["costUsd"].as_f64() > Some(0.0) && result["inputTokens"] == 20, "{result}");
    let request = model.last_request();
    assert!(
        request.0["model"].to_string().contains("haiku")
            && request.0["system"].to_string().contains("You are Fazm")
    );
    assert!(!request.tools().contains(&"Bash"));
}

#[test]
#[ignore = "needs Node"]
fn a_detached_run_outlasts_an_overloaded_api() {
    let (home, model) = (new_home(), Model::start());
    home.start_daemon();
    model.then_overloaded(3).then(Reply::text("made it"));
    // Claude's own retries would take minutes to run out.
    let mut run = model.command(&home, binary::bridge());
    process::output(
        run.args(["run", "--detach", "the task", "--desktop", "off"]).env("CLAUDE_CODE_MAX_RETRIES", "1"),
    );
    let result = detached_result(&home);
    assert_eq!(
        json!([result["outcome"], result["answer"], result["retries"]]),
        json!(["done", "made it", 1])
    );
}

#[test]
#[ignore = "needs Node"]
fn a_run_takes_a_slot_and_is_resumed_by_the_next() {
    let (home, model) = (new_home(), Model::start());
    let bridge = |args: &[&str]| Ended::of(model.command(&home, binary::bridge()).args(args));
    assert!(bridge(&["models"]).stdout.contains("Fast   sonnet"));
    let first =
        bridge(&["run", "Remember 4711", "--json", "--model", "fast", "--desktop", "off"]).last_json();
    assert!(model.last_request().0["model"].to_string().contains("sonnet"));
    bridge(&["run", "Which?", "--desktop", "off", "--resume", first["sessionId"].as_str().unwrap()])
        .assert(0, "Done");
    assert!(model.last_request().conversation().contains("4711"));
}

#[test]
#[ignore = "needs Node"]
fn a_missing_login_is_named() {
    let (home, model) = (new_home(), Model::start());
    let mut run = model.command(&home, binary::bridge());
    run.args(["run", "hi", "--desktop", "off"]).env_remove("ANTHROPIC_API_KEY");
    Ended::of(&mut run).assert(1, "not logged in");
}

#[test]
#[ignore = "needs Node"]
fn a_run_lists_the_desktop_tools_up_front() {
    let (home, model) = (new_home(), Model::start());
    // The user's own entry replaces the real server, which would need a desktop.
    let argv = rig::McpServer::default().argv("stand-in", &home);
    home.write(
        ".deskhand/mcp-servers.json",
        json!({"macos-use": {"command": argv[0], "args": argv[1..]}}).to_string(),
    );
    process::output(
        model.command(&home, binary::bridge()).args(["run", "hi"]).env("ENABLE_TOOL_SEARCH", "true"),
    );
    let request = model.last_request();
    assert!(request.tools().contains(&"mcp__macos-use__echo"), "{:?}", request.tools());
    assert!(request.0["system"].to_string().contains("act on them by ref"));
}

#[test]
#[ignore = "needs Node"]
fn acpx_completes_a_turn_through_the_daemon() {
    let (home, model) = (new_home(), Model::start());
    home.start_daemon();
    model.then(Reply::text("served"));
    let agent = format!("'{}' connect --desktop off", binary::bridge().display());
    let ended = Ended::of(model.command(&home, "acpx").args(["--verbose", "--agent", &agent, "exec", "hi"]));
    assert!(ended.stdout.contains("served") && !ended.stderr.contains("without the daemon"), "{ended:#?}");
}

#[test]
#[ignore = "needs Node"]
fn a_fazm_conversation_survives_a_fork_and_a_change_of_folder() {
    let (home, model) = (new_home(), Model::start());
    let mut command = model.command(&home, binary::bridge());
    let mut app = App::over(command.args(["--protocol", "fazm", "--desktop", "off"]));
    app.send(json!({"type": "query", "sessionKey": "main", "prompt": "Remember 4711"}));
    app.next("result");
    app.send(json!({"type": "forkSession", "fromSessionKey": "main", "toSessionKey": "copy"}));
    app.next("session_forked");
    for (key, cwd) in [("copy", home.path()), ("main", home.work())] {
        app.send(json!({"type": "query", "sessionKey": key, "prompt": key, "cwd": cwd}));
        assert_eq!(app.next("result")["text"], "done");
        assert!(model.last_request().conversation().contains("4711"), "{}", app.bridge.last_words());
    }
}

#[test]
#[ignore = "needs Node"]
fn a_lost_connection_is_waited_out() {
    let (home, model) = (new_home(), Model::start());
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut run = model.command(&home, binary::bridge());
    run.env("ANTHROPIC_BASE_URL", format!("http://{closed}")).env("CLAUDE_CODE_MAX_RETRIES", "0");
    let run = rig::Peer::spawn(run.args(["run", "hi", "--json", "--desktop", "off"]));
    run.wait_for(|line| line["type"] == "waiting");
    process::signal(run.pid(), process::Signal::TERM);
    assert_eq!(run.wait_for_exit().code(), Some(130));
}
