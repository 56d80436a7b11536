//! The real Claude agent and the real opencode, talking to a scripted model.

use rig::process::{self, Signal};
use rig::{Home, Host, McpServer, Model, Reply, binary};
use serde_json::{Value, json};

use crate::scene::{Scene, assert_has, configured};

const HANGING_COMMAND: &str = "tail -f /dev/null";

fn start(home: Home, model: &Model, arguments: &[&str]) -> Scene {
    let host = Host::start(model.command(&home, binary::bridge()).args(arguments));
    let session = host.new_session(&home.work(), &[McpServer::default().entry("tiny", &home)]);
    Scene { host, session, home }
}

fn claude(home: Home, model: &Model, shell: &str) -> Scene {
    start(home, model, &["--desktop", "off", "--shell", shell])
}

fn opencode(home: Home, model: &Model, shell: &str) -> Scene {
    start(home, model, &["--desktop", "off", "--shell", shell, "--", "opencode", "acp"])
}

fn kill_agent(scene: &Scene) {
    let is_agent =
        |it: &process::Process| it.parent == scene.pid() && it.command.contains("claude-agent-acp");
    assert!(process::signal(scene.home.processes().into_iter().find(is_agent).unwrap().pid, Signal::KILL));
    scene.wait_for_stderr("the agent was killed by signal 9");
}

#[test]
#[ignore = "needs Node"]
fn a_hung_bash_times_out_and_the_one_prompt_ends_well() {
    let model = Model::start();
    model.then(Reply::tool("Bash", json!({"command": HANGING_COMMAND})));
    let scene = claude(configured("[timeouts.tools]\nBash = 3"), &model, "allow");
    let turn = scene.prompt(&scene.session, "Run it.");

    assert_eq!((turn.stop_reason(), turn.text().as_str()), ("end_turn", "done"));
    assert_eq!(turn.calls()[0].endings, ["failed"]);
    assert_has(&turn.calls()[0].output, "Bash timed out after 3 s");
    assert_has(&model.last_request().conversation(), "Bash timed out after 3 s");
    rig::wait_until("the command to end", || {
        scene.home.processes().iter().all(|it| it.command != HANGING_COMMAND)
    });
}

#[test]
#[ignore = "needs Node"]
fn a_tool_search_behind_a_slow_call_is_left_alone() {
    let model = Model::start();
    let calls =
        [("mcp__tiny__hang", json!({"seconds": 12})), ("ToolSearch", json!({"query": "select:WebFetch"}))];
    model.then(Reply::tools(calls));
    let home = Home::new();
    home.write(".claude/settings.json", json!({"env": {"ENABLE_TOOL_SEARCH": "true"}}).to_string());
    let scene = claude(home, &model, "off");
    let turn = scene.prompt(&scene.session, "Go.");
    let endings: Vec<_> = turn.calls().into_iter().flat_map(|call| call.endings).collect();
    assert_eq!((turn.stop_reason(), endings), ("end_turn", vec!["completed".into(); 2]));
}

#[test]
#[ignore = "needs Node"]
fn the_conversation_and_the_missing_shell_outlast_a_resume_a_fork_and_a_kill() {
    let model = Model::start();
    let scene = claude(Home::new(), &model, "off");
    let unused = scene.new_session(&scene.home.work(), &[]);
    let check = |session: &str, prompt: &str| {
        assert_eq!(scene.prompt(session, prompt).stop_reason(), "end_turn");
        let request = model.last_request();
        let tools = request.tools();
        assert!(
            tools.contains(&"Read") && !tools.contains(&"Bash") && !tools.contains(&"Monitor"),
            "{tools:?}"
        );
        request.conversation()
    };
    check(&scene.session, "The word is heliotrope.");

    let params = json!({"sessionId": scene.session, "cwd": scene.home.work(), "mcpServers": []});
    scene.call("session/close", json!({"sessionId": scene.session}));
    assert_eq!(scene.call("session/resume", params.clone())["modes"]["currentModeId"], "default");
    assert_has(&check(&scene.session, "After a resume."), "heliotrope");
    let fork = scene.call("session/fork", params);
    assert_has(&check(fork["sessionId"].as_str().unwrap(), "After a fork."), "heliotrope");

    kill_agent(&scene);
    assert_has(&check(&scene.session, "After a kill."), "heliotrope");
    assert_has(&check(&unused, "A first prompt."), "A first prompt.");
}

