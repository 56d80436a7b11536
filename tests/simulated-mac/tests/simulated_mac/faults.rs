//! Apps and users that misbehave.

use serde_json::json;
use simulated_mac::{Change, Cue, Happening, Layout, Mac, pid_of};

use crate::{assert_has, open_settings, ref_of};

#[test]
fn a_press_that_works_but_returns_an_error_acts_once_and_reports_the_change() {
    let mac = Mac::new();
    let agent = mac.connect();
    open_settings(&agent);
    for (code, presses) in [-25200, -25204, -25205].into_iter().zip(1..) {
        mac.apply(Happening::PressReturns("TextEdit".into(), code));
        let result = agent.click("Count");
        assert!(
            result.starts_with("changed") && result.contains(&format!("-> \"{presses}\"")),
            "{code}: {result}"
        );
        assert_eq!(mac.times_handled("TextEdit: count"), presses);
    }
    assert_eq!(agent.finish().events_posted, 0, "nothing fell back on the pointer");
}

#[test]
fn a_disabled_button_or_menu_item_is_refused() {
    let mac = Mac::new();
    let agent = mac.connect();
    open_settings(&agent);
    mac.apply(Happening::ResetCounts);
    assert_has(
        &agent.error("click_and_traverse", json!({"element": "Restore Defaults"})),
        &["refused", "disabled"],
    );
    assert_has(
        &agent.error("menu_and_traverse", json!({"path": ["File", "Revert To Saved"]})),
        &["refused", "disabled"],
    );
    assert!(!agent.finish().messages.contains_key("AXUIElementPerformAction"));
}

#[test]
fn a_change_that_sends_no_event_is_reported() {
    let mac = Mac::new();
    let agent = mac.connect();
    open_settings(&agent);
    mac.apply(Happening::Mute("TextEdit".into()));
    assert_has(&agent.click("Count Later"), &["changed", "-> \"1\""]);
    agent.finish();
}

#[test]
fn a_frozen_app_delays_no_other() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    agent.open("TextEdit");
    mac.apply(Happening::Freeze("TextEdit".into()));

    // The wait lasts until the editor thaws, so the calculator is worked while it is frozen.
    let waiting = agent
        .client
        .begin("macos-use_wait_for", json!({"app": "TextEdit", "text": "Untitled", "timeoutSeconds": 60}));
    let result = agent.ok("click_and_traverse", json!({"app": "Calculator", "element": "7"}));
    assert_has(&result, &["changed"]);
    assert_has(&agent.ok("list_apps", json!({})), &["TextEdit"]);
    agent.ok("type_and_traverse", json!({"app": "Calculator", "text": "8"}));
    assert_eq!(mac.value("Calculator/display"), "78");
    assert!(
        agent.client.frames().iter().all(|frame| frame["id"] != waiting),
        "the frozen app's call ended first"
    );

    mac.apply(Happening::Thaw("TextEdit".into()));
    agent.client.finish(&waiting).ok();
    agent.finish();
}

#[test]
fn a_frozen_app_is_reported_after_one_timeout() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Switchboard");
    mac.apply(Happening::Open("Finder".into()));
    mac.apply(Happening::Freeze("Switchboard".into()));
    mac.apply(Happening::ResetCounts);
    assert_has(&agent.call("refresh_traversal", json!({})).text, &["not answering"]);
    assert_eq!(mac.report().messages["AXUIElementCopyMultipleAttributeValues"], 1);
    assert_has(&agent.ok("check_permissions", json!({})), &["available"]);
    agent.finish();
}

#[test]
fn shortcuts_and_keys_follow_the_layout() {
    for layout in [Layout::Azerty, Layout::Russian] {
        let mac = Mac::new();
        let agent = mac.connect();
        mac.apply(Happening::Layout(layout));
        agent.open("TextEdit");
        agent.ok("type_and_traverse", json!({"text": "replace me"}));
        // On AZERTY, the key that is A in America is Q, and would quit.
        agent.ok("press_key_and_traverse", json!({"keyName": "cmd+a"}));
        agent.ok("press_key_and_traverse", json!({"keyName": "1"}));
        assert_eq!(mac.value("TextEdit/body"), "1", "{layout:?}");
        agent.finish();
    }
}

