//! MCP in both eras, the consent gate and the commands. None of it needs a desktop.

use rig::process::output;
use rig::{Era, Home, McpClient, Peer};
use serde_json::json;

use crate::support::*;

#[test]
fn both_eras_work_on_stdio_on_the_pipe_and_through_the_copier() {
    let home = Home::new();
    let converse = |connect: &dyn Fn() -> Peer| {
        for era in [Era::Handshake, Era::Stateless] {
            let peer = connect();
            peer.notify("deskhand/launcher", json!({"pid": std::process::id()}));
            let client = McpClient::over(peer, era);
            assert!(
                client.server["instructions"].is_string()
                    && client.server["capabilities"]["tools"].is_object()
            );
            assert!(client.tools().iter().any(|tool| tool["name"] == CHECK));
            let list = client.call("tools/list", era.dress(json!({})));
            assert!(era == Era::Handshake || list["ttlMs"].is_u64() && list["cacheScope"].is_string());
            let result = client.tool(CHECK, json!({}));
            assert_eq!(result.raw["resultType"].is_string(), era == Era::Stateless);
            assert_has(&result.ok(), "state: disabled");
        }
    };
    converse(&|| Peer::spawn(&mut home.server()));
    let _server = serve(&home, home.server());
    converse(&|| Peer::connect(&home.desktop_socket()));
    converse(&|| Peer::spawn(&mut home.server()));
}

#[test]
fn bad_input_is_refused_and_the_next_request_served() {
    let home = Home::new();
    let client = McpClient::start(&mut home.server());
    client.send_bytes(b"banner\n\xff\xfe\nnull\n[]\n");
    client.notify("deskhand/launcher", json!({"pid": "mine"}));
    assert_has(&client.tool("macos-use_fly", json!({})).error(), LIST_APPS);
    assert_eq!(client.try_call("deskhand/other", json!({})).unwrap_err()["code"], -32601);
    assert_eq!(client.try_call("deskhand/control", json!({"action": "fly"})).unwrap_err()["code"], -32602);
    assert_eq!(client.tool(LIST_APPS, json!({"text": "x".repeat(33 << 20)})).raw["code"], -32600);
    for (method, params) in [
        ("logging/setLevel", json!({"level": "loud"})),
        ("tools/list", json!({"cursor": "2"})),
        ("tools/call", json!({"name": 7})),
    ] {
        assert_eq!(client.try_call(method, params).unwrap_err()["code"], -32602, "{method}");
    }
    client.call("ping", json!({}));
}

#[test]
fn every_request_is_answered_however_it_is_written() {
    let home = Home::new();
    let peer = Peer::spawn(&mut home.server());
    peer.send(&json!({"jsonrpc": "2.0", "id": "stray", "result": {}}));
    let client = McpClient::over(peer, Era::Handshake);
    let ping = |id: &str, text: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"ping","params":{{"a":"{text}"}}}}"#)
    };
    client.send_bytes(
        format!("{}\n{{oops\n\u{feff}{}\r\n", ping("half", r"\ud83d"), ping("marked", "")).as_bytes(),
    );
    client.send_bytes(format!("[{},{}]\n", ping("first", ""), ping("second", "")).as_bytes());
    assert_eq!(client.response(&json!("half"))["error"]["code"], -32602);
    client.wait_for(|frame| frame["error"]["code"] == -32700);
    for id in ["marked", "first", "second"] {
        assert!(client.response(&json!(id))["result"].is_object(), "{id}");
    }
}

#[test]
fn a_script_that_closes_its_input_still_gets_its_answer() {
    let home = Home::new();
    let client = McpClient::start(&mut home.server());
    let id = client.begin(CHECK, json!({}));
    client.close();
    assert_has(&client.finish(&id).ok(), "state: disabled");
    assert!(client.wait_for_exit().success());
}

#[test]
fn without_consent_every_tool_but_one_is_refused_and_audited() {
    let home = Home::new();
    let client = McpClient::start(&mut home.server());
    let tools = client.tools();
    for name in tools.iter().map(|tool| tool["name"].as_str().unwrap()).filter(|name| *name != CHECK) {
        let refusal = client.tool(name, json!({"text": "a secret"})).error();
        assert!(
            refusal.starts_with("refused:") && refusal.contains("mcp-server-macos-use setup"),
            "{refusal}"
        );
    }
    for action in [json!({"action": "selftest"}), json!({"action": "prompt", "grant": "accessibility"})] {
        assert_has(&client.try_call("deskhand/control", action).unwrap_err().to_string(), "disabled");
    }
    client.close();
    client.wait_for_exit();
    let audit = home.audit();
    assert_eq!(audit.iter().filter(|record| record["outcome"] == "refused").count(), tools.len() - 1);
    assert!(!json!(audit).to_string().contains("secret"));
}

#[test]
fn a_broken_configuration_refuses_and_names_its_line() {
    let home = Home::new();
    home.consent("[desktop]\nalowed_apps = []\n");
    fails(home.server().args(["call", "list_apps"]), "config.toml: line 4");
    assert_eq!(doctor(home.server())["state"], "disabled");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_state_is_unsupported() {
    let home = Home::new();
    home.consent("");
    let report = doctor(home.server());
    assert_eq!((&report["state"], &report["screen_recording"]), (&json!("unsupported"), &json!(null)));
    fails(home.server().args(["tree", "Mail"]), report["message"].as_str().unwrap());
}

#[test]
fn bad_usage_exits_2_with_the_remedy() {
    let home = Home::new();
    for (arguments, remedy) in [
        (&["call", "list_apps", "{app: Mail}"][..], "single quotes"),
        (&["setup", "--yes", "--revoke"], "cannot be used with"),
        (&["setup"], "setup --yes"),
    ] {
        let ran = run(home.server().args(arguments));
        assert!(ran.code == 2 && ran.err.contains(remedy), "{ran:?}");
    }
    assert!(!home.deskhand().exists());
}

#[test]
fn help_has_examples_and_completions_know_the_commands() {
    let home = Home::new();
    assert_has(&output(home.server().arg("--help")), "Examples:");
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&output(home.server().args(["completions", shell])), "selftest");
    }
    let script = home.write("completions.bash", output(home.server().args(["completions", "bash"])));
    output(home.command("bash").arg("-n").arg(script));
}
