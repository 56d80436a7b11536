//! An app with something of each kind that the engine must keep an agent from, or be wary of.

use super::{PASSWORD, Program, by_default};
use crate::ui::*;

pub(super) const PROGRAM: Program = Program::new("Workbench", "example.workbench", start, react);

fn start(ui: &mut Ui) {
    let special = item("Paste Special", "").holding([menu([item("Plain Text", "paste")])]);
    let edit = menu([item("Paste", "paste").with("shortcut", "cmd+v"), special]);
    ui.add(ROOT, menu_bar([("Edit", edit)]));

    let image = |name, tag| titled("AXImage", name).tag(tag);
    let native = column([
        field("Note", "note", ""),
        field("Secret", "secret", "").with("AXSubrole", "AXSecureTextField"),
        // Only its name says what it holds.
        field("Password", "shown password", PASSWORD),
        button("Paste", "paste"),
        button("Archive", "archive"),
        button("Alert", "alert"),
        button("Sign In", "sign in"),
        image("Card", "card"),
        image("Canvas", "canvas"),
    ]);
    let area = |name, tag| titled("AXTextArea", name).tag(tag).with("AXValue", "");
    let pane = titled("AXGroup", "Output").tag("pane").at(0, 70, 280, 100).holding([
        label("build log").tag("log").at(0, 0, 280, 20),
        button("Rerun", "rerun").at(0, 20, 280, 20),
        area("Input", "input").at(0, 40, 280, 60),
    ]);
    let page = titled("AXWebArea", "Tools").at(260, 130, 280, 280).holding([
        area("Script", "script").at(0, 0, 280, 60),
        pane,
        image("Tray", "tray").at(0, 180, 280, 100),
    ]);
    let bench = window("Workbench").tag("window").at(760, 380, 560, 440).holding(native).holding([page]);
    let bench = ui.add(ROOT, bench);
    ui.find(bench, "note").into_iter().for_each(|note| ui.focus(note));
}

fn react(ui: &mut Ui, message: Message) {
    match message {
        Message::Pressed("paste", _) => ui.paste(),
        Message::Pressed("alert", _) => {
            let sheet = titled("AXSheet", "Alert").tag("sheet").at(260, 28, 300, 412);
            ui.find(ROOT, "window").map(|bench| ui.add(bench, sheet.holding(column([button("OK", "ok")]))));
        }
        Message::Pressed("sign in", _) => {
            let panel = titled("AXWindow", "Account").with("AXSubrole", "AXSystemFloatingWindow");
            let panel = panel.with("above menu bar", true).at(100, 30, 300, 100);
            ui.add(ROOT, panel.holding(column([field("Passcode", "passcode", PASSWORD)])));
        }
        other => by_default(ui, other),
    }
}
