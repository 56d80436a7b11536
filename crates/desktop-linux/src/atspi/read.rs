//! Reads one element. Many such reads run side by side and share their round trips.

use desktop::backend::{Error, Handle, Node, Placement, Point, Result, Scope, States};

use super::children::Container;
use super::memory::Facts;
use super::object::{Element, Object};
use super::protocol::{COMPONENT, Interfaces, Role, SCREEN_COORDINATES, State};
use super::quirks::Coordinates;
use super::reader::Reader;
use super::{roles, text};
use crate::dbus::join;
use crate::x11::Window;

impl Reader<'_> {
    pub(super) async fn node(&self, handle: &Handle) -> Result<Node> {
        match Element::of(handle)? {
            Element::Object(object) => self.object(object).await,
            Element::Cell(cell) => self.cell(cell).await,
            Element::Blind(id) => {
                let window = self.server.with(|server| server.window(*id))?.ok_or(Error::Gone)?;
                let states = States::FILE_DIALOG | window_states(&window);
                Ok(Node {
                    role: "Window".into(),
                    name: window.title,
                    states,
                    frame: Some(window.frame),
                    ..Node::default()
                })
            }
        }
    }

    async fn object(&self, object: &Object) -> Result<Node> {
        let state = self.state(object);
        let mut facts = self.facts(object).await?;
        // What was on screen probably still is, so its name, place and children are asked with its state.
        let details = || (self.name(object), self.extents(object));
        let early = facts.was_shown.then(details);
        // A table may have become a spreadsheet, whose children must never be listed.
        let is_safe = facts.had_few_children && !facts.has(Interfaces::TABLE);
        let listing = (facts.was_shown && is_safe).then(|| self.every_child(object));
        // A field can become a password field.
        if matches!(facts.role, Role::TEXT | Role::ENTRY | Role::PASSWORD_TEXT) {
            facts.role = self.role(object).await?;
        }
        let state = state.await?;
        let window = self.top_level(object)?;
        let mut shown = state.contains(self.quirks.shown) || matches!(window, Some(Some(_)));
        self.note(object, |facts| facts.was_shown = shown);
        let hidden = || Ok(Node { role: "Group".into(), states: States::HIDDEN, ..Node::default() });
        // A page may hide a check box, and draw its label in its place.
        let may_be_styled =
            self.quirks.text_in_leaves && matches!(facts.role, Role::CHECK_BOX | Role::RADIO_BUTTON);
        let is_wanted_hidden = self.scope == Scope::Everything || may_be_styled;
        if !shown && !is_wanted_hidden {
            return hidden();
        }

        let parent = if roles::depends_on_parent(facts.role) {
            self.parent_role(object).await?
        } else {
            Role::default()
        };
        let role = if window.is_some() { "Window" } else { roles::role(facts, state, parent, &self.quirks) };
        let (name, extents) = early.unwrap_or_else(details);
        let (name, extents) = (text::tidy_name(&name.await?, facts.role, &self.quirks), extents.await?);
        // LibreOffice keeps a second, invisible menu bar.
        if role == "MenuBar" && shown && extents.is_none() {
            return hidden();
        }
        shown &= window.is_some() || extents.is_some() || !self.quirks.empty_is_hidden;
        // A page that is not showing contains no point.
        if let Some(extents) = extents.filter(|_| shown && facts.page) {
            let Point { x, y } = extents.center();
            shown = self.call(object, COMPONENT, "Contains", &(x, y, SCREEN_COORDINATES)).await?;
        }
        if !shown && !is_wanted_hidden {
            return hidden();
        }

        if let Some(page) = extents.filter(|_| role == "WebArea" && self.quirks.hoards_changes) {
            // The answer is of no use, and in a corner it is soonest found.
            let _ = self.object_at(object, Point { x: page.x, y: page.y }).await;
        }

        let transform = self.transform(object).await?;
        let mut states = roles::states(role, facts, state, &self.quirks);
        states.set(States::HIDDEN, !shown);
        if facts.role == Role::TOGGLE_BUTTON && self.quirks.is_key(&name) {
            states -= States::CHECKED;
        }
        let frame = extents.map(|extents| transform.to_screen(extents));
        let mut node = Node { role: role.into(), name, states, frame, ..Node::default() };
        let lists_children = self.lists_children(&node, facts, state);
        let container = Container { object, facts, state, extents, transform, listing };
        let children =
            async { if lists_children { self.children(container).await } else { Ok(Default::default()) } };
        let (children, described) = join(children, self.describe(object, facts, &mut node)).await;
        (node.children, node.omitted) = described.and(children)?;

        match window {
            Some(window) => {
                as_window(&mut node, facts.role, window.as_ref());
                let is_dialog = node.states.intersects(States::DIALOG | States::MODAL);
                if is_dialog && window.is_none() && self.memory.borrow().all_windows_paired {
                    node.states |= States::BUSY | States::ARRIVING;
                }
            }
            None if role == "PopUpButton" => self.as_list(object, &mut node).await?,
            None if self.is_popover(object) && role == "Group" => {
                (node.role, node.states) = ("Popover".into(), node.states | States::POPUP);
            }
            None => {}
        }
        Ok(node)
    }

    /// For a top-level object, its X11 window if it has one.
    fn top_level(&self, object: &Object) -> Result<Option<Option<Window>>> {
        let Some(id) = self.memory.borrow().windows.get(object).copied() else { return Ok(None) };
        Ok(Some(id.map(|id| self.server.with(|server| server.window(id))).transpose()?.flatten()))
    }

    fn is_popover(&self, object: &Object) -> bool {
        self.quirks.coordinates == Coordinates::Surface
            && self.memory.borrow().placements.contains_key(object)
    }

    fn lists_children(&self, node: &Node, facts: Facts, state: State) -> bool {
        match &*node.role {
            role if roles::is_leaf(role) => false,
            // An expander holds what it has opened.
            "Button" if state.contains(State::EXPANDED) && !self.quirks.text_in_leaves => true,
            role if roles::is_button(role) => {
                node.name.is_empty() && facts.role != Role::PAGE_TAB && !self.quirks.junk_names
            }
            // Such an entry holds its items directly, and is selected while they show.
            "MenuBarItem" | "MenuItem" if facts.role == Role::MENU => {
                self.scope == Scope::Everything || state.contains(State::SELECTED)
            }
            _ => true,
        }
    }
}

