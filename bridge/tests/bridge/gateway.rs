//! MCP servers behind the gateway: how they are started, timed and replaced.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;

use rig::{Agent, Home, Host, McpServer, Step, Tool, process, wait_until};
use serde_json::{Value, json};

use crate::scene::{Scene, assert_has, configured, pid, tiny};

const SHORT_LIMITS: &str = "[timeouts.tools]\nmcp__tiny__hang = 1\nmcp__tiny__wedge = 1";

fn methods_heard(scene: &Scene, by: u32) -> Vec<Value> {
    let heard = McpServer::heard("tiny", &scene.home).into_iter().filter(|heard| heard.pid == by);
    heard.map(|heard| heard.frame["method"].clone()).collect()
}

#[test]
fn a_hung_call_fails_alone_in_both_eras() {
    for (agent, server, probe) in [
        (Agent::claude(), McpServer::stateless(), "server/discover"),
        (Agent::claude(), McpServer::default(), "ping"),
        (Agent::nameless(), McpServer::default(), "ping"),
    ] {
        let scene = Scene::serving(configured(SHORT_LIMITS), &agent, &[], &server);
        let server = pid(&scene.about_server());
        let turn = scene.play(&[tiny("hang").into(), tiny("echo").into()]);
        let [hung, next] = &turn.calls()[..] else { panic!("{turn:?}") };
        assert_eq!((turn.stop_reason(), next.output.as_str()), ("end_turn", "echo"));
        assert_eq!(hung.endings, ["failed"]);
        for part in ["mcp__tiny__hang timed out after 1 s", "unknown", "FAZM_TOOL_TIMEOUT_SECONDS"] {
            assert_has(&hung.output, part);
        }
        assert_has(&scene.wait_for_stderr("Tool TIMEOUT"), "mcp__tiny__hang");
        scene.audited(&json!({"event": "timeout", "tool": "mcp__tiny__hang", "limit_seconds": 1}));
        let told = methods_heard(&scene, server);
        assert_eq!(told[told.len() - 3..], ["notifications/cancelled", probe, "tools/call"]);
        assert!(Agent::heard(&scene.home).iter().all(|heard| heard.frame["method"] != "session/cancel"));
    }
}

#[test]
fn a_server_that_crashes_or_wedges_is_replaced_for_the_next_call() {
    for (server, greeting) in [
        (McpServer::default(), &["initialize", "notifications/initialized"][..]),
        (McpServer::stateless(), &[]),
    ] {
        let scene = Scene::serving(configured(SHORT_LIMITS), &Agent::claude(), &[], &server);
        for (tool, told) in [("crash", "exited with status 3"), ("wedge", "timed out")] {
            let old = pid(&scene.about_server());
            assert_has(&scene.use_tool(tiny(tool)).output, told);
            let new = pid(&scene.about_server());
            assert!(!process::is_alive(old));
            assert_eq!(methods_heard(&scene, new), [greeting, &["tools/call"]].concat());
        }
        scene.audited(&json!({"event": "restart", "what": "tiny", "reason": "did not answer a ping"}));
    }
}

#[test]
fn a_server_runs_in_the_session_folder_without_the_agents_keys() {
    let mut home = Home::new();
    home.set_env("ANTHROPIC_API_KEY", "dummy");
    home.set_env("OPENAI_API_KEY", "dummy");
    let mut scene = Scene::of(home, &Agent::claude(), &[]);
    let folder = scene.home.write("other folder/a", "").with_file_name("");
    let mut entry = McpServer::default().entry("tiny", &scene.home);
    entry["env"] = json!([{"name": "OPENAI_API_KEY", "value": "its own"}]);
    scene.session = scene.new_session(&folder, &[entry]);

    let about = scene.about_server();
    assert_eq!(std::path::Path::new(about["cwd"].as_str().unwrap()), folder);
    assert_eq!(
        [&about["env"]["ANTHROPIC_API_KEY"], &about["env"]["OPENAI_API_KEY"]],
        [&Value::Null, &json!("its own")]
    );
    assert_eq!(scene.report()["env"]["ANTHROPIC_API_KEY"], "dummy");
}

