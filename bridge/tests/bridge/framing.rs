//! Bytes in and out: what passes untouched, what is refused, and what a slow host does.

use std::sync::mpsc;
use std::time::Duration;

use rig::{Agent, Home, Host, Peer, Step, Tool, process, script};
use serde_json::json;

use crate::scene::{Scene, assert_has, configured, error_of};

const GARBAGE: [&[u8]; 6] = [
    b"Welcome to the agent!\n",
    b"\xff\xfe\n",
    b"null\n",
    b"[{\"jsonrpc\":\"2.0\",\"method\":\"batched\"}]\n",
    b"[1,\"batched\"]\n",
    b"{\"level\":\"info\"}\n",
];

#[test]
fn unknown_frames_pass_as_the_bytes_that_came() {
    let home = Home::new();
    let peer = Peer::spawn(home.bridge().args(["--", "cat"]));
    let lines = [
        r#"{ "method" : "_x/y", "params":{"n":1.50,"big":123456789012345678901234567890,"s":"\u00e9\ud83d"} }"#,
        r#"{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"new"}}}"#,
        r#"{"jsonrpc":"2.0","method":"positional","params":[1,{"update":2}],"extra":true}"#,
        r#"{"jsonrpc":"2.0","method":"last"}"#,
    ];
    peer.send_bytes((lines.join("\n\n") + "\n").as_bytes());
    peer.wait_for(|frame| frame["method"] == "last");
    assert_eq!(peer.lines(), lines.map(str::as_bytes));
}

#[test]
fn a_newer_host_is_offered_version_1() {
    let home = Home::new();
    let peer = Peer::spawn(home.bridge().arg("--").args(Agent::default().argv(&home)));
    peer.call("initialize", json!({"protocolVersion": 2}));
    assert_eq!(Agent::heard(&home)[0].frame["params"]["protocolVersion"], 1);
}

#[test]
fn garbage_reaches_nobody_and_ends_nothing() {
    let scene = Scene::new();
    GARBAGE.iter().for_each(|line| scene.send_bytes(line));
    let from_server = Tool::mcp("tiny", "raw", json!({"bytes": GARBAGE.concat()}));
    let turn = scene.play(&[Step::Raw(GARBAGE.concat()), from_server.into(), Step::say("still here")]);
    assert_eq!((turn.text().as_str(), turn.calls()[0].output.as_str()), ("still here", "raw"));

    let is_protocol = |frame: &serde_json::Value| frame["jsonrpc"] == "2.0";
    assert!(scene.frames().iter().all(is_protocol));
    assert!(Agent::heard(&scene.home).iter().all(|heard| is_protocol(&heard.frame)));
    let complaints = scene.frames().into_iter().filter(|frame| frame.get("error").is_some());
    let codes: Vec<_> = complaints.map(|frame| frame["error"]["code"].clone()).collect();
    assert_eq!(codes, [-32700, -32700, -32600, -32600, -32600, -32600]);
}

#[test]
fn not_even_the_debug_log_quotes_a_refused_line() {
    let mut home = Home::new();
    home.set_env("DESKHAND_LOG", "debug");
    let scene = Scene::of(home, &Agent::claude(), &[]);
    let lines = b"KEY=hunter2\n\"hunter2\"\n{\"method\":[\"hunter2\"]}\n{\"method\":\"x\",\"params\":\"hunter2\xff\"}\n";
    scene.send_bytes(lines);
    let from_server = Tool::mcp("tiny", "raw", json!({"bytes": lines.to_vec()}));
    scene.play(&[Step::Raw(lines.to_vec()), from_server.into()]);
    rig::wait_until("every line to be logged", || scene.stderr().matches("ignoring what").count() == 12);
    assert_has(&scene.stderr(), "the MCP server `tiny` sent: a line of 11 bytes");
    assert!(!scene.stderr().contains("hunter2"), "{}", scene.stderr());
}

#[test]
fn a_request_that_is_not_utf8_is_failed_by_its_id() {
    let scene = Scene::new();
    scene.send_bytes(
        b"{\"jsonrpc\":\"2.0\",\"id\":\"latin\",\"method\":\"x\",\"params\":{\"text\":\"caf\xe9\"}}\n",
    );
    assert_has(error_of(&scene.response(&json!("latin"))), "UTF-8");
}

