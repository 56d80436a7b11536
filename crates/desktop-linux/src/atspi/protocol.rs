//! The numbers and names of the protocol that we use.

use serde::Deserialize;
use zbus::Type;

pub(super) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(super) const ACTION: &str = "org.a11y.atspi.Action";
pub(super) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(super) const COLLECTION: &str = "org.a11y.atspi.Collection";
pub(super) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(super) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(super) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(super) const TABLE: &str = "org.a11y.atspi.Table";
pub(super) const TEXT: &str = "org.a11y.atspi.Text";
pub(super) const VALUE: &str = "org.a11y.atspi.Value";

pub(super) const SCREEN_COORDINATES: u32 = 0;
pub(super) const LABELLED_BY: u32 = 2;
pub(super) const SCROLL_ANYWHERE: u32 = 6;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Interfaces: u8 {
        const ACTION = 1;
        const EDITABLE_TEXT = 1 << 1;
        const SELECTION = 1 << 2;
        const TABLE = 1 << 3;
        const TEXT = 1 << 4;
        const VALUE = 1 << 5;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct State: u64 {
        const BUSY = 1 << 3;
        const CHECKED = 1 << 4;
        const DEFUNCT = 1 << 6;
        const EDITABLE = 1 << 7;
        const ENABLED = 1 << 8;
        const EXPANDABLE = 1 << 9;
        const EXPANDED = 1 << 10;
        const FOCUSABLE = 1 << 11;
        const FOCUSED = 1 << 12;
        const MODAL = 1 << 16;
        const MULTI_LINE = 1 << 17;
        const PRESSED = 1 << 20;
        const SELECTABLE = 1 << 22;
        const SELECTED = 1 << 23;
        const SENSITIVE = 1 << 24;
        const SHOWING = 1 << 25;
        const VISIBLE = 1 << 30;
        const MANAGES_DESCENDANTS = 1 << 31;
        const INDETERMINATE = 1 << 32;
        const READ_ONLY = 1 << 43;
    }
}

impl Interfaces {
    pub(super) fn named(names: &[String]) -> Self {
        let known = [ACTION, EDITABLE_TEXT, SELECTION, TABLE, TEXT, VALUE].into_iter().zip(Self::all());
        known.filter(|(name, _)| names.iter().any(|offered| offered == name)).map(|(_, flag)| flag).collect()
    }
}

impl State {
    pub(super) fn from_words(words: &[u32]) -> Self {
        Self::from_bits_truncate(words.iter().take(2).rfold(0, |high, &low| high << 32 | u64::from(low)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Type)]
pub(super) struct Role(u32);

macro_rules! roles {
    ($($name:ident = $number:literal),* $(,)?) => {
        impl Role {
            $(pub(super) const $name: Self = Self($number);)*
        }
    };
}

roles! {
    ACCELERATOR_LABEL = 1, ALERT = 2, ANIMATION = 3, CHECK_BOX = 7, CHECK_MENU_ITEM = 8, COLUMN_HEADER = 10,
    COMBO_BOX = 11, DATE_EDITOR = 12, DIAL = 15, DIALOG = 16, FILE_CHOOSER = 19, FILLER = 20, ICON = 26,
    IMAGE = 27, LABEL = 29, LIST = 31, LIST_ITEM = 32, MENU = 33, MENU_BAR = 34, MENU_ITEM = 35,
    PAGE_TAB = 37, PAGE_TAB_LIST = 38, PANEL = 39, PASSWORD_TEXT = 40, POPUP_MENU = 41, PROGRESS_BAR = 42,
    PUSH_BUTTON = 43, RADIO_BUTTON = 44, RADIO_MENU_ITEM = 45, ROOT_PANE = 46, ROW_HEADER = 47,
    SCROLL_BAR = 48, SCROLL_PANE = 49, SEPARATOR = 50, SLIDER = 51, SPIN_BUTTON = 52, TABLE = 55,
    TABLE_CELL = 56, TABLE_COLUMN_HEADER = 57, TABLE_ROW_HEADER = 58, TERMINAL = 60, TEXT = 61,
    TOGGLE_BUTTON = 62, TOOL_BAR = 63, TOOL_TIP = 64, TREE = 65, TREE_TABLE = 66, PARAGRAPH = 73, ENTRY = 79,
    HEADING = 83, LINK = 88, TABLE_ROW = 90, TREE_ITEM = 91, DOCUMENT_WEB = 95, LIST_BOX = 98,
    LEVEL_BAR = 103, STATIC = 116, PUSH_BUTTON_MENU = 129, SWITCH = 130,
}
