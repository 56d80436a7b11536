use rig::{Agent, Step, wait_until};
use serde_json::{Value, json};

use super::{App, outline, query, with};
use crate::commands::{heard, new_home};

fn warmup() -> Value {
    let main = json!({"key": "main", "model": "claude-sonnet-4-6", "systemPrompt": "Be brief"});
    json!({"type": "warmup", "sessions": [main, {"key": "floating", "model": "haiku"}]})
}

fn failing_to_open(times: usize) -> Agent {
    Agent { fails: vec![("session/new".into(), -32603); times], ..Agent::claude() }
}

fn history(report: &Value) -> usize {
    report["prompts"].as_array().unwrap().len()
}

#[test]
fn a_warmup_opens_sessions_that_queries_reuse_and_a_reset_warms_again() {
    let home = new_home();
    let mut app = App::start(&home);
    app.send(warmup());
    let opening = app.until("warmup_complete");
    let expected =
        "mcp_servers_available, models_available, session_started, session_started, warmup_complete";
    assert_eq!(outline(&opening).join(", "), expected);
    assert_eq!(json!([opening[4]["ok"], opening[4]["sessionKeys"]]), json!([true, ["main", "floating"]]));
    for opened in [2, 3] {
        let report = app.report("main", json!({}));
        assert_eq!([&report["model"], &report["params"]["_meta"]["systemPrompt"]], ["sonnet", "Be brief"]);
        assert_eq!((history(&report), heard(&home, "session/new").len()), (1, opened));
        app.send(json!({"type": "resetSession", "sessionKey": "main"}));
        app.next("session_started");
    }
}

#[test]
fn a_failed_warmup_is_tried_once_more_while_a_query_waits() {
    let home = new_home();
    let mut app = App::with_agent(&home, &failing_to_open(1));
    app.send(json!({"type": "warmup", "model": "opus"}));
    app.send(json!({"type": "query", "model": "opus", "prompt": "hi"}));
    assert_eq!(app.next("warmup_complete")["ok"], true);
    assert_eq!((&app.next("result")["text"], heard(&home, "session/new").len()), (&json!("heard: hi"), 2));

    let mut app = App::with_agent(&home, &failing_to_open(2));
    app.send(json!({"type": "warmup", "models": ["opus"]}));
    let complete = app.next("warmup_complete");
    assert_eq!(json!([complete["ok"], complete["error"]]), json!([false, "Scripted failure"]));
}

#[test]
fn an_agent_that_cannot_start_fails_each_query() {
    let home = new_home();
    let mut app =
        App::over(home.bridge().args(["--protocol", "fazm", "--desktop", "off", "--", "no-such-agent"]));
    for _ in 0..2 {
        app.send(query("main", &[]));
        assert!(app.next("error")["message"].as_str().unwrap().contains("no-such-agent"));
    }
}

#[test]
fn a_session_is_resumed_by_a_later_bridge_and_follows_a_change_of_folder() {
    let home = new_home();
    let mut first = App::start(&home);
    first.send(query("main", &[]));
    let session = first.next("result")["sessionId"].take();
    drop(first);
    let mut app = App::start(&home);
    app.send(with(query("main", &[]), json!({"resume": session})));
    let started = app.next("session_started");
    assert_eq!(json!([started["sessionId"], started["isResume"]]), json!([session, true]));
    app.next("result");
    let report = app.report("main", json!({"cwd": home.work()}));
    assert_eq!((history(&report), &report["params"]["cwd"]), (3, &json!(home.work())));
}

#[test]
fn an_expired_session_is_replaced_and_told_the_recent_history() {
    let home = new_home();
    let mut app = App::start(&home);
    let (roles, long) = (["user", "assistant"], "é".repeat(5000));
    let message = |number: usize| json!({"role": roles[number % 2], "text": format!("<{number}>{long}")});
    let prior: Vec<_> = (0..30).map(message).collect();
    let query = json!({"type": "query", "sessionKey": "main", "prompt": "And now?"});
    app.send(with(query, json!({"resume": "gone", "priorContext": prior})));
    let turn = app.until("result");
    assert_eq!(outline(&turn)[2..], ["session_started", "session_expired", "text_delta", "result"]);
    let (started, expired) = (&turn[2], &turn[3]);
    let facts =
        ["oldSessionId", "newSessionId", "contextRestored", "restoredMessageCount"].map(|key| &expired[key]);
    assert_eq!(json!([started["isResume"], facts]), json!([false, ["gone", started["sessionId"], true, 19]]));
    let prompt = turn[5]["text"].as_str().unwrap();
    assert_eq!(["<9>", "<10>", "<28>", "<29>"].map(|text| prompt.contains(text)), [false, true, true, false]);
    assert!(prompt.ends_with("And now?") && prompt.matches('é').count() == 19 * 3996);
}

#[test]
fn a_model_is_changed_between_turns_and_an_unknown_one_is_an_error() {
    let home = new_home();
    let mut app = App::start(&home);
    assert_eq!(app.report("main", json!({"model": "haiku"}))["model"], "haiku");
    app.send(with(query("main", &[]), json!({"model": "gpt-6"})));
    assert_eq!(
        app.next("error")["message"],
        "the agent has no model gpt-6; it has haiku, sonnet, default, opus"
    );
    assert_eq!(app.report("main", json!({"model": "claude-opus-4-6"}))["model"], "opus");
}

#[test]
fn sessions_are_forked_transferred_and_closed() {
    let home = new_home();
    let mut app = App::start(&home);
    let fork = |from, to| json!({"type": "forkSession", "fromSessionKey": from, "toSessionKey": to});
    app.send(fork("main", "copy"));
    assert!(app.next("error")["message"].as_str().unwrap().contains("no session for the key main"));
    app.report("main", json!({}));
    app.send(fork("main", "copy"));
    let forked = app.next("session_forked");
    assert_ne!(forked["fromSessionId"], forked["toSessionId"]);
    app.send(json!({"type": "transferSession", "fromKey": "copy", "toKey": "detached-1"}));
    assert_eq!(["detached-1", "main", "copy"].map(|key| history(&app.report(key, json!({})))), [2, 2, 1]);

    app.send(fork("main", "main"));
    app.next("session_forked");
    assert_eq!(history(&app.report("main", json!({}))), 3);
    app.send(json!({"type": "close_session", "sessionKey": "detached-1"}));
    let closed = [&forked["fromSessionId"], &forked["toSessionId"]].map(|id| json!({"sessionId": id}));
    wait_until("both sessions to close", || heard(&home, "session/close") == closed);
}

#[test]
fn slash_commands_are_passed_on() {
    let home = new_home();
    let mut app = App::start(&home);
    let commands = json!([{"name": "compact", "description": "Shorten", "input": {"hint": "[focus]"}}]);
    let update = json!({"sessionUpdate": "available_commands_update", "availableCommands": commands});
    app.send(query("main", &[Step::Update(update)]));
    let expected = json!([{"name": "compact", "description": "Shorten", "inputHint": "[focus]"}]);
    assert_eq!(app.next("available_commands_update")["commands"], expected);
}
