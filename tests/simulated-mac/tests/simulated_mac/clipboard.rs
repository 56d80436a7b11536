//! The clipboard is the user's, and may hold a password.

use serde_json::json;
use simulated_mac::{Change, Cue, Happening, Mac, PASSWORD};

use crate::{assert_has, on_bench};

const TEXT: &str = "public.utf8-plain-text";

fn flavor(kind: &str, text: &str) -> (String, String) {
    (kind.into(), text.into())
}

fn copy_password() -> Happening {
    Happening::Copy(vec![vec![flavor(TEXT, PASSWORD), flavor("org.nspasteboard.ConcealedType", "")]])
}

#[test]
fn the_clipboard_is_put_back_whole_and_a_secret_is_not_returned() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(copy_password());
    let refusal = agent.error("clipboard", json!({}));
    assert!(refusal.contains("marked as secret") && !refusal.contains(PASSWORD), "{refusal}");

    let files = ["a", "b"].map(|name| vec![flavor("public.file-url", name), flavor(TEXT, name)]);
    mac.apply(Happening::Copy(files.to_vec()));
    agent.ok("clipboard", json!({"text": "東京"}));
    assert_eq!(mac.report().clipboard, [[flavor(TEXT, "東京")]]);
    assert_has(&agent.ok("clipboard", json!({})), &["東京"]);
    assert_eq!(agent.finish().clipboard, files);
}

#[test]
fn a_password_is_not_put_back() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(copy_password());
    assert_has(&agent.ok("clipboard", json!({"text": "ours"})), &["the password that it held is gone"]);
    assert_eq!(agent.finish().clipboard, [[]; 0]);
}

#[test]
fn what_the_user_has_copied_since_stays_on_the_clipboard() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.ok("clipboard", json!({"text": "ours"}));
    let theirs = vec![vec![flavor(TEXT, "theirs")]];
    mac.apply(Happening::Copy(theirs.clone()));
    assert_eq!(agent.finish().clipboard, theirs);
}

#[test]
fn what_the_user_copies_while_the_clipboard_is_being_saved_is_not_lost() {
    let mac = Mac::new();
    let agent = mac.connect();
    let theirs = vec![vec![flavor(TEXT, "theirs")]];
    mac.apply(Happening::Copy(vec![vec![flavor(TEXT, "older")]]));
    mac.at(Cue::FlavorsListed, [Happening::Copy(theirs.clone())]);
    assert_has(&agent.error("clipboard", json!({"text": "ours"})), &["refused", "try again"]);
    assert_eq!(agent.finish().clipboard, theirs);
}

#[test]
fn reading_the_clipboard_makes_no_app_write_a_promised_file() {
    let mac = Mac::new();
    let agent = mac.connect();
    let promise = flavor("com.apple.pasteboard.promised-file-url", "");
    mac.apply(Happening::Copy(vec![vec![promise, flavor(TEXT, "photo.jpg")]]));
    assert_has(&agent.ok("clipboard", json!({})), &["photo.jpg"]);
    assert_eq!(agent.finish().faults, [""; 0]);
}

#[test]
fn a_concealed_password_is_pasted_into_a_password_field_alone() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Workbench");
    let ways = [
        ("press_key_and_traverse", json!({"keyName": "cmd+v"})),
        ("press_key_and_traverse", json!({"keyName": "cmd+09"})),
        ("menu_and_traverse", json!({"path": ["Edit", "Paste"]})),
        ("click_and_traverse", json!({"element": "Paste"})),
        ("press_ax_and_traverse", json!({"element": "Paste"})),
        ("click_and_traverse", json!({"x": 890, "y": 524})),
        ("menu_and_traverse", json!({"path": ["Edit", "Paste Special", "Plain Text"]})),
    ];
    mac.apply(Happening::Copy(vec![vec![flavor(TEXT, "x")]]));
    for (tool, arguments) in &ways {
        agent.ok(tool, arguments.clone());
    }
    mac.apply(copy_password());
    for (tool, arguments) in &ways {
        assert_has(&agent.error(tool, arguments.clone()), &["refused", "holds a password"]);
    }
    assert_eq!(mac.value("Workbench/note"), "x".repeat(ways.len()));

    mac.apply(on_bench("secret", Change::Focus));
    for (tool, arguments) in [&ways[0], &ways[2]] {
        assert!(!agent.ok(tool, arguments.clone()).contains(PASSWORD));
    }
    assert_eq!(agent.finish().values["Workbench/secret"], PASSWORD.repeat(2));
}

#[test]
fn a_password_that_the_user_copies_while_we_wait_for_them_is_not_pasted() {
    for (tool, arguments) in [
        ("press_key_and_traverse", json!({"keyName": "cmd+v"})),
        ("click_and_traverse", json!({"x": 890, "y": 524})),
    ] {
        let mac = Mac::new();
        let agent = mac.connect();
        agent.open("Workbench");
        mac.at(Cue::UserChecked, [Happening::UserPresses, copy_password()]);
        assert_has(&agent.error(tool, arguments), &["refused", "holds a password"]);
        assert_eq!(agent.finish().events_posted, 0);
    }
}
