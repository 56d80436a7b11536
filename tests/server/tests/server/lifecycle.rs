//! What happens to calls and connections when something ends, on the simulated Mac.

use std::time::Duration;

use rig::process::{Signal, output, signal};
use rig::{Era, McpClient, Peer, wait_until};
use serde_json::{Value, json};
use simulated_mac::{Happening, Mac, Trust, pid_of};

use crate::support::*;

const OPEN: &str = "macos-use_open_application_and_traverse";
const TREE: &str = "macos-use_refresh_traversal";

/// Starts a call that presses 7, and then waits 100 s for something that never comes.
fn begin_long_call(mac: &Mac, client: &McpClient) -> Value {
    client.tool(OPEN, json!({"identifier": "Calculator"})).ok();
    let steps = json!([
        {"tool": "click_and_traverse", "arguments": {"element": "7"}},
        {"tool": "wait_for", "arguments": {"text": "never", "timeoutSeconds": 100}},
    ]);
    let id = client.begin("macos-use_batch", json!({"steps": steps}));
    wait_until("the first step", || mac.value("Calculator/display") == "7");
    id
}

fn assert_cut_short(mac: &Mac) {
    let record = rig::wait_for("the call's record", || {
        mac.home.audit().into_iter().find(|record| record["tool"] == "macos-use_batch")
    });
    assert!(record["duration_ms"].as_u64().unwrap() < 100_000, "{record}");
    assert_eq!(record["app"], "Calculator");
}

#[test]
fn a_cancelled_call_ends_unanswered_and_the_connection_lives_on() {
    let mac = Mac::new();
    let agent = mac.connect();
    let id = begin_long_call(&mac, &agent.client);
    agent.client.cancel(&id);
    assert_cut_short(&mac);
    agent.click("8");
    assert!(agent.client.frames().iter().all(|frame| frame["id"] != id));
    agent.finish();
}

#[test]
fn a_long_call_reports_progress() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    let arguments = json!({"text": "never", "timeoutSeconds": 100});
    let params =
        json!({"name": "macos-use_wait_for", "arguments": arguments, "_meta": {"progressToken": "p"}});
    agent.client.request("tools/call", params);
    let notice = agent.client.wait_for(|frame| frame["method"] == "notifications/progress");
    assert_eq!(notice["params"]["progressToken"], "p");
}

#[test]
fn a_client_that_dies_takes_its_call_with_it_and_no_other() {
    let mac = Mac::new();
    let _server = serve(&mac.home, mac.command());
    let [dying, other] = [(); 2].map(|()| McpClient::connect(&mac.home.desktop_socket()));
    begin_long_call(&mac, &dying);
    drop(dying);
    assert_cut_short(&mac);
    assert_has(&other.tool(LIST_APPS, json!({})).ok(), "Calculator");
}

#[test]
fn consent_takes_effect_at_once_even_in_a_running_call() {
    let mac = Mac::new();
    let agent = mac.connect();
    let id = begin_long_call(&mac, &agent.client);
    output(mac.command().args(["setup", "--revoke"]));
    assert_has(&agent.client.finish(&id).error(), "disabled");
    assert_cut_short(&mac);
    assert_has(&agent.error("list_apps", json!({})), "disabled");
    output(mac.command().args(["setup", "--yes"]));
    agent.click("8");
    mac.home.consent("[desktop]\nprotected_apps = [\"Calculator\"]\n");
    assert_has(&agent.error("click_and_traverse", json!({"element": "9"})), "protected");
    assert_eq!(mac.value("Calculator/display"), "78");
}

#[test]
fn a_batch_carries_no_step_past_a_rule() {
    let mac = Mac::new();
    mac.home.consent("[[rules]]\ntool = '*_open_application_and_traverse'\naction = 'ask'\n");
    let agent = mac.connect();
    for name in ["open_application", "mcp__macos-use__macos-use_open_application_and_traverse"] {
        let steps = json!([{"tool": "list_apps"}, {"tool": name, "arguments": {"identifier": "Calculator"}}]);
        let refusal = agent.error("batch", json!({"steps": steps}));
        assert_has(&refusal, "rule 1 in config.toml, so it must be called on its own; no step ran");
    }
    agent.ok("batch", json!({"steps": [{"tool": "list_apps"}]}));
}

#[test]
fn without_consent_the_system_is_not_consulted() {
    let mac = Mac::new().polling_every(Duration::from_millis(1));
    mac.home.configure("");
    let agent = mac.connect();
    agent.error("list_apps", json!({}));
    agent.ok("check_permissions", json!({}));
    assert_eq!(agent.finish().messages.len(), 0);
}

#[test]
fn the_clipboard_is_put_back_however_the_server_ends() {
    let users = vec![vec![("public.utf8-plain-text".to_owned(), "mine".to_owned())]];
    for ending in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::HUP)] {
        let mac = Mac::new();
        let agent = mac.connect();
        mac.apply(Happening::Copy(users.clone()));
        agent.ok("clipboard", json!({"text": "the agent's"}));
        let id = begin_long_call(&mac, &agent.client);
        match ending {
            Some(ending) => assert!(signal(agent.client.pid(), ending)),
            None => agent.client.close(),
        }
        assert_has(&agent.client.finish(&id).error(), "cancelled");
        assert!(agent.client.wait_for_exit().success());
        assert_eq!(mac.expect_clean_exit().clipboard, users);
        assert!(!json!(mac.home.audit()).to_string().contains("the agent's"));
    }
}

