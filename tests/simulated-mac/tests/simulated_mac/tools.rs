//! Every tool, over MCP, checked against what the simulated app itself holds.

use std::fs;

use serde_json::json;
use simulated_mac::{Happening, Mac, PASSWORD, pid_of};

use crate::{assert_has, open_settings, ref_of};

#[test]
fn the_calculator_is_opened_clicked_typed_into_and_read() {
    let mac = Mac::new();
    let agent = mac.connect();
    let tree = agent.open("calculator");
    assert_has(&tree, &["Calculator (pid", "[Button] \"Multiply\"", "[Button] \"Close\""]);
    assert!(!tree.contains("Quit Calculator"), "the menu bar is read only on request:\n{tree}");

    assert_has(&agent.click("7"), &["changed", "\"0\" -> \"7\""]);
    agent.ok("press_ax_and_traverse", json!({"ref": ref_of(&tree, "Multiply")}));
    assert_eq!(mac.report().events_posted, 0, "a button is pressed without the pointer");
    agent.ok("type_and_traverse", json!({"text": "12", "pressKey": "return"}));
    assert_eq!(mac.value("Calculator/display"), "84");
    assert_has(&agent.ok("refresh_traversal", json!({"pid": pid_of("Calculator")})), &["\"84\""]);

    assert_has(&agent.ok("press_key_and_traverse", json!({"keyName": "cmd+q"})), &["quit"]);
    assert_ne!(mac.report().power_assertions, 0, "the Mac is kept awake after desktop work");
    assert!(!agent.finish().running.contains(&"Calculator".into()));
}

#[test]
fn an_app_is_opened_by_bundle_id_or_path_but_never_as_an_executable() {
    let mac = Mac::new();
    let agent = mac.connect();
    assert_has(&agent.open("com.apple.TextEdit"), &["TextEdit (pid"]);
    let bundle = mac.home.scratch("mac/Applications/Ledger.app");
    assert_has(&agent.open(bundle.to_str().unwrap()), &["Ledger (pid"]);
    assert_has(
        &agent.error("open_application_and_traverse", json!({"identifier": "/bin/sh"})),
        &["no installed app"],
    );

    let document = mac.home.write("work/-notes.txt", "Buy milk");
    let tree =
        agent.ok("open_application_and_traverse", json!({"identifier": "TextEdit", "document": document}));
    assert_has(&tree, &["\"-notes.txt\"", "Buy milk"]);
    agent.finish();
}

#[test]
fn unicode_is_typed_and_saved_through_the_out_of_process_panel() {
    let text = "Zoë à Köln\n東京 1234567890123456😀😀😀😀😀😀😀😀😀😀😀😀\n\nend";
    let (mac, name) = (Mac::new(), "Café 😀.txt");
    let (agent, file) = (mac.connect(), mac.home.work().join(name));
    agent.open("TextEdit");
    assert_has(&agent.ok("type_and_traverse", json!({"text": text})), &["changed"]);
    assert_has(&agent.ok("menu_and_traverse", json!({"path": ["File", "Save"]})), &["[Sheet]", "Save As:"]);
    assert_has(&agent.ok("choose_file_and_traverse", json!({"path": file})), &["changed", name]);
    assert_eq!(fs::read_to_string(file).unwrap(), text);
    assert_has(&agent.ok("read_text", json!({})), &["東京", "end"]);
    agent.finish();
}

#[test]
fn a_file_is_opened_through_the_panel() {
    let mac = Mac::new();
    let (agent, file) = (mac.connect(), mac.home.write("work/list.txt", "eggs"));
    agent.open("TextEdit");
    agent.ok("press_key_and_traverse", json!({"keyName": "o", "modifierFlags": ["command"]}));
    assert_has(&agent.ok("choose_file_and_traverse", json!({"path": file})), &["list.txt", "eggs"]);
    agent.finish();
}

#[test]
fn each_kind_of_value_is_set_so_that_the_app_notices() {
    let mac = Mac::new();
    let agent = mac.connect();
    let mut results = open_settings(&agent);
    assert_has(&results, &["[TextField] \"Author", "[Slider] \"Zoom\""]);
    for (element, value, tag, held) in [
        ("Author:", "Grace Hopper 👩‍💻", "author", "Grace Hopper 👩‍💻"),
        ("Author:", "Alan", "author", "Alan"),
        ("Wrap lines", "true", "wrap", "1"),
        ("Zoom", "75", "zoom", "75"),
        ("Encoding", "Latin-1", "encoding", "Latin-1"),
    ] {
        let before = mac.times_handled(&format!("TextEdit: {tag}"));
        let result = agent.ok("set_value_and_traverse", json!({"element": element, "value": value}));
        assert!(result.starts_with("changed"), "{result}");
        assert_eq!(mac.value(&format!("TextEdit/{tag}")), held);
        assert!(mac.times_handled(&format!("TextEdit: {tag}")) > before, "the app never heard of {element}");
    }

    results += &agent.ok("set_value_and_traverse", json!({"element": "Passphrase", "value": "swordfish"}));
    assert_eq!(mac.value("TextEdit/passphrase"), "swordfish");
    results += &agent.ok("refresh_traversal", json!({}));
    results += &agent.ok("read_text", json!({}));
    assert!(!results.contains(PASSWORD) && !results.contains("swordfish"), "{results}");
    agent.finish();
}

