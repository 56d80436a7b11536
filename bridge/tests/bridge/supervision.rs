//! An agent that hangs, crashes or cannot start.

use rig::{Agent, Home, Peer, Step, Tool, process};
use serde_json::json;

use crate::scene::{Scene, assert_has, configured, error_of, pid, tiny};

const SHORT_LIMIT: &str = "[timeouts.tools]\nStuck = 1";

fn stuck(work: &[Step]) -> Step {
    Tool::named("Stuck", json!({})).doing(work).into()
}

#[test]
fn a_crash_ends_what_was_open_and_the_next_prompt_just_works() {
    let scene = Scene::of(Home::new(), &Agent::claude(), &["--shell", "off"]);
    scene.call("session/set_mode", json!({"sessionId": scene.session, "modeId": "plan"}));
    scene.call(
        "session/set_config_option",
        json!({"sessionId": scene.session, "configId": "model", "value": "haiku"}),
    );
    let before = scene.report();

    let turn = scene.play(&[stuck(&[Step::Stderr("out of memory\n".into()), Step::Crash(7)])]);
    assert_has(error_of(&turn.response), "exited with status 7");
    assert_has(error_of(&turn.response), "out of memory");
    assert_eq!(turn.calls()[0].endings, ["failed"]);

    let after = scene.report();
    assert_ne!(pid(&before), pid(&after));
    assert_eq!([&after["mode"], &after["model"]], ["plan", "haiku"]);
    assert_eq!(after["params"]["_meta"], before["params"]["_meta"]);
    assert_eq!(scene.use_tool(tiny("echo")).output, "echo");
    let crashing = Agent::heard(&scene.home).into_iter().filter(|it| it.frame.to_string().contains("crash"));
    assert_eq!(crashing.count(), 1, "the prompt was sent again");
    scene.audited(&json!({"event": "restart", "what": "agent", "reason": "exited with status 7"}));
}

#[test]
fn a_session_that_never_had_a_prompt_outlives_a_crash() {
    let scene = Scene::of(Home::new(), &Agent { forgetful: true, ..Agent::default() }, &[]);
    let unused = scene.new_session(&scene.home.work(), &[]);
    error_of(&scene.play(&[Step::say("hello"), Step::Crash(1)]).response);
    assert_eq!(scene.host.play(&unused, &[Step::say("fresh")]).text(), "fresh");
    assert_has(error_of(&scene.play(&[]).response), "cannot resume");
}

#[test]
fn a_hung_tool_is_cut_and_the_turn_continued() {
    for agent in [Agent::claude(), Agent::nameless()] {
        let scene = Scene::of(configured(SHORT_LIMIT), &agent, &[]);
        let turn = scene.play(&[stuck(&[Step::Hang])]);
        assert_eq!(
            (turn.stop_reason(), &turn.calls()[0].endings[..]),
            ("end_turn", &["failed".to_owned()][..])
        );
        assert_has(&turn.text(), "Stuck timed out after 1 s");
        assert_has(&turn.text(), "effect unknown, check before repeating");
    }
}

#[test]
fn a_frozen_agent_is_replaced_and_the_turn_still_ends() {
    let scene = Scene::of(configured(SHORT_LIMIT), &Agent::claude(), &[]);
    let frozen = pid(&scene.report());
    // The signal may reach the thread that sent it only after that has ended the call.
    let turn = scene.play(&[stuck(&[Step::Freeze, Step::Hang])]);
    assert_eq!(turn.stop_reason(), "end_turn");
    assert_has(&turn.text(), "Stuck timed out");
    assert!(!process::is_alive(frozen));
}

#[test]
fn an_agent_that_follows_its_host_out_has_not_crashed() {
    let scene = Scene::new();
    let begun = scene.begin(&scene.session, &rig::script(&[stuck(&[Step::Hang])]));
    scene.wait_for_update(&begun, "tool_call");
    scene.close();
    assert!(scene.wait_for_exit().success());
    assert!(scene.home.audit().iter().all(|record| record["what"] != "agent"));
}

#[test]
fn an_agent_that_cannot_start_says_why() {
    let home = Home::new();
    for (agent, why) in [
        (&["no-such-agent"][..], "`no-such-agent` was not found"),
        (
            &["sh", "-c", "echo 'node: not found' >&2; exit 127"],
            "status 127. Its last lines on stderr:\nnode: not found",
        ),
        (&[], "npm install -g @agentclientprotocol/claude-agent-acp"),
    ] {
        let peer = Peer::spawn(home.bridge().env("PATH", "/bin").arg("--").args(agent));
        let id = peer.request("initialize", json!({"protocolVersion": 1}));
        assert_has(error_of(&peer.response(&id)), why);
    }
}
