use std::borrow::Cow;

use super::{Handle, Pid, Rect};

/// A back end cuts `Node::value` here, and sets `States::VALUE_CUT`.
pub const MAX_VALUE_CHARS: usize = 1_000_000;

/// One element, as read at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// macOS's role without `AX`, on every platform: `Window`, `Sheet`, `Popover`, `Group`, `Button`,
    /// `CheckBox`, `RadioButton`, `PopUpButton`, `ComboBox`, `TextField`, `TextArea`, `StaticText`,
    /// `Link`, `Slider`, `Incrementor`, `MenuBar`, `MenuBarItem`, `Menu`, `MenuItem`, `ScrollArea`,
    /// `ScrollBar`, `WebArea`, `Table`, `Outline`, `List`, `Row`, `Column`, `Cell`, `TabGroup`,
    /// `Toolbar`, `Image`, `Heading`, `Splitter` and so on. A terminal pane is `Terminal`.
    pub role: Cow<'static, str>,
    /// What a person would call it: a title, a label's text, a cell's address in a spreadsheet.
    pub name: String,
    /// A tooltip or placeholder, which stands in for a missing name.
    pub hint: String,
    /// Text content, a number or a list's chosen option. Never read from a `SECURE` field.
    pub value: Option<String>,
    pub states: States,
    /// In screen points; `None` where the app gives no usable frame.
    pub frame: Option<Rect>,
    /// The element that the app declares as this one's label.
    pub label: Option<Handle>,
    pub children: Vec<Handle>,
    /// How many more children, or rows of a table or grid, were left out of `children`.
    pub omitted: usize,
    /// The process behind it, where that is not the app itself, as with a sandboxed file panel.
    pub foreign_owner: Option<Pid>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct States: u32 {
        const DISABLED = 1;
        const FOCUSED = 1 << 1;
        const SELECTED = 1 << 2;
        /// Also a toggle button that is down.
        const CHECKED = 1 << 3;
        const MIXED = 1 << 4;
        const EXPANDED = 1 << 5;
        const COLLAPSED = 1 << 6;
        /// It takes typed text.
        const EDITABLE = 1 << 7;
        const SECURE = 1 << 8;
        /// The app says that neither it nor anything in it is on screen.
        const HIDDEN = 1 << 9;
        const VALUE_CUT = 1 << 10;
        /// The window that has its app's keys.
        const ACTIVE = 1 << 11;
        /// A window that serves another: a dialog, an alert or a panel.
        const DIALOG = 1 << 12;
        const MODAL = 1 << 13;
        const MINIMIZED = 1 << 14;
        /// The app declares it an open or save dialog.
        const FILE_DIALOG = 1 << 15;
        /// A surface that comes and goes: the holder of a context menu, a list or a tooltip.
        const POPUP = 1 << 16;
        /// Its content is still loading.
        const BUSY = 1 << 17;
        /// A dialog that the window manager has yet to place, or to give the keys.
        const ARRIVING = 1 << 18;
    }
}
