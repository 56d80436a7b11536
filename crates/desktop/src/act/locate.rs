//! From a target to an element on screen that is safe to act on.

use super::cells;
use super::hands::{Hands, prepare};
use super::reveal::reveal;
use crate::backend::{Error, Handle, Point, States};
use crate::look::guard::check_unprotected;
use crate::look::search::{Fit, Matcher, bearer, distinct, item_apart, whole_app};
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::request::{Query, Ref, Target};
use crate::scene::{Content, Element, Item, Scene, Tree, shape};
use crate::visit::Visit;
use crate::{clipboard, roles};

const MAX_CANDIDATES: usize = 8;

/// Where an action goes. Coordinates may fall on no element, as on a canvas.
#[derive(Clone, Debug)]
pub(super) struct Spot {
    pub handle: Option<Handle>,
    /// Set if the caller gave coordinates.
    pub point: Option<Point>,
}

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

impl Spot {
    pub(super) fn on(handle: &Handle) -> Self {
        Self { handle: Some(handle.clone()), point: None }
    }

    /// The element's place in the latest look.
    pub(super) fn element(&self, visit: &Visit) -> Result<usize> {
        match (&self.handle, self.point) {
            (Some(handle), _) => visit.scene.tree.position(handle).ok_or_else(|| Error::Gone.into()),
            (None, point) => {
                let Point { x, y } = point.unwrap_or_default();
                refuse!("the app has no element at x:{x} y:{y}; refresh_traversal gives current positions")
            }
        }
    }

    pub(super) fn window(&self, scene: &Scene) -> Option<usize> {
        self.handle.as_ref().and_then(|handle| scene.tree.position(handle)).map(|at| scene.tree.root_of(at))
    }

    /// Takes the keyboard and pointer. That can mean a long wait, so the element is checked again.
    pub(super) fn take_hands<'a>(&self, visit: &mut Visit<'a>) -> Result<Hands<'a>> {
        let before = visit.scene.clone();
        let hands = Hands::take(visit, self.window(&before))?;
        self.check_same(&before, visit).map(|()| hands)
    }

    /// Refuses an element that is no longer what it was in `before`.
    pub(super) fn check_same(&self, before: &Scene, visit: &Visit) -> Result<()> {
        let (Some(handle), None) = (&self.handle, self.point) else { return Ok(()) };
        let is_disabled = |scene: &Scene| scene.has_state(handle, States::DISABLED);
        if guise(before, handle) != guise(&visit.scene, handle)
            || is_disabled(&visit.scene) && !is_disabled(before)
        {
            return refuse!("the target changed while waiting for the keyboard and pointer; see below");
        }
        Ok(())
    }

    /// Where the pointer must go, as of the latest look.
    pub(super) fn aim(&self, visit: &Visit) -> Result<Point> {
        let scene = &visit.scene;
        if let Some(point) = self.point {
            scene
                .under(point)
                .into_iter()
                .try_for_each(|at| check_unprotected(visit, &scene.tree[at].handle))?;
            return Ok(point);
        }
        let at = self.element(visit)?;
        check_usable(visit, at)?;
        let Some(point) = scene.tree[at].visible.map(|visible| visible.center()) else {
            return refuse!("{} has no place on screen; try press_ax_and_traverse", visit.mention_at(at));
        };
        let covers = |&top: &usize| {
            scene.is_in_popup(top) && !scene.is_in_popup(at) || scene.tree[top].content == Content::Protected
        };
        match scene.under(point).into_iter().next().filter(covers) {
            Some(top) => {
                refuse!("{} is covered by {}; close that first", visit.mention_at(at), visit.mention_at(top))
            }
            None => Ok(point),
        }
    }

    /// `e9 [Button] "Send"`, with the coordinates if they were given.
    pub(super) fn mention(&self, visit: &Visit) -> String {
        let element = self.element(visit).ok().map(|at| visit.mention_at(at));
        let point = self.point.map(|Point { x, y }| format!("x:{x} y:{y}"));
        point.into_iter().chain(element).collect::<Vec<_>>().join(" on ")
    }
}

pub(super) fn check_usable(visit: &Visit, at: usize) -> Result<()> {
    let scene = &visit.scene;
    check_unprotected(visit, &scene.tree[at].handle)?;
    if let Some(blocker) = scene.blocker_of(at) {
        return refuse!(
            "{} is covered by {}; deal with that first",
            visit.mention_at(at),
            visit.mention_at(blocker)
        );
    }
    Ok(())
}

/// For keys and menu commands, which go to whatever has the focus.
pub(super) fn check_focus_unprotected(scene: &Scene) -> Result<()> {
    if scene.focus_may_be_protected() {
        return refuse!("the focus may be in a protected part of the app; put it in another element first");
    }
    Ok(())
}

pub(super) fn check_paste(visit: &Visit, at: usize) -> Result<()> {
    let target = visit.scene.item(bearer(&visit.scene.tree, at));
    if clipboard::is_paste_command(&target.role, &target.name) {
        clipboard::check_may_paste(visit.cx, &visit.scene)?;
    }
    Ok(())
}

pub(super) fn check_enabled(visit: &Visit, at: usize) -> Result<()> {
    if visit.scene.tree[at].node.states.contains(States::DISABLED) {
        return refuse!("{} is disabled; do what the app needs first", visit.mention_at(at));
    }
    Ok(())
}

/// A recycled row keeps its buttons, and only its text tells that they now serve another record.
fn with_row(tree: &Tree, at: usize) -> impl Iterator<Item = usize> {
    std::iter::once(at).chain(tree.lineage(at).skip(1).find(|&at| tree[at].node.role == "Row"))
}

/// What a person would know an element by.
fn guise(scene: &Scene, handle: &Handle) -> Option<Vec<String>> {
    let at = scene.tree.position(handle)?;
    Some(with_row(&scene.tree, at).map(|at| scene.item(at).name).collect())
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
    // An address means its cell, though the name box or another cell may hold the same text.
    let is_named = on_screen.first().is_some_and(|&(fit, _)| fit < Fit::ExactValue);
    if let Some(address) = cells::address_in(&scene, &query.text).filter(|_| !is_named)
        && query.role.as_ref().is_none_or(|role| roles::is_like("Cell", role))
    {
        return prepare(visit, |visit| cells::go_to(visit, &address));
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
