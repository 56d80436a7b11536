//! Bridges that share one desktop service.

use rig::{Agent, Desktop, Host, Step, Tool, binary, process, script, wait_until};
use serde_json::json;

fn connect(desktop: &Desktop, which: &str) -> (Host, String) {
    let agent = Agent::claude().argv(desktop);
    let host = Host::start(desktop.bridge().args(["connect", "--desktop", which, "--"]).args(agent));
    let session = host.new_session(&desktop.work(), &[]);
    (host, session)
}

fn list_apps() -> Step {
    Tool::mcp("macos-use", "macos-use_list_apps", json!({})).into()
}

#[track_caller]
fn assert_works((host, session): &(Host, String)) {
    assert_eq!(host.play(session, &[list_apps()]).calls()[0].endings, ["completed"], "{}", host.last_words());
}

#[test]
#[ignore = "needs a desktop"]
fn killing_the_service_fails_the_call_in_flight_and_the_next_one_reconnects() {
    let desktop = Desktop::start();
    desktop.consent("");
    desktop.start_daemon();
    let service = desktop.start_service();
    let (busy, idle) = (connect(&desktop, "auto"), connect(&desktop, "auto"));
    assert_works(&busy);
    assert_works(&idle);

    let open = json!({"tool": "open_application_and_traverse", "arguments": {"identifier": "galculator"}});
    let wait = json!({"tool": "wait_for", "arguments": {"text": "never shown", "timeoutSeconds": 100}});
    let batch = Tool::mcp("macos-use", "macos-use_batch", json!({"steps": [open, wait]}));
    let turn = busy.0.begin(&busy.1, &script(&[batch.into()]));
    desktop.window("galculator");
    process::signal(service, process::Signal::KILL);
    wait_until("the service to die", || !process::is_alive(service));
    desktop.start_service();
    let turn = busy.0.finish(&turn);
    assert_eq!((turn.stop_reason(), &turn.calls()[0].endings[..]), ("end_turn", &["failed".to_owned()][..]));
    assert_works(&busy);
    assert_works(&idle);
}

#[test]
#[ignore = "needs a desktop"]
fn a_private_desktop_leaves_the_service_alone() {
    let desktop = Desktop::start();
    desktop.consent("");
    let service = desktop.start_service();
    let servers = || desktop.running(&binary::server()).len();
    let (shared, private) = (connect(&desktop, "auto"), connect(&desktop, "private"));
    assert_works(&private);
    assert_works(&shared);
    assert_eq!(servers(), 2);
    drop(private);
    wait_until("the private server to end", || servers() == 1);
    assert!(process::is_alive(service));
    assert_works(&shared);
}
