//! The kinds of app that need handling of their own.

use serde_json::json;
use simulated_mac::{Happening, Mac};

use crate::{assert_has, ref_of};

#[test]
fn a_setting_is_toggled_in_the_menu_bar_utility() {
    let mac = Mac::new();
    let agent = mac.connect();
    let status = ref_of(&agent.ok("refresh_traversal", json!({"app": "Nightlight"})), "[MenuBarItem]");
    assert_has(&agent.ok("click_and_traverse", json!({"ref": status})), &["Warm Colours"]);
    agent.click("Warm Colours");
    assert_eq!(mac.value("Nightlight/warm"), "1");
    assert_has(&agent.ok("click_and_traverse", json!({"ref": status})), &["\"Warm Colours\" checked"]);
    agent.finish();
}

#[test]
fn the_big_table_scrolls_selects_and_owns_up_to_unloaded_rows() {
    let mac = Mac::new();
    let agent = mac.connect();
    assert_has(&agent.open("Ledger"), &["Entry 20", "99980 more rows"]);
    assert_has(&agent.ok("scroll_and_traverse", json!({"deltaY": 30})), &["Entry 50"]);
    assert_has(
        &agent.ok("set_selected_and_traverse", json!({"element": "Entry 42"})),
        &["changed", "selected"],
    );
    assert_has(&agent.call("find_elements", json!({"query": "Entry 9000"})).text, &["loaded"]);
    agent.finish();
}

#[test]
fn an_electron_app_is_woken_searched_and_written_in() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(Happening::Open("Chat".into()));
    let tree = agent.ok("refresh_traversal", json!({"app": "Chat"}));
    assert_has(&tree, &["\"Lunch \u{fffd}\"", "[TextArea] \"Message\"", "Call contact 1\""]);
    assert!(!tree.contains("$ secrets"), "a terminal pane is protected:\n{tree}");

    let message = "one 😀 two three four five six seven\neight";
    agent.ok("type_and_traverse", json!({"element": "Message", "text": message, "pressKey": "return"}));
    assert_eq!((mac.value("Chat/sent"), mac.times_handled("Chat: composer")), (message.into(), 1));

    let found = agent.ok("find_elements", json!({"query": "contact 380", "role": "AXButton"}));
    agent.ok("click_and_traverse", json!({"ref": ref_of(&found, "[Button]")}));
    assert_eq!(mac.value("Chat/sent"), "Call contact 380");
    agent.finish();
}

#[test]
fn chrome_is_woken_by_the_older_switch_and_its_window_still_moves() {
    let mac = Mac::new();
    let agent = mac.connect();
    assert_has(&agent.open("Browser"), &["[TextArea] \"Message\""]);
    agent.ok("window_and_traverse", json!({"action": "move", "x": 40, "y": 50}));
    assert_eq!(agent.finish().windows["Lunch \u{fffd}"][..2], [40, 50]);
}

#[test]
fn control_center_opens_as_a_window_of_its_own() {
    let mac = Mac::new();
    let agent = mac.connect();
    let status = ref_of(&agent.ok("refresh_traversal", json!({"app": "Control Center"})), "[MenuBarItem]");
    assert_has(&agent.ok("click_and_traverse", json!({"ref": status})), &["\"Bluetooth\" checked"]);
    agent.ok("set_value_and_traverse", json!({"element": "Bluetooth", "value": "false"}));
    assert_eq!(mac.value("ControlCenter/bluetooth"), "0");
    agent.finish();
}

#[test]
fn a_catalyst_apps_thin_tree_is_read_as_far_as_it_goes() {
    let mac = Mac::new();
    let agent = mac.connect();
    let tree = agent.open("Errands");
    assert_has(&tree, &["\"Buy stamps\"", "\"Urgent\" checked", "[Button] \"Done\"", "could not be read"]);
    agent.finish();
}

#[test]
fn an_app_without_accessibility_is_worked_by_coordinates() {
    let mac = Mac::new();
    mac.at_boot(&[Happening::Open("Calculator".into()), Happening::LacksAccessibility("Calculator".into())]);
    let agent = mac.connect();
    assert_has(&agent.ok("refresh_traversal", json!({"app": "Calculator"})), &["has no tree"]);
    assert!(!agent.ok("capture_screenshot", json!({})).contains("blanked"));
    agent.ok("click_and_traverse", json!({"x": 1210, "y": 160}));
    assert_eq!(agent.finish().values["Calculator/display"], "7");
}
