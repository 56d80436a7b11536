//! A drag ends where it was meant to and may, or where it began.

use serde_json::{Value, json};
use simulated_mac::{Change, Cue, Happening, Mac};

use crate::{assert_has, on_bench};

fn card_to(target: Value) -> Value {
    json!({"app": "Workbench", "from": {"element": "Card"}, "to": target})
}

/// Drags the card while something happens, and expects it to be taken back.
#[track_caller]
fn assert_retreats(target: Value, meanwhile: Happening, reason: &str) {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    agent.open("Workbench");
    let home = mac.report().pointer;
    mac.at(Cue::Dragged, [meanwhile]);
    assert_has(&agent.error("drag_and_traverse", card_to(target)), &["stopped part way", reason]);
    let report = agent.finish();
    assert_eq!((report.drops, report.pointer), (vec!["Workbench/card".into()], home));
}

#[test]
fn a_drag_retreats_from_a_pane_that_has_become_protected() {
    for target in [json!({"element": "Input"}), json!({"x": 1100, "y": 650})] {
        assert_retreats(target, on_bench("pane", Change::IntoTerminal), "protected");
    }
}

#[test]
fn a_drag_retreats_from_a_place_that_another_app_has_covered() {
    for target in [json!({"element": "Tray"}), json!({"x": 1100, "y": 750})] {
        assert_retreats(target, Happening::Open("Teletype".into()), "covered by Teletype");
    }
}

#[test]
fn a_drag_retreats_from_a_place_that_a_sheet_has_covered() {
    assert_retreats(json!({"element": "Tray"}), on_bench("alert", Change::Press), "covered by a dialog");
}

#[test]
fn a_drag_retreats_from_an_app_that_has_stopped_answering() {
    assert_retreats(json!({"x": 1300, "y": 100}), Happening::Freeze("Calculator".into()), "not answering");
}

#[test]
fn a_drag_retreats_at_the_users_key() {
    assert_retreats(json!({"element": "Tray"}), Happening::UserPresses, "the user");
}

#[test]
fn a_drop_on_another_app_spares_its_terminal_pane() {
    let mac = Mac::new();
    mac.at_boot(&["Chat", "Teletype", "Workbench"].map(|app| Happening::Open(app.into())));
    let agent = mac.connect();
    let (chats_pane, terminal) = (json!({"x": 645, "y": 218}), json!({"x": 1350, "y": 650}));
    for target in [chats_pane, terminal] {
        assert_has(&agent.error("drag_and_traverse", card_to(target)), &["refused", "protected"]);
    }
    assert_eq!(mac.report().events_posted, 0);
    agent.ok("drag_and_traverse", card_to(json!({"x": 370, "y": 218})));
    assert_eq!(agent.finish().drops, ["Chat/composer"]);
}
