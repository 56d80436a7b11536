//! The window server's part in input: which app an event reaches, and as what.

use std::time::Instant;

use crate::devices::*;
use crate::happening::Cue;
use crate::keyboard;
use crate::mac::Mac;
use crate::ui::{Message, Stroke};
use crate::value::Token;

impl Mac {
    pub(crate) fn post(&mut self, event: &Event) {
        self.seen.events_posted += 1;
        let Some(flags) = event.flags else {
            return self.heap.fault("an event was posted without its flags set");
        };
        if !self.trust.works() {
            return;
        }
        if self.locked {
            return self.heap.fault("input was posted to the lock screen");
        }
        self.devices.count(event.kind);
        self.devices.user_muted_until = Some(Instant::now() + event.mutes_user_for);
        match event.kind {
            KEY_DOWN => self.key_down(event, flags),
            FLAGS_CHANGED
                if MODIFIER_KEYS.iter().any(|&(code, flag)| code == event.code && flags & flag != 0) =>
            {
                self.devices.keys_down.insert(event.code);
            }
            KEY_UP | FLAGS_CHANGED => drop(self.devices.keys_down.remove(&event.code)),
            _ => self.pointer_event(event),
        }
        self.settle();
        match event.kind {
            KEY_DOWN => self.cue(Cue::KeyPosted),
            LEFT_DRAGGED => self.cue(Cue::Dragged),
            _ => {}
        }
    }

    fn key_down(&mut self, event: &Event, flags: u64) {
        self.devices.keys_down.insert(event.code);
        let stroke = match event.code {
            // The rest of a long payload is lost, and so is all of one that starts a line.
            _ if event.text.first() == Some(&u16::from(b'\n')) => return,
            _ if !event.text.is_empty() => Stroke::Text(event.text.iter().copied().take(20).collect()),
            code if flags & COMMAND != 0 => {
                let Some(key) = self.layout.ascii_capable().character(code, false) else { return };
                Stroke::Shortcut(format!("cmd+{}{key}", if flags & SHIFT == 0 { "" } else { "shift+" }))
            }
            keyboard::RETURN => Stroke::Return { shift: flags & SHIFT != 0 },
            code @ (keyboard::TAB
            | keyboard::BACKSPACE
            | keyboard::ESCAPE
            | keyboard::LEFT
            | keyboard::RIGHT) => Stroke::Key(code),
            code => {
                let Some(character) = self.layout.character(code, flags & SHIFT != 0) else { return };
                Stroke::Text(character.to_string().encode_utf16().collect())
            }
        };
        // An open menu takes the keys, whoever's it is.
        let receiver =
            self.apps.iter().find(|app| app.ui.has_open_menu()).map(|app| app.ui.pid).or(self.front());
        if let Some(app) = receiver.and_then(|pid| self.app(pid)).filter(|app| !app.frozen) {
            app.ui.strike(stroke);
        }
    }

    fn pointer_event(&mut self, event: &Event) {
        let target = self.hit_test(event.location, None);
        let devices = &mut self.devices;
        devices.pointer = event.location;
        let (pressed, dragged) = (devices.pressed, devices.dragged);
        match event.kind {
            LEFT_DOWN | RIGHT_DOWN => {
                devices.buttons_down.insert(event.kind);
                (devices.pressed, devices.dragged) = (target, false);
            }
            LEFT_UP | RIGHT_UP => drop(devices.buttons_down.remove(&(event.kind - 1))),
            LEFT_DRAGGED => devices.dragged = true,
            _ => {}
        }
        let Some(Token { app, view, .. }) = target else { return };
        if event.kind == LEFT_DOWN && self.app(app).is_some_and(|app| !app.program.is_agent) {
            self.activate(app);
        }
        if let Some(app) = self.app(app).filter(|_| event.kind == LEFT_UP && dragged) {
            let place = format!("{}/{}", app.program.name, app.ui.nearest_tag(view));
            self.seen.drops.push(place);
        }
        let Some(app) = self.app(app).filter(|app| !app.frozen) else { return };
        let ui = &mut app.ui;
        match (event.kind, pressed.filter(|pressed| pressed.app == ui.pid)) {
            (LEFT_DOWN, _) => ui.mouse_down(view),
            (LEFT_UP, Some(pressed)) if pressed.view == view && event.clicks > 0 => {
                ui.click(view, event.clicks)
            }
            (LEFT_UP, Some(pressed)) if dragged => {
                ui.tell(Message::Dropped { what: pressed.view, onto: view })
            }
            (RIGHT_DOWN, _) => ui.tell(Message::ContextMenu(view)),
            (MOVED, _) => ui.tell(Message::Hovered(view)),
            (SCROLL, _) => ui.tell(Message::Scrolled { lines_down: -event.pixels_up / PIXELS_PER_LINE }),
            _ => {}
        }
    }
}
