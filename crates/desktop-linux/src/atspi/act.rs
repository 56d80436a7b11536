//! What an element can do, and doing it.

use std::time::{Duration, Instant};

use desktop::backend::{Abilities, Action, Error, Result};
use serde::Serialize;
use zbus::{DynamicType, Variant};

use super::object::Object;
use super::protocol::{
    ACTION, COMPONENT, EDITABLE_TEXT, Interfaces, Role, SCROLL_ANYWHERE, SELECTION, State, TABLE, TEXT, VALUE,
};
use super::quirks::{Lists, TextUnits};
use super::roles;
use super::tree::Tree;
use crate::dbus::{self, Connection, Reply, try_all};

/// The actions that do what a click does, the best first. Not `activate`, which submits a field
/// and opens a row.
const PRESSES: [&str; 9] =
    ["click", "press", "toggle", "check", "uncheck", "jump", "open", "select", "showmenu"];
const CONTEXT_MENUS: [&str; 2] = ["showcontextmenu", "menu.popup"];
const MAX_ACTIONS: i32 = 16;

/// A reply nearly always comes sooner, and then the next read is sure to follow the action.
const REPLY_GRACE: Duration = Duration::from_millis(20);
const SPENT_CONNECTIONS: usize = 4;
const KEY_DOWN_AT_MOST: Duration = Duration::from_millis(500);
const KEY_GLANCE: Duration = Duration::from_millis(3);

/// The calls that make up one action.
struct Script<'a> {
    connection: &'a Connection,
    calls: Vec<Reply<'a, ()>>,
}

impl Script<'_> {
    fn call(
        &mut self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) {
        self.calls.push(self.connection.call(object.target(), interface, method, arguments));
    }
}

impl Tree {
    pub(super) async fn abilities(&self, object: &Object) -> Result<Abilities> {
        let (state, facts) = (self.state(object), self.facts(object).await?);
        let (state, actions) = (state.await?, self.actions(object).await?);
        let role = roles::role(facts, state, Role::default(), &self.quirks);
        let selects = state.contains(State::SELECTABLE) && self.selector(object).await?.is_some();
        let presses = press_among(&actions, facts.role).is_some() && !roles::is_field(role);
        // Qt's rows toggle their selection, and the action of a GTK cell is not that of its row.
        let is_item = matches!(role, "Row" | "Cell") && !self.quirks.text_in_leaves;
        let edits = facts.has(Interfaces::EDITABLE_TEXT) && state.contains(State::EDITABLE);
        let is_option = self.quirks.lists != Lists::Name && self.list_of(object).await?.is_some();
        Ok([
            (Abilities::PRESS, presses && !is_item || selects && facts.role == Role::PAGE_TAB),
            (Abilities::PREFERS_POINTER, self.quirks.slow_press),
            (Abilities::SHOW_MENU, find(&actions, &CONTEXT_MENUS).is_some()),
            (Abilities::FOCUS, self.quirks.grabs_focus && state.contains(State::FOCUSABLE)),
            (Abilities::SCROLL_INTO_VIEW, self.quirks.scrolls_into_view),
            (Abilities::SELECT, selects && !role.starts_with("Menu")),
            (
                Abilities::SET_NUMBER,
                facts.has(Interfaces::VALUE) && matches!(role, "Slider" | "Incrementor" | "ScrollBar"),
            ),
            (Abilities::SET_TEXT | Abilities::INSERT_TEXT, edits),
            (Abilities::CHOOSE, is_option),
            (Abilities::PROMPT_PAGE, role == "WebArea" && self.quirks.hoards_changes),
        ]
        .into_iter()
        .filter_map(|(ability, has)| has.then_some(ability))
        .collect())
    }

