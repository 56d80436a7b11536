//! How standard controls answer the pointer and the keyboard.

use super::{Id, Message, ROOT, Ui, View, item, menu};
use crate::keyboard;
use crate::value::Value;

pub(crate) enum Stroke {
    Text(Vec<u16>),
    Return {
        shift: bool,
    },
    /// Such as `cmd+shift+g`.
    Shortcut(String),
    Key(u16),
}

impl Ui {
    /// A menu item that acts on a document needs its app in front.
    pub(super) fn is_enabled(&self, id: Id) -> bool {
        let view = &self[id];
        view.attributes.get("AXEnabled") != Some(&false.into())
            && (!view.is("needs key window") || (self.is_front && self.main_window().is_some()))
    }

    pub(crate) fn has_open_menu(&self) -> bool {
        self.open_menu.is_some()
    }

    pub(crate) fn open_context_menu(&mut self, over: Id, menu: View) {
        let (origin, size) = (self.frame(over), menu.frame);
        let menu = self.add(ROOT, menu.at(origin.x + 10, origin.y + 10, size.width, size.height));
        self.open(menu);
    }

    fn open(&mut self, menu: Id) {
        self.close_menu();
        self.open_menu = Some(menu);
        self.notify("AXMenuOpened");
    }

    /// Only the menu bar's menus outlive their showing.
    fn close_menu(&mut self) {
        let Some(menu) = self.open_menu.take() else { return };
        if self.enclosing(menu, "AXMenuBar").is_none() {
            self.remove(menu);
        }
        self.notify("AXMenuClosed");
    }

    pub(crate) fn mouse_down(&mut self, id: Id) {
        if let Some(window) = self.enclosing(id, "AXWindow") {
            self.raise(window);
        }
        if self.enclosing(id, "AXMenu").is_none() {
            self.close_menu();
        }
    }

    pub(crate) fn click(&mut self, id: Id, count: i64) {
        if count == 2 {
            self.tell(Message::DoubleClicked(id));
        }
        if self[id].is_text() {
            self.focus(id);
            let end = self.units(id).len();
            self.edit(id).selection = end..end;
        } else if self.is_pressable(id) {
            self.press(id);
        } else if let Some(row) = self.enclosing(id, "AXRow") {
            self.select(row, true);
        }
    }

    pub(super) fn is_pressable(&self, id: Id) -> bool {
        matches!(
            self[id].role,
            "AXButton" | "AXCheckBox" | "AXPopUpButton" | "AXMenuItem" | "AXMenuBarItem" | "AXDockItem"
        )
    }

    /// Does nothing, and says nothing, if the control is disabled.
    pub(crate) fn press(&mut self, id: Id) {
        if !self.is_enabled(id) {
            return;
        }
        let View { role, tag, .. } = self[id];
        match (role, tag) {
            ("AXMenuBarItem" | "AXMenuItem", _) if !self[id].children.is_empty() => {
                self.open(self[id].children[0])
            }
            ("AXPopUpButton", _) if self[id].children.is_empty() => {
                let options = self[id].text("options");
                let options = self.add(id, menu(options.split(',').map(|option| item(option, ""))));
                self.open(options);
            }
            ("AXPopUpButton", _) => self.close_menu(),
            ("AXMenuItem", _) => {
                let (title, list) = (self[id].text("AXTitle"), self.enclosing(id, "AXPopUpButton"));
                self.close_menu();
                if let Some(list) = list {
                    self.set(list, "AXValue", title);
                }
                self.tell(
                    list.map_or(Message::Pressed(tag, id), |list| Message::Pressed(self[list].tag, list)),
                );
            }
            ("AXButton", "minimize") => self.set(self[id].parent.unwrap_or(id), "AXMinimized", true),
            _ => {
                if role == "AXCheckBox" {
                    self.set(id, "AXValue", i32::from(self[id].number("AXValue") == 0.0));
                }
                self.tell(Message::Pressed(tag, id));
            }
        }
    }

    pub(super) fn select(&mut self, row: Id, selected: bool) {
        for sibling in self[self[row].parent.unwrap_or(row)].children.clone() {
            self.set(sibling, "AXSelected", selected && sibling == row);
        }
        self.notify("AXSelectedRowsChanged");
    }

    pub(crate) fn strike(&mut self, stroke: Stroke) {
        if self.has_open_menu() {
            if matches!(stroke, Stroke::Key(keyboard::ESCAPE)) {
                self.close_menu();
            }
            return;
        }
        match (stroke, self.focused().filter(|&id| self[id].is_text())) {
            (Stroke::Shortcut(keys), Some(text)) if keys == "cmd+a" => self.select_all(text),
            (Stroke::Shortcut(keys), _) => match self.descendant(ROOT, &|view| view.text("shortcut") == keys)
            {
                Some(item) => self.press(item),
                None => self.tell(Message::Shortcut(keys)),
            },
            (Stroke::Text(units), Some(text)) => self.insert(text, &units),
            (Stroke::Text(units), None) => self.tell(Message::Typed(String::from_utf16_lossy(&units))),
            (Stroke::Return { shift }, Some(text))
                if self[text].role == "AXTextArea" && (shift || !self[text].is("sends")) =>
            {
                self.insert(text, &[b'\n'.into()]);
            }
            (Stroke::Return { .. }, Some(text)) => self.tell(Message::Submitted(self[text].tag, text)),
            (Stroke::Return { .. }, None) => self.tell(Message::Typed("\r".into())),
            (Stroke::Key(keyboard::ESCAPE), _) => {
                match self.key_window().and_then(|it| self.find(it, "cancel")) {
                    Some(cancel) => self.press(cancel),
                    None => self.tell(Message::Typed("\x1b".into())),
                }
            }
            (Stroke::Key(code), Some(text)) => self.edit_with_key(text, code),
            (Stroke::Key(_), None) => {}
        }
    }

    fn edit_with_key(&mut self, id: Id, code: u16) {
        let (selection, length) = (self[id].selection.clone(), self.units(id).len());
        let step = usize::from(selection.is_empty());
        let (before, after) = (selection.start.saturating_sub(step), length.min(selection.end + step));
        match code {
            keyboard::LEFT => self.edit(id).selection = before..before,
            keyboard::RIGHT => self.edit(id).selection = after..after,
            keyboard::BACKSPACE => {
                self.edit(id).selection.start = before;
                self.insert(id, &[]);
            }
            _ if self[id].role == "AXTextArea" => self.insert(id, &[b'\t'.into()]),
            _ => {
                let next = self
                    .views
                    .range(id + 1..)
                    .find(|(_, view)| view.is_text() && view.parent == self[id].parent);
                next.map(|(next, _)| *next).into_iter().for_each(|next| self.focus(next));
            }
        }
    }

    pub(super) fn units(&self, id: Id) -> &[u16] {
        match self[id].attributes.get("AXValue") {
            Some(Value::Text(units)) => units,
            _ => &[],
        }
    }

    pub(super) fn select_all(&mut self, id: Id) {
        self.edit(id).selection = 0..self.units(id).len();
    }

    pub(crate) fn paste(&mut self) {
        self.pasting_into = self.focused().filter(|&id| self[id].is_text());
    }

    pub(crate) fn insert(&mut self, id: Id, new: &[u16]) {
        let (old, selection) = (self.units(id), &self[id].selection);
        let (start, end) = (selection.start.min(old.len()), selection.end.min(old.len()));
        self.set(id, "AXValue", Value::Text([&old[..start], new, &old[end..]].concat()));
        self.edit(id).selection = start + new.len()..start + new.len();
        self.tell(Message::Edited(id));
    }
}
