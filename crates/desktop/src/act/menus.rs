//! The menu bar, by path.

use std::slice::from_ref;

use super::effect::{Done, await_change, observe};
use super::front::bring_forward;
use super::hands::Hands;
use super::pointing::{observe_choice, send_click};
use super::spot::{Spot, check_focus_unprotected, check_usable};
use crate::backend::{Action, Error, Handle, NamedKey, Node, States};
use crate::clipboard;
use crate::keys::Chord;
use crate::look::search::fold;
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::report::Outcome;
use crate::request::Click;
use crate::scene::Weight;
use crate::visit::Visit;

const MAX_LISTED: usize = 200;

pub(super) struct Entry {
    handle: Handle,
    node: Node,
    has_submenu: bool,
}

pub(super) enum Reached {
    Listing(String),
    /// An item that may be pressed, after the menus that lead to it.
    Item(Vec<Entry>),
}

/// Follows the path. Menus that had to be opened stay open only for an item.
pub(super) fn reach(visit: &mut Visit, path: &[String]) -> Result<Reached> {
    let reached = descend(visit, path);
    if visit.sent && !matches!(reached, Ok(Reached::Item(_))) {
        close_menu(visit)?;
    }
    reached
}

fn descend(visit: &mut Visit, path: &[String]) -> Result<Reached> {
    check_focus_unprotected(&visit.scene)?;
    let mut listed = entries(visit, &menu_bar(visit)?)?;
    let mut trail: Vec<Entry> = Vec::new();
    for name in path {
        if !listed.iter().any(|entry| is_named(entry, name)) && !trail.is_empty() {
            listed = open(visit, &trail)?;
        }
        let Some(at) = listed.iter().position(|entry| is_named(entry, name)) else {
            return refuse!(
                "{} has no item {}; it has:\n{}",
                title(&trail),
                quote(name, 80),
                listing(&listed)
            );
        };
        let entry = listed.swap_remove(at);
        listed = entries(visit, &entry.handle)?;
        let is_leaf = !entry.has_submenu && entry.node.role != "MenuBarItem";
        trail.push(entry);
        if is_leaf && trail.len() < path.len() {
            return refuse!("{} is an item, not a menu; end the path there", title(&trail));
        }
        if is_leaf {
            return check_item(visit, &trail).map(|()| Reached::Item(trail));
        }
    }
    if listed.is_empty() && !trail.is_empty() {
        listed = open(visit, &trail)?;
    }
    Ok(Reached::Listing(format!("{} of {}:\n{}", title(&trail), visit.app.title(), listing(&listed))))
}

fn menu_bar(visit: &Visit) -> Result<Handle> {
    let scene = &visit.scene;
    let inside = |window: usize| scene.tree.subtree(window).find(|&at| scene.tree[at].node.role == "MenuBar");
    if let Some(bar) = &scene.roots.menu_bar {
        return Ok(bar.clone());
    }
    match scene.front_window().and_then(inside).or(scene.main.and_then(inside)) {
        Some(bar) => check_usable(visit, bar).map(|()| scene.tree[bar].handle.clone()),
        None => {
            refuse!("{} has no menu bar; click its menu button or status item instead", visit.app.title())
        }
    }
}

/// The items of a menu. On macOS, and in Qt, an untitled menu stands between an item and its entries.
fn entries(visit: &Visit, menu: &Handle) -> Result<Vec<Entry>> {
    let mut tree = visit.explore(from_ref(menu), 1)?;
    if let [_, only] = &tree.elements[..]
        && only.node.role == "Menu"
    {
        tree = visit.explore(from_ref(&only.handle.clone()), 1)?;
    }
    if tree.gap.is_some() {
        return Err(Error::NoAnswer.into());
    }
    let items = tree.elements.into_iter().skip(1).filter(|item| !item.node.name.trim().is_empty());
    Ok(items
        .map(|item| Entry {
            has_submenu: !item.node.children.is_empty(),
            handle: item.handle,
            node: item.node,
        })
        .collect())
}

/// Some menus get their items, and their items' states, only when they open.
fn open(visit: &mut Visit, trail: &[Entry]) -> Result<Vec<Entry>> {
    let mut listed = Vec::new();
    for entry in trail {
        let is_open = visit.scene.tree.get(&entry.handle).is_some_and(|element| !element.children.is_empty());
        if !is_open {
            press_item(visit, &entry.handle)?;
            await_change(visit, Weight::Content)?;
        }
        listed = entries(visit, &entry.handle)?;
    }
    Ok(listed)
}

