//! One element of an app, and the parts that apps are built from.

use std::collections::BTreeMap;

use crate::value::{Frame, Id, Pid, Value};

#[derive(Default)]
pub(crate) struct View {
    pub(crate) role: &'static str,
    /// What its app calls it. A view with one reports its presses.
    pub(crate) tag: &'static str,
    /// Relative to its parent.
    pub(crate) frame: Frame,
    /// A name that does not start with `AX` is the app's private state.
    pub(crate) attributes: BTreeMap<&'static str, Value>,
    pub(crate) parent: Option<Id>,
    pub(crate) children: Vec<Id>,
    /// Its children, until it is added to an app.
    pub(super) parts: Vec<View>,
    /// Another process that serves it and all within it.
    pub(crate) served_by: Option<Pid>,
    /// For a window or sheet: the view that gets its keys.
    pub(super) responder: Option<Id>,
    pub(super) selection: std::ops::Range<usize>,
}

impl View {
    pub(crate) fn new(role: &'static str) -> Self {
        Self { role, ..Self::default() }
    }

    pub(crate) fn at(self, x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { frame: Frame::new(x, y, width, height), ..self }
    }

    pub(crate) fn tag(self, tag: &'static str) -> Self {
        Self { tag, ..self }
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.attributes.insert(name, value.into());
        self
    }

    pub(crate) fn holding(mut self, parts: impl IntoIterator<Item = View>) -> Self {
        self.parts.extend(parts);
        self
    }

    pub(crate) fn text(&self, name: &str) -> String {
        self.attributes.get(name).map(Value::text).unwrap_or_default()
    }

    pub(crate) fn number(&self, name: &str) -> f64 {
        self.text(name).parse().unwrap_or_default()
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.attributes.get(name) == Some(&Value::Flag(true))
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.role, "AXTextField" | "AXTextArea")
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.text("AXSubrole") == "AXSecureTextField"
    }

    pub(crate) fn is_on_screen(&self) -> bool {
        !self.is("AXMinimized") && !self.is("elsewhere") && !self.is("closed")
    }

    /// The window server's level for a surface.
    pub(crate) fn layer(&self) -> i32 {
        match self.role {
            "AXWindow" if !self.is("above menu bar") => 0,
            "AXList" => 20,
            "AXMenuBar" => 25,
            _ => 101,
        }
    }
}

pub(crate) fn titled(role: &'static str, title: impl Into<Value>) -> View {
    View::new(role).with("AXTitle", title)
}

pub(crate) fn label(text: impl Into<Value>) -> View {
    View::new("AXStaticText").with("AXValue", text)
}

pub(crate) fn button(title: &str, tag: &'static str) -> View {
    titled("AXButton", title).tag(tag)
}

pub(crate) fn check_box(title: &str, tag: &'static str) -> View {
    titled("AXCheckBox", title).with("AXValue", 0).tag(tag)
}

pub(crate) fn field(description: &str, tag: &'static str, text: &str) -> View {
    View::new("AXTextField").with("AXDescription", description).with("AXValue", text).tag(tag)
}

pub(crate) fn window(title: impl Into<Value>) -> View {
    let buttons = [("AXCloseButton", "close"), ("AXMinimizeButton", "minimize")].into_iter().zip([8, 28]);
    titled("AXWindow", title).with("AXSubrole", "AXStandardWindow").with("AXMinimized", false).holding(
        buttons.map(|((subrole, tag), x)| {
            View::new("AXButton").with("AXSubrole", subrole).tag(tag).at(x, 6, 14, 16)
        }),
    )
}

pub(crate) fn item(title: &str, tag: &'static str) -> View {
    titled("AXMenuItem", title).tag(tag)
}

/// Its items are laid out from top to bottom.
pub(crate) fn menu(items: impl IntoIterator<Item = View>) -> View {
    let items: Vec<_> = items.into_iter().zip(0..).map(|(item, row)| item.at(0, row * 22, 180, 22)).collect();
    View::new("AXMenu").at(0, 24, 180, items.len() as i32 * 22).holding(items)
}

pub(crate) fn menu_bar(menus: impl IntoIterator<Item = (&'static str, View)>) -> View {
    let items = menus.into_iter().zip(0..);
    let items = items.map(|((title, menu), index)| {
        titled("AXMenuBarItem", title).at(40 + index * 80, 0, 80, 24).holding([menu])
    });
    View::new("AXMenuBar").tag("menu bar").at(0, 0, 1000, 24).holding(items)
}

/// Stacks views in a column, below a window's title bar.
pub(crate) fn column(views: impl IntoIterator<Item = View>) -> impl Iterator<Item = View> {
    views.into_iter().zip(0..).map(|(view, row)| view.at(20, 36 + row * 32, 220, 24))
}
