//! The tools that no task exercises.

use desktop_tests::{Operator, ref_of};
use rig::{App, Desktop};
use serde_json::json;

use crate::{Stage, assert_has, assert_starts};

#[test]
#[ignore = "needs a desktop"]
fn opening_starts_an_app_once_and_hands_it_documents() {
    let desktop = Desktop::start();
    let operator = Operator::start(&desktop);
    let first = operator.ok("open_application_and_traverse", json!({"identifier": "galculator"}));
    assert_has(&first, "\"sqrt\"");
    assert_has(&first, "earlier refs are void");
    let again = operator.ok("open_application_and_traverse", json!({"identifier": "Galculator"}));
    assert_eq!(ref_of(&first, "\"7\""), ref_of(&again, "\"7\""));
    assert_eq!(desktop.windows().len(), 1);

    for (name, content) in [("-a b.txt", "first é"), ("other.txt", "second")] {
        let document = desktop.write(name, content);
        let tree = operator
            .ok("open_application_and_traverse", json!({"identifier": "mousepad", "document": document}));
        assert_has(&tree, &format!("value:\"{content}\""));
    }
    assert_has(&operator.ok("list_apps", json!({})), "display 1: 1280x900");
}

#[test]
#[ignore = "needs a desktop"]
fn values_are_set_so_that_the_page_notices() {
    let Stage { operator, desktop, .. } = &Stage::with_traps();
    let set = |element: &str, value: &str| {
        operator.call("set_value_and_traverse", json!({"element": element, "value": value}))
    };
    assert_starts(&set("Volume", "7").ok(), "changed: ");
    desktop.window("Volume 7");
    assert_has(&set("Volume", "70").error(), "but it now reads");
    assert_has(&set("Size", "Huge").error(), "it offers \"Small\", \"Large\"");
    assert_starts(&set("Size", "large").ok(), "changed: chose \"Large\"");
    desktop.window("Size Large");
    assert_starts(&set("Size", "Large").ok(), "unchanged: ");
    set("Notes", "one\ntwo").ok();
    desktop.window("Typed 7");
    set("Notes", "").ok();
    desktop.window("Typed 0");
}

#[test]
#[ignore = "needs a desktop"]
fn native_controls_show_their_new_state() {
    let Stage { operator, tree, .. } = &Stage::with(App::Gtk3Factory, "checkbutton");
    let is_clear = |line: &&str| line.contains("[CheckBox] \"checkbutton\" x:");
    let check_box = ref_of(tree.lines().find(is_clear).unwrap(), "");
    assert_has(
        &operator.ok("set_value_and_traverse", json!({"ref": check_box, "value": "true"})),
        "now checked",
    );
    assert_has(&operator.ok("press_ax_and_traverse", json!({"ref": check_box})), "now unchecked");
    let list = ref_of(tree, "value:\"Left\"");
    assert_has(
        &operator.ok("set_value_and_traverse", json!({"ref": list, "value": "Right"})),
        "\"Left\" -> \"Right\"",
    );
    assert_has(&operator.ok("set_selected_and_traverse", json!({"element": "Cimi"})), "now selected");
}

#[test]
#[ignore = "needs a desktop"]
fn off_screen_content_is_found_read_and_reached() {
    let Stage { operator, desktop, window, .. } = &Stage::with(App::Chromium, "Pick 1");
    let found = operator.ok("find_elements", json!({"query": "Item 1900"}));
    assert_has(&found, "[Row] \"1900 | Item 1900 | 300\" off screen");
    operator.ok("click_and_traverse", json!({"ref": ref_of(&found, "Pick 1900")}));
    desktop.window("Picked 1900");
    assert_has(&operator.ok("find_elements", json!({"query": "Item 19", "pid": window.pid})), "111 matches");
    operator.ok("set_value_and_traverse", json!({"element": "Name", "value": "Zoë"}));
    let page = operator.ok("read_text", json!({}));
    assert_has(&page, "Zoë");
    assert_has(&page, "\"300\\tItem 300\\t");

    let browser = desktop.browse(include_str!("../../fixtures/traps.html"));
    operator.tree_with(browser.pid, "Ready");
    let first = operator.ok("read_text", json!({}));
    assert_has(&first, "\n\"Paragraph 1 of the long story.\"\n");
    let offset: usize = first.rsplit_once("offset ").unwrap().1.trim_end_matches(')').parse().unwrap();
    assert!(
        operator.ok("read_text", json!({"offset": offset})).ends_with("\"Paragraph 600 of the long story.\"")
    );
}

#[test]
#[ignore = "needs a desktop"]
fn menus_are_listed_and_chosen_by_path() {
    for app in [App::Mousepad, App::Featherpad, App::Calc] {
        let Stage { operator, .. } = &Stage::with(app, "File");
        assert_has(&operator.ok("menu_and_traverse", json!({"path": []})), "\"Help\"");
        assert_has(&operator.ok("menu_and_traverse", json!({"path": ["edit"]})), "\"Undo\"");
        assert_has(&operator.refused("menu_and_traverse", json!({"path": ["File", "Explode"]})), "\"Save As");
        assert_has(&operator.refused("menu_and_traverse", json!({"path": ["Edit", "Undo"]})), "is disabled");
        assert_starts(&operator.ok("menu_and_traverse", json!({"path": ["File", "Save As"]})), "changed: ");
        assert_has(&operator.ok("wait_for", json!({"text": "Cancel"})), "found \"Cancel\"");
    }
}