    /// When an action opens a modal dialog, GTK 3 answers nothing more on the connection that carried
    /// it, so each gets a connection of its own. Qt withholds only the reply.
    pub(super) fn perform(&self, object: &Object, action: &Action, deadline: Instant) -> Result<()> {
        let own = self.direct.as_ref().filter(|_| self.is_own(object));
        let fresh = own.map(|(address, _)| Connection::peer(address, deadline)).transpose()?;
        self.send(fresh.as_ref().unwrap_or(&self.bus), object, action, deadline)?;
        let mut spent = self.spent.borrow_mut();
        spent.truncate(SPENT_CONNECTIONS);
        fresh.into_iter().for_each(|connection| spent.push_front(connection));
        Ok(())
    }

    fn send(
        &self,
        connection: &Connection,
        object: &Object,
        action: &Action,
        deadline: Instant,
    ) -> Result<()> {
        let mut script = Script { connection, calls: Vec::new() };
        self.run(deadline, self.write(&mut script, object, action))?;
        script.calls.iter().try_for_each(Reply::queued)?;
        match connection.flush(deadline) {
            // Part of a long text may have gone, and what the bus has yet to take goes later.
            Ok(()) | Err(Error::NoAnswer) => {}
            failed => return failed,
        }
        connection.run(deadline.min(Instant::now() + REPLY_GRACE), dbus::all(script.calls));
        Ok(())
    }

    /// Adds calls only after its last `await`, which would send those on the bus.
    async fn write(&self, script: &mut Script<'_>, object: &Object, action: &Action) -> Result<()> {
        let (state, facts) = (self.state(object), self.facts(object).await?);
        state.await?;
        match action {
            Action::Press => match press_among(&self.actions(object).await?, facts.role) {
                Some(press) => {
                    self.await_key_up(object, facts.role).await?;
                    script.call(object, ACTION, "DoAction", &press);
                }
                None if facts.role == Role::PAGE_TAB => self.select(script, object, true).await?,
                None => return Err(Error::Unsupported),
            },
            Action::ShowMenu => {
                let show = find(&self.actions(object).await?, &CONTEXT_MENUS).ok_or(Error::Unsupported)?;
                script.call(object, ACTION, "DoAction", &show);
            }
            Action::Focus if self.quirks.grabs_focus => script.call(object, COMPONENT, "GrabFocus", &()),
            Action::ScrollIntoView if self.quirks.scrolls_into_view => {
                script.call(object, COMPONENT, "ScrollTo", &SCROLL_ANYWHERE);
            }
            Action::Select(selected) => self.select(script, object, *selected).await?,
            Action::SetNumber(number) if facts.has(Interfaces::VALUE) => {
                let property = (VALUE, "CurrentValue", Variant::from(*number));
                script.call(object, "org.freedesktop.DBus.Properties", "Set", &property);
            }
            Action::SetText(text) if facts.has(Interfaces::EDITABLE_TEXT) => {
                script.call(object, EDITABLE_TEXT, "SetTextContents", text);
            }
            Action::InsertText(text) if facts.has(Interfaces::EDITABLE_TEXT) => {
                self.insert(script, object, text).await?
            }
            Action::Choose => match (self.quirks.lists, self.list_of(object).await?) {
                (Lists::Menu, Some(_)) => script.call(object, ACTION, "DoAction", &0),
                (Lists::Selection, Some(list)) => {
                    script.call(&list, SELECTION, "SelectChild", &self.index_in_parent(object).await?);
                }
                _ => return Err(Error::Unsupported),
            },
            _ => return Err(Error::Unsupported),
        }
        Ok(())
    }

    /// Their own names: those in `GetActions` are translated, and empty in Chromium.
    async fn actions(&self, object: &Object) -> Result<Vec<String>> {
        if !self.facts(object).await?.has(Interfaces::ACTION) {
            return Ok(Vec::new());
        }
        let count = self.property::<i32>(object, ACTION, "NActions").await?.min(MAX_ACTIONS);
        try_all((0..count).map(|index| self.call(object, ACTION, "GetName", &index))).await
    }