/// Clicks an item that is on screen, and runs the action of one that is not.
pub(super) fn press_item(visit: &mut Visit, item: &Handle) -> Result<()> {
    match visit.scene.tree.get(item) {
        Some(_) => send_click(visit, &Spot::on(item), Click::PLAIN).map(drop),
        None => visit.perform(item, &Action::Press),
    }
}

/// An item's states as they are now, if it can be read.
fn states_of(visit: &Visit, item: &Entry) -> Option<States> {
    Some(visit.explore(from_ref(&item.handle), 0).ok()?.elements.first()?.node.states)
}

fn check_item(visit: &mut Visit, trail: &[Entry]) -> Result<()> {
    let Some(item) = trail.last() else { return Ok(()) };
    let is_enabled = |states: States| !states.contains(States::DISABLED);
    // Many items are enabled only while their app is in front.
    let enabled = is_enabled(item.node.states)
        || bring_forward(visit, visit.scene.front_window())?
            && states_of(visit, item).is_some_and(is_enabled);
    if !enabled {
        return refuse!("{} is disabled; do what the app needs first", title(trail));
    }
    // The items of a menu such as Paste Special paste too.
    if trail.iter().any(|entry| clipboard::is_paste_command(&entry.node.role, &entry.node.name)) {
        clipboard::check_may_paste(visit.cx, &visit.scene)?;
    }
    Ok(())
}

pub(super) fn press(visit: &mut Visit, trail: &[Entry]) -> Result<Done> {
    let Some(item) = trail.last() else { return refuse!("`path` is empty") };
    let account = format!("chose {}", title(trail));
    // All that can have been sent so far is the opening of its menu.
    if visit.sent {
        press_item(visit, &item.handle)?;
        return observe_choice(visit, account);
    }
    visit.perform(&item.handle, &Action::Press)?;
    let done = observe(visit, Weight::Content, account)?;
    // A tick in a closed menu is an effect that no tree shows.
    let now = (!visit.scene.quit && !visit.scene.hung()).then(|| states_of(visit, item)).flatten();
    let Some(now) = now.filter(|&now| (now ^ item.node.states).contains(States::CHECKED)) else {
        return Ok(done);
    };
    let word = if now.contains(States::CHECKED) { "checked" } else { "unchecked" };
    Ok(Done::new(Outcome::Changed, format!("{}, which is now {word}", done.account)))
}

fn is_named(entry: &Entry, name: &str) -> bool {
    fold(&entry.node.name) == fold(name)
}

/// `menu "File" > "Save As…"`.
fn title(trail: &[Entry]) -> String {
    let names: Vec<_> = trail.iter().map(|entry| quote(entry.node.name.trim(), 80)).collect();
    if names.is_empty() { "the menu bar".to_owned() } else { format!("menu {}", names.join(" > ")) }
}

fn listing(entries: &[Entry]) -> String {
    let line = |entry: &Entry| {
        let marks = [(States::CHECKED, " checked"), (States::DISABLED, " disabled")];
        let marks: String = marks
            .iter()
            .filter(|(state, _)| entry.node.states.contains(*state))
            .map(|&(_, mark)| mark)
            .collect();
        format!("  {}{marks}{}", quote(entry.node.name.trim(), 80), if entry.has_submenu { " >" } else { "" })
    };
    let more = (entries.len() > MAX_LISTED).then(|| format!("  ({} more)", entries.len() - MAX_LISTED));
    entries.iter().take(MAX_LISTED).map(line).chain(more).collect::<Vec<_>>().join("\n")
}

/// Closes a menu that we opened only to look inside, so that nothing counts as sent.
pub(super) fn close_menu(visit: &mut Visit) -> Result<()> {
    for _ in 0..8 {
        if !visit.scene.has_popup() {
            visit.sent = false;
            break;
        }
        Hands::take(visit, None)?.strike(visit, Chord::plain(NamedKey::Escape))?;
        if !await_change(visit, Weight::Content)? {
            break;
        }
    }
    Ok(())
}
