//! Choosing from a pop-up list.

use super::effect::{Done, confirm};
use super::menus::{close_menu, press_item};
use super::pointing::send_click;
use super::spot::Spot;
use crate::backend::{Abilities, Action, Handle, States};
use crate::look::search::fold;
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::request::Click;
use crate::scene::{Scene, Tree, Weight};
use crate::visit::Visit;

const MAX_OPTIONS_NAMED: usize = 30;

#[derive(Clone)]
struct Choice {
    handle: Handle,
    text: String,
    disabled: bool,
}

/// The options below `list`.
fn options(tree: &Tree, list: usize) -> Vec<Choice> {
    let is_option = |&at: &usize| {
        matches!(&*tree[at].node.role, "MenuItem" | "Row")
            || tree[at].parent.is_some_and(|parent| tree[parent].node.role == "List")
    };
    let choice = |at: usize| {
        let text = tree.subtree(at).map(|at| tree[at].node.name.trim()).find(|name| !name.is_empty())?;
        let disabled = tree[at].node.states.contains(States::DISABLED);
        Some(Choice { handle: tree[at].handle.clone(), text: text.to_owned(), disabled })
    };
    tree.subtree(list).filter(is_option).filter_map(choice).collect()
}

/// Disabled options take part, or "Extra Large" would stand in for a "Large" that is sold out.
fn pick(options: &[Choice], value: &str, target: &str) -> Result<Choice> {
    let wanted = fold(value);
    let mut partial: Vec<_> = options.iter().filter(|option| fold(&option.text).contains(&wanted)).collect();
    let exact = partial.iter().filter(|option| fold(&option.text) == wanted);
    let exact = exact.min_by_key(|option| (option.text != value, option.disabled));
    match exact.or(partial.first().filter(|_| partial.len() == 1)) {
        Some(option) if option.disabled => {
            return refuse!("{} is disabled in {target}", quote(&option.text, 80));
        }
        Some(&option) => return Ok(option.clone()),
        None if partial.is_empty() => partial.extend(options),
        None => {}
    }
    let names: Vec<_> =
        partial.iter().take(MAX_OPTIONS_NAMED).map(|option| quote(&option.text, 60)).collect();
    let more = if partial.len() > names.len() { ", …" } else { "" };
    refuse!("{target} has no one option {}; it offers {}{more}", quote(value, 80), names.join(", "))
}

pub(super) fn choose(visit: &mut Visit, spot: &Spot, value: &str, target: &str) -> Result<Done> {
    let (before, at) = (visit.scene.clone(), spot.element(visit)?);
    let list = &before.tree[at].handle;
    if before.tree[at].node.value.as_deref() == Some(value) {
        return Ok(Done::already(format!("{target} already has that value")));
    }
    let choice = match choose_from_closed_list(visit, list, value, target)? {
        Some(choice) => choice,
        None => choose_from_open_list(visit, spot, value, target)?,
    };
    let account = format!("chose {} in {target}", quote(&choice.text, 80));
    let is_chosen = |scene: &Scene, at: usize| {
        let (item, selected) = (scene.item(at), scene.has_state(&choice.handle, States::SELECTED));
        // A list that a page draws itself shows its choice as text inside it.
        let shown = item.value.as_deref().unwrap_or(&item.name).trim() == choice.text
            || item.role != "List" && scene.tree.field_text(at).trim() == choice.text;
        shown || item.role == "List" && selected
    };
    let done = confirm(visit, list, account, is_chosen)?;
    // The list's own opening and closing are no change.
    Ok(if done.fell_short { done } else { Done::judged(visit, &before, Weight::Content, done.account) })
}

/// `None` if the list has to be opened.
fn choose_from_closed_list(
    visit: &mut Visit,
    list: &Handle,
    value: &str,
    target: &str,
) -> Result<Option<Choice>> {
    let closed = visit.explore(std::slice::from_ref(list), usize::MAX)?;
    let offered = closed.roots.first().map(|&list| options(&closed, list)).unwrap_or_default();
    if offered.is_empty() {
        return Ok(None);
    }
    let choice = pick(&offered, value, target)?;
    // In a pop-up list, selecting an option only highlights it.
    let is_open = closed.roots.iter().any(|&list| closed[list].node.role == "List");
    let action = match visit.abilities(&choice.handle)? {
        abilities if abilities.contains(Abilities::CHOOSE) => Action::Choose,
        abilities if abilities.contains(Abilities::SELECT) && is_open => Action::Select(true),
        _ => return Ok(None),
    };
    visit.perform(&choice.handle, &action)?;
    Ok(Some(choice))
}

fn choose_from_open_list(visit: &mut Visit, spot: &Spot, value: &str, target: &str) -> Result<Choice> {
    send_click(visit, spot, Click::PLAIN)?;
    let before = visit.scene.clone();
    let appeared = |scene: &Scene| {
        let mut all: Vec<_> = scene.tree.roots.iter().flat_map(|&root| options(&scene.tree, root)).collect();
        all.retain(|option| before.tree.get(&option.handle).is_none());
        all
    };
    if !visit.watch(Weight::Content, |scene| !appeared(scene).is_empty())? {
        return refuse!("{target} showed no options when it was opened");
    }
    // A long list shows only some of its options.
    let (scene, shown) = (visit.scene.clone(), appeared(&visit.scene));
    let holder = shown.first().and_then(|first| scene.tree.get(&first.handle)?.parent);
    let whole = visit.explore(holder.map(|at| scene.tree[at].handle.clone()).as_slice(), 3)?;
    let all =
        whole.roots.first().map(|&holder| options(&whole, holder)).filter(|all| all.len() > shown.len());
    let picked = pick(&all.unwrap_or(shown), value, target);
    match &picked {
        Ok(choice) => press_item(visit, &choice.handle)?,
        Err(_) => close_menu(visit)?,
    }
    picked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_option_stands_in_for_a_disabled_one() {
        let option =
            |text: &'static str, disabled| Choice { handle: Handle::new(text), text: text.into(), disabled };
        let sizes = [option("Extra Large", false), option("Large", true)];
        let picked =
            |value| pick(&sizes, value, "e1").map(|choice| choice.text).map_err(|refusal| refusal.reason);
        assert_eq!(picked("large").unwrap_err(), "\"Large\" is disabled in e1");
        assert!(picked("larg").unwrap_err().contains("no one option"));
        assert_eq!(picked("extra").unwrap(), "Extra Large");
    }
}
