use std::collections::BTreeMap;

use rig::{Agent, Step, Tool, wait_until};
use serde_json::{Value, json};

use super::{App, outline, query, with};
use crate::commands::{CONFIG, add_tiny_server, heard, new_home};

fn hanging_call() -> Step {
    Tool::named("Read", json!({})).hanging().into()
}

#[test]
fn a_turn() {
    let home = new_home();
    add_tiny_server(&home, ".fazm/mcp-servers.json");
    let mut app = App::start(&home);
    let cost = |usd| {
        Step::Update(json!({"sessionUpdate": "usage_update", "cost": {"amount": usd, "currency": "USD"}}))
    };
    let steps = [
        Step::Update(json!({"sessionUpdate": "plan", "entries": [{"content": "Look"}]})),
        Step::say("a"),
        Tool::named("ToolSearch", json!({"query": "big"})).into(),
        Tool::mcp("tiny", "big", json!({"chars": 3000})).ask().into(),
        Step::say("b"),
        Step::Update(json!({"sessionUpdate": "compact_boundary", "preTokens": 9})),
        cost(0.25),
    ];
    app.send(query("main", &steps));
    let turn = app.until("result");
    let expected = "mcp_servers_available, models_available, session_started, thinking_delta, text_delta, \
        tool_activity started, tool_activity started, tool_activity completed, tool_result_display, \
        text_block_boundary, text_delta, compact_boundary, result";
    assert_eq!(outline(&turn).join(", "), expected);
    assert_eq!(
        json!([turn[0]["servers"][0]["name"], turn[0]["servers"][0]["builtin"]]),
        json!(["tiny", false])
    );
    assert_eq!(turn[1]["models"][0], json!({"modelId": "haiku", "name": "Haiku 5.5"}));
    assert!(turn[2..].iter().all(|it| it["sessionKey"] == "main" && it["sessionId"] == turn[2]["sessionId"]));
    assert_eq!(
        json!([turn[3]["text"], turn[6]["name"], turn[6]["input"]]),
        json!(["Look\n", "mcp__tiny__big", {"chars": 3000}])
    );
    assert_eq!(turn[8]["output"].as_str().unwrap().len(), 2000);
    assert_eq!(
        json!([turn[12]["text"], turn[12]["costUsd"], turn[12]["inputTokens"]]),
        json!(["ab", 0.25, 0])
    );
    for line in ["Tool started", "Auto-approving permission for tool (id=0)", "Tool completed"] {
        assert!(app.bridge.wait_for_stderr(line).starts_with("[acp-bridge] "));
    }

    let left_open = json!({"sessionUpdate": "tool_call", "toolCallId": "open", "title": "Open"});
    app.send(query("main", &[Step::Update(left_open), cost(0.75)]));
    let turn = app.until("result");
    assert_eq!(outline(&turn)[..2], ["tool_activity started", "tool_activity completed"]);
    assert_eq!(turn.last().unwrap()["costUsd"], 0.5);
}

#[test]
fn an_interrupt_does_not_wait_for_the_agent_and_spares_other_keys() {
    let home = new_home();
    let mut app = App::start(&home);
    app.send(query("other", &[Step::say("busy"), Step::Hang]));
    app.next("text_delta");
    app.send(query("main", &[Step::IgnoreCancel, Step::say("so far"), hanging_call()]));
    let session = app.next("tool_activity")["sessionId"].take();
    app.send(json!({"type": "interrupt", "sessionKey": "main"}));
    let ending = app.until("result");
    assert_eq!(outline(&ending), ["tool_activity completed", "result"]);
    assert_eq!(json!([ending[1]["text"], ending[1]["interrupted"]]), json!(["so far", true]));
    wait_until("the session to close", || !heard(&home, "session/close").is_empty());
    assert_eq!(heard(&home, "session/cancel"), [json!({"sessionId": session})]);

    app.send(with(query("main", &[Step::say("anew")]), json!({"resume": session})));
    assert_eq!(outline(&app.until("result")), ["session_started", "session_expired", "text_delta", "result"]);
    app.send(json!({"type": "interrupt"}));
    assert_eq!(app.next("result")["sessionKey"], "other");
}

#[test]
fn a_replaced_turn_is_cancelled_and_the_new_one_keeps_its_text() {
    let home = new_home();
    let mut app = App::start(&home);
    app.send(query("main", &[Step::say("old"), hanging_call()]));
    app.next("tool_activity");
    app.send(query("main", &[Step::say("new")]));
    let turn = app.until("result");
    assert_eq!(outline(&turn), ["tool_activity completed", "text_delta", "result"]);
    assert_eq!(json!([turn[2]["text"], turn[2]["interrupted"]]), json!(["new", null]));
    assert_eq!(heard(&home, "session/cancel").len(), 1);
}

#[test]
fn a_tool_timeout_is_shown_and_the_turn_goes_on() {
    let home = new_home();
    home.configure(&format!("{CONFIG}[timeouts]\ndefault = 1"));
    let mut app = App::start(&home);
    app.send(query("main", &[Step::Next(vec![Step::say("on")]), hanging_call()]));
    app.next("tool_activity");
    let turn = app.until("result");
    let expected = "tool_activity completed, tool_result_display, tool_hang_canceled, text_block_boundary, \
        text_delta, result";
    assert_eq!(outline(&turn).join(", "), expected);
    assert_eq!(turn[1]["output"], "Read timed out after 1 s. To allow more: fazm://settings/tool-timeouts");
    assert_eq!(json!([turn[5]["text"], turn[5]["interrupted"]]), json!(["on", null]));
    app.bridge.wait_for_stderr("Tool TIMEOUT");
    app.bridge.wait_for_stderr("Tool completed");
}

