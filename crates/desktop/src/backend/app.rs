use std::time::Instant;

use super::{Handle, Node, Point, Rect, Result};

/// One app's tree. The engine makes one call on it at a time.
pub trait AppAccess: Send {
    fn roots(&mut self, deadline: Instant) -> Result<Roots>;

    /// One fresh result for each handle, in order. Once the app fails to answer, the remaining
    /// handles fail at once. Memory may supply only what cannot change, or what a fresh read shows has not.
    fn read(&mut self, handles: &[Handle], scope: Scope, deadline: Instant) -> Vec<Result<Node>>;

    /// Every element of the app in one go, off-screen ones too, where that is safe and far quicker
    /// than reading them. With `None` the engine walks instead.
    fn index(&mut self, deadline: Instant) -> Result<Option<Vec<Entry>>>;

    /// `None` for one of the `Roots`.
    fn parent(&mut self, handle: &Handle, deadline: Instant) -> Result<Option<Handle>>;

    /// The innermost element that a web page has on top at a point.
    fn element_at(&mut self, page: &Handle, point: Point, deadline: Instant) -> Result<Option<Handle>>;

    fn abilities(&mut self, handle: &Handle, deadline: Instant) -> Result<Abilities>;

    /// `Ok` means that the action was sent, once, whatever the app replied; an error means that it
    /// was not. An app that withholds its reply delays neither this call nor later reads.
    fn perform(&mut self, handle: &Handle, action: &Action, deadline: Instant) -> Result<()>;
}

/// Where an app's tree starts.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// Windows, dialogs, open menus and whatever else hangs from the app, such as the Dock's list.
    pub surfaces: Vec<Handle>,
    /// Where this is `None`, the engine looks for `States::ACTIVE`.
    pub focused_window: Option<Handle>,
    /// A menu bar that is not part of any window.
    pub menu_bar: Option<Handle>,
    /// The container of the app's status items.
    pub status_bar: Option<Handle>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Only what may lie within this part of the screen matters. A big container gives just the
    /// children there and counts the rest; a `HIDDEN` node needs nothing but that state.
    Visible(Rect),
    /// Hidden nodes are read in full, and containers give every child that is safe to ask for.
    Everything,
}

/// A line of `AppAccess::index`.
#[derive(Clone, Debug)]
pub struct Entry {
    pub handle: Handle,
    pub parent: Option<Handle>,
    pub role: std::borrow::Cow<'static, str>,
    pub name: String,
}

bitflags::bitflags! {
    /// The actions that work on an element, in a way that the app's own handlers notice.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Abilities: u16 {
        const PRESS = 1;
        /// `Press` exists but is slow, lossy or not what a click does, so a real click is better.
        const PREFERS_POINTER = 1 << 1;
        const SHOW_MENU = 1 << 2;
        const FOCUS = 1 << 3;
        const SCROLL_INTO_VIEW = 1 << 4;
        const SELECT = 1 << 5;
        const SET_NUMBER = 1 << 6;
        const SET_TEXT = 1 << 7;
        const INSERT_TEXT = 1 << 8;
        const CHOOSE = 1 << 9;
        /// No action: a read of this web page makes it report at once where its elements now are.
        const PROMPT_PAGE = 1 << 10;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Press,
    ShowMenu,
    Focus,
    ScrollIntoView,
    Select(bool),
    SetNumber(f64),
    SetText(String),
    /// At the caret, in place of any selection, leaving the caret after it, as typing does.
    InsertText(String),
    /// On an option of a pop-up list: makes it the list's value without opening the list.
    Choose,
    /// On a window, like those below: restores it if minimised, raises it and asks for the keys.
    Raise,
    /// Puts the top left corner of the window's `Node::frame` here.
    Move(Point),
    Resize {
        width: i32,
        height: i32,
    },
    Minimize,
    Close,
}
