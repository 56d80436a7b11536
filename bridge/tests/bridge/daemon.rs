use std::io::Write;
use std::os::unix::net::UnixListener;
use std::time::Duration;
use std::{fs, thread};

use rig::process::{self, Signal};
use rig::{Home, Host, McpServer, Peer, Step, Tool, script, wait_for, wait_until};
use serde_json::{Value, json};

use crate::commands::{Ended, add_tiny_server, bridge, new_home, status};
use crate::terminal::Terminal;

fn start_daemon(home: &Home) -> Peer {
    let daemon = Peer::spawn(home.bridge().arg("serve").env("ONLY_THE_DAEMONS", "1"));
    daemon.wait_for_stderr("serving on");
    daemon
}

/// The result of the daemon's last detached run.
pub(crate) fn detached_result(home: &Home) -> Value {
    wait_for("the run to end", || Some(last_run(home)["result"].take()).filter(Value::is_object))
}

fn last_run(home: &Home) -> Value {
    let daemon = status(home).into_iter().find(|process| process["role"] == "daemon").unwrap();
    daemon["runs"].as_array().unwrap().last().unwrap().clone()
}

fn report(host: &Host, home: &Home) -> Value {
    serde_json::from_str(&host.play(&host.new_session(&home.work(), &[]), &[Step::Report]).text()).unwrap()
}

/// The bridge that started the agent which made `report`.
fn bridge_of(report: &Value) -> process::Process {
    let agent = process::find(report["pid"].as_u64().unwrap().try_into().unwrap()).unwrap();
    process::find(agent.parent).unwrap()
}

#[test]
fn a_caller_gets_its_own_folder_environment_and_stderr() {
    let home = new_home();
    let daemon = start_daemon(&home);
    let folder = home.write("Café & co/file", "").with_file_name("");
    let host = Host::start(bridge(&home, &["connect"]).current_dir(&folder).env("MINE", "é\n="));
    let report = report(&host, &home);
    assert_eq!(bridge_of(&report).parent, daemon.pid());
    assert_eq!(std::path::Path::new(report["cwd"].as_str().unwrap()), folder);
    assert_eq!(json!([report["env"]["MINE"], report["env"]["ONLY_THE_DAEMONS"]]), json!(["é\n=", null]));
    host.play(&host.new_session(&folder, &[]), &[Tool::named("WebFetch", json!({})).ask().into()]);
    host.wait_for_stderr("Auto-approving permission");
    host.close();
    assert!(host.wait_for_exit().success());
}

#[test]
fn thirty_two_hosts_get_their_own_frames_and_timeouts_and_survive_one_being_killed() {
    let home = new_home();
    add_tiny_server(&home, ".deskhand/mcp-servers.json");
    let daemon = start_daemon(&home);
    let connect = |limit: u32| {
        Host::start(bridge(&home, &["connect"]).env("FAZM_TOOL_TIMEOUT_SECONDS", limit.to_string()))
    };
    let victim = connect(900);
    let victims_bridge = bridge_of(&report(&victim, &home)).pid;
    let limits = (0..32).map(|host| if host % 2 == 0 { 1 } else { 900 });
    let hosts: Vec<_> = limits.map(|limit| (connect(limit), limit)).collect();
    assert_eq!(home.processes().iter().filter(|process| process.parent == daemon.pid()).count(), 33);

    // The scripted agent announces a call before its server is up, and starting one may take longer than the limit.
    let sessions: Vec<_> = hosts.iter().map(|(host, _)| host.new_session(&home.work(), &[])).collect();
    wait_until("every server to be up", || {
        let heard = McpServer::heard("tiny", &home);
        heard.iter().filter(|it| it.frame["method"] == "notifications/initialized").count() == 33
    });

    let turns = hosts.iter().zip(&sessions).enumerate().map(|(number, ((host, _), session))| {
        let slow = Tool::mcp("tiny", "hang", json!({"seconds": if number % 2 == 0 { 900 } else { 3 }}));
        host.begin(session, &script(&[slow.into(), Step::Say(number.to_string())]))
    });
    let turns: Vec<_> = turns.collect();
    drop(victim);
    for (number, ((host, limit), turn)) in hosts.iter().zip(&turns).enumerate() {
        let turn = host.finish(turn);
        assert_eq!(turn.text(), number.to_string());
        assert_eq!(turn.calls()[0].output.contains("timed out"), *limit == 1, "{}", host.last_words());
        let mut sessions: Vec<_> =
            host.frames().iter().filter_map(|it| it["params"].get("sessionId").cloned()).collect();
        sessions.dedup();
        assert_eq!(sessions.len(), 1);
    }
    wait_until("the killed host's bridge to end", || !process::is_alive(victims_bridge));
}

