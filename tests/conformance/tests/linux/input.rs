use std::time::Instant;

use conformance::{Subject, deadline, strike, type_text};
use desktop::backend::{Action, Backend, Input, Key, Modifiers, States};
use rig::{App, process, wait_until};

use crate::chromium::CONTROLS;
use crate::{Stage, backend_for};

/// Far more different characters than there are spare keys.
fn mixed_text(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let scripts = ['!'..='~', '!'..='~', 'À'..='ž', 'Α'..='Ρ', 'А'..='я', '一'..='龥', '😀'..='🙏'];
    let mut character = || {
        let script = scripts[random.usize(..scripts.len())].clone();
        random.char(script)
    };
    (0..length).map(|_| character()).collect()
}

fn keyboard(stage: &Stage) -> String {
    let display = stage.desktop.env("DISPLAY").expect("a desktop has a display");
    process::output(stage.desktop.command("xkbcomp").arg(display).arg("-"))
}

fn replace_text(stage: &Stage, subject: &mut Subject, text: &str) {
    strike(&stage.backend, Modifiers::COMMAND, Key::Char('a'));
    type_text(&stage.backend, text);
    subject.showing(text);
}

#[test]
#[ignore = "needs a desktop"]
fn any_text_arrives_in_every_toolkit() {
    let stage = Stage::new();
    for (seed, app) in (1..).zip([App::Mousepad, App::Featherpad, App::Gtk4Factory]) {
        replace_text(&stage, &mut stage.launch(app), &mixed_text(seed, 200));
    }
    let mut browser = stage.connect(&stage.desktop.browse(CONTROLS));
    let line = browser.named("TextField", "Line");
    browser.perform(&line, Action::Focus);
    wait_until("the focus", || browser.read(&line).states.contains(States::FOCUSED));
    replace_text(&stage, &mut browser, &mixed_text(0, 200));
    // Selecting all needs a letter that this layout lacks.
    process::output(stage.desktop.command("setxkbmap").arg("ru"));
    replace_text(&stage, &mut browser, "Привет, world");
}

#[test]
#[ignore = "needs a desktop"]
fn any_layout_types_the_same_and_is_left_as_it_was() {
    let stage = Stage::new();
    let mut editor = stage.launch(App::Mousepad);
    for (seed, layout) in (10..).zip(["fr", "de", "ru", "ru,us"]) {
        process::output(stage.desktop.command("setxkbmap").arg(layout));
        let before = keyboard(&stage);
        replace_text(&stage, &mut editor, &mixed_text(seed, 80));
        assert!(keyboard(&stage) == before, "{layout} was changed");
    }
}

#[test]
#[ignore = "needs a desktop"]
fn keys_that_a_killed_process_had_borrowed_are_taken_back() {
    let stage = Stage::new();
    let (mut editor, before) = (stage.launch(App::Mousepad), keyboard(&stage));
    let text: String = ('一'..).take(100).collect();
    let typed = backend_for(&stage.desktop).input().type_some(&text, deadline()).unwrap();
    editor.showing(&text[..typed]);
    assert!(keyboard(&stage) != before);
    replace_text(&stage, &mut editor, "Жук");
    assert!(keyboard(&stage) == before);
}

#[test]
#[ignore = "needs a desktop"]
fn caps_lock_changes_no_text_and_stays_on() {
    let stage = Stage::new();
    let mut editor = stage.launch(App::Mousepad);
    stage.desktop.xdotool(&["key", "Caps_Lock"]);
    replace_text(&stage, &mut editor, "aBéÉ");
    stage.desktop.xdotool(&["key", "a"]);
    editor.showing("aBéÉA");
}

#[test]
#[ignore = "needs a desktop"]
fn the_users_input_counts_and_ours_does_not() {
    let stage = Stage::new();
    let (mut editor, input) = (stage.launch(App::Mousepad), stage.backend.input());
    let area = editor.editor();
    editor.click(&stage.backend, &area);
    input.send(&[Input::Wheel { x: 0, y: 3 }]).unwrap();
    type_text(&stage.backend, "aA語");
    stage.desktop.xdotool(&["key", "a", "click", "1"]);
    wait_until("the user's presses", || input.user_activity().unwrap().presses >= 2);
    assert_eq!(input.user_activity().unwrap().presses, 2);

    let before = Instant::now();
    stage.desktop.xdotool(&["mousemove_relative", "5", "5"]);
    wait_until("the user's move", || input.user_activity().unwrap().idle < before.elapsed());
}
