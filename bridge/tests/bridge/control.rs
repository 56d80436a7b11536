use rig::process::{self, Signal};
use rig::{Home, Host, Peer, Step, Tool, script, wait_for};
use serde_json::json;

use crate::commands::{Ended, add_tiny_server, bridge, new_home, status};
use crate::scene::{Scene, tiny};

fn api_of(home: &Home, pid: u32) -> Peer {
    Peer::connect(&home.deskhand().join(format!("run/control-{pid}.sock")))
}

#[test]
fn a_running_call_is_listed_and_can_be_cancelled_alone() {
    let home = new_home();
    add_tiny_server(&home, ".deskhand/mcp-servers.json");
    let host = Host::start(bridge(&home, &[]).env("FAZM_TOOL_TIMEOUT_SECONDS", "900"));
    let api = api_of(&home, host.pid());
    let subscription = api.call("events", json!([]));
    let session = host.new_session(&home.work(), &[]);
    let turn = host.begin(&session, &script(&[Tool::mcp("tiny", "hang", json!({})).into(), Step::say("on")]));
    wait_for("the server to get the call", || {
        rig::McpServer::heard("tiny", &home).into_iter().find(|heard| heard.frame["method"] == "tools/call")
    });

    let listed = status(&home).remove(0);
    let call = &listed["sessions"][0]["calls"][0];
    assert_eq!(
        json!([listed["pid"], listed["role"], listed["sessions"][0]["id"]]),
        json!([host.pid(), "acp", session])
    );
    assert_eq!([&call["tool"], &call["class"], &call["limitSource"]], ["mcp__tiny__hang", "mcp", "variable"]);
    let (id, shown) = (call["id"].as_str().unwrap(), process::output(home.bridge().arg("status")));
    assert!(shown.contains("mcp 900 s (FAZM_TOOL_TIMEOUT_SECONDS)"), "{shown}");
    assert!(shown.contains(&format!("{id}: mcp__tiny__hang (mcp), ")), "{shown}");

    process::output(home.bridge().args(["cancel", id]));
    let turn = host.finish(&turn);
    assert_eq!(
        (turn.stop_reason(), &*turn.text(), &*turn.calls()[0].endings[0]),
        ("end_turn", "on", "failed")
    );
    let ended = api.wait_for(|frame| frame["params"]["result"]["event"] == "call_ended");
    assert_eq!(json!([ended["method"], ended["params"]["result"]["call"]]), json!(["event", id]));
    assert_eq!(api.call("unsubscribe", json!([subscription])), true);
    Ended::of(home.bridge().args(["cancel", id])).assert(1, "no tool call or detached run");
}

#[test]
fn a_call_that_the_bridges_end_cuts_off_is_logged() {
    for signal in [None, Some(Signal::TERM)] {
        let scene = Scene::new();
        scene.begin(&scene.session, &script(&[tiny("hang").into()]));
        wait_for("the server to get the call", || {
            let mut heard = rig::McpServer::heard("tiny", &scene.home).into_iter();
            heard.find(|heard| heard.frame["method"] == "tools/call")
        });
        match signal {
            Some(signal) => assert!(process::signal(scene.pid(), signal)),
            None => scene.close(),
        }
        scene.wait_for_exit();
        let calls = scene.home.audit().into_iter().filter(|entry| entry["event"] == "call");
        let calls: Vec<_> = calls.map(|call| json!([call["tool"], call["outcome"]])).collect();
        assert_eq!(calls, [json!(["mcp__tiny__hang", "interrupted"])], "after {signal:?}");
    }
}

#[test]
fn bad_requests_get_errors_and_the_connection_lives_on() {
    let home = new_home();
    let host = Host::start(&mut bridge(&home, &[]));
    let api = api_of(&home, host.pid());
    api.send_bytes(b"\xff\n[]\n{\"id\":\"old\",\"method\":\"status\"}\n");
    assert_eq!(api.try_call("restart", json!({})).unwrap_err()["code"], -32601);
    assert_eq!(api.try_call("cancel", json!({"id": 1})).unwrap_err()["code"], -32602);
    let codes: Vec<_> = api.frames().iter().take(3).map(|frame| frame["error"]["code"].clone()).collect();
    assert_eq!(codes, [-32700, -32600, -32600]);
    assert_eq!(api.call("cancel", json!(["nothing"])), false);
}

#[test]
fn a_stopped_or_killed_bridge_hides_no_other() {
    let home = new_home();
    assert_eq!(process::output(home.bridge().arg("status")), "No bridge is running.\n");
    let [healthy, stopped, killed] = [(); 3].map(|()| Host::start(&mut bridge(&home, &[])));
    let leftover = home.deskhand().join(format!("run/control-{}.sock", killed.pid()));
    drop(killed);
    process::signal(stopped.pid(), Signal::STOP);
    let ended = Ended::of(home.bridge().arg("status"));
    ended.assert(0, &format!("process {} did not answer", stopped.pid()));
    assert!(ended.stdout.starts_with(&format!("bridge {} (acp)", healthy.pid())) && !leftover.exists());
}