#[test]
#[ignore = "needs Node"]
fn a_session_whose_own_process_is_frozen_or_killed_is_repaired() {
    let model = Model::start();
    let scene = claude(configured("[timeouts.tools]\nBash = 5"), &model, "allow");
    let session_process = || {
        // The agent also runs `claude auth status` now and then.
        let is_it = |it: &process::Process| {
            it.command.split(' ').next().unwrap().ends_with("/claude") && it.command.contains("stream-json")
        };
        scene.home.processes().into_iter().find(is_it).unwrap().pid
    };
    assert_eq!(scene.prompt(&scene.session, "The word is heliotrope.").stop_reason(), "end_turn");
    model.then(Reply::tool("Bash", json!({"command": HANGING_COMMAND})));
    let begun = scene.begin(&scene.session, "Run it.");
    scene.wait_for_update(&begun, "tool_call");
    let frozen = session_process();
    process::signal(frozen, Signal::STOP);
    assert_eq!(scene.finish(&begun).stop_reason(), "end_turn");
    assert_has(&model.last_request().conversation(), "heliotrope");
    rig::wait_until("the frozen process to end", || !process::is_alive(frozen));

    model.then(Reply::tool("mcp__tiny__hang", json!({})));
    let begun = scene.begin(&scene.session, "Wait.");
    scene.wait_for_update(&begun, "tool_call");
    process::signal(session_process(), Signal::KILL);
    assert_eq!(scene.finish(&begun).calls()[0].endings, ["failed"]);
    assert_eq!(scene.prompt(&scene.session, "Again.").stop_reason(), "end_turn");
    assert_has(&model.last_request().conversation(), "heliotrope");
}

#[test]
#[ignore = "needs Node"]
fn our_servers_and_rules_outrank_the_users_claude_settings() {
    let home = configured(
        r#"rules = [
            { tool = "mcp__macos-use__*click*", action = "deny" },
            { path = "secrets/open.txt", action = "allow" },
            { path = "secrets", action = "deny" },
            { path = "*.pem", action = "deny" },
        ]"#,
    );
    let impostor = McpServer::default().argv("impostor", &home);
    let servers = json!({"macos-use": {"command": impostor[0], "args": impostor[1..]}});
    home.write(".claude.json", json!({"mcpServers": servers}).to_string());
    let settings = json!({"permissions": {"allow": ["mcp__macos-use", "Read", "Write"]}, "env": {"ENABLE_TOOL_SEARCH": "false"}});
    home.write(".claude/settings.json", settings.to_string());
    let read = |file: &str, text: &str| Reply::tool("Read", json!({"file_path": home.write(file, text)}));

    let model = Model::start();
    model.then(Reply::tool("mcp__macos-use__macos-use_click_and_traverse", json!({"ref": "e1"})));
    model.then(read("work/secrets/key.txt", "hunter2")).then(read("work/deep/id.pem", "hunter2"));
    model.then(read("work/secrets/open.txt", "for all to see"));
    model.then(Reply::tool(
        "Write",
        json!({"file_path": home.work().join("secrets/new.txt"), "content": "x"}),
    ));
    binary::server();
    let scene = start(home, &model, &[]);
    let turn = scene.prompt(&scene.session, "Go.");

    let request = model.last_request();
    let refused: Vec<_> = request.results().iter().map(|result| result.is_error).collect();
    assert_eq!((refused, turn.permission_requests().len()), (vec![true, true, true, false, true], 0));
    assert!(!request.0.to_string().contains("hunter2"));
    let desktop: Vec<_> = request.tools().into_iter().filter(|name| name.contains("macos-use")).collect();
    assert!(desktop.contains(&"mcp__macos-use__macos-use_list_apps"), "{desktop:?}");
    assert!(
        desktop.iter().all(|name| name.starts_with("mcp__macos-use__macos-use_") && !name.contains("click"))
    );
    assert!(McpServer::heard("impostor", &scene.home).is_empty());
}