#[test]
fn connect_works_by_itself_when_the_daemon_is_absent_stopped_or_of_another_version() {
    let home = new_home();
    let works_alone = |reason| {
        let host = Host::start(&mut bridge(&home, &["connect"]));
        assert_eq!(bridge_of(&report(&host, &home)).pid, host.pid());
        host.wait_for_stderr(reason);
    };
    works_alone("nothing is listening");

    let daemon = start_daemon(&home);
    process::signal(daemon.pid(), Signal::STOP);
    works_alone("does not answer");
    drop(daemon);

    let socket = home.deskhand().join("run/daemon.sock");
    fs::remove_file(&socket).unwrap();
    let older = UnixListener::bind(socket).unwrap();
    thread::spawn(move || older.accept().unwrap().0.write_all(b"{\"hello\":{\"version\":\"0.0.1\"}}\n"));
    works_alone("acp-bridge service install");
}

#[test]
fn connect_works_by_itself_in_a_folder_that_the_daemon_cannot_read() {
    let home = new_home();
    let _daemon = start_daemon(&home);
    // Permissions do not bind root, but nobody can open a folder whose path is too long.
    let descend = r#"for _ in $(seq 20); do mkdir "$0" && cd -P "$0"; done; exec "$@""#;
    let connect = bridge(&home, &["connect"]);
    let mut shell = home.command("bash");
    shell.args(["-c", descend, &"d".repeat(250)]).arg(connect.get_program()).args(connect.get_args());
    let host = Host::start(&mut shell);
    host.wait_for_stderr("working without the daemon");
    assert_eq!(host.prompt(&host.new_session(&home.work(), &[]), "hi").text(), "heard: hi");
}

#[test]
fn a_second_daemon_is_refused_and_stopping_the_first_ends_its_bridges() {
    let home = new_home();
    let daemon = start_daemon(&home);
    Ended::of(home.bridge().arg("serve")).assert(1, "already listening");
    let host = Host::start(&mut bridge(&home, &["connect"]));
    process::signal(daemon.pid(), Signal::TERM);
    assert!(daemon.wait_for_exit().success());
    host.wait_for_stderr("the daemon has ended");
    wait_until("every process to end", || home.processes().is_empty());
}

#[test]
fn a_detached_run_finishes_after_its_terminal_has_closed() {
    let home = new_home();
    let _daemon = start_daemon(&home);
    let steps =
        [Tool::named("Read", json!({})).into(), Step::Sleep(Duration::from_secs(2)), Step::say("all\ndone")];
    let mut terminal = Terminal::running(&home, &bridge(&home, &["run", "--detach", &script(&steps)]));
    terminal.read_until("acp-bridge cancel run-");
    assert_eq!(terminal.exit_code(), Some(0));
    drop(terminal);
    assert_eq!(detached_result(&home)["outcome"], "done");
    let shown = process::output(home.bridge().arg("status"));
    assert!(shown.contains("1 tool call, 0 failed") && shown.contains("    > all\n    > done\n"), "{shown}");
}

#[test]
fn a_detached_run_shows_its_progress_and_can_be_cancelled() {
    let home = new_home();
    let _daemon = start_daemon(&home);
    let task = home.write("task", script(&[Tool::named("Read", json!({})).into(), Step::Hang]));
    let id = process::output(bridge(&home, &["run", "--detach"]).stdin(fs::File::open(task).unwrap()));
    wait_until("progress", || process::output(home.bridge().arg("status")).contains("✓ Read"));
    process::output(home.bridge().args(["cancel", id.trim()]));
    assert_eq!(detached_result(&home)["outcome"], "cancelled");
}

#[test]
fn a_detached_run_that_cannot_start_or_is_killed_says_so() {
    let home = new_home();
    Ended::of(&mut bridge(&home, &["run", "--detach", "hi"])).assert(1, "acp-bridge serve");
    let _daemon = start_daemon(&home);
    let missing = ["run", "--detach", "hi", "--desktop", "off", "--", "no-such-agent"];
    Ended::of(home.bridge().args(missing)).assert(1, "no-such-agent");
    let run =
        Ended::of(&mut bridge(&home, &["run", "--detach", "--json", &script(&[Step::Hang])])).last_json();
    process::signal(run["pid"].as_u64().unwrap().try_into().unwrap(), Signal::KILL);
    assert!(detached_result(&home)["error"].as_str().unwrap().contains("SIGKILL"));
}

#[test]
fn a_detached_run_outlives_the_daemon() {
    let home = new_home();
    let daemon = start_daemon(&home);
    let steps =
        [Step::Sleep(Duration::from_secs(2)), Step::say("unheard"), Tool::named("Read", json!({})).into()];
    process::output(&mut bridge(&home, &["run", "--detach", &script(&steps)]));
    process::signal(daemon.pid(), Signal::TERM);
    wait_until("the run's last call", || home.audit().iter().any(|record| record["outcome"] == "completed"));
}