    async fn await_key_up(&self, object: &Object, role: Role) -> Result<()> {
        let may_be_key = role == Role::TOGGLE_BUTTON && self.quirks.keys_except.is_some();
        if may_be_key && self.quirks.is_key(&self.name(object).await?) {
            let given_up = Instant::now() + KEY_DOWN_AT_MOST;
            while self.state(object).await?.contains(State::CHECKED) && Instant::now() < given_up {
                std::thread::sleep(KEY_GLANCE);
            }
        }
        Ok(())
    }

    /// The pop-up list of which this is an option.
    async fn list_of(&self, option: &Object) -> Result<Option<Object>> {
        let Some(mut menu) = self.parent(option).await? else { return Ok(None) };
        // A page's list may hold its options in groups.
        if self.quirks.lists == Lists::Menu && self.facts(&menu).await?.role == Role::PANEL {
            menu = self.parent(&menu).await?.unwrap_or(menu);
        }
        let is_option =
            self.facts(&menu).await?.role == Role::MENU && self.parent_role(&menu).await? == Role::COMBO_BOX;
        if is_option { self.parent(&menu).await } else { Ok(None) }
    }

    /// The container that selects this item, and whether it does so by the row.
    async fn selector(&self, item: &Object) -> Result<Option<(Object, bool)>> {
        let Some(parent) = self.parent(item).await? else { return Ok(None) };
        let facts = self.facts(&parent).await?;
        let by_row = facts.has(Interfaces::TABLE) && !self.quirks.text_in_leaves;
        Ok((by_row || facts.has(Interfaces::SELECTION)).then_some((parent, by_row)))
    }

    async fn select(&self, script: &mut Script<'_>, item: &Object, selected: bool) -> Result<()> {
        let (container, by_row) = self.selector(item).await?.ok_or(Error::Unsupported)?;
        let index = self.index_in_parent(item).await?;
        if by_row {
            let row = self.call::<i32>(&container, TABLE, "GetRowAtIndex", &index).await?;
            script.call(
                &container,
                TABLE,
                if selected { "AddRowSelection" } else { "RemoveRowSelection" },
                &row,
            );
        } else {
            script.call(
                &container,
                SELECTION,
                if selected { "SelectChild" } else { "DeselectChild" },
                &index,
            );
        }
        Ok(())
    }

    async fn insert(&self, script: &mut Script<'_>, field: &Object, text: &str) -> Result<()> {
        let selections = self.call::<i32>(field, TEXT, "GetNSelections", &());
        let caret = self.property::<i32>(field, TEXT, "CaretOffset").await?.max(0);
        let (one, other) = match selections.await? {
            1.. => self.call(field, TEXT, "GetSelection", &0).await?,
            _ => (caret, caret),
        };
        let (start, end) = (one.min(other), one.max(other));
        let (length, advance) = match self.quirks.text_units {
            TextUnits::CharsAndBytes => (text.len(), text.chars().count()),
            TextUnits::Utf16 => (text.encode_utf16().count(), text.encode_utf16().count()),
        };
        if start < end {
            script.call(field, EDITABLE_TEXT, "DeleteText", &(start, end));
        }
        script.call(field, EDITABLE_TEXT, "InsertText", &(start, text, length as i32));
        script.call(field, TEXT, "SetCaretOffset", &start.saturating_add(advance as i32));
        Ok(())
    }
}

/// Chromium's own tabs and GTK's expanders have only an action that elsewhere does nothing, or too much.
fn press_among(actions: &[String], role: Role) -> Option<i32> {
    find(actions, &PRESSES).or_else(|| match role {
        Role::PAGE_TAB => find(actions, &["dodefault"]),
        Role::TOGGLE_BUTTON => find(actions, &["activate"]),
        _ => None,
    })
}

fn find(actions: &[String], wanted: &[&str]) -> Option<i32> {
    let position = |wanted: &&str| actions.iter().position(|action| action.eq_ignore_ascii_case(wanted));
    wanted.iter().find_map(position).map(|index| index as i32)
}