#[test]
fn a_crash_ends_each_open_turn_and_the_next_query_has_the_conversation() {
    let home = new_home();
    let mut app = App::start(&home);
    app.send(query("other", &[hanging_call()]));
    app.next("tool_activity");
    app.send(with(query("main", &[Step::Crash(3)]), json!({"model": "haiku"})));
    let mut keys = [(); 2].map(|()| app.next("error")["sessionKey"].to_string());
    keys.sort();
    assert_eq!(keys, [r#""main""#, r#""other""#]);
    let report = app.report("main", json!({}));
    assert_eq!((report["prompts"].as_array().unwrap().len(), &report["model"]), (2, &json!("haiku")));
}

#[test]
fn attachments_come_before_the_prompt() {
    let home = new_home();
    let mut app = App::start(&home);
    let attach = |name: &str, kind: &str, content: &[u8]| {
        let path = home.write(name, content);
        json!({"name": name, "mimeType": kind, "path": path})
    };
    let attachments = [
        attach("a.png", "image/png", b"\x89PNG"),
        attach("notes é.txt", "text/plain", b"hello"),
        json!({"name": "gone", "mimeType": "text/plain", "path": home.scratch("gone")}),
        attach("a.pdf", "application/pdf", b"%PDF"),
        attach("huge.txt", "text/plain", &vec![b'x'; (10 << 20) + 1]),
    ];
    app.send(json!({"type": "query", "prompt": "Look", "attachments": attachments}));
    assert_eq!(app.next("result")["sessionKey"], "claude-sonnet-4-6");
    let blocks = heard(&home, "session/prompt").remove(0)["prompt"].take();
    assert_eq!(blocks[0], json!({"type": "image", "mimeType": "image/png", "data": "iVBORw=="}));
    let texts: Vec<_> =
        blocks.as_array().unwrap()[1..].iter().map(|it| it["text"].as_str().unwrap()).collect();
    assert_eq!([texts[0], texts[3]], ["File notes é.txt:\nhello", "Look"]);
    assert!(texts[1].ends_with("home/a.pdf") && texts[2].ends_with("home/huge.txt"));
}

#[test]
fn a_missing_login_is_reported_and_account_messages_are_declined() {
    let home = new_home();
    let mut app =
        App::with_agent(&home, &Agent { fails: vec![("session/new".into(), -32000)], ..Agent::claude() });
    app.send(query("main", &[]));
    assert_eq!(outline(&app.until("error")), ["mcp_servers_available", "auth_required", "error"]);
    for (request, refusal) in [
        ("authenticate", "auth_failed"),
        ("codex_login", "codex_login_error"),
        ("codex_init_probe", "codex_probe_result"),
    ] {
        app.send(json!({"type": request}));
        assert!(app.next(refusal).to_string().contains("does not manage accounts"));
    }
    assert_eq!(app.report("main", json!({}))["mode"], "default");
}

#[test]
fn bad_lines_are_skipped_and_stop_leaves_nothing_behind() {
    let home = new_home();
    let mut app = App::start(&home);
    app.bridge.send_bytes(
        b"null\n[\"stop\"]\n\xff\n{\"type\":\"newer\"}\n{\"type\":\"query\",\"sessionKey\":\"k\"}\n",
    );
    let [error] = &app.until("error")[..] else { panic!("{}", app.bridge.last_words()) };
    assert_eq!(
        [&error["sessionKey"], &error["message"]],
        ["k", "cannot read the query: missing field `prompt`"]
    );
    app.send(query("main", &[hanging_call()]));
    app.next("tool_activity");
    app.send(json!({"type": "stop"}));
    assert!(app.bridge.wait_for_exit().success());
    wait_until("every process to end", || home.processes().is_empty());
}

#[test]
fn after_any_flurry_every_key_answers_its_own_query_and_no_session_leaks() {
    const KEYS: [&str; 3] = ["a", "b", "c"];
    for seed in 0..12 {
        let (home, mut random) = (new_home(), fastrand::Rng::with_seed(seed));
        let mut app = App::start(&home);
        for _ in 0..60 {
            let [key, other] = [(); 2].map(|()| random.choice(KEYS).unwrap());
            let cwd = random.choice([home.path(), home.work()]);
            app.send(match random.u8(..10) {
                0 => json!({"type": "interrupt", "sessionKey": key}),
                1 => json!({"type": "resetSession", "sessionKey": key}),
                2 => json!({"type": "close_session", "sessionKey": key}),
                3 => json!({"type": "transferSession", "fromKey": key, "toKey": other}),
                4 => json!({"type": "warmup", "sessions": [{"key": key, "model": "opus"}]}),
                5 => with(query(key, &[Step::say("stale")]), json!({"cwd": cwd, "model": "haiku"})),
                _ => query(key, &[Step::say("stale"), hanging_call()]),
            });
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..4)));
        }
        KEYS.iter().for_each(|key| app.send(query(key, &[Step::say(key)])));
        let mut answers = BTreeMap::new();
        while answers.len() < KEYS.len() {
            let result = app.next("result");
            if !matches!(result["text"].as_str(), Some("" | "stale")) {
                assert_eq!(result["text"], result["sessionKey"], "seed {seed}");
                assert_eq!(answers.insert(result["text"].to_string(), seed), None);
            }
        }
        let count = |status| outline(&app.bridge.frames()).iter().filter(|it| *it == status).count();
        assert_eq!(
            (count("tool_activity started"), count("error")),
            (count("tool_activity completed"), 0),
            "seed {seed}"
        );
        let open_sessions = |status: Vec<Value>| status[0]["sessions"].as_array().unwrap().len();
        wait_until("forgotten sessions to close", || {
            open_sessions(crate::commands::status(&home)) == KEYS.len()
        });
    }
}
