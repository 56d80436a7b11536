//! A small AppKit: an app's views, and what all apps do alike.

mod accessibility;
mod controls;
mod view;

use std::collections::BTreeMap;
use std::ops::Index;
use std::time::Duration;

pub(crate) use controls::Stroke;
pub(crate) use view::*;

use crate::value::{Frame, Pid, Token, Value};
pub(crate) use crate::value::{Id, ROOT};

/// What an app's own code is told.
pub(crate) enum Message {
    /// The view's tag, and the view.
    Pressed(&'static str, Id),
    DoubleClicked(Id),
    /// Return, in a field or composer with this tag.
    Submitted(&'static str, Id),
    Edited(Id),
    /// Keys that no view took.
    Typed(String),
    Shortcut(String),
    ContextMenu(Id),
    Hovered(Id),
    Dropped {
        what: Id,
        onto: Id,
    },
    Scrolled {
        lines_down: i32,
    },
    Reveal(Id),
    /// By `open`, perhaps with a document.
    Opened(Option<String>),
    /// An assistive program has asked for the tree.
    Woken,
    Timer(&'static str),
}

pub(crate) struct Ui {
    pub(crate) pid: Pid,
    react: fn(&mut Ui, Message),
    /// The attribute that makes it build its web tree.
    woken_by: &'static str,
    views: BTreeMap<Id, View>,
    next: Id,
    open_menu: Option<Id>,
    pub(crate) is_front: bool,
    pub(crate) has_quit: bool,
    pub(crate) pasting_into: Option<Id>,
    pub(crate) notifications: Vec<&'static str>,
    pub(crate) timers: Vec<(Duration, &'static str)>,
    pub(crate) handled: Vec<String>,
}

impl Index<Id> for Ui {
    type Output = View;

    fn index(&self, id: Id) -> &View {
        &self.views[&id]
    }
}

impl Ui {
    pub(crate) fn new(pid: Pid, name: &str, woken_by: &'static str, react: fn(&mut Ui, Message)) -> Self {
        Self {
            pid,
            react,
            woken_by,
            pasting_into: None,
            views: [(ROOT, titled("AXApplication", name))].into(),
            next: ROOT + 1,
            open_menu: None,
            is_front: false,
            has_quit: false,
            notifications: Vec::new(),
            timers: Vec::new(),
            handled: Vec::new(),
        }
    }

    pub(crate) fn tell(&mut self, message: Message) {
        if let Message::Pressed(tag, _) | Message::Submitted(tag, _) = message {
            self.handled.push(tag.into());
        }
        (self.react)(self, message);
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = (Id, &View)> {
        self.views.iter().map(|(id, view)| (*id, view))
    }

    pub(crate) fn exists(&self, id: Id) -> bool {
        self.views.contains_key(&id)
    }

    pub(crate) fn edit(&mut self, id: Id) -> &mut View {
        self.views.get_mut(&id).expect("the view exists")
    }

    pub(crate) fn add(&mut self, parent: Id, mut view: View) -> Id {
        let (id, parts, is_window) = (self.next, std::mem::take(&mut view.parts), view.role == "AXWindow");
        self.next += 1;
        self.views.insert(id, View { parent: Some(parent), ..view });
        self.edit(parent).children.push(id);
        parts.into_iter().for_each(|part| _ = self.add(id, part));
        if is_window {
            self.raise(id);
        }
        self.notify("AXCreated");
        id
    }

    pub(crate) fn remove(&mut self, id: Id) {
        self[id].children.clone().into_iter().for_each(|child| self.remove(child));
        if let Some(parent) = self.views.remove(&id).and_then(|view| view.parent) {
            self.edit(parent).children.retain(|child| *child != id);
        }
        self.open_menu.take_if(|menu| *menu == id);
        self.notify("AXUIElementDestroyed");
    }

    pub(crate) fn set(&mut self, id: Id, name: &'static str, value: impl Into<Value>) {
        self.edit(id).attributes.insert(name, value.into());
        match name {
            "AXValue" => self.notify("AXValueChanged"),
            "AXTitle" => self.notify("AXTitleChanged"),
            "AXMinimized" => self.notify("AXWindowMiniaturized"),
            // As on a Mac, the rest, such as being enabled, change in silence.
            _ => {}
        }
    }

    /// Sets the value of the first view with this tag.
    pub(crate) fn show(&mut self, tag: &str, value: impl Into<Value>) {
        if let Some(id) = self.find(ROOT, tag) {
            self.set(id, "AXValue", value);
        }
    }

    /// The value of the first view with this tag.
    pub(crate) fn shown(&self, tag: &str) -> String {
        self.find(ROOT, tag).map(|id| self[id].text("AXValue")).unwrap_or_default()
    }

    pub(crate) fn find(&self, within: Id, tag: &str) -> Option<Id> {
        self.descendant(within, &|view| view.tag == tag)
    }

    fn descendant(&self, id: Id, wanted: &impl Fn(&View) -> bool) -> Option<Id> {
        let below = || self[id].children.iter().find_map(|&child| self.descendant(child, wanted));
        wanted(&self[id]).then_some(id).or_else(below)
    }

    /// The view itself, then its parent, and so on.
    fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The nearest view with this role, at or above `id`.
    pub(crate) fn enclosing(&self, id: Id, role: &str) -> Option<Id> {
        self.lineage(id).find(|&id| self[id].role == role)
    }

    pub(crate) fn nearest_tag(&self, id: Id) -> &'static str {
        self.lineage(id).map(|id| self[id].tag).find(|tag| !tag.is_empty()).unwrap_or_default()
    }

    /// In screen points. A closed menu and its items have none.
    pub(crate) fn frame(&self, id: Id) -> Frame {
        if self.enclosing(id, "AXMenu").is_some_and(|menu| self.open_menu != Some(menu)) {
            return Frame::default();
        }
        let offset = |axis: fn(Frame) -> i32| self.lineage(id).map(|id| axis(self[id].frame)).sum();
        Frame { x: offset(|frame| frame.x), y: offset(|frame| frame.y), ..self[id].frame }
    }

    pub(crate) fn token(&self, view: Id) -> Token {
        Token {
            app: self.pid,
            view,
            owner: self.lineage(view).find_map(|id| self[id].served_by).unwrap_or(self.pid),
        }
    }

    /// What the window server has a window for, from front to back.
    pub(crate) fn surfaces(&self) -> Vec<Id> {
        let has_window =
            |id: &Id| self[*id].role != "AXMenu" && (self.is_front || self[*id].tag != "menu bar");
        self.open_menu.into_iter().chain(self[ROOT].children.iter().copied().filter(has_window)).collect()
    }

    pub(crate) fn hit_test(&self, id: Id, point: [f64; 2]) -> Id {
        let child = self[id].children.iter().rev().find(|&&child| self.frame(child).contains(point));
        child.map_or(id, |&child| self.hit_test(child, point))
    }

    pub(crate) fn main_window(&self) -> Option<Id> {
        self[ROOT].children.iter().copied().find(|&id| self[id].role == "AXWindow" && self[id].is_on_screen())
    }

    /// The main window's innermost sheet, or the window itself.
    pub(crate) fn key_window(&self) -> Option<Id> {
        let sheet_of =
            |id: &Id| self[*id].children.iter().copied().find(|&child| self[child].role == "AXSheet");
        std::iter::successors(self.main_window(), sheet_of).last()
    }

    fn focused(&self) -> Option<Id> {
        self[self.key_window()?].responder.filter(|&id| self.exists(id))
    }

    /// A field's text is selected as it gains the focus; a text area keeps its caret.
    pub(crate) fn focus(&mut self, id: Id) {
        let Some(window) = self.enclosing(id, "AXSheet").or(self.enclosing(id, "AXWindow")) else { return };
        if self.edit(window).responder.replace(id) != Some(id) && self[id].role == "AXTextField" {
            self.select_all(id);
        }
        self.notify("AXFocusedUIElementChanged");
    }

    fn raise(&mut self, window: Id) {
        self.edit(ROOT).children.sort_by_key(|&id| id != window);
        self.notify("AXFocusedWindowChanged");
    }

    fn notify(&mut self, name: &'static str) {
        if !self.notifications.contains(&name) {
            self.notifications.push(name);
        }
    }
}