#[test]
fn the_users_key_stops_long_typing() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Chat");
    mac.apply(Happening::After(3, Cue::KeyPosted, vec![Happening::UserPresses]));
    let result = agent.error("type_and_traverse", json!({"element": "Message", "text": "x".repeat(2000)}));
    assert_has(&result, &["typed 60 of 2000", "the user"]);
    assert_eq!(mac.value("Chat/composer").len(), 60);
    agent.finish();
}

#[test]
fn cancelling_stops_long_typing_with_no_key_left_down() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Chat");
    let text = "a line\n".repeat(1000);
    let typing =
        agent.client.begin("macos-use_type_and_traverse", json!({"element": "Message", "text": text}));
    rig::wait_until("typing has begun", || !mac.value("Chat/composer").is_empty());
    agent.client.cancel(&typing);
    // This gets the keyboard only once the cancelled call has let go of it.
    agent.ok("press_key_and_traverse", json!({"keyName": "z"}));
    let composer = &agent.finish().values["Chat/composer"];
    let typed = composer.strip_suffix('z').unwrap();
    assert!(typed.len() < text.len() && text.starts_with(typed), "{typed}");
}

#[test]
fn a_locked_screen_refuses_actions() {
    let mac = Mac::new();
    let agent = mac.connect();
    let seven = ref_of(&agent.open("Calculator"), "\"7\"");
    mac.apply(Happening::Lock(true));
    assert_has(&agent.error("click_and_traverse", json!({"ref": seven})), &["refused", "locked"]);
    assert_has(&agent.error("press_key_and_traverse", json!({"keyName": "7"})), &["refused", "locked"]);
    assert_has(&agent.call("refresh_traversal", json!({})).text, &["locked"]);
    mac.apply(Happening::Lock(false));
    agent.ok("click_and_traverse", json!({"ref": seven}));
    assert_eq!(mac.value("Calculator/display"), "7");
    agent.finish();
}

#[test]
fn a_ref_does_not_outlive_its_app() {
    let mac = Mac::new();
    let agent = mac.connect();
    let seven = ref_of(&agent.open("Calculator"), "\"7\"");
    mac.apply(Happening::Quit("Calculator".into()));
    assert_has(&agent.error("click_and_traverse", json!({"ref": seven})), &["quit"]);
    // The new process has the same pid, and even the same elements.
    agent.open("Calculator");
    assert_has(&agent.error("click_and_traverse", json!({"ref": seven})), &["no longer exists"]);
    assert_eq!(mac.value("Calculator/display"), "0");
    agent.finish();
}

#[test]
fn a_terminal_and_the_agents_own_host_are_protected() {
    let mac = Mac::new();
    let agent = mac.connect();
    assert_has(
        &agent.error("open_application_and_traverse", json!({"identifier": "Teletype"})),
        &["protected"],
    );
    mac.apply(Happening::Open("Teletype".into()));
    assert_has(&agent.error("type_and_traverse", json!({"app": "Teletype", "text": "ls"})), &["protected"]);

    agent.open("Calculator");
    assert_has(&agent.error("click_and_traverse", json!({"x": 1200, "y": 700})), &["covered by Teletype"]);
    agent.client.notify("deskhand/launcher", json!({"pid": pid_of("Calculator")}));
    rig::wait_until("the host is protected", || {
        agent.call("refresh_traversal", json!({})).text.contains("hosts this agent")
    });
    assert_eq!(agent.finish().events_posted, 0);
}

#[test]
fn text_that_becomes_a_password_is_not_asked_for_again() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("TextEdit");
    agent.ok("type_and_traverse", json!({"text": "hunter2"}));
    mac.apply(Happening::View("TextEdit/body".into(), Change::IntoPassword));
    assert!(!agent.ok("refresh_traversal", json!({})).contains("hunter2"));
    assert_eq!(agent.finish().faults, [""; 0]);
}

#[test]
fn a_view_that_a_protected_process_draws_is_protected() {
    let mac = Mac::new();
    mac.home.consent("[desktop]\nprotected_apps = [\"Open and Save Panel Service\"]\n");
    let agent = mac.connect();
    agent.open("TextEdit");
    agent.ok("press_key_and_traverse", json!({"keyName": "cmd+s"}));
    let tree = agent.ok("refresh_traversal", json!({}));
    assert!(tree.contains("protected") && !tree.contains("Untitled.txt"), "{tree}");
    agent.finish();
}
