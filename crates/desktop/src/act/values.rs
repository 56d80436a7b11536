//! Setting a value or a selection, by a route that the app's own handlers notice.

use super::dates;
use super::effect::{Done, confirm, unread};
use super::keyboard::{SELECT_ALL, check_fits, check_no_tab, send_text, take_keys};
use super::options::choose;
use super::overlays::take_aim;
use super::pointing::send_click;
use super::readback::letters;
use super::spot::Spot;
use crate::backend::{Abilities, Action, Handle, Modifiers, NamedKey, Node, States};
use crate::keys::Chord;
use crate::quote::count;
use crate::refusal::{Result, refuse};
use crate::request::Click;
use crate::roles;
use crate::scene::Scene;
use crate::visit::Visit;

pub(super) fn set_value(visit: &mut Visit, spot: &Spot, value: &str) -> Result<Done> {
    let (scene, at) = (visit.scene.clone(), spot.element(visit)?);
    let at = scene.tree.field_of_combo(at).unwrap_or(at);
    let (handle, node, target) = (&scene.tree[at].handle, &scene.tree[at].node, visit.mention_at(at));
    // From here on the element itself is meant, not the point that found it.
    let spot = &Spot::on(handle);
    let abilities = visit.abilities(handle)?;
    if roles::is_toggle(&node.role) {
        set_checked(visit, spot, node, value, &target)
    } else if roles::is_date(&node.role) || scene.tree.is_date_part(at) {
        dates::set(visit, at, value, &target)
    } else if abilities.contains(Abilities::SET_NUMBER)
        && !(node.role == "Incrementor" && node.states.contains(States::EDITABLE))
    {
        set_number(visit, handle, value, &target)
    } else if node.states.contains(States::EDITABLE) {
        set_text(visit, spot, abilities, value, &target)
    } else if matches!(&*node.role, "PopUpButton" | "ComboBox" | "List") {
        choose(visit, spot, value, &target)
    } else {
        refuse!("{target} has no value to set; target a field, check box, slider or list")
    }
}

fn node_in<'s>(scene: &'s Scene, handle: Option<&Handle>) -> Option<&'s Node> {
    scene.tree.get(handle?).map(|element| &element.node)
}

fn set_checked(visit: &mut Visit, spot: &Spot, node: &Node, value: &str, target: &str) -> Result<Done> {
    let (wanted, word) = match value.trim().to_lowercase().as_str() {
        "true" | "1" | "on" | "yes" | "checked" => (true, "checked"),
        "false" | "0" | "off" | "no" | "unchecked" => (false, "unchecked"),
        _ => return refuse!("`value` must be true or false for {target}"),
    };
    let is_set = move |node: &Node| {
        node.states.contains(States::CHECKED) == wanted && !node.states.contains(States::MIXED)
    };
    if is_set(node) {
        return Ok(Done::already(format!("{target} is already {word}")));
    }
    if node.role == "RadioButton" && !wanted {
        return refuse!("{target} is turned off by turning on another of its group");
    }
    let handle = visit.scene.tree[spot.element(visit)?].handle.clone();
    send_click(visit, spot, Click::PLAIN)?;
    confirm(visit, &handle, format!("{word} {target}"), |scene, at| is_set(&scene.tree[at].node))
}

fn set_number(visit: &mut Visit, handle: &Handle, value: &str, target: &str) -> Result<Done> {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let Some(wanted) = number(value) else {
        return refuse!("`value` must be a number such as 12.5 for {target}");
    };
    let is_set = |node: &Node| {
        // A unit may follow, as in "4 MiB".
        node.value
            .as_deref()
            .and_then(|shown| number(shown.trim_end_matches(|c: char| !c.is_ascii_digit())))
            .is_some_and(|now| (now - wanted).abs() <= 1e-4 * wanted.abs().max(1.0))
    };
    if node_in(&visit.scene, Some(handle)).is_some_and(is_set) {
        return Ok(Done::already(format!("{target} is already {wanted}")));
    }
    visit.perform(handle, &Action::SetNumber(wanted))?;
    confirm(visit, handle, format!("set {target} to {wanted}"), |scene, at| is_set(&scene.tree[at].node))
}

