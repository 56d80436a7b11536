use conformance::{deadline, strike};
use desktop::backend::{Backend, Clipboard, Key, Modifiers};
use rig::{App, wait_for, wait_until};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ConnectionExt as _, CreateWindowAux, WindowClass};
use x11rb::{CURRENT_TIME, NONE};

use crate::{Stage, display};

#[test]
#[ignore = "needs a desktop"]
fn large_text_passes_through_the_clipboard_both_ways() {
    let stage = Stage::new();
    let mut editor = stage.launch(App::Mousepad);
    let text = "a line of some length, with é\n".repeat(12_000);
    stage.backend.set_clipboard(&Clipboard { text: Some(text.clone()), ..Clipboard::default() }).unwrap();
    strike(&stage.backend, Modifiers::COMMAND, Key::Char('v'));
    editor.showing(&text);

    let version = stage.backend.clipboard_version();
    for key in ['a', 'c'] {
        strike(&stage.backend, Modifiers::COMMAND, Key::Char(key));
    }
    wait_until("the copy", || stage.backend.clipboard_version() != version);
    assert!(stage.backend.clipboard(deadline()).unwrap().text == Some(text));
}

#[test]
#[ignore = "needs a desktop"]
fn a_paste_just_before_the_clipboard_changes_hands_is_answered() {
    let stage = Stage::new();
    let (x11, root) = display(&stage.desktop);
    let [clipboard, utf8] = ["CLIPBOARD", "UTF8_STRING"]
        .map(|name| x11.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom);
    let window = x11.generate_id().unwrap();
    x11.create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &CreateWindowAux::new())
        .unwrap();
    for round in 0..50 {
        stage
            .backend
            .set_clipboard(&Clipboard { text: Some("ours".into()), ..Clipboard::default() })
            .unwrap();
        x11.convert_selection(window, clipboard, utf8, utf8, CURRENT_TIME).unwrap();
        x11.set_selection_owner(NONE, clipboard, CURRENT_TIME).unwrap().check().unwrap();
        let answer = wait_for(&format!("the answer to paste {round}"), || x11.poll_for_event().unwrap());
        assert!(matches!(answer, Event::SelectionNotify(it) if it.property == utf8), "{answer:?}");
    }
}