fn as_window(node: &mut Node, role: Role, window: Option<&Window>) {
    node.states.set(States::DIALOG, matches!(role, Role::DIALOG | Role::ALERT | Role::FILE_CHOOSER));
    node.states.set(States::FILE_DIALOG, role == Role::FILE_CHOOSER);
    node.states.set(States::POPUP, matches!(role, Role::MENU | Role::POPUP_MENU | Role::TOOL_TIP));
    if let Some(window) = window {
        node.states |= window_states(window);
        node.frame = Some(window.frame);
        if node.name.is_empty() && !window.popup {
            node.name.clone_from(&window.title);
        }
    }
    match role {
        Role::MENU | Role::POPUP_MENU => node.role = "Menu".into(),
        Role::TOOL_TIP => node.role = "HelpTag".into(),
        _ => {}
    }
}

fn window_states(window: &Window) -> States {
    let mut states = States::empty();
    states.set(States::ACTIVE, window.active);
    states.set(States::DIALOG, window.dialog && !window.popup);
    states.set(States::FILE_DIALOG, window.file_chooser);
    states.set(States::MODAL, window.modal);
    states.set(States::BUSY | States::ARRIVING, window.awaits_keys);
    states.set(States::POPUP, window.popup);
    states.set(States::MINIMIZED, window.placement == Placement::Minimized);
    states
}