fn set_text(visit: &mut Visit, spot: &Spot, abilities: Abilities, value: &str, target: &str) -> Result<Done> {
    let value = &value.replace("\r\n", "\n");
    let (scene, at) = (visit.scene.clone(), spot.element(visit)?);
    let (handle, node) = (&scene.tree[at].handle, &scene.tree[at].node);
    check_fits(&scene, Some(handle), value)?;
    let secure = node.states.contains(States::SECURE);
    let has_formula = node.role == "Cell" && !node.hint.is_empty();
    if !secure && !has_formula && scene.tree.field_text(at) == *value {
        return Ok(Done::already(format!("{target} already has that text")));
    }
    replace_text(visit, spot, abilities, value)?;
    let account = format!("set {target} to {}", count(value.chars().count(), "character"));
    if secure {
        return unread(visit, account);
    }
    let is_verbatim = |now: &Scene, at: usize| {
        letters(&now.tree.field_text(at)) == letters(value)
            || now.tree[at].node.role == "Cell" && now.tree[at].node.hint == *value
    };
    let done = confirm(visit, handle, account, |now, at| {
        let shown = &now.tree[at].node;
        // A cell shows its result in its own format, and a number field may add decimals.
        let reformats = matches!(&*node.role, "Cell" | "Incrementor")
            && (&shown.value, &shown.hint) != (&node.value, &node.hint);
        reformats || is_verbatim(now, at)
    })?;
    let is_altered = visit.scene.tree.position(handle).is_some_and(|at| !is_verbatim(&visit.scene, at));
    Ok(if is_altered && done.went_well() {
        done.remarking("; the app shows it in another form".to_owned())
    } else {
        done
    })
}

fn replace_text(visit: &mut Visit, spot: &Spot, abilities: Abilities, value: &str) -> Result<()> {
    let role = node_in(&visit.scene, spot.handle.as_ref()).map(|node| node.role.clone()).unwrap_or_default();
    let commits = matches!(&*role, "Cell" | "Incrementor");
    if let Some(handle) = spot.handle.as_ref().filter(|_| abilities.contains(Abilities::SET_TEXT) && !commits)
    {
        return visit.perform(handle, &Action::SetText(value.to_owned()));
    }
    check_no_tab(value)?;
    let (mut hands, field) = take_keys(visit, Some(spot))?;
    // In a grid, typing replaces the cell, and selecting all would select every cell.
    if role != "Cell" {
        hands.strike(visit, SELECT_ALL)?;
    }
    if value.is_empty() {
        return hands.strike(visit, Chord::plain(NamedKey::ForwardDelete));
    }
    send_text(visit, &mut hands, field.as_ref(), value)?;
    match &*role {
        "Cell" => {
            // Drops whatever the app offered to complete the entry with.
            hands.strike(visit, Chord::plain(NamedKey::ForwardDelete))?;
            hands.strike(visit, Chord::plain(NamedKey::Return))
        }
        "Incrementor" => hands.strike(visit, Chord::plain(NamedKey::Tab)),
        _ => Ok(()),
    }
}

pub(super) fn select(visit: &mut Visit, spot: &Spot, wanted: bool) -> Result<Done> {
    let (scene, found) = (visit.scene.clone(), spot.element(visit)?);
    // The text that named a row is seldom the thing that is selected.
    let in_list = |at: usize| {
        scene.tree[at].parent.is_some_and(|parent| roles::has_rows(&scene.tree[parent].node.role))
    };
    let at = scene
        .tree
        .lineage(found)
        .find(|&at| scene.tree[at].node.role == "Row" || in_list(at))
        .unwrap_or(found);
    let (handle, target) = (&scene.tree[at].handle, visit.mention_at(at));
    // A tab is a radio button.
    if scene.tree[at].node.role == "RadioButton" {
        return set_checked(visit, &Spot::on(handle), &scene.tree[at].node, &wanted.to_string(), &target);
    }
    let word = if wanted { "selected" } else { "unselected" };
    let is_set = |scene: &Scene, at: usize| scene.tree[at].node.states.contains(States::SELECTED) == wanted;
    if is_set(&scene, at) {
        return Ok(Done::already(format!("{target} is already {word}")));
    }
    if visit.abilities(handle)?.contains(Abilities::SELECT) {
        visit.perform(handle, &Action::Select(wanted))?;
    } else if in_list(at) {
        let modifiers = if wanted { Modifiers::empty() } else { Modifiers::COMMAND };
        let row = Spot::on(handle);
        let (mut hands, point) = take_aim(visit, &row)?;
        hands.click(visit, point, Click { modifiers, ..Click::PLAIN })?;
    } else {
        return refuse!("{target} cannot be selected; use click_and_traverse");
    }
    confirm(visit, handle, format!("{word} {target}"), is_set)
}