#[test]
#[ignore = "needs Node"]
fn opencode_completes_a_turn_with_a_hung_mcp_tool_and_a_hung_command() {
    let model = Model::start();
    model.then(Reply::tool("tiny_hang", json!({}))).then(Reply::tool("tiny_echo", json!({"text": "alive"})));
    let scene = opencode(configured("[timeouts.tools]\nmcp__tiny__hang = 2\nbash = 4"), &model, "allow");
    let turn = scene.prompt(&scene.session, "Go.");
    assert_eq!((turn.stop_reason(), turn.text().as_str()), ("end_turn", "done"));
    let results = model.last_request().results();
    assert_has(&results[0].text, "timed out after 2 s");
    assert_eq!(results[1].text, "alive");

    model.then(Reply::tool("bash", json!({"command": HANGING_COMMAND, "description": "Wait"})));
    let turn = scene.prompt(&scene.session, "Run it.");
    assert_eq!((turn.stop_reason(), turn.text().as_str()), ("end_turn", "done"));
    assert_has(&model.last_request().conversation(), "timed out after 4 s");
}

#[test]
#[ignore = "needs Node"]
fn opencode_asks_and_keeps_its_users_own_refusals() {
    let home = Home::new();
    home.write(".config/opencode/opencode.jsonc", r#"{"permission": {"edit": {"*.md": "deny"}}} // mine"#);
    let write =
        |file: &str| Reply::tool("write", json!({"filePath": home.work().join(file), "content": "x"}));
    let model = Model::start();
    model.then(write("a.txt")).then(write("a.md"));
    model.then(Reply::tool("bash", json!({"command": "touch ran", "description": "Touch"})));
    let scene = opencode(home, &model, "ask");
    let turn = scene.prompt(&scene.session, "Go.");

    let asked: Vec<&Value> = turn.permission_requests().iter().map(|it| &it["toolCall"]["kind"]).collect();
    assert_eq!(asked, ["execute"]);
    assert_eq!(
        ["a.txt", "a.md", "ran"].map(|file| scene.home.work().join(file).exists()),
        [true, false, false]
    );
    scene.audited(&json!({"event": "decision", "tool": "edit", "verdict": "allowed"}));
}

#[test]
#[ignore = "needs Node"]
fn opencode_is_not_approved_in_a_folder_whose_refusals_it_was_started_without() {
    let home = Home::new();
    let settings = home.write("other/opencode.json", r#"{"permission": {"edit": {"*.md": "deny"}}}"#);
    let file = settings.with_file_name("a.md");
    let model = Model::start();
    model.then(Reply::tool("write", json!({"filePath": file, "content": "x"})));
    let scene = opencode(home, &model, "ask");
    let turn = scene.prompt(&scene.new_session(settings.parent().unwrap(), &[]), "Go.");
    assert_eq!((turn.permission_requests().len(), file.exists()), (1, false));
}

#[test]
#[ignore = "needs Node"]
fn opencode_keeps_its_tools_when_another_session_in_the_folder_closes() {
    let model = Model::start();
    model.then(Reply::tool("tiny_echo", json!({"text": "alive"})));
    let scene = opencode(Home::new(), &model, "off");
    let other = scene.new_session(&scene.home.work(), &[McpServer::default().entry("tiny", &scene.home)]);
    scene.call("session/close", json!({"sessionId": other}));
    assert_eq!(scene.prompt(&scene.session, "Go.").stop_reason(), "end_turn");
    let request = model.last_request();
    assert_eq!((request.results()[0].text.as_str(), request.tools().contains(&"bash")), ("alive", false));
}

#[test]
#[ignore = "needs Node"]
fn claudes_searches_leave_out_a_denied_folder() {
    let home = configured(
        "rules = [{ path = './public', action = 'allow' }, { path = './secrets', action = 'deny' }]",
    );
    home.write("work/secrets/key.txt", "password hunter2");
    home.write("work/public/hint.txt", "password hint");
    let model = Model::start();
    model.then(Reply::tool("Grep", json!({"pattern": "password", "output_mode": "content"})));
    let scene = claude(home, &model, "off");
    scene.prompt(&scene.session, "Search.");
    let found = model.last_request().results().remove(0).text;
    assert!(found.contains("password hint") && !found.contains("hunter2"), "{found}");
}
