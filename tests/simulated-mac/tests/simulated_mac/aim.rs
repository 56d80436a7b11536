//! Input goes where it was meant to, or nowhere, and the result says which.

use serde_json::{Value, json};
use simulated_mac::{Change, Cue, Happening, Mac};

use crate::{assert_has, open_settings, ref_of};

fn step(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

#[test]
fn no_key_is_sent_while_the_focus_may_be_in_a_terminal_pane() {
    let mac = Mac::new();
    let agent = mac.connect();
    let pane = ref_of(&agent.open("Chat"), "[Terminal]");
    for (tool, arguments) in [
        ("type_and_traverse", json!({"text": "ls"})),
        ("press_key_and_traverse", json!({"keyName": "return"})),
        ("menu_and_traverse", json!({"path": ["Edit", "Paste"]})),
        ("read_text", json!({"ref": pane})),
    ] {
        assert_has(&agent.error(tool, arguments), &["refused", "protected"]);
    }
    assert_eq!(agent.finish().events_posted, 0);
}

#[test]
fn another_apps_file_panel_gets_no_keys() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    agent.open("TextEdit");
    agent.ok("menu_and_traverse", json!({"path": ["File", "Save"]}));
    agent.ok("type_and_traverse", json!({"app": "Calculator", "text": "7"}));
    assert_eq!(mac.value("Calculator/display"), "7");
    agent.finish();
}

#[test]
fn a_batch_stays_with_its_app_while_another_call_addresses_a_second() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("TextEdit");
    agent.open("Calculator");
    let steps = [
        step("click", json!({"element": "1"})),
        step("wait_for", json!({"text": "12", "timeoutSeconds": 60})),
        step("type", json!({"text": "3"})),
    ];
    mac.apply(Happening::Mute("Calculator".into()));
    let batch = agent.client.begin("macos-use_batch", json!({"steps": steps}));
    rig::wait_until("the first step", || mac.value("Calculator/display") == "1");
    let other =
        [step("click", json!({"element": "2"})), step("refresh_traversal", json!({"app": "TextEdit"}))];
    agent.ok("refresh_traversal", json!({"app": "TextEdit"}));
    agent.ok("batch", json!({"app": "Calculator", "steps": other}));
    agent.client.finish(&batch).ok();
    assert_eq!([mac.value("Calculator/display"), mac.value("TextEdit/body")], ["123", ""]);
    agent.finish();
}

#[test]
fn a_doubtful_target_is_refused_and_no_other_stands_in() {
    let mac = Mac::new();
    let agent = mac.connect();
    let seven = ref_of(&agent.open("Calculator"), "\"7\"");
    agent.open("TextEdit");
    assert_has(&agent.error("type_and_traverse", json!({"x": 5, "y": 700, "text": "stray"})), &["refused"]);
    assert_eq!(mac.value("TextEdit/body"), "");

    open_settings(&agent);
    let tie = agent.error("click_and_traverse", json!({"element": "d", "role": "Button"}));
    assert_has(&tie, &["Do Nothing", "Restore Defaults"]);
    assert_has(&agent.error("click_and_traverse", json!({"element": " "})), &["blank"]);
    let drag = json!({"from": {"element": "Stamp"}, "to": {"ref": seven}});
    assert_has(&agent.error("drag_and_traverse", drag), &["is not in TextEdit"]);
    assert_eq!(agent.finish().events_posted, 0);
}

#[test]
fn opening_the_front_app_changes_nothing() {
    let mac = Mac::new();
    let agent = mac.connect();
    let open = json!({"steps": [step("open_application", json!({"identifier": "Calculator"}))]});
    assert!(agent.ok("batch", open.clone()).starts_with("changed"));
    assert!(agent.ok("batch", open).starts_with("unchanged"));
    agent.finish();
}

#[test]
fn a_long_batch_keeps_its_failure_and_invites_no_repeat_of_an_action() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    agent.ok("clipboard", json!({"text": "x".repeat(26_600)}));
    let mut steps = vec![step("clipboard", json!({})); 2];
    steps.extend([step("click", json!({"element": "7"})), step("click", json!({"element": "Nonesuch"}))]);
    let result = agent.error("batch", json!({"steps": steps}));
    assert_has(
        &result,
        &["\n2. (cut: call this step on its own)\n3. changed\n4. refused: no element matches"],
    );
    agent.finish();
}

#[test]
fn a_banner_does_not_take_the_click_of_what_it_covers_though_the_page_is_slow_to_say() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Chat");
    agent.ok("wait_for", json!({"text": "Cookies"}));
    mac.apply(Happening::View("Chat/banner".into(), Change::MoveLeft(340)));
    mac.apply(Happening::Guesses(3, "Chat/page".into()));
    let refusal =
        agent.error("click_and_traverse", json!({"element": "Call contact 1", "doubleClick": true}));
    assert_has(&refusal, &["refused: ", "is covered by", "Cookies"]);
    agent.finish();
}

#[test]
fn a_target_that_moves_while_the_page_is_asked_is_aimed_at_again() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Chat");
    agent.ok("wait_for", json!({"text": "Cookies"}));
    let shift = |points| Happening::View("Chat/banner".into(), Change::MoveLeft(points));
    mac.apply(shift(340));
    mac.at(Cue::PageAsked, [shift(-340)]);
    let result = agent.ok("hover_and_traverse", json!({"element": "Cookies"}));
    let tree = agent.ok("refresh_traversal", json!({}));
    let [x, y] = mac.report().pointer;
    assert!(tree.contains(&format!("\"Cookies\" x:{x} y:{y}")), "{x} {y}:\n{result}\n{tree}");
    agent.finish();
}

#[test]
fn a_focused_field_that_was_scrolled_away_is_brought_back_for_the_pointer() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Chat");
    agent.ok("wait_for", json!({"text": "Cookies"}));
    mac.apply(Happening::View("Chat/composer".into(), Change::Focus));
    agent.ok("scroll_and_traverse", json!({"deltaY": 30}));
    agent.ok("hover_and_traverse", json!({"element": "Message"}));
    let (tree, [x, y]) = (agent.ok("refresh_traversal", json!({})), mac.report().pointer);
    assert_has(&tree, &[&format!("focused x:{x} y:{y}")]);
    agent.finish();
}
