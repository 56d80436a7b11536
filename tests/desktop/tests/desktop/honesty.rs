//! Outcomes say what the screen shows, and doubtful targets are refused.

use desktop_tests::{Operator, ref_of, step};
use rig::{App, process};
use rustix::process::Signal;
use serde_json::json;

use crate::{Stage, assert_has, assert_starts};

#[test]
#[ignore = "needs a desktop"]
fn dead_slow_and_late_effects_are_told_apart() {
    let Stage { operator, desktop, window, .. } = &Stage::with_traps();
    let click = |element: &str| operator.call("click_and_traverse", json!({"element": element}));
    assert_starts(&click("Dead").ok(), "unchanged: ");
    // On a machine that stalls, 200 ms can outlast the watch.
    let mut presses =
        (0..8).map(|_| click("Soon").text).filter(|text| !text.starts_with("refused: ")).zip(1..);
    assert!(
        presses
            .any(|(text, n)| text.starts_with("changed: ") && text.contains(&format!("\"Soon came {n}\"")))
    );

    assert_starts(&click("Late").ok(), "unchanged: ");
    desktop.xdotool(&["key", "F9"]);
    // The title changes before the page's tree does.
    Operator::start(desktop).tree_with(window.pid, "\"Delete\"");
    desktop.window("Shifted, late 1");
    let repeat = click("Late").error();
    assert_starts(&repeat, "refused: the last time you did this, its effect came late");
    assert_has(repeat.split_once("earlier:").unwrap().1, "Shifted, late 1");
    assert_starts(&click("Late").ok(), "unchanged: ");
    desktop.xdotool(&["key", "F9"]);
    desktop.window("Shifted, late 2");
}

#[test]
#[ignore = "needs a desktop"]
fn stale_recycled_disabled_covered_and_ambiguous_targets_are_refused() {
    let Stage { operator, desktop, tree, .. } = &Stage::with_traps();
    let refused = |target| operator.refused("click_and_traverse", target);
    assert_has(&refused(json!({"element": "Locked"})), "is disabled");
    assert_eq!(refused(json!({"element": "Twin"})).matches("[Button] \"Twin\"").count(), 2);
    assert_has(&refused(json!({"element": "Nonesuch"})), "no element matches");
    assert_has(&refused(json!({"ref": "e9999"})), "not a ref of this connection");

    for (name, reason) in [("\"Archive\"", "was \"Archive\" when you saw it"), ("\"Fire\"", "was \"Ann\"")] {
        let other = Operator::start(desktop);
        let browser = desktop.browse(include_str!("../../fixtures/traps.html"));
        let tree = other.tree_with(browser.pid, "Ready");
        desktop.xdotool(&["key", "F9"]);
        // A connection of its own waits for the change, which the first must not have been shown.
        Operator::start(desktop).tree_with(browser.pid, "\"Delete\"");
        assert_has(&other.refused("click_and_traverse", json!({"ref": ref_of(&tree, name)})), reason);
        assert_has(
            &other.refused("click_and_traverse", json!({"ref": ref_of(&tree, "Doomed")})),
            "no longer exists",
        );
    }

    assert_has(&operator.ok("click_and_traverse", json!({"ref": ref_of(tree, "\"Ask\"")})), "Never mind");
    assert!(operator.call("click_and_traverse", json!({"ref": ref_of(tree, "\"Twin\"")})).is_error);
    let titles: Vec<_> = desktop.windows().into_iter().map(|window| window.title).collect();
    assert!(
        titles.iter().all(|title| title.starts_with("Traps") || title.starts_with("Shifted")),
        "{titles:?}"
    );
}

