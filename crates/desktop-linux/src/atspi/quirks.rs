//! Everything in which toolkits and apps differ, as seen in GTK 3.24, GTK 4.8, Qt 5.15,
//! Chromium 156 and LibreOffice 7.4.

use super::protocol::State;

#[derive(Clone, Copy)]
pub(super) struct Quirks {
    /// The state of whatever is on screen.
    pub(super) shown: State,
    /// What has no area is hidden, whatever its state says.
    pub(super) empty_is_hidden: bool,
    /// The pages of a stack keep their state and their place after it has turned to another.
    pub(super) stale_pages: bool,
    pub(super) coordinates: Coordinates,
    /// It can scale its windows by any factor, and not just a whole one.
    pub(super) fractional_scale: bool,
    /// It serves private connections, which are about twice as fast as the bus.
    pub(super) direct: bool,
    /// Its cache lists the whole tree.
    pub(super) whole_cache: bool,
    /// It builds its tree only once attributes and relations have been asked for.
    pub(super) sleeps: bool,
    /// A page holds its changes back for up to half a second, unless it is asked what lies at a point.
    pub(super) hoards_changes: bool,
    /// A widget with no name gives that of its class, and a labelled one says its label twice.
    pub(super) junk_names: bool,
    /// A menu button is a button with no action, around the real one and its menu.
    pub(super) menu_button_shells: bool,
    /// All text is in leaves of its own, so the text of a container only repeats them.
    pub(super) text_in_leaves: bool,
    /// The offset that stands for the end of a text.
    pub(super) text_end: i32,
    pub(super) text_units: TextUnits,
    /// A tab holds its page.
    pub(super) pages_in_tabs: bool,
    /// The current tab is marked only as focused.
    pub(super) focus_marks_tab: bool,
    pub(super) lists: Lists,
    /// A press takes effect a quarter of a second late, and a second one in that time is lost.
    pub(super) slow_press: bool,
    pub(super) grabs_focus: bool,
    pub(super) scrolls_into_view: bool,
    /// Its file dialogs belong to another toolkit, and have no tree.
    pub(super) blind_file_dialogs: bool,
    /// Its toggle buttons, but for those named here, are keys: each pops up a moment after it is
    /// pressed, and ignores a press until then.
    pub(super) keys_except: Option<&'static [&'static str]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coordinates {
    Screen,
    /// Measured within the window or popover, though screen coordinates were asked for.
    Surface,
    /// What the app draws itself is placed as if the window had no menu bar.
    WithoutMenuBar,
    /// Pages are measured in pixels, and the rest of the window in scaled points.
    PagesInPixels,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TextUnits {
    /// Offsets count characters, but the length of inserted text is in bytes.
    CharsAndBytes,
    Utf16,
}

/// How a pop-up list shows and changes its choice.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lists {
    /// Through its own selection.
    Selection,
    /// Its menu has the selection, and an option's first action chooses it.
    Menu,
    /// The choice is its name or its label, and changes only while it is open.
    Name,
}

/// GTK 3, and whatever else is built on ATK.
const ATK: Quirks = Quirks {
    shown: State::SHOWING,
    empty_is_hidden: false,
    stale_pages: false,
    coordinates: Coordinates::Screen,
    fractional_scale: false,
    direct: true,
    whole_cache: false,
    sleeps: false,
    hoards_changes: false,
    junk_names: false,
    menu_button_shells: false,
    text_in_leaves: false,
    text_end: -1,
    text_units: TextUnits::CharsAndBytes,
    pages_in_tabs: true,
    focus_marks_tab: false,
    lists: Lists::Selection,
    slow_press: false,
    grabs_focus: true,
    scrolls_into_view: false,
    blind_file_dialogs: false,
    keys_except: None,
};

const GTK_4: Quirks = Quirks {
    shown: State::VISIBLE,
    empty_is_hidden: true,
    stale_pages: true,
    coordinates: Coordinates::Surface,
    direct: false,
    junk_names: true,
    menu_button_shells: true,
    text_end: i32::MAX,
    pages_in_tabs: false,
    lists: Lists::Name,
    slow_press: true,
    grabs_focus: false,
    ..ATK
};

const QT: Quirks = Quirks {
    fractional_scale: true,
    empty_is_hidden: true,
    direct: false,
    text_units: TextUnits::Utf16,
    pages_in_tabs: false,
    focus_marks_tab: true,
    lists: Lists::Name,
    ..ATK
};

const CHROMIUM: Quirks = Quirks {
    coordinates: Coordinates::PagesInPixels,
    fractional_scale: true,
    whole_cache: true,
    sleeps: true,
    hoards_changes: true,
    text_in_leaves: true,
    pages_in_tabs: false,
    lists: Lists::Menu,
    scrolls_into_view: true,
    blind_file_dialogs: true,
    ..ATK
};

const LIBREOFFICE: Quirks = Quirks { coordinates: Coordinates::WithoutMenuBar, ..ATK };
const GALCULATOR: Quirks = Quirks { keys_except: Some(&["inv", "hyp", "fmod"]), ..ATK };

impl Quirks {
    pub(super) fn of(toolkit: &str, program: &str) -> Self {
        match (toolkit, program) {
            // GTK 3 spells its name in lower case.
            ("GTK", _) => GTK_4,
            ("Qt", _) => QT,
            ("Chromium", _) => CHROMIUM,
            ("gtk", "soffice") => LIBREOFFICE,
            ("gtk", "galculator") => GALCULATOR,
            _ => ATK,
        }
    }

    /// Whether a toggle button of this name is really a key.
    pub(super) fn is_key(&self, name: &str) -> bool {
        self.keys_except.is_some_and(|toggles| !toggles.contains(&name))
    }
}