#[test]
fn a_recovery_keeps_every_client_and_what_it_protects() {
    let mac = Mac::new().polling_every(Duration::from_millis(40));
    let server = serve(&mac.home, mac.command());
    let direct = |era| {
        let peer = Peer::connect(&mac.home.desktop_socket());
        peer.notify("deskhand/launcher", json!({"pid": pid_of("Finder")}));
        McpClient::over(peer, era)
    };
    let clients = [direct(Era::Handshake), direct(Era::Stateless)];
    let silent = Peer::connect(&mac.home.desktop_socket());
    let finder = json!({"app": "Finder"});
    let refusals = clients.each_ref().map(|client| client.tool(TREE, finder.clone()).error());
    assert_has(&refusals[0], "hosts");

    mac.apply(Happening::Trust(Trust::StaleCache));
    for (client, refusal) in clients.iter().zip(refusals) {
        client.wait_for(|frame| {
            frame["params"]["logger"] == "deskhand"
                && frame["params"]["data"].to_string().contains("working normally")
        });
        assert_eq!(client.tool(TREE, finder.clone()).error(), refusal);
    }
    McpClient::over(silent, Era::Handshake).tool(TREE, finder).ok();
    assert_eq!(doctor(mac.command())["pid"], server.pid());
    wait_until("the whole story to be audited", || {
        let told: Vec<_> =
            mac.home.audit().into_iter().filter(|record| record["event"] != "action").collect();
        let told = told.iter().map(|record| record["state"].as_str().unwrap_or("restart"));
        told.eq(["permission_required (stuck_grant)", "restart", "available"])
    });
}

#[test]
fn no_request_is_lost_or_answered_twice_across_restarts() {
    let mac = Mac::new();
    let agent = mac.connect();
    let mut ids = Vec::new();
    for round in 0..5 {
        let restart = agent.client.request("deskhand/control", json!({"action": "restart"}));
        // Each of these comes in two writes, so that a restart can fall between them.
        for request in 0..200 {
            let id = json!(format!("{round}-{request}"));
            agent.client.send_bytes(format!(r#"{{"jsonrpc": "2.0", "id": {id},"#).as_bytes());
            agent.client.send_bytes(b"\"method\": \"ping\"}\n");
            ids.push(id);
        }
        agent.client.response(&restart);
    }
    ids.iter().for_each(|id| assert_eq!(agent.client.response(id)["result"], json!({})));
    assert_eq!(agent.client.frames().iter().filter(|frame| frame["id"].is_string()).count(), ids.len());
    agent.finish();
}

#[test]
fn tree_and_call_work_from_a_terminal() {
    let mac = Mac::new();
    let _server = serve(&mac.home, mac.command());
    output(mac.command().args(["call", OPEN, r#"{"identifier": "Calculator"}"#]));
    let click = output(mac.command().args([
        "call",
        "click_and_traverse",
        r#"{"app": "Calculator", "element": "7"}"#,
    ]));
    assert_has(&click, "changed: ");
    for app in ["calculator".to_owned(), pid_of("Calculator").to_string()] {
        assert_has(&output(mac.command().args(["tree", &app])), "Multiply");
    }
    fails(mac.command().args(["tree", "Nothing"]), "Nothing");

    let screenshot = ["call", "capture_screenshot", r#"{"app": "Calculator"}"#, "--image", "shot.png"];
    output(mac.command().args(screenshot));
    assert!(std::fs::read(mac.home.work().join("shot.png")).unwrap().starts_with(b"\x89PNG"));
    fails(mac.command().args(screenshot), "cannot create shot.png");
}

#[test]
fn notices_go_only_where_the_protocol_or_the_gateway_wants_them() {
    let mac = Mac::new();
    let _server = serve(&mac.home, mac.command());
    let connect = |era| McpClient::over(Peer::connect(&mac.home.desktop_socket()), era);
    let [ordinary, muted, gateway] = [Era::Handshake; 3].map(connect);
    let stateless = connect(Era::Stateless);
    gateway.notify("deskhand/launcher", json!({"pid": pid_of("Finder")}));
    for client in [&muted, &gateway] {
        client.call("logging/setLevel", json!({"level": "error"}));
    }
    stateless.tool(CHECK, json!({})).ok();

    mac.apply(Happening::Trust(Trust::Denied));
    ordinary.tool(CHECK, json!({})).ok();
    let is_notice = |frame: &Value| frame["method"] == "notifications/message";
    ordinary.wait_for(is_notice);
    gateway.wait_for(is_notice);
    for client in [muted, stateless] {
        client.tool(CHECK, json!({})).ok();
        assert!(!client.frames().iter().any(is_notice));
    }
}