#[test]
#[ignore = "needs a desktop"]
fn lost_text_is_reported_and_a_password_is_never_shown() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    let cut = operator
        .call("type_and_traverse", json!({"element": "Short", "text": "abcdefgh", "pressKey": "return"}));
    assert_has(
        &cut.error(),
        "but only 5 can be read back; check the field before typing more; the rest was not sent",
    );
    assert_has(
        &operator.refused("type_and_traverse", json!({"element": "Short", "text": "a\nb"})),
        "line break",
    );

    operator.ok("type_and_traverse", json!({"element": "Secret", "text": "tr0ub4dor"}));
    desktop.window("Secret has 9");
    let tree = operator.ok("refresh_traversal", json!({}));
    assert_has(&tree, "[TextField] \"Secret\" password");
    assert_has(&operator.ok("find_elements", json!({"query": "ub4d"})), "0 matches");
    operator.refused("read_text", json!({"ref": ref_of(&tree, "\"Secret\" password")}));
    operator.ok("read_text", json!({}));
    let everything = format!("{:?}{}{:?}", operator.frames(), operator.stderr(), desktop.audit());
    assert!(!everything.contains("tr0ub4dor") && !everything.contains("•••"));
}

#[test]
#[ignore = "needs a desktop"]
fn dialogs_menus_and_a_quit_are_part_of_the_result() {
    let Stage { operator, tree, window, .. } = &Stage::with(App::Mousepad, "File");
    let text = ref_of(tree, "[TextArea]");
    assert_has(
        &operator.ok("click_and_traverse", json!({"ref": text, "rightClick": true})),
        "[MenuItem] \"Select All\"",
    );
    assert_has(&operator.ok("press_key_and_traverse", json!({"keyName": "escape"})), "\n- ");

    operator.ok("type_and_traverse", json!({"text": "unsaved"}));
    assert_has(
        &operator.call("window_and_traverse", json!({"action": "close"})).error(),
        "but it is still there",
    );
    let asked = operator.tree_with(window.pid, "Don't Save");
    assert_has(&operator.refused("type_and_traverse", json!({"ref": text, "text": "more"})), "is covered by");
    let quit = operator.ok("click_and_traverse", json!({"ref": ref_of(&asked, "Don't Save")}));
    assert_starts(&quit, "changed: ");
    rig::wait_until("the quit to be reported", || {
        operator.call("refresh_traversal", json!({})).text.contains("has quit")
    });
}

#[test]
#[ignore = "needs a desktop"]
fn a_dialog_blocks_its_window_before_the_window_manager_has_placed_it() {
    let Stage { operator, desktop, tree, window } = &Stage::with(App::Mousepad, "File");
    let type_more = json!({"ref": ref_of(tree, "[TextArea]"), "text": "more"});
    operator.ok("type_and_traverse", type_more.clone());
    process::signal(desktop.service("openbox"), Signal::STOP);
    operator.call("menu_and_traverse", json!({"path": ["File", "Close Tab"]}));
    assert_has(&operator.tree_with(window.pid, "Don't Save"), "[Window] \"Question\" modal loading");
    assert_has(&operator.refused("type_and_traverse", type_more), "is covered by");
    process::signal(desktop.service("openbox"), Signal::CONT);
    operator.tree_with(window.pid, "\"Question\" modal\n");
}

#[test]
#[ignore = "needs a desktop"]
fn a_question_blocks_its_dialog_before_the_window_manager_has_placed_it() {
    let Stage { operator, desktop, window, .. } = &Stage::with(App::Mousepad, "File");
    let taken = desktop.write("work/taken.txt", "");
    operator.ok("menu_and_traverse", json!({"path": ["File", "Save As"]}));
    let dialog = operator.tree_with(window.pid, "\"Save As\" modal\n");
    let rename = json!({"ref": ref_of(&dialog, "[TextField]"), "value": taken});
    operator.ok("set_value_and_traverse", rename.clone());
    process::signal(desktop.service("openbox"), Signal::STOP);
    rig::wait_until("the question", || {
        operator.call("press_ax_and_traverse", json!({"element": "Save", "role": "Button"}));
        operator.call("refresh_traversal", json!({})).text.contains("Replace")
    });
    assert_has(&operator.refused("set_value_and_traverse", rename), "is covered by");
}

