//! An app's side of the accessibility protocol.

use super::{Id, Message, ROOT, Ui};
use crate::value::{Token, Value};

impl Ui {
    pub(crate) fn attribute(&self, id: Id, name: &str) -> Option<Value> {
        let view = &self[id];
        let element = |id: Option<Id>| id.map(|id| Value::Element(self.token(id)));
        let list = |ids: &mut dyn Iterator<Item = Id>| {
            Some(Value::List(ids.filter_map(|id| element(Some(id))).collect()))
        };
        // Windows on other Spaces, and closed ones, are known only to the window server.
        let children = || {
            view.children.iter().copied().filter(|&id| !self[id].is("elsewhere") && !self[id].is("closed"))
        };
        let with_role = |role| children().filter(move |&id| self[id].role == role);
        match (name, view.role) {
            ("AXRole", role) => Some(role.into()),
            ("AXParent", _) => element(view.parent),
            ("AXChildren" | "AXRows", "AXTable") if view.attributes.contains_key("rows") => {
                list(&mut with_role("AXRow")).map(|loaded| self.with_unloaded_rows(id, loaded))
            }
            ("AXRows" | "AXVisibleRows", "AXTable") => list(&mut with_role("AXRow")),
            ("AXChildren", _) | ("AXVisibleChildren", "AXList") => list(&mut children()),
            ("AXWindows", "AXApplication") => list(&mut with_role("AXWindow")),
            ("AXFocusedWindow", "AXApplication") => element(self.key_window()),
            ("AXMenuBar", "AXApplication") => element(self.find(ROOT, "menu bar")),
            ("AXExtrasMenuBar", "AXApplication") => element(self.find(ROOT, "status bar")),
            ("AXFrontmost", "AXApplication") => Some(self.is_front.into()),
            ("AXPosition", _) => Some(Value::Point(self.frame(id).origin())),
            ("AXSize", _) => Some(Value::Size(self.frame(id).size())),
            ("AXEnabled", _) => Some(self.is_enabled(id).into()),
            ("AXFocused", _) => Some((self.focused() == Some(id)).into()),
            ("AXMain", "AXWindow") => Some((self.main_window() == Some(id)).into()),
            ("AXCloseButton", "AXWindow") => element(self.find(id, "close")),
            ("AXCancelButton", "AXSheet") => element(self.find(id, "cancel")),
            ("AXTitleUIElement", _) if view.attributes.contains_key("label") => {
                element(self.find(view.parent?, &view.text("label")))
            }
            ("AXNumberOfCharacters", _) if view.is_text() => Some((self.units(id).len() as i32).into()),
            ("AXDOMClassList", _) if self.is_web(id) => Some(Value::List(vec![view.text("class").into()])),
            _ => view.attributes.get(name).filter(|_| name.starts_with("AX")).cloned(),
        }
    }

    /// A table counts its rows without building them.
    pub(crate) fn count(&self, id: Id, name: &str) -> Option<usize> {
        if matches!(name, "AXChildren" | "AXRows") && self[id].attributes.contains_key("rows") {
            return Some(self[id].number("rows") as usize);
        }
        let Value::List(items) = self.attribute(id, name)? else { return None };
        Some(items.len())
    }

    /// The rows that are off screen are elements too, but not ones that can be read.
    fn with_unloaded_rows(&self, table: Id, loaded: Value) -> Value {
        let Value::List(mut rows) = loaded else { return loaded };
        let unloaded = (rows.len()..self[table].number("rows") as usize).map(|row| usize::MAX - row);
        rows.extend(unloaded.map(|view| Value::Element(Token { view, ..self.token(table) })));
        Value::List(rows)
    }

    fn is_web(&self, id: Id) -> bool {
        self.enclosing(id, "AXWebArea").is_some()
    }

    pub(crate) fn actions(&self, id: Id) -> Vec<&'static str> {
        let actions = [
            ("AXPress", self.is_pressable(id)),
            ("AXShowMenu", self[id].role == "AXTextArea"),
            ("AXRaise", self[id].role == "AXWindow"),
            ("AXScrollToVisible", self.is_web(id)),
        ];
        actions.into_iter().filter_map(|(action, listed)| listed.then_some(action)).collect()
    }

    /// Whether the action is one that the view lists.
    pub(crate) fn perform(&mut self, id: Id, action: &str) -> bool {
        let listed = self.actions(id).contains(&action);
        match action {
            _ if !listed => {}
            "AXPress" => self.press(id),
            "AXShowMenu" => self.tell(Message::ContextMenu(id)),
            "AXRaise" => self.raise(id),
            _ => self.tell(Message::Reveal(id)),
        }
        listed
    }

    pub(crate) fn is_settable(&self, id: Id, name: &str) -> bool {
        let view = &self[id];
        match name {
            "AXFocused" | "AXValue" => view.is_text() || view.role == "AXSlider",
            // A field has an editor only while it has the focus.
            "AXSelectedText" | "AXSelectedTextRange" => {
                view.role == "AXTextArea" || (view.is_text() && self.focused() == Some(id))
            }
            "AXSelected" => view.role == "AXRow",
            "AXPosition" | "AXSize" | "AXMinimized" | "AXMain" => view.role == "AXWindow",
            "AXManualAccessibility" => id == ROOT && self.woken_by == name,
            "AXEnhancedUserInterface" | "AXFrontmost" => id == ROOT,
            _ => false,
        }
    }

    pub(crate) fn set_attribute(&mut self, id: Id, name: &str, value: Value) {
        match (name, value) {
            ("AXFocused", Value::Flag(true)) => self.focus(id),
            ("AXMain", Value::Flag(true)) => self.raise(id),
            ("AXMinimized", value) => self.set(id, "AXMinimized", value),
            ("AXSelected", Value::Flag(selected)) => self.select(id, selected),
            (switch, Value::Flag(on)) if switch == self.woken_by => {
                self.set(ROOT, self.woken_by, on);
                self.tell(Message::Woken);
            }
            // The window would start to animate, and stop short.
            ("AXPosition" | "AXSize", _) if self[ROOT].is("AXEnhancedUserInterface") => {}
            // Web content accepts the text and drops it.
            ("AXSelectedText", Value::Text(units)) if !self.is_web(id) => self.insert(id, &units),
            ("AXSelectedTextRange", Value::Range([start, length])) => {
                self.edit(id).selection = start as usize..(start + length) as usize;
            }
            ("AXValue", Value::Number(number)) => {
                self.set(id, "AXValue", Value::Number(number.clamp(0.0, 100.0)));
                self.tell(Message::Pressed(self[id].tag, id));
            }
            // It reads back correctly, but the app's own code never hears of it.
            ("AXValue", text) => self.set(id, "AXValue", text),
            ("AXPosition", Value::Point([x, y])) => {
                let frame = &mut self.edit(id).frame;
                (frame.x, frame.y) = (x as i32, y as i32);
            }
            ("AXSize", Value::Size([width, height])) => {
                let frame = &mut self.edit(id).frame;
                (frame.width, frame.height) = (width as i32, height as i32);
            }
            _ => {}
        }
    }
}
