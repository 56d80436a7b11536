//! However the bridge ends, nothing that it started lives on.

use std::time::{Duration, Instant};

use rig::process::{self, Signal, Stubborn};
use rig::{Agent, Desktop, Home, Host, McpServer, Step, Tool, binary, wait_until};
use serde_json::json;

use crate::scene::{Scene, pid, tiny};

/// The promise is 5 s. A loaded machine gets more; the keeper's own wait of 3 s is what this bounds.
const LIMIT: Duration = Duration::from_secs(20);

/// Starts a process of each stubborn kind, ends the bridge by `end`, and sees them all go.
fn leaves_nothing(scene: &Scene, end: impl FnOnce()) {
    let kinds = [Stubborn::Child, Stubborn::Grandchild, Stubborn::InOwnSession];
    let said = scene.play(&kinds.map(Step::Spawn)).text();
    let mut pids: Vec<u32> = said.lines().map(|line| line.parse().unwrap()).collect();
    pids.push(scene.use_tool(tiny("spawn")).output.parse().unwrap());
    pids.extend([pid(&scene.report()), pid(&scene.about_server())]);
    assert!(pids.len() == 6 && pids.iter().all(|&pid| process::is_alive(pid)));

    let began = Instant::now();
    end();
    wait_until("the children to end", || !pids.iter().any(|&pid| process::is_alive(pid)));
    assert!(began.elapsed() < LIMIT);
    let is_ours = |command: &str| command.contains("acp-bridge");
    wait_until("relays and keepers to end", || !scene.home.processes().iter().any(|it| is_ours(&it.command)));
    let sockets =
        std::fs::read_dir(scene.home.deskhand().join("run")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(sockets.filter(|name| name.to_string_lossy().starts_with("gateway")).count(), 0);
}

fn after_signal(signal: Signal) {
    let scene = Scene::new();
    leaves_nothing(&scene, || assert!(process::signal(scene.pid(), signal)));
}

#[test]
fn after_the_end_of_stdin() {
    let scene = Scene::new();
    leaves_nothing(&scene, || scene.close());
    assert!(scene.wait_for_exit().success());
}

#[test]
fn after_sigterm() {
    after_signal(Signal::TERM);
}

#[test]
fn after_sighup() {
    after_signal(Signal::HUP);
}

#[test]
fn after_sigkill() {
    after_signal(Signal::KILL);
}

#[test]
fn after_the_hosts_death_while_another_process_holds_its_pipes() {
    let home = Home::new();
    let mut shell = home.command("sh");
    shell.args(["-c", r#""$@"; exit"#, "sh"]).arg(binary::bridge());
    let host = Host::start(shell.args(["--desktop", "off", "--"]).args(Agent::claude().argv(&home)));
    let session = host.new_session(&home.work(), &[McpServer::default().entry("tiny", &home)]);
    let scene = Scene { host, session, home };
    leaves_nothing(&scene, || assert!(process::signal(scene.pid(), Signal::KILL)));
}

#[test]
fn a_killed_agent_leaves_nothing_to_its_successor() {
    let scene = Scene::new();
    let command: u32 = scene.play(&[Step::Spawn(Stubborn::InOwnSession)]).text().trim().parse().unwrap();
    process::signal(pid(&scene.report()), Signal::KILL);
    scene.wait_for_stderr("the agent was killed by signal 9");
    assert!(!process::is_alive(command));
}

#[test]
#[ignore = "needs a desktop"]
fn an_app_that_the_desktop_server_opened_stays() {
    let as_any_other_server =
        json!({"name": "macos-use", "command": binary::server(), "args": [], "env": []});
    for servers in [vec![], vec![as_any_other_server]] {
        let desktop = Desktop::start();
        let host = Host::start(desktop.bridge().arg("--").args(Agent::claude().argv(&desktop)));
        let open = "macos-use_open_application_and_traverse";
        let open = Tool::mcp("macos-use", open, json!({"identifier": "galculator"}));
        let turn = host.play(&host.new_session(&desktop.work(), &servers), &[open.into()]);
        assert_eq!(turn.calls()[0].endings, ["completed"], "{turn:?}");

        process::signal(host.pid(), Signal::KILL);
        let runs = |program| desktop.processes().iter().any(|it| it.command.contains(program));
        wait_until("the server and the keeper to end", || {
            !runs("mcp-server-macos-use") && !runs("acp-bridge")
        });
        assert!(runs("galculator"));
    }
}