#[test]
#[ignore = "needs a desktop"]
fn a_file_dialog_is_waited_for_until_it_is_placed() {
    let Stage { operator, desktop, window, .. } = &Stage::with(App::Featherpad, "File");
    let file = desktop.work().join("new.txt");
    process::signal(desktop.service("openbox"), Signal::STOP);
    operator.call("menu_and_traverse", json!({"path": ["File", "Save As"]}));
    operator.tree_with(window.pid, "\"Save as...\" loading");
    let choice = operator.begin("macos-use_choose_file_and_traverse", json!({"path": file}));
    process::signal(desktop.service("openbox"), Signal::CONT);
    assert_starts(&operator.finish(&choice).ok(), "changed: ");
    rig::wait_until("the file", || file.exists());
}

#[test]
#[ignore = "needs a desktop"]
fn a_hung_app_gives_a_labelled_result_and_delays_no_other() {
    let Stage { operator, desktop, window, tree } = &Stage::with(App::Galculator, "sqrt");
    let editor = desktop.launch(App::Mousepad);
    operator.tree_with(editor.pid, "File");
    process::signal(window.pid, Signal::STOP);

    let stuck = operator.begin("macos-use_refresh_traversal", json!({"pid": window.pid}));
    assert_has(&operator.ok("refresh_traversal", json!({"pid": editor.pid})), "[TextArea]");
    assert!(operator.frames().iter().all(|frame| frame["id"] != stuck), "the healthy app had to wait");
    assert_has(&operator.finish(&stuck).text, "(partial: the app is not answering");
    assert_has(
        &operator.refused("click_and_traverse", json!({"ref": ref_of(tree, "\"7\"")})),
        "not answering",
    );

    process::signal(window.pid, Signal::CONT);
    assert_has(&operator.ok("click_and_traverse", json!({"ref": ref_of(tree, "\"8\"")})), "\"0\" -> \"8\"");
}

#[test]
#[ignore = "needs a desktop"]
fn a_batch_stops_at_the_first_failure_and_says_which_steps_ran() {
    let Stage { operator, .. } = &Stage::with(App::Galculator, "sqrt");
    let click = |key: &str| step("click_and_traverse", json!({"element": key}));
    let mut hopeful = click("2");
    hopeful["expect"] = "99".into();
    let result = operator.call("batch", json!({"steps": [click("1"), hopeful, click("3")]})).error();
    assert_starts(&result, "changed: step 2 of 3 failed, and the rest did not run\n1. changed: ");
    assert_has(&result, "but \"99\" did not appear");
    assert_has(&result, "\"0\" -> \"12\"");
}

#[test]
#[ignore = "needs a desktop"]
fn an_empty_cell_is_never_reported_as_it_was_before() {
    let Stage { operator, desktop, window, .. } = &Stage::with(App::Calc, "A1");
    let cell = |operator: &Operator| {
        let found = operator.ok("find_elements", json!({"pid": window.pid, "query": "B2", "role": "Cell"}));
        found.lines().nth(1).and_then(|line| line.split_once(' ')).unwrap().1.to_owned()
    };
    desktop.xdotool(&["windowactivate", "--sync", &window.id.to_string()]);
    // Widen column A, select, select elsewhere, move the cursor there, and enter a value.
    let changes: [&[&str]; 5] = [
        &["alt+Right"],
        &["shift+Right", "shift+Down"],
        &["ctrl+Home"],
        &["Right", "Down"],
        &["7", "Return"],
    ];
    for keys in changes {
        cell(operator);
        let before = cell(operator);
        desktop.xdotool(&[&["key"], keys].concat());
        rig::wait_until(&format!("B2 to show {keys:?}"), || cell(operator) != before);
    }
    assert_eq!(cell(operator), cell(&Operator::start(desktop)));
}
