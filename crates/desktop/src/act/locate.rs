//! From a target to an element on screen.

use super::cells;
use super::reveal::reveal;
use super::spot::{Spot, with_row};
use crate::backend::{Error, Handle, Point, States};

use crate::look::search::{Fit, Matcher, distinct, item_apart, whole_app};
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::request::{Query, Ref, Target};
use crate::roles;
use crate::scene::{Content, Element, Item, Scene, Tree, shape};
use crate::visit::Visit;

const MAX_CANDIDATES: usize = 8;

/// Which elements an action is made for; they win a tie.
pub(super) type Suits = fn(&Element) -> bool;

pub(super) fn locate(visit: &mut Visit, target: &Target, suits: Suits) -> Result<Spot> {
    let handle = match target {
        Target::Ref(id) => by_ref(visit, *id)?,
        Target::Named(query) => by_name(visit, query, suits)?,
        Target::At(point) => return by_point(visit, *point, suits),
    };
    Ok(Spot::on(&handle))
}

fn by_point(visit: &mut Visit, point: Point, suits: Suits) -> Result<Spot> {
    // A window that is only named may hide anything, a protected pane included.
    if let Some(&top) = visit.scene.under(point).first()
        && visit.scene.tree[top].content == Content::Skipped
    {
        visit.pin(visit.scene.tree[top].handle.clone());
        visit.look()?;
    }
    let (tree, hits) = (&visit.scene.tree, visit.scene.under(point));
    let best = hits.iter().find(|&&at| suits(&tree[at])).or(hits.first());
    let spot = Spot { handle: best.map(|&at| tree[at].handle.clone()), point: Some(point) };
    spot.aim(visit).map(|_| spot)
}

fn by_ref(visit: &mut Visit, id: Ref) -> Result<Handle> {
    let shown = visit.cx.shown(id)?;
    if shown.pid != visit.pid() {
        return refuse!("{id} is not in {}; give `x` and `y` for a place in another app", visit.app.title());
    }
    visit.pin(shown.surface.clone());
    if visit.scene.tree.get(&shown.handle).is_none() {
        // Checked before scrolling too, so that a stale ref moves nothing.
        let apart = visit.explore(std::slice::from_ref(&shown.handle), 0)?;
        match (apart.elements.first(), apart.gap) {
            (Some(element), _) if element.node.role == shown.role => {
                reveal(visit, &shown.handle, &id.to_string())?
            }
            (None, Some(_)) => return Err(Error::NoAnswer.into()),
            _ => return refuse!("{id} no longer exists; call refresh_traversal for current refs"),
        }
    }
    let scene = visit.scene.clone();
    let at = scene.tree.position(&shown.handle).ok_or(Error::Gone)?;
    with_row(&scene.tree, at).try_for_each(|at| check_unchanged(visit, &scene, at))?;
    Ok(shown.handle)
}

fn check_unchanged(visit: &Visit, scene: &Scene, at: usize) -> Result<()> {
    let element = &scene.tree[at];
    let known = visit.cx.remember().refs.of(&element.handle);
    let Some(shown) = known.and_then(|id| visit.cx.shown(id).ok()) else { return Ok(()) };
    let now = scene.item(at);
    let is_same = |item: &Item| item.role == shown.role && item.name == shown.name;
    // Seen from off screen, a row has the cells that are clipped here, and a field may lack its label.
    let was_seen_apart = || {
        let apart = visit.explore(std::slice::from_ref(&element.handle), 5);
        apart.is_ok_and(|apart| shape(&apart).items.first().is_some_and(is_same))
    };
    if is_same(&now) || element.content == Content::Protected || now.borrowed_name && was_seen_apart() {
        return Ok(());
    }
    let was = quote(&shown.name, 200);
    refuse!(
        "{} was {was} when you saw it; if it is still what you want, repeat the call",
        visit.mention(&now)
    )
}

