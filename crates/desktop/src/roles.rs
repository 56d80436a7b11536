//! What the engine knows about each role.

/// Drawn above its parent, whose bounds do not confine it.
pub(crate) fn floats(role: &str) -> bool {
    matches!(
        role,
        "Window" | "Sheet" | "Popover" | "Drawer" | "Menu" | "MenuItem" | "MenuBarItem" | "HelpTag"
    )
}

/// Shows part of something larger.
pub(crate) fn scrolls(role: &str) -> bool {
    matches!(role, "ScrollArea" | "WebArea") || has_rows(role)
}

pub(crate) fn has_rows(role: &str) -> bool {
    matches!(role, "Table" | "Outline" | "List" | "Grid")
}

/// Furniture, and columns, which repeat the cells of the rows.
pub(crate) fn is_noise(role: &str) -> bool {
    matches!(role, "ScrollBar" | "Splitter" | "Separator" | "GrowArea" | "ValueIndicator" | "Column")
}

/// Worth a line only when it has text or a state of its own.
pub(crate) fn is_wrapper(role: &str) -> bool {
    is_text(role)
        || matches!(
            role,
            "Group"
                | "ScrollArea"
                | "SplitGroup"
                | "LayoutArea"
                | "LayoutItem"
                | "Unknown"
                | "Toolbar"
                | "Image"
        )
}

pub(crate) fn is_text(role: &str) -> bool {
    matches!(role, "StaticText" | "Cell")
}

/// Holds a value, and needs a label to say of what.
pub(crate) fn is_field(role: &str) -> bool {
    is_date(role)
        || matches!(role, "TextField" | "TextArea" | "ComboBox" | "PopUpButton" | "Slider" | "Incrementor")
}

pub(crate) fn is_date(role: &str) -> bool {
    matches!(role, "DateField" | "TimeField")
}

pub(crate) fn is_toggle(role: &str) -> bool {
    matches!(role, "CheckBox" | "RadioButton")
}

/// Made to be clicked, and known by the text inside it.
pub(crate) fn is_pressable(role: &str) -> bool {
    is_toggle(role)
        || matches!(
            role,
            "Button" | "Link" | "MenuButton" | "MenuItem" | "MenuBarItem" | "DisclosureTriangle" | "DockItem"
        )
}

pub(crate) fn is_control(role: &str) -> bool {
    is_field(role) || is_pressable(role)
}

pub(crate) fn is_menu(role: &str) -> bool {
    matches!(role, "MenuBar" | "MenuBarItem" | "Menu" | "MenuItem")
}

/// Changes by itself, so its movement is no sign that an action worked or is still at work.
pub(crate) fn is_gauge(role: &str) -> bool {
    matches!(role, "ProgressIndicator" | "BusyIndicator" | "LevelIndicator")
}

/// Whether `role` starts with what the caller wrote, with or without `AX`.
pub(crate) fn is_like(role: &str, wanted: &str) -> bool {
    let wanted = wanted.trim().to_ascii_lowercase().replace([' ', '_'], "");
    role.to_ascii_lowercase().starts_with(wanted.strip_prefix("ax").unwrap_or(&wanted))
}