#[test]
fn the_users_servers_are_added_and_the_hosts_win_a_clash() {
    let home = Home::new();
    let argv = McpServer::default().argv("mine", &home);
    let entry = json!({"command": argv[0], "args": argv[1..], "env": {"WHOSE": "user"}});
    home.write(".deskhand/mcp-servers.json", json!({"mine": entry, "tiny": entry}).to_string());
    let scene = Scene::of(home, &Agent::claude(), &[]);
    assert_has(&scene.use_tool(Tool::mcp("mine", "about", json!({}))).output, r#""WHOSE":"user""#);
    assert_eq!(scene.about_server()["env"]["WHOSE"], Value::Null);

    let file = scene.home.write("other.json", json!({"mcpServers": {"named": entry}}).to_string());
    let scene = Scene::of(scene.home, &Agent::claude(), &["--mcp-config", file.to_str().unwrap()]);
    let servers = scene.report()["params"]["mcpServers"].take();
    assert_eq!(Vec::from_iter(servers.as_array().unwrap().iter().map(|it| &it["name"])), ["tiny", "named"]);
}

#[test]
fn a_mute_or_missing_server_is_named_and_holds_nothing_up() {
    let mut scene = Scene::of(Home::new(), &Agent::default(), &[]);
    let entries = [
        McpServer { mute: true, ..McpServer::default() }.entry("mute", &scene.home),
        json!({"name": "missing", "command": "no-such-program", "args": [], "env": []}),
        McpServer::default().entry("tiny", &scene.home),
    ];
    scene.session = scene.new_session(&scene.home.work(), &entries);
    assert_eq!(scene.use_tool(tiny("echo")).output, "echo");
    assert_has(&scene.wait_for_stderr("`mute`"), "handshake");
    assert_has(&scene.wait_for_stderr("`missing`"), "no-such-program");
}

#[test]
fn a_servers_notice_is_printed_as_text() {
    let scene = Scene::new();
    scene.play(&[Step::from(Tool::mcp("tiny", "notice", json!({"text": "Grant access\u{1b}[2J"})))]);
    assert!(!scene.wait_for_stderr("Grant access").contains('\u{1b}'));
}

#[test]
fn reloading_or_closing_a_session_leaks_no_server() {
    let scene = Scene::new();
    let servers = [McpServer::default().entry("tiny", &scene.home)];
    let first = pid(&scene.about_server());
    scene.call(
        "session/load",
        json!({"sessionId": scene.session, "cwd": scene.home.work(), "mcpServers": servers}),
    );
    let second = pid(&scene.about_server());
    wait_until("the first server to end", || first == second || !process::is_alive(first));

    let stubborn = scene.use_tool(tiny("spawn")).output.parse().unwrap();
    scene.call("session/close", json!({"sessionId": scene.session}));
    wait_until("the server and its child to end", || {
        !process::is_alive(second) && !process::is_alive(stubborn)
    });

    let openings =
        Agent::heard(&scene.home).into_iter().map(|heard| heard.frame["params"]["mcpServers"].clone());
    let [new, load] = &openings.filter(Value::is_array).collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(new, load, "Claude would rebuild a session whose entries differ");
}

#[test]
fn a_server_is_left_to_finish_at_the_end_of_its_input() {
    let mut scene = Scene::new();
    let argv = McpServer::default().argv("saver", &scene.home);
    let args = [vec!["-c".into(), r#""$@"; sleep 0.3; : > saved"#.into(), "sh".into()], argv].concat();
    let entry = json!({"name": "tiny", "command": "sh", "args": args, "env": []});
    scene.session = scene.new_session(&scene.home.work(), &[entry]);
    scene.about_server();
    scene.call("session/close", json!({"sessionId": scene.session}));
    wait_until("the server to save its work", || scene.home.work().join("saved").exists());
}

#[test]
fn killing_a_relay_ends_its_server() {
    let scene = Scene::new();
    let server = pid(&scene.about_server());
    let relay =
        scene.home.processes().into_iter().find(|it| it.command.contains("acp-bridge relay")).unwrap();
    process::signal(relay.pid, process::Signal::KILL);
    wait_until("the server to end", || !process::is_alive(server));
}

#[test]
fn an_installed_service_is_waited_for_and_an_old_one_is_named() {
    let home = Home::new();
    let pipe = home.desktop_socket();
    let plist = format!("<string>{}</string>", pipe.display());
    home.write("Library/LaunchAgents/dev.deskhand.macos-use.plist", plist);
    let host = Host::start(home.bridge().arg("--").args(Agent::claude().argv(&home)));
    let session = host.new_session(&home.work(), &[]);
    host.begin(&session, &rig::script(&[Tool::mcp("macos-use", "look", json!({})).into()]));

    // launchd brings the service back a moment later.
    host.wait_for_stderr("waiting up to 15 s for the desktop service");
    fs::create_dir_all(pipe.parent().unwrap()).unwrap();
    let service = UnixListener::bind(&pipe).unwrap();
    let mut stream = rig::accept(&service);
    let mut frames = BufReader::new(&stream).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    let opening = frames.find(|frame| frame.get("id").is_some()).unwrap();
    let result = json!({"serverInfo": {"name": "macos-use", "version": "0.0.1"}});
    writeln!(stream, "{}", json!({"jsonrpc": "2.0", "id": opening["id"], "result": result})).unwrap();
    assert_has(&host.wait_for_stderr("is version 0.0.1"), "mcp-server-macos-use service install");
}
