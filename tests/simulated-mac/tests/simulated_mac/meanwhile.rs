//! The app changes while a call is under way.

use serde_json::{Value, json};
use simulated_mac::{Change, Cue, Happening, Mac};

use crate::{assert_has, on_bench, ref_of};

/// The user is busy when the call wants the keyboard and pointer, and has caused `change` by the time they pause.
#[track_caller]
fn assert_refused_after_the_wait(tool: &str, arguments: Value, change: Happening, reason: &str) {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Workbench");
    mac.at(Cue::UserChecked, [Happening::UserPresses, change]);
    assert_has(&agent.error(tool, arguments), &["refused", reason]);
    let report = agent.finish();
    assert_eq!((report.events_posted, report.handled.len()), (0, 0));
}

#[test]
fn a_target_that_changes_during_the_wait_for_the_user_is_not_clicked() {
    for (change, reason) in [
        (on_bench("archive", Change::Retitle("Delete".into())), "the target changed"),
        (on_bench("archive", Change::Remove), "the target changed"),
        (on_bench("archive", Change::Disable), "the target changed"),
    ] {
        let click = json!({"element": "Archive", "doubleClick": true});
        assert_refused_after_the_wait("click_and_traverse", click, change, reason);
    }
}

#[test]
fn either_end_of_a_drag_is_checked_again_after_the_wait() {
    for end in ["card", "tray"] {
        let drag = json!({"from": {"element": "Card"}, "to": {"element": "Tray"}});
        let change = on_bench(end, Change::Retitle("Shredder".into()));
        assert_refused_after_the_wait("drag_and_traverse", drag, change, "the target changed");
    }
}

#[test]
fn a_pane_that_becomes_protected_during_the_wait_gets_no_click_or_key() {
    for (tool, arguments, reason) in [
        ("click_and_traverse", json!({"x": 1100, "y": 650}), "protected"),
        ("type_and_traverse", json!({"element": "Input", "text": "ls"}), "the target changed"),
    ] {
        assert_refused_after_the_wait(tool, arguments, on_bench("pane", Change::IntoTerminal), reason);
    }
}

#[test]
fn a_target_that_moves_during_the_wait_is_followed() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Workbench");
    mac.at(Cue::UserChecked, [Happening::UserPresses, on_bench("window", Change::MoveLeft(400))]);
    agent.ok("click_and_traverse", json!({"element": "Archive", "modifierFlags": ["shift"]}));
    assert_eq!(agent.finish().handled, ["Workbench: archive"]);
}

#[test]
fn typing_stops_when_its_keys_would_reach_a_terminal() {
    let enter_terminal = || vec![on_bench("pane", Change::IntoTerminal), on_bench("input", Change::Focus)];
    for (focus, meanwhile, receiver, arrived) in [
        ("script", enter_terminal(), "input", 0),
        ("script", vec![on_bench("script", Change::IntoTerminal)], "script", 20),
        ("canvas", enter_terminal(), "input", 0),
    ] {
        let mac = Mac::new();
        let agent = mac.connect();
        agent.open("Workbench");
        mac.apply(on_bench(focus, Change::Focus));
        mac.at(Cue::KeyPosted, meanwhile);
        assert_has(&agent.error("type_and_traverse", json!({"text": "x".repeat(100)})), &["typed 20 of 100"]);
        assert_eq!(agent.finish().values[&format!("Workbench/{receiver}")].len(), arrived, "from {focus}");
    }
}

#[test]
fn refs_into_a_pane_are_of_no_use_once_it_is_protected() {
    let mac = Mac::new();
    let agent = mac.connect();
    let tree = agent.open("Workbench");
    let (log, rerun) = (ref_of(&tree, "build log"), ref_of(&tree, "Rerun"));
    mac.apply(on_bench("pane", Change::IntoTerminal));
    for (tool, id) in [("read_text", &log), ("click_and_traverse", &rerun), ("press_ax_and_traverse", &rerun)]
    {
        assert_has(&agent.error(tool, json!({"ref": id})), &["refused", "protected"]);
    }
    assert_has(&agent.error("capture_screenshot", json!({"ref": log})), &["refused"]);
    assert!(!agent.ok("read_text", json!({})).contains("build log"));
    assert!(!agent.call("find_elements", json!({"query": "build"})).text.contains("build log"));
    assert_eq!(agent.finish().handled, [""; 0]);
}

#[test]
fn a_pane_that_one_step_of_a_batch_makes_protected_is_closed_to_the_next() {
    let mac = Mac::new();
    let agent = mac.connect();
    let rerun = ref_of(&agent.open("Workbench"), "Rerun");
    mac.at(Cue::KeyPosted, [on_bench("pane", Change::IntoTerminal)]);
    let steps = json!([
        {"tool": "press_key", "arguments": {"keyName": "a"}},
        {"tool": "click", "arguments": {"ref": rerun}},
    ]);
    assert_has(&agent.error("batch", json!({"steps": steps})), &["2. refused", "protected"]);
    assert_eq!(agent.finish().handled, [""; 0]);
}

#[test]
fn the_front_is_asked_for_again_unless_the_user_took_it() {
    let calculator = || Happening::Open("Calculator".into());
    for (meanwhile, outcome, front) in [
        (vec![calculator()], "changed: focused", "Workbench"),
        (vec![calculator(), Happening::UserPresses], "refused: Workbench (pid", "Calculator"),
    ] {
        let mac = Mac::new();
        let agent = mac.connect();
        agent.open("Workbench");
        mac.apply(calculator());
        mac.at(Cue::Activated, meanwhile);
        assert_has(&agent.call("window_and_traverse", json!({"action": "focus"})).text, &[outcome]);
        assert_eq!(agent.finish().front.as_deref(), Some(front));
    }
}

#[test]
fn a_window_that_moves_during_a_look_is_read_whole_and_where_it_now_is() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Workbench");
    for (messages, points) in [(4, 400), (8, -400), (12, 30), (16, -30)] {
        let moves = vec![on_bench("window", Change::MoveLeft(points))];
        mac.apply(Happening::After(messages, Cue::Answered, moves));
        let during = agent.ok("refresh_traversal", json!({}));
        assert_eq!(during, agent.ok("refresh_traversal", json!({})), "after {messages} messages");
    }
}

#[test]
fn an_app_that_comes_forward_before_a_panel_is_confirmed_is_named() {
    let mac = Mac::new();
    let (agent, file) = (mac.connect(), mac.home.write("work/list.txt", "eggs"));
    agent.open("TextEdit");
    agent.ok("press_key_and_traverse", json!({"keyName": "cmd+o"}));
    // Go to Folder, Select All, the path in pieces, Delete and Return.
    let keys = 4 + file.as_os_str().len().div_ceil(20) as u32;
    mac.apply(Happening::After(keys, Cue::KeyPosted, vec![Happening::Open("Calculator".into())]));
    let result = agent.error("choose_file_and_traverse", json!({"path": file}));
    assert_has(&result, &["Calculator (pid", "came to the front"]);
    assert!(!result.contains("Go to Folder"), "it came too early:\n{result}");
    agent.finish();
}
