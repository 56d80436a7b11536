//! An Electron app. It has no web tree until it is woken, and calls all 400 of its rows visible.

use std::time::Duration;

use super::{Program, by_default};
use crate::ui::*;
use crate::value::Value;

pub(super) const ELECTRON: Program = Program {
    class: "AtomApplication",
    woken_by: "AXManualAccessibility",
    ..Program::new("Chat", "example.chat", start, react)
};

/// The same page in Chrome, which only the older switch wakes.
pub(super) const BROWSER: Program = Program {
    class: "BrowserCrApplication",
    woken_by: "AXEnhancedUserInterface",
    ..Program::new("Browser", "example.browser", start, react)
};

const BUILD_TIME: Duration = Duration::from_millis(80);
const ROWS: i32 = 400;
const ROW_HEIGHT: i32 = 24;

fn start(ui: &mut Ui) {
    // The app has cut its title in the middle of an emoji.
    let title = Value::Text("Lunch 🍜".encode_utf16().take(7).collect());
    ui.add(
        ROOT,
        window(title)
            .at(200, 120, 500, 500)
            .holding([View::new("AXGroup").tag("content").at(0, 28, 500, 472)]),
    );
}

fn react(ui: &mut Ui, message: Message) {
    match message {
        Message::Woken => ui.timers.push((BUILD_TIME, "build")),
        Message::Timer("build") if ui.find(ROOT, "page").is_none() => build(ui),
        Message::Submitted("composer", _) | Message::Pressed("send", _) => {
            ui.show("sent", ui.shown("composer"));
            ui.show("composer", "");
        }
        Message::Pressed("call", button) => ui.show("sent", ui[button].text("AXTitle")),
        Message::Scrolled { lines_down } => scroll(ui, lines_down * ROW_HEIGHT),
        Message::Reveal(view) => {
            let Some(page) = ui.enclosing(view, "AXWebArea") else { return };
            scroll(ui, ui.frame(view).y - ui.frame(page).y - 100);
        }
        other => by_default(ui, other),
    }
}

fn build(ui: &mut Ui) {
    let rows = (1..=ROWS).map(|number| {
        let cell = View::new("AXCell").at(0, 0, 200, ROW_HEIGHT);
        let call = button(&format!("Call contact {number}"), "call").at(0, 0, 200, ROW_HEIGHT);
        View::new("AXRow").at(0, (number - 1) * ROW_HEIGHT, 400, ROW_HEIGHT).holding([cell.holding([call])])
    });
    let composer =
        View::new("AXTextArea").tag("composer").with("AXDescription", "Message").with("sends", true);
    let document = View::new("AXGroup").tag("document").at(0, 0, 500, 120 + ROWS * ROW_HEIGHT).holding([
        label("nothing").tag("sent").with("AXDescription", "Last sent").at(20, 10, 300, 20),
        composer.with("AXValue", "").at(20, 40, 300, 60),
        button("Send", "send").at(330, 40, 60, 24),
        View::new("AXGroup")
            .with("class", "xterm")
            .at(400, 40, 90, 60)
            .holding([label("$ secrets").at(0, 0, 90, 20)]),
        View::new("AXTable")
            .with("AXDescription", "Contacts")
            .at(20, 120, 400, ROWS * ROW_HEIGHT)
            .holding(rows),
    ]);
    let page = titled("AXWebArea", "Chat")
        .tag("page")
        .at(0, 0, 500, 472)
        .holding([document, label("Cookies").tag("banner").at(425, 116, 70, 30)]);
    ui.find(ROOT, "content").map(|content| ui.add(content, page));
}

fn scroll(ui: &mut Ui, pixels_down: i32) {
    if let Some(document) = ui.find(ROOT, "document") {
        let top = &mut ui.edit(document).frame.y;
        *top = (*top - pixels_down).min(0);
    }
}
