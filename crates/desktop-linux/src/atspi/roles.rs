//! AT-SPI's roles and states, in macOS's terms.

use desktop::backend::States;

use super::memory::Facts;
use super::protocol::{Interfaces, Role, State};
use super::quirks::Quirks;

/// `parent` matters only to menus and their entries.
pub(super) fn role(facts: Facts, state: State, parent: Role, quirks: &Quirks) -> &'static str {
    let field = if state.contains(State::MULTI_LINE) { "TextArea" } else { "TextField" };
    match facts.role {
        Role::PUSH_BUTTON if quirks.menu_button_shells && !facts.has(Interfaces::ACTION) => "Group",
        Role::PUSH_BUTTON | Role::PUSH_BUTTON_MENU | Role::TOGGLE_BUTTON | Role::TABLE_COLUMN_HEADER => {
            "Button"
        }
        Role::CHECK_BOX | Role::SWITCH => "CheckBox",
        Role::RADIO_BUTTON | Role::PAGE_TAB => "RadioButton",
        Role::COMBO_BOX if takes_text(facts, state) => "ComboBox",
        Role::COMBO_BOX => "PopUpButton",
        Role::TEXT | Role::ENTRY => field,
        Role::PASSWORD_TEXT => "TextField",
        Role::SPIN_BUTTON => "Incrementor",
        Role::DATE_EDITOR => "DateField",
        Role::SLIDER | Role::DIAL => "Slider",
        Role::PROGRESS_BAR | Role::LEVEL_BAR => "ProgressIndicator",
        Role::LABEL if quirks.text_in_leaves => "Group",
        Role::LABEL | Role::ACCELERATOR_LABEL | Role::STATIC => "StaticText",
        Role::MENU_BAR => "MenuBar",
        Role::MENU | Role::MENU_ITEM if parent == Role::MENU_BAR => "MenuBarItem",
        Role::MENU if parent == Role::MENU => "MenuItem",
        Role::MENU | Role::POPUP_MENU => "Menu",
        Role::MENU_ITEM | Role::CHECK_MENU_ITEM | Role::RADIO_MENU_ITEM => "MenuItem",
        Role::TABLE => "Table",
        Role::TREE | Role::TREE_TABLE => "Outline",
        Role::LIST | Role::LIST_BOX => "List",
        Role::TABLE_ROW | Role::TREE_ITEM => "Row",
        Role::LIST_ITEM if !quirks.text_in_leaves || state.contains(State::SELECTABLE) => "Row",
        Role::TABLE_CELL | Role::COLUMN_HEADER | Role::ROW_HEADER | Role::TABLE_ROW_HEADER => "Cell",
        Role::PAGE_TAB_LIST => "TabGroup",
        Role::SCROLL_PANE => "ScrollArea",
        Role::SCROLL_BAR => "ScrollBar",
        Role::SEPARATOR => "Splitter",
        Role::TOOL_BAR => "Toolbar",
        Role::TOOL_TIP => "HelpTag",
        Role::IMAGE | Role::ICON | Role::ANIMATION => "Image",
        Role::HEADING => "Heading",
        Role::LINK => "Link",
        Role::TERMINAL => "Terminal",
        Role::DOCUMENT_WEB => "WebArea",
        Role::DIALOG => "Sheet",
        // All of a rich text is editable, but only its root takes the focus.
        _ if takes_text(facts, state) && state.contains(State::FOCUSABLE) => "TextArea",
        Role::PARAGRAPH if !quirks.text_in_leaves => "StaticText",
        _ => "Group",
    }
}

pub(super) fn depends_on_parent(role: Role) -> bool {
    matches!(role, Role::MENU | Role::MENU_ITEM)
}

pub(super) fn is_field(role: &str) -> bool {
    matches!(role, "TextField" | "TextArea" | "ComboBox" | "Incrementor")
}

/// Its name says all that its children would.
pub(super) fn is_button(role: &str) -> bool {
    matches!(role, "Button" | "CheckBox" | "RadioButton")
}

pub(super) fn is_gauge(role: &str) -> bool {
    matches!(role, "Slider" | "ProgressIndicator" | "ScrollBar")
}

pub(super) fn is_leaf(role: &str) -> bool {
    is_gauge(role) || matches!(role, "StaticText" | "TextArea" | "Image" | "Splitter" | "Terminal")
}

/// Without a name, it is worth asking what else it goes by.
pub(super) fn needs_name(role: &str) -> bool {
    is_field(role) || is_button(role) || matches!(role, "PopUpButton" | "Slider" | "Image" | "Link")
}

fn takes_text(facts: Facts, state: State) -> bool {
    facts.has(Interfaces::TEXT) && state.contains(State::EDITABLE) && !state.contains(State::READ_ONLY)
}

pub(super) fn states(role: &str, facts: Facts, state: State, quirks: &Quirks) -> States {
    let any = |wanted| state.intersects(wanted);
    let is_tab = facts.role == Role::PAGE_TAB;
    let is_current = any(State::SELECTED) || quirks.focus_marks_tab && any(State::FOCUSED);
    let is_entry = matches!(role, "MenuBarItem" | "MenuItem");
    // Qt marks a text's viewport as focused too.
    let can_focus = !is_tab && (role != "Group" || any(State::FOCUSABLE));
    [
        // GTK 4 never says ENABLED, and GTK 3 does not of a mixed check box.
        (States::DISABLED, !any(State::SENSITIVE | State::ENABLED)),
        (States::FOCUSED, any(State::FOCUSED) && can_focus),
        (States::SELECTED, any(State::SELECTED) && !is_tab),
        (States::CHECKED, any(State::CHECKED | State::PRESSED) || is_tab && is_current),
        (States::MIXED, any(State::INDETERMINATE)),
        (States::EXPANDED, any(State::EXPANDED)),
        (States::COLLAPSED, any(State::EXPANDABLE) && !any(State::EXPANDED) && !is_entry),
        (States::EDITABLE, is_field(role) && takes_text(facts, state)),
        (States::SECURE, facts.role == Role::PASSWORD_TEXT),
        (States::MODAL, any(State::MODAL)),
        (States::DIALOG, facts.role == Role::DIALOG),
        (States::POPUP, matches!(role, "Menu" | "HelpTag")),
        (States::BUSY, any(State::BUSY)),
    ]
    .into_iter()
    .filter_map(|(flag, set)| set.then_some(flag))
    .collect()
}
