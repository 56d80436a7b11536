//! Each task starts on an app that is already showing, and is checked from outside the product.

use rig::{Desktop, Window, wait_until};
use serde_json::json;

use crate::{Operator, ref_of, step};

pub const COMPOSER_PAGE: &str = include_str!("../fixtures/composer.html");

const LETTER: &str = "Crème brûlée à Zürich, ÉÑ\n日本語のテキストと中文\nEmoji 😀🎉 and the end";

/// What the app puts on the clipboard when the user copies.
fn copied(desktop: &Desktop, window: &Window, keys: &[&str], expected: &str) {
    desktop.xdotool(&["windowactivate", "--sync", &window.id.to_string()]);
    wait_until(&format!("the app to copy {expected}"), || {
        desktop.xdotool(&[&["key"], keys].concat());
        desktop.paste().trim() == expected
    });
}

/// `times` is what the calculator calls its multiplication key.
pub fn multiply(desktop: &Desktop, operator: &Operator, calculator: &Window, times: &str) {
    let (a, b) = (fastrand::u32(1000..10_000), fastrand::u32(10..100));
    let tree = operator.ok("refresh_traversal", json!({"pid": calculator.pid}));
    let keys = format!("{a}{times}{b}=");
    let click = |key| step("click_and_traverse", json!({"ref": ref_of(&tree, &format!("] \"{key}\" x:"))}));
    let result = operator.ok("batch", json!({"steps": keys.chars().map(click).collect::<Vec<_>>()}));
    let product = (a * b).to_string();
    assert!(result.contains(&format!("-> \"{product}\"")), "{a} x {b} is {product}:\n{result}");
    let keys: &[&str] = if times == "*" { &["ctrl+c"] } else { &["ctrl+a", "ctrl+c"] };
    copied(desktop, calculator, keys, &product);
}

pub fn write_and_save(desktop: &Desktop, operator: &Operator, editor: &Window) {
    let file = desktop.work().join(format!("letter é {}.txt", fastrand::u32(..)));
    let tree = operator.ok("refresh_traversal", json!({"pid": editor.pid}));
    operator.ok("type_and_traverse", json!({"ref": ref_of(&tree, "[TextArea]"), "text": LETTER}));
    operator.ok("menu_and_traverse", json!({"path": ["File", "Save As"]}));
    operator.ok("choose_file_and_traverse", json!({"path": file}));
    wait_until("the saved file", || {
        std::fs::read_to_string(&file).is_ok_and(|saved| saved.trim_end() == LETTER)
    });
}

/// On [`rig::ORDER_PAGE`].
pub fn order_row_1900(desktop: &Desktop, operator: &Operator, browser: &Window) {
    operator.ok("refresh_traversal", json!({"pid": browser.pid}));
    let fill = |element, value| step("set_value_and_traverse", json!({"element": element, "value": value}));
    operator.ok(
        "batch",
        json!({"steps": [fill("Name", "Zoë"), fill("Country", "Norway"), fill("Agree", "true")]}),
    );
    operator.ok("click_and_traverse", json!({"element": "Pick 1900"}));
    let result = operator.ok("click_and_traverse", json!({"element": "Submit"}));
    assert!(result.contains("Sent Zoë|Norway|true|1900"), "{result}");
    desktop.window("Sent Zoë|Norway|true|1900");
}

/// On [`COMPOSER_PAGE`], where Return sends.
pub fn compose_and_attach(desktop: &Desktop, operator: &Operator, browser: &Window) {
    let file = desktop.write("work/report 1.txt", "figures");
    operator.ok("refresh_traversal", json!({"pid": browser.pid}));
    operator.ok("type_and_traverse", json!({"element": "Message", "text": "Dear Zoë,\nsee 東京 😀\nBye"}));
    operator.ok("click_and_traverse", json!({"element": "Attach"}));
    operator.ok("choose_file_and_traverse", json!({"path": file}));
    operator.ok("press_key_and_traverse", json!({"element": "Message", "keyName": "return"}));
    desktop.window("Sent 1: Dear Zoë,/see 東京 😀/Bye + report 1.txt of 7 bytes");
}

pub fn sum_in_cells(desktop: &Desktop, operator: &Operator, calc: &Window) {
    let (a, b) = (fastrand::u32(10..1000), fastrand::u32(10..1000));
    operator.ok("refresh_traversal", json!({"pid": calc.pid}));
    let enter = |cell, value: &str| step("set_value_and_traverse", json!({"element": cell, "value": value}));
    let steps = [enter("A1", &a.to_string()), enter("A2", &b.to_string()), enter("A3", "=A1*A2")];
    let result = operator.ok("batch", json!({"steps": steps}));
    let product = (a * b).to_string();
    assert!(result.contains(&format!("[Cell] \"A3\" value:\"{product}\"")), "{result}");
    desktop.xdotool(&["key", "Up"]);
    copied(desktop, calc, &["ctrl+c"], &product);
}
