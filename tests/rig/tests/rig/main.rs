//! The rig on its own, so that a failure elsewhere can be laid at the product's door.

use std::process::Command;

use rig::process::{self, Signal, Stubborn};
use rig::{
    Agent, App, Desktop, Home, Host, McpServer, Model, Peer, Permission, Reply, Step, Tool, binary, script,
};
use serde_json::json;

fn host_of(agent: &Agent, home: &Home) -> Host {
    let argv = agent.argv(home);
    Host::start(home.command(&argv[0]).args(&argv[1..]))
}

#[test]
fn the_agent_asks_and_calls_servers_of_both_eras() {
    let home = Home::new();
    let host = host_of(&Agent::claude(), &home);
    host.answer_permissions(Permission::Allow);
    let servers = [McpServer::default().entry("old", &home), McpServer::stateless().entry("new", &home)];
    let session = host.new_session(&home.work(), &servers);

    let echo = |server| Tool::mcp(server, "echo", json!({"text": server})).ask().into();
    let crash = Tool::mcp("old", "crash", json!({})).into();
    let turn = host.play(&session, &[echo("new"), crash, echo("old")]);

    let outputs: Vec<_> = turn.calls().into_iter().map(|call| call.output).collect();
    assert_eq!(outputs, ["new", "Connection closed", "old"]);
    assert_eq!(turn.permission_requests().len(), 2);
    assert!(McpServer::heard("new", &home).iter().all(|heard| heard.frame["method"] != "initialize"));
}

#[test]
fn the_agent_cancels_floods_and_resumes_after_a_crash() {
    let home = Home::new();
    let host = host_of(&Agent::nameless(), &home);
    let session = host.new_session(&home.work(), &[]);
    let begun = host.begin(&session, &script(&[Tool::named("Bash", json!({})).hanging().into()]));
    host.wait_for_update(&begun, "tool_call");
    host.cancel(&session);
    let turn = host.finish(&begun);
    assert_eq!((turn.stop_reason(), turn.calls()[0].endings.concat().as_str()), ("cancelled", "failed"));
    assert_eq!(host.play(&session, &[Step::Flood { frames: 3, chars: 2 }]).text(), "000102");

    host.begin(&session, &script(&[Step::Next(vec![Step::say("back")]), Step::Crash(7)]));
    assert_eq!(host.wait_for_exit().code(), Some(7));
    let host = host_of(&Agent::nameless(), &home);
    host.call("session/resume", json!({"sessionId": session, "cwd": home.work()}));
    assert_eq!(host.prompt(&session, "go on").text(), "back");
}

#[test]
fn a_home_takes_its_processes_with_it() {
    let home = Home::new();
    let host = host_of(&Agent::default(), &home);
    let spawns = [Stubborn::Child, Stubborn::Grandchild, Stubborn::InOwnSession].map(Step::Spawn);
    let said = host.play(&host.new_session(&home.work(), &[]), &spawns).text();
    let pids: Vec<u32> = said.lines().map(|pid| pid.parse().unwrap()).collect();
    assert!(pids.iter().all(|&pid| process::signal(pid, Signal::TERM)));
    assert_eq!(home.processes().iter().filter(|process| pids.contains(&process.pid)).count(), 3);

    let folder = home.path();
    drop(home);
    assert!(!pids.into_iter().any(process::is_alive) && !folder.exists());
}

#[test]
#[should_panic = "the test was stuck"]
fn a_test_that_is_stuck_on_a_process_fails() {
    let home = Home::lasting(std::time::Duration::from_millis(100));
    home.command("sleep").arg("3600").status().unwrap();
}

#[test]
#[ignore = "needs a desktop"]
fn a_desktop_goes_even_if_its_owner_is_killed() {
    let report = r#"printf '{"home": "%s", "pid": %s}\n' "$HOME" $$; exec sleep 600"#;
    let owner = Peer::spawn(Command::new(binary::rig()).args(["desktop", "sh", "-c", report]));
    let inside = owner.wait_for(|_| true);
    drop(owner);
    rig::wait_until("the folder to go", || !std::fs::exists(inside["home"].as_str().unwrap()).unwrap());
    assert!(!process::is_alive(serde_json::from_value(inside["pid"].clone()).unwrap()));
}

#[test]
#[ignore = "needs a desktop"]
fn every_app_opens_and_ends_with_its_desktop() {
    use App::*;
    let desktop = Desktop::start();
    let apps =
        [Galculator, GnomeCalculator, Mousepad, Featherpad, Gtk3Factory, Gtk4Factory, Zenity, Chromium, Calc];
    let pids = apps.map(|app| desktop.launch(app).pid);
    let residents = desktop.processes();
    assert!(pids.iter().all(|&pid| residents.iter().any(|it| it.pid == pid)), "{pids:?}: {residents:?}");
    drop(desktop);
    rig::wait_until("the apps to end", || !pids.into_iter().any(process::is_alive));
}

#[test]
#[ignore = "needs Node"]
fn real_agents_play_the_models_script() {
    for (argv, echo) in [(&["claude-agent-acp"][..], "mcp__tiny__echo"), (&["opencode", "acp"], "tiny_echo")]
    {
        let (home, model) = (Home::new(), Model::start());
        model.then_overloaded(1).then(Reply::tool(echo, json!({"text": "ping"})));
        model.then_with(|request| Reply::text(&format!("saw {}", request.results()[0].text)));
        let host = Host::start(model.command(&home, argv[0]).args(&argv[1..]));
        host.answer_permissions(Permission::Allow);
        let session = host.new_session(&home.work(), &[McpServer::stateless().entry("tiny", &home)]);
        let turn = host.prompt(&session, "Go.");
        assert!(turn.text().contains("saw ping"), "{}", host.last_words());
    }
}
