//! Synthetic input shares the keyboard and pointer with the user.

use desktop_tests::ref_of;
use rig::{App, Desktop, process};
use serde_json::json;

use crate::{Stage, assert_has};

/// How much the page says that its text area holds.
fn typed(desktop: &Desktop) -> usize {
    desktop.window("Typed ").title.split(' ').nth(1).unwrap().parse().unwrap()
}

fn long_text() -> String {
    "ÀÉÎ THE QUICK BROWN FOX 東京 ".repeat(3000)
}

#[test]
#[ignore = "needs a desktop"]
fn cancelling_stops_long_typing_with_no_key_left_down() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    let call =
        operator.begin("macos-use_type_and_traverse", json!({"element": "Notes", "text": long_text()}));
    typed(desktop);
    operator.cancel(&call);
    // The page may still be working through the keys that were sent before the cancel.
    rig::wait_until("the page to catch up", || {
        !operator.call("set_value_and_traverse", json!({"element": "Short", "value": "ab"})).is_error
    });
    assert!(typed(desktop) < long_text().chars().count() / 2);
    desktop.xdotool(&["key", "c"]);
    operator.ok("wait_for", json!({"text": "abc"}));
    assert_has(&operator.ok("refresh_traversal", json!({})), "value:\"abc\"");
}

#[test]
#[ignore = "needs a desktop"]
fn the_users_own_key_stops_typing() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    let call =
        operator.begin("macos-use_type_and_traverse", json!({"element": "Notes", "text": long_text()}));
    typed(desktop);
    desktop.xdotool(&["key", "Escape"]);
    let result = operator.finish(&call).error();
    assert_has(&result, "of 81000 characters, then the user pressed a key or clicked");
}

#[test]
#[ignore = "needs a desktop"]
fn keys_never_go_to_an_app_that_comes_forward() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    let editor = desktop.launch(App::Mousepad);
    let call =
        operator.begin("macos-use_type_and_traverse", json!({"element": "Notes", "text": long_text()}));
    typed(desktop);
    desktop.xdotool(&["windowactivate", &editor.id.to_string()]);
    assert_has(&operator.finish(&call).error(), "stopped part way: typed ");
    // The window manager can switch in the instant between our check and our send, but only once.
    let strayed = operator.ok("read_text", json!({"pid": editor.pid}));
    let total: usize = strayed.lines().next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(total <= 64, "{strayed}");
}

#[test]
#[ignore = "needs a desktop"]
fn a_key_reaches_an_app_in_the_background_and_no_other() {
    let Stage { operator, desktop, window, .. } = &Stage::with(App::Galculator, "sqrt");
    let editor = desktop.launch(App::Mousepad);
    assert_has(
        &operator.ok("type_and_traverse", json!({"pid": window.pid, "text": "6*7", "pressKey": "return"})),
        "\"42\"",
    );
    assert_has(&operator.ok("read_text", json!({"pid": editor.pid})), "of 0\n");
}

#[test]
#[ignore = "needs a desktop"]
fn any_text_arrives_under_another_layout() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    for layout in ["fr", "ru"] {
        process::output(desktop.command("setxkbmap").arg(layout));
        let text = format!("{layout}: qwerty AZ 1234 @#ñÉ Жук 😀");
        let result = operator.ok("set_value_and_traverse", json!({"element": "Notes", "value": text}));
        assert_has(&result, &format!("-> \"{text}\""));
    }
}

#[test]
#[ignore = "needs a desktop"]
fn pointer_actions_work_and_the_pointer_goes_back() {
    let Stage { operator, desktop, tree, .. } = &Stage::with_traps();
    desktop.xdotool(&["mousemove", "1270", "890"]);
    let is_home = || desktop.xdotool(&["getmouselocation"]).starts_with("x:1270 y:890");
    assert_has(
        &operator.ok("click_and_traverse", json!({"element": "Double me", "doubleClick": true})),
        "Doubled",
    );
    assert!(is_home());
    assert_has(&operator.ok("hover_and_traverse", json!({"element": "Hover here"})), "Hovered");
    assert!(!is_home());
    // A page that stalls for the length of a drag misses it.
    let drag = json!({"from": {"ref": ref_of(tree, "Card")}, "to": {"element": "Tray"}});
    let mut results = Vec::new();
    let has_dropped = (0..3).any(|_| {
        results.push(operator.call("drag_and_traverse", drag.clone()).text);
        !operator.call("wait_for", json!({"text": "Dropped"})).is_error
    });
    assert!(has_dropped, "{results:#?}");
    assert!(is_home());
    assert_has(&operator.ok("scroll_and_traverse", json!({"deltaY": 15})), "changed: scrolled 15 lines down");
    operator.ok("wait_for", json!({"text": "Paragraph"}));
    assert!(is_home());
}

#[test]
#[ignore = "needs a desktop"]
fn a_tooltip_is_reported_and_does_not_swallow_a_click() {
    let desktop = Desktop::start();
    desktop.xdotool(&["mousemove", "1270", "890"]);
    let window = desktop.launch(App::Galculator);
    let Stage { operator, tree, .. } = &Stage::on(desktop, window, "sqrt");
    let show_tooltip = |element: &str| {
        rig::wait_until("the tooltip", || {
            operator.ok("hover_and_traverse", json!({"element": "AC"}));
            operator.ok("hover_and_traverse", json!({"element": element})).contains("a tooltip appeared")
        });
    };
    // This one hangs over the window's edge, and is no part of the window.
    show_tooltip("sqrt");
    let [x, y] = ["x:", "y:"].map(|axis| {
        let line = tree.lines().find(|line| line.contains("\"sqrt\"")).unwrap();
        line.split(' ').find_map(|word| word.strip_prefix(axis)?.parse::<i32>().ok()).unwrap()
    });
    assert_has(&operator.refused("click_and_traverse", json!({"x": x + 45, "y": y + 45})), "no window at");

    show_tooltip("MS");
    let click = json!({"element": "9", "modifierFlags": ["shift"]});
    assert_has(&operator.ok("click_and_traverse", click), "\"0\" -> \"9\"");
}