#[test]
#[ignore = "needs a desktop"]
fn windows_are_moved_sized_minimized_and_closed() {
    let Stage { operator, desktop, window, tree } = &Stage::with(App::Mousepad, "File");
    let change = |mut arguments: serde_json::Value| {
        arguments["ref"] = ref_of(tree, "[Window]").into();
        operator.ok("window_and_traverse", arguments)
    };
    assert_has(&change(json!({"action": "move", "x": 40, "y": 60})), "at x:40 y:60");
    assert_has(&change(json!({"action": "resize", "width": 500, "height": 400})), "it is 500x400");
    operator.refused("window_and_traverse", json!({"action": "move", "x": 9000, "y": 0}));
    assert_has(&change(json!({"action": "minimize"})), "now minimized");
    assert_has(&operator.ok("list_apps", json!({})), "is minimized");
    assert_has(&change(json!({"action": "focus"})), "[TextArea]");
    assert_eq!(desktop.xdotool(&["getactivewindow"]).trim(), window.id.to_string());
    assert_starts(&change(json!({"action": "close"})), "changed: closed");
    rig::wait_until("the window to close", || desktop.windows().is_empty());
}

#[test]
#[ignore = "needs a desktop"]
fn an_app_with_no_tree_is_served_by_screenshots_and_coordinates() {
    let desktop = Desktop::start();
    let window = desktop.open(desktop.command("mousepad").env("NO_AT_BRIDGE", "1"), "Mousepad");
    let operator = Operator::start(&desktop);
    assert_has(
        &operator.ok("refresh_traversal", json!({"pid": window.pid})),
        "has no tree; capture_screenshot shows it",
    );
    let shot = operator.call("capture_screenshot", json!({}));
    assert_eq!(
        shot.raw["content"].as_array().unwrap().iter().filter(|part| part["mimeType"] == "image/png").count(),
        1
    );
    assert_has(&shot.ok(), "Pixel (px, py) is the screen point");
    operator.ok("click_and_traverse", json!({"x": 640, "y": 450, "text": "blind"}));
    desktop.window("*Untitled");
}

#[test]
#[ignore = "needs a desktop"]
fn a_gtk_list_has_a_line_for_each_row_and_its_last_row_can_be_reached() {
    let desktop = Desktop::start();
    let cells = (1..=200).flat_map(|row| [format!("name {row}"), format!("size {row}")]);
    let mut list = desktop.command("zenity");
    let window = desktop
        .open(list.args(["--list", "--title=Pick", "--column=Name", "--column=Size"]).args(cells), "Pick");
    let operator = Operator::start(&desktop);
    assert_has(&operator.tree_with(window.pid, "name 1"), "[Cell] \"name 1 | size 1\"");
    let result = operator.ok("click_and_traverse", json!({"element": "name 200"}));
    assert_has(&result, "\"name 200 | size 200\", which was selected");
    assert_has(&result, "\"name 200 | size 200\" selected");
}

#[test]
#[ignore = "needs a desktop"]
fn a_cell_off_screen_is_reached_by_its_address() {
    let Stage { operator, .. } = &Stage::with(App::Calc, "A1");
    let set = |cell: &str, value: &str| {
        operator.ok("set_value_and_traverse", json!({"element": cell, "value": value}))
    };
    assert_has(&set("ab4000", "007"), "\"AB4000\" to 3 characters; the app shows it in another form");
    // All the addresses on screen now start with this one.
    assert_has(&set("AB4", "5"), "\"AB4\" to 1 character\n");
    assert_has(&set("A1", "=AB4*AB4000"), "\"35\"");
    assert_has(&operator.ok("find_elements", json!({"query": "35"})), ": 1 match for");
    set("B1", "FY24");
    assert_has(
        &operator.refused("set_value_and_traverse", json!({"element": "FY24", "value": "1"})),
        "[Cell] \"B1\"",
    );
    assert_has(&set("$FY$24", "1"), "\"FY24\" to 1 character");
}

#[test]
#[ignore = "needs a desktop"]
fn a_gtk_combo_box_takes_text_and_an_expander_shows_its_contents() {
    let Stage { operator, tree, .. } = &Stage::with(App::Gtk3Factory, "checkbutton");
    let set =
        operator.ok("set_value_and_traverse", json!({"ref": ref_of(tree, "[ComboBox]"), "value": "Daisy"}));
    assert_has(&set, "-> \"Daisy\"");
    operator.ok("click_and_traverse", json!({"element": "Page 2"}));
    operator.ok("wait_for", json!({"text": "Add item"}));
    operator.ok("click_and_traverse", json!({"element": "Expander"}));
    operator.ok("wait_for", json!({"text": "Add item", "gone": true}));
}

#[test]
#[ignore = "needs a desktop"]
fn qt_lists_and_numbers_are_set() {
    let Stage { operator, .. } = &Stage::with(App::Featherpad, "File");
    let set = |element: &str, value: &str| {
        operator.ok("wait_for", json!({"text": element}));
        operator.ok("set_value_and_traverse", json!({"element": element, "value": value}))
    };
    operator.ok("menu_and_traverse", json!({"path": ["Options", "Preferences"]}));
    assert_has(&set("Tab position", "South"), "\"North\" -> \"South\"");
    operator.ok("click_and_traverse", json!({"element": "Text", "role": "RadioButton"}));
    assert_has(&set("Never highlight syntax for files >", "4"), "-> \"4 MiB\"");
}