#[test]
fn a_frame_over_the_limit_fails_its_request_alone() {
    let scene = Scene::new();
    let text = "x".repeat(33 << 20);
    scene.send_bytes(
        format!("{{\"method\":\"x\",\"params\":{{\"text\":\"{text}\"}},\"id\":\"huge\"}}\n").as_bytes(),
    );
    assert_has(error_of(&scene.response(&json!("huge"))), "32 MiB");
    assert_has(&scene.use_tool(Tool::mcp("tiny", "big", json!({"chars": 33 << 20}))).output, "32 MiB");
    assert_eq!(scene.play(&[Step::Flood { frames: 1, chars: 60_000 }]).text().len(), 60_000);
}

#[test]
fn a_frame_of_exactly_the_limit_passes() {
    let home = Home::new();
    let peer = Peer::spawn(home.bridge().args(["--", "cat"]));
    let mut line = br#"{"method":"x","params":""#.to_vec();
    line.resize((32 << 20) - 2, b'x');
    line.extend(b"\"}");
    let (sender, echoed) = mpsc::channel();
    peer.divert(move |line| sender.send(line.trim_ascii_end().to_vec()).is_ok());
    peer.send_bytes(&[&line[..], b"\n"].concat());
    assert!(echoed.recv_timeout(rig::PATIENCE).unwrap() == line);
}

#[test]
fn a_host_that_stalls_costs_no_memory_no_frame_and_no_timeout() {
    const FRAMES: u64 = 2_000_000;
    const STALL: Duration = Duration::from_secs(12);
    let scene = Scene::of(configured("[timeouts]\ndefault = 10"), &Agent::claude(), &[]);
    let bridge = scene.pid();
    let (sender, measures) = mpsc::channel();
    let mut seen = 0;
    scene.divert(move |line| {
        let line = str::from_utf8(line).unwrap();
        if !line.contains("agent_message_chunk") {
            return false;
        }
        // The first thousands flow under an open call, whose limit is shorter than the stall.
        let number = if seen < 20_000 { seen } else { seen - 20_000 };
        let in_order = line.contains(&format!("\"{number:016}\""));
        seen += 1;
        if seen == 5_000 {
            let _ = sender.send((seen, process::find(bridge).unwrap().resident_kb));
            std::thread::sleep(STALL);
        }
        if seen == 5_000 || seen == FRAMES {
            let _ = sender.send((seen, process::find(bridge).unwrap().resident_kb));
        }
        in_order
    });
    let flood = |frames| Step::Flood { frames, chars: 16 };
    let steps = [Tool::named("Stream", json!({})).doing(&[flood(20_000)]).into(), flood(FRAMES - 20_000)];
    let begun = scene.begin(&scene.session, &script(&steps));
    let turn = scene.turn(&begun, scene.response_within(&begun.id, 5 * rig::PATIENCE).unwrap());

    assert_eq!((turn.stop_reason(), turn.text().len()), ("end_turn", 0));
    assert_eq!(turn.calls()[0].endings, ["completed"]);
    let measures: Vec<_> = measures.try_iter().collect();
    let [(_, before), (_, stalled), (FRAMES, after)] = measures[..] else { panic!("{measures:?}") };
    assert!(stalled.max(after) < before + 2048, "{measures:?}");
}

#[test]
fn a_closed_stderr_does_no_harm() {
    let home = Home::new();
    let mut shell = home.command("sh");
    // `true` exits at once, which leaves the bridge's stderr a pipe with no reader.
    shell.args(["-c", r#"exec 3>&1; "$@" 2>&1 >&3 | true"#, "sh"]).arg(rig::binary::bridge());
    let host = Host::start(shell.args(["--desktop", "off", "--"]).args(Agent::claude().argv(&home)));
    let session = host.new_session(&home.work(), &[]);
    let steps = [Step::Stderr("noise\n".repeat(50_000)), Tool::named("Look", json!({})).ask().into()];
    assert_eq!(host.play(&session, &steps).calls()[0].endings, ["completed"]);
}