fn by_name(visit: &mut Visit, query: &Query, suits: Suits) -> Result<Handle> {
    let (scene, matcher) = (visit.scene.clone(), Matcher::new(query));
    let on_screen = best(&scene.tree, matcher.in_scene(&scene), |at| {
        let element = &scene.tree[at];
        Flaws {
            blocked: scene.blocker_of(at).is_some(),
            unsuited: unsuitedness(element, suits),
            behind: !scene.is_in_popup(at),
            disabled: element.node.states.contains(States::DISABLED),
        }
    });
    let is_exact = |hits: &[(Fit, usize)]| hits.first().is_some_and(|&(fit, _)| fit < Fit::Partial);
    // An address means its cell, though the name box may hold the same text.
    let is_named = on_screen.first().is_some_and(|&(fit, _)| fit < Fit::ExactValue);
    if let Some(address) = cells::address_in(&scene, &query.text).filter(|_| !is_named)
        && query.role.as_ref().is_none_or(|role| roles::is_like("Cell", role))
    {
        let holds_it = |&&(fit, at): &&(Fit, usize)| fit == Fit::ExactValue && scene.tree.is_sheet_cell(at);
        if let Some(&(_, holder)) = matcher.in_scene(&scene).iter().find(holds_it) {
            return refuse!(
                "{address} is both an address and the text in {}; give that `ref`, or ${address} for the address",
                visit.mention_at(holder)
            );
        }
        return visit.prepare(|visit| cells::go_to(visit, &address));
    }
    let whole = if is_exact(&on_screen) { Tree::default() } else { whole_app(visit, false)? };
    let mut beyond = matcher.in_tree(&whole);
    // What is in a closed menu or list cannot be scrolled to.
    let is_shut_in = |at: usize| whole.lineage(at).any(|at| roles::is_menu(&whole[at].node.role));
    beyond.retain(|&(_, at)| scene.tree.get(&whole[at].handle).is_none() && !is_shut_in(at));
    let beyond =
        best(&whole, beyond, |at| Flaws { unsuited: unsuitedness(&whole[at], suits), ..Flaws::default() });

    let candidates: Vec<Item> = match on_screen.is_empty() || is_exact(&beyond) {
        true => beyond.iter().map(|&(_, at)| item_apart(&whole, at)).collect(),
        false => on_screen.iter().map(|&(_, at)| scene.item(at)).collect(),
    };
    let wanted = quote(&query.text, 80);
    match candidates.as_slice() {
        [] if whole.gap.is_some() => {
            refuse!("{wanted} is not on screen, and the rest of the app could not be searched whole")
        }
        // A browser takes the page out of its tree while a dialog covers it.
        [] => match scene.front_window().and_then(|window| scene.blocker_of(window)) {
            Some(dialog) => refuse!("no element matches {wanted} while {} is open", visit.mention_at(dialog)),
            None => refuse!(
                "no element matches {wanted}; see refresh_traversal, or menu_and_traverse for a menu's items"
            ),
        },
        [only] => {
            visit.pin(only.surface.clone());
            reveal(visit, &only.handle, &wanted)?;
            Ok(only.handle.clone())
        }
        several => {
            let mut reason =
                format!("{} elements match {wanted}; give one's `ref`, or a `role`:", several.len());
            visit.write(&mut reason, |page| {
                for item in several.iter().take(MAX_CANDIDATES) {
                    let entry = page.entry(item);
                    page.line(format_args!("  {entry}"));
                }
            });
            refuse!("{reason}")
        }
    }
}

#[derive(Default)]
struct Flaws {
    blocked: bool,
    unsuited: u8,
    behind: bool,
    disabled: bool,
}

/// A control that cannot take the action is still likelier to be meant than its label.
fn unsuitedness(element: &Element, suits: Suits) -> u8 {
    match suits(element) {
        true => 0,
        false if roles::is_control(&element.node.role) => 1,
        false => 2,
    }
}

/// The hits that no other beats.
fn best(tree: &Tree, mut hits: Vec<(Fit, usize)>, flaws: impl Fn(usize) -> Flaws) -> Vec<(Fit, usize)> {
    distinct(tree, &mut hits);
    let rank = |&(fit, at): &(Fit, usize)| {
        let (Flaws { blocked, unsuited, behind, disabled }, partial) = (flaws(at), fit == Fit::Partial);
        // Of two namesakes the usable one is meant, but a part of a name could mean either.
        (partial, blocked, unsuited, fit, behind && !partial, disabled && !partial)
    };
    let ranks: Vec<_> = hits.iter().map(rank).collect();
    let top = ranks.iter().min().copied();
    hits.into_iter().zip(ranks).filter(|&(_, rank)| Some(rank) == top).map(|(hit, _)| hit).collect()
}
