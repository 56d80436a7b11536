use std::sync::Arc;

use desktop::backend::{Error, Handle, Result};
use serde::Deserialize;
use zbus::{OwnedObjectPath, Type};

use crate::dbus::Target;

/// The bus name and path of an accessible object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Type)]
pub(super) struct Object(Arc<(String, OwnedObjectPath)>);

impl Object {
    pub(super) fn target(&self) -> Target<'_> {
        Target { name: &self.0.0, path: self.0.1.as_str() }
    }

    /// The number that ends the path of each of ATK's objects but the root.
    pub(super) fn number(&self) -> Option<u32> {
        self.target().path.rsplit('/').next()?.parse().ok()
    }

    /// `None` for the protocol's null reference.
    pub(super) fn existing(self) -> Option<Self> {
        let Target { name, path } = self.target();
        (!name.is_empty() && path != "/org/a11y/atspi/null").then_some(self)
    }
}

/// What a `Handle` holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Object(Object),
    /// Known by its place, because a spreadsheet makes a new object each time that it is asked.
    Cell(Cell),
    /// An X11 window with no tree.
    Blind(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub sheet: Object,
    pub row: i32,
    pub column: i32,
}

impl Element {
    pub(super) fn of(handle: &Handle) -> Result<&Self> {
        handle.get().ok_or(Error::Gone)
    }
}

impl From<Object> for Handle {
    fn from(object: Object) -> Self {
        Self::new(Element::Object(object))
    }
}
