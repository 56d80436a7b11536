//! A browser's own controls, and the form fields that it draws itself.

use serde_json::json;

use crate::{Stage, assert_has, assert_starts};

fn booking() -> Stage {
    Stage::with_page(include_str!("../../fixtures/booking.html"), "Terms")
}

#[test]
#[ignore = "needs a desktop"]
fn dates_and_times_are_set_and_read() {
    let Stage { operator, desktop, .. } = &booking();
    let set = |element: &str, value: &str| {
        operator.call("set_value_and_traverse", json!({"element": element, "value": value}))
    };
    for (field, value) in
        [("Arrival", "2027-01-31"), ("Arrival", "2027-02-01"), ("Lunch", "00:05"), ("Expiry", "2028-02")]
    {
        assert_starts(&set(field, value).ok(), "changed: ");
        desktop.window(&format!("Has {value}"));
    }
    assert_has(&set("Month Arrival", "12").ok(), "value:\"02\" -> \"12\"");
    assert_has(&set("Arrival", "03/04/2027").error(), "in the form 2030-12-31");
    assert_has(&set("Booked", "2021-01-01").error(), "did not take that value");
    assert_has(&operator.ok("read_text", json!({})), "\"Arrival 12/01/2027\"");
}

#[test]
#[ignore = "needs a desktop"]
fn a_field_is_meant_and_not_its_label() {
    let Stage { operator, desktop, .. } = &booking();
    let chosen = operator.ok("set_value_and_traverse", json!({"element": "Country", "value": "österreich"}));
    assert!(!chosen.contains("[Menu]"), "the list was left open:\n{chosen}");
    desktop.window("Has Österreich");
    operator.ok("set_value_and_traverse", json!({"element": "Extras", "value": "Parking"}));
    desktop.window("Has Parking");
    let refusal = operator.refused("type_and_traverse", json!({"element": "Reference", "text": "x"}));
    assert_has(&refusal, "[TextField] \"Reference\" is disabled");

    operator.ok("click_and_traverse", json!({"element": "Terms"}));
    operator.ok("wait_for", json!({"text": "Agree"}));
    assert_has(
        &operator.refused("click_and_traverse", json!({"element": "Extras"})),
        "\"Small print\" is open",
    );
}

#[test]
#[ignore = "needs a desktop"]
fn the_address_bar_takes_the_keys_from_the_page() {
    let Stage { operator, desktop, .. } = &booking();
    operator.ok("click_and_traverse", json!({"element": "Secret"}));
    operator.ok("press_key_and_traverse", json!({"keyName": "cmd+l"}));
    let typed = operator.ok("type_and_traverse", json!({"text": "about"}));
    assert_has(typed.lines().next().unwrap(), "[TextField] \"Address and search bar\"");

    let page = desktop.write("next.html", "<title>Arrived</title>");
    operator.ok("set_value_and_traverse", json!({"element": "Address and search bar", "value": page}));
    operator.ok("press_key_and_traverse", json!({"keyName": "return"}));
    desktop.window("Arrived");
}

#[test]
#[ignore = "needs a desktop"]
fn a_hidden_toggle_shows_where_its_label_is() {
    let Stage { operator, desktop, tree, .. } = &booking();
    assert!(!tree.contains("[CheckBox] \"Late\""), "that one is only scrolled away:\n{tree}");
    assert_has(&operator.ok("click_and_traverse", json!({"element": "News"})), "\"News\" now checked");
    desktop.window("Has news");
    operator.ok("set_value_and_traverse", json!({"element": "Sea view", "value": "true"}));
    desktop.window("Has sea");
}

#[test]
#[ignore = "needs a desktop"]
fn a_click_turns_to_another_tab() {
    let Stage { operator, desktop, .. } = &booking();
    operator.ok("press_key_and_traverse", json!({"keyName": "cmd+t"}));
    desktop.window("New Tab");
    operator.ok("click_and_traverse", json!({"element": "Booking", "role": "RadioButton"}));
    desktop.window("Booking");
}

#[test]
#[ignore = "needs a desktop"]
fn a_click_lands_on_its_target_and_not_on_what_covers_it() {
    let Stage { operator, desktop, .. } =
        &Stage::with_page(include_str!("../../fixtures/overlays.html"), "Shop");
    // Reached from below, the middle comes to rest under the header.
    for (element, id) in [("End", "end"), ("Middle", "middle"), ("No thanks", "above")] {
        operator.ok("click_and_traverse", json!({"element": element}));
        desktop.window(&format!("Hit {id}"));
    }
    assert_has(
        &operator.refused("click_and_traverse", json!({"element": "Small print"})),
        "\"Buy now\"; close that",
    );
}

#[test]
#[ignore = "needs a desktop"]
fn a_list_that_the_page_draws_takes_a_choice() {
    let page = r#"<title>Fruit</title>
        <div role=combobox aria-label=Fruit id=fruit tabindex=0 onclick="fruits.hidden = false">Apple</div>
        <ul role=listbox id=fruits hidden onclick="fruit.textContent = event.target.textContent; this.hidden = true">
        <li role=option>Apple<li role=option>Pear</ul>"#;
    let Stage { operator, .. } = &Stage::with_page(page, "Apple");
    let chosen =
        operator.ok("set_value_and_traverse", json!({"element": "Fruit", "role": "PopUp", "value": "Pear"}));
    assert_starts(&chosen, "changed: chose \"Pear\"");
}

#[test]
#[ignore = "needs a desktop"]
fn a_slow_file_dialog_is_confirmed_and_none_of_its_keys_reach_the_page() {
    let page = r#"<title>Files</title><input id="file" type="file" hidden>
        <button onclick="file.click()">Attach</button><p id="note"></p>
        <script>
          file.onchange = () => note.textContent += `[${file.files[0].name}]`;
          onkeydown = ({ key }) => key === "Alt" || (note.textContent += `[${key}]`);
        </script>"#;
    let Stage { operator, desktop, window, .. } = &Stage::with_page(page, "Attach");
    let mut expected = String::new();
    for name in ["a", "b", "c", "d"] {
        let file = desktop.write(format!("work/{name}"), "");
        operator.ok("click_and_traverse", json!({"element": "Attach"}));
        desktop.window("Open File");
        let client: &rig::McpClient = operator;
        let choose = || client.tool("macos-use_choose_file_and_traverse", json!({"path": file}));
        let mut starved = String::new();
        rig::process::starving(window.pid, 40, || starved = choose().text);
        // Other load on top of this can outlast the call, which must then say so.
        if ["still open", "not answering"].iter().any(|excuse| starved.contains(excuse)) {
            choose();
        } else {
            assert_starts(&starved, "changed: entered");
        }
        expected += &format!("[{name}]");
        assert_has(&operator.tree_with(window.pid, &format!("[{name}]")), &format!("\"{expected}\""));
    }
}