#[test]
fn the_pointer_hovers_double_clicks_and_drags_and_is_put_back() {
    let mac = Mac::new();
    let agent = mac.connect();
    open_settings(&agent);
    let home = mac.report().pointer;
    assert_has(&agent.ok("hover_and_traverse", json!({"element": "Stamp"})), &["drop the stamp here"]);
    let stamp = json!({"element": "Stamp", "role": "Image", "doubleClick": true});
    assert_has(&agent.ok("click_and_traverse", stamp), &["inked"]);
    agent.ok("drag_and_traverse", json!({"from": {"element": "Stamp"}, "to": {"element": "Tray"}}));
    assert_eq!(mac.value("TextEdit/tray"), "stamped");
    assert_eq!(agent.finish().pointer, home);
}

#[test]
fn menus_are_listed_and_chosen_from_even_when_the_app_is_behind() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("TextEdit");
    agent.ok("type_and_traverse", json!({"text": "quiet"}));
    assert_has(
        &agent.ok("menu_and_traverse", json!({"path": ["File"]})),
        &["\"New\"", "\"Revert To Saved\" disabled"],
    );
    mac.apply(Happening::Open("Finder".into()));
    agent.ok("menu_and_traverse", json!({"path": ["Edit", "Transformations", "Make Upper Case"]}));
    assert_eq!(mac.value("TextEdit/body"), "QUIET");
    agent.finish();
}

#[test]
fn a_context_menu_is_part_of_the_result() {
    let mac = Mac::new();
    let agent = mac.connect();
    let body = ref_of(&agent.open("TextEdit"), "[TextArea]");
    agent.ok("type_and_traverse", json!({"text": "quiet"}));
    let menu = agent.ok("click_and_traverse", json!({"ref": body, "rightClick": true}));
    agent.ok("click_and_traverse", json!({"ref": ref_of(&menu, "Make Upper Case")}));
    assert_eq!(mac.value("TextEdit/body"), "QUIET");
    agent.finish();
}

#[test]
fn a_window_is_moved_resized_minimised_restored_and_closed() {
    let mac = Mac::new();
    let agent = mac.connect();
    let window = ref_of(&agent.open("TextEdit"), "[Window]");
    agent.ok("type_and_traverse", json!({"text": "draft"}));
    agent.ok("window_and_traverse", json!({"action": "move", "x": -900, "y": -50}));
    agent.ok("window_and_traverse", json!({"action": "resize", "width": 640, "height": 420}));
    assert_eq!(mac.report().windows["Untitled"], [-900, -50, 640, 420]);

    agent.ok("window_and_traverse", json!({"action": "minimize"}));
    assert_has(&agent.ok("refresh_traversal", json!({})), &["minimized"]);
    mac.apply(Happening::Open("Finder".into()));
    agent.ok("window_and_traverse", json!({"action": "focus", "ref": window}));
    assert_eq!(mac.report().front.unwrap(), "TextEdit");

    assert_has(
        &agent.call("window_and_traverse", json!({"action": "close"})).text,
        &["[Sheet]", "Do you want to keep"],
    );
    agent.click("Delete");
    assert!(!agent.finish().windows.contains_key("Untitled"));
}

#[test]
fn apps_are_listed_with_their_windows_and_the_displays() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(Happening::Open("Ledger".into()));
    mac.apply(Happening::Hide("Ledger".into()));
    let apps = agent.ok("list_apps", json!({}));
    let line =
        |piece| apps.lines().find(|line| line.contains(piece)).unwrap_or_else(|| panic!("{piece}:\n{apps}"));
    assert_has(&apps, &["Nightlight", "Dock", "-1280"]);
    assert_has(line("\"Downloads\""), &["minimized"]);
    assert_has(line("\"Projects\""), &["Space"]);
    assert_has(line("\"Ledger\""), &["hidden"]);
    assert!(!apps.contains("\"Info\"") && !apps.contains("Panel Service"), "{apps}");
    assert_has(&agent.ok("refresh_traversal", json!({"app": "Dock"})), &["[DockItem] \"Trash\""]);
    agent.finish();
}

#[test]
fn a_batch_runs_until_a_step_fails_and_wait_for_sees_a_late_effect() {
    let mac = Mac::new();
    let agent = mac.connect();
    open_settings(&agent);
    let click = |element| json!({"tool": "click_and_traverse", "arguments": {"element": element}});
    agent.error(
        "batch",
        json!({"steps": [click("Count"), click("Count"), click("Restore Defaults"), click("Count")]}),
    );
    assert_eq!(mac.value("TextEdit/counter"), "2");
    assert_has(&agent.click("Count Later"), &["changed", "\"2\" -> \"3\""]);
    assert!(agent.click("Do Nothing").starts_with("unchanged"));
    agent.ok("wait_for", json!({"text": "Wrap lines"}));
    agent.error("wait_for", json!({"text": "Wrap lines", "gone": true, "timeoutSeconds": 0.2}));
    agent.finish();
}

#[test]
fn a_sleeping_display_is_lit_unless_the_user_has_turned_that_off() {
    for keep_awake in [true, false] {
        let mac = Mac::new();
        mac.home.consent(&format!("[desktop]\nkeep_awake = {keep_awake}\n"));
        mac.at_boot(&[Happening::DisplaysSleep]);
        let agent = mac.connect();
        assert_has(&agent.ok("list_apps", json!({})), &["1440"]);
        assert_eq!(agent.finish().displays_asleep, !keep_awake);
    }
}
