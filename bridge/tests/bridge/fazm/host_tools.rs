use rig::{Home, Step, Tool};
use serde_json::json;

use super::{App, query, with};
use crate::commands::{CONFIG, Ended, bridge, new_home};

const TOOLS: &str = concat!(
    "\u{feff}[\r\n",
    r#"{"name": "execute_sql", "description": "Requête", "inputSchema": {"type": "object"}}]"#
);

fn command(home: &Home, tools: &str) -> std::process::Command {
    let file = home.write("My App/outils é.json", tools);
    bridge(home, &["--protocol", "fazm", "--host-tools", file.to_str().unwrap()])
}

/// Calls the tool, and says what came of it.
fn sql(statement: &str) -> [Step; 2] {
    let call = Tool::mcp("fazm_tools", "execute_sql", json!({"query": statement}));
    [call.into(), Step::Quote { from: String::new(), to: String::new() }]
}

#[test]
fn calls_of_two_keys_reach_the_app_and_each_gets_its_own_result() {
    let home = new_home();
    let mut app = App::over(&mut command(&home, TOOLS));
    app.send(query("a", &sql("DELETE FROM a")));
    assert_eq!(app.next("mcp_servers_available")["servers"][0]["name"], "fazm_tools");
    let first = app.next("tool_use");
    app.send(query("b", &sql("DELETE FROM b")));
    for (key, call) in [("b", app.next("tool_use")), ("a", first)] {
        let input = json!({"query": format!("DELETE FROM {key}")});
        assert_eq!(
            json!([call["sessionKey"], call["name"], call["input"]]),
            json!([key, "execute_sql", input])
        );
        app.send(json!({"type": "tool_result", "callId": call["callId"], "result": key}));
        let result = app.next("result");
        assert_eq!([&result["sessionKey"], &result["text"]], [key, key]);
    }
}

#[test]
fn a_call_that_the_app_never_answers_times_out_and_a_late_result_does_no_harm() {
    let home = new_home();
    home.configure(&format!("{CONFIG}[timeouts.tools]\nmcp__fazm_tools__execute_sql = 1"));
    let mut app = App::over(&mut command(&home, TOOLS));
    // This waits for the server to start, which may take longer than the limit.
    app.send(query("main", &[Tool::mcp("fazm_tools", "unknown", json!({})).into()]));
    app.next("result");
    app.send(query("main", &sql("SELECT 1")));
    let call = app.next("tool_use");
    assert_eq!(app.next("tool_hang_canceled")["toolName"], "mcp__fazm_tools__execute_sql");
    assert!(app.next("result")["text"].as_str().unwrap().contains("timed out"));
    app.send(json!({"type": "tool_result", "callId": call["callId"], "result": "late"}));
    app.send(query("main", &[Step::say("fine")]));
    assert_eq!(app.next("result")["text"], "fine");
}

#[test]
fn ask_mode_lets_only_a_select_through() {
    let home = new_home();
    let mut app = App::over(&mut command(&home, TOOLS));
    let steps = [sql("DROP TABLE a"), sql("select 1; drop table a"), sql(" Select 1; ")].concat();
    app.send(with(query("main", &steps), json!({"mode": "ask"})));
    assert_eq!(app.next("tool_use")["input"]["query"], " Select 1; ");
}

#[test]
fn a_faulty_list_of_tools_is_refused_with_the_reason() {
    let home = new_home();
    let tool = r#"{"name": "a", "inputSchema": {"type": "object"}}"#;
    for (tools, expected) in [
        (format!("[{tool}\n{tool}]"), "comma at line 2"),
        (format!("[{tool}, {tool}]"), "`a` is defined twice"),
        (format!("[{}]", tool.replace("inputSchema", "input_schema")), "missing field `inputSchema`"),
        (format!("[{}]", tool.replace("object", "string")), "needs \"type\": \"object\""),
    ] {
        Ended::of(&mut command(&home, &tools)).assert(1, expected);
    }
}
