//! A page's fixed header or banner can lie over a target, and would take its click. Scrolling to a target
//! even puts it there, at the edge of the view.

use std::time::{Duration, Instant};

use super::glide::await_glide;
use super::hands::Hands;
use super::spot::Spot;
use crate::backend::{Handle, Point, Rect};
use crate::look::guard::ancestry;
use crate::refusal::{Result, refuse};
use crate::scene::Tree;
use crate::visit::Visit;

const MAX_NUDGES: usize = 3;
/// A browser answers a hit test with a guess, while it asks the page for the sake of the next. Nothing
/// says which an answer is, and a page that is busy with a script can take this long.
const PAGE_WAIT: Duration = Duration::from_millis(500);
const HIT_TEST_GAP: Duration = Duration::from_millis(30);

/// Where the pointer must go, after scrolling the target out from under whatever of its page covers it.
pub(super) fn clear_aim(visit: &mut Visit, hands: &mut Hands, spot: &Spot) -> Result<Point> {
    let mut nudges = 0;
    loop {
        let point = spot.aim(visit)?;
        let Some(at) = spot.element(visit).ok().filter(|_| spot.point.is_none()) else { return Ok(point) };
        let Some(Cover { page, view, top }) = cover(visit, at, point)? else { return Ok(point) };
        let Point { x, y } = point;
        let refusal = refuse!(
            "{} is covered by {}; close that first, or give x:{x} y:{y} to click there all the same",
            visit.mention_at(at),
            visit.mention_at(top)
        );
        // Near the middle, it is under something that scrolling will not move it past.
        let offset = y - view.center().y;
        if nudges == MAX_NUDGES || offset.abs() < view.height / 4 {
            return refusal;
        }
        nudges += 1;
        visit.prepare(|visit| hands.wheel(visit, point, 0, offset.signum()))?;
        await_glide(visit, &page)?;
        if spot.aim(visit).is_ok_and(|now| now == point) {
            return refusal;
        }
    }
}

struct Cover {
    page: Handle,
    view: Rect,
    top: usize,
}

/// The tree tells what overlaps, but only the app knows which is on top.
fn cover(visit: &Visit, at: usize, point: Point) -> Result<Option<Cover>> {
    let tree = &visit.scene.tree;
    let page = tree.lineage(at).filter(|&at| tree[at].node.role == "WebArea").last();
    let Some((page, view)) = page.and_then(|page| Some((page, tree[page].visible?))) else { return Ok(None) };
    let overlaps = |other: &usize| overlaps(tree, at, *other, point);
    if !tree.subtree(page).any(|other| overlaps(&other)) {
        return Ok(None);
    }
    let page = tree[page].handle.clone();
    let hit = hit_test(visit, &page, point, |hit| tree.is_within(hit, at) || overlaps(&hit))?;
    let top = hit.filter(overlaps);
    // A banner is better known by its words.
    let is_named = |at: &usize| !tree[*at].node.name.trim().is_empty();
    Ok(top.map(|top| Cover { page, view, top: tree.subtree(top).find(is_named).unwrap_or(top) }))
}

/// What the page says is at `point`. Once the answer changes to an element in question, it has spoken.
fn hit_test(
    visit: &Visit,
    page: &Handle,
    point: Point,
    is_in_question: impl Fn(usize) -> bool,
) -> Result<Option<usize>> {
    let ask = || -> Result<_> {
        let hit = visit.ask(|access, deadline| access.element_at(page, point, deadline))?;
        let line = hit.map(|hit| ancestry(visit, &hit)).transpose()?.unwrap_or_default();
        Ok(line.last().and_then(|hit| visit.scene.tree.position(hit)))
    };
    let (guess, end) = (ask()?, Instant::now() + PAGE_WAIT);
    loop {
        visit.cx.call.cancel.pause(HIT_TEST_GAP)?;
        let is_last = Instant::now() >= end;
        let hit = ask()?;
        if is_last || hit != guess && hit.is_some_and(&is_in_question) {
            return Ok(hit);
        }
    }
}

/// What lies wholly within the target, such as a field's floating label, passes its clicks on.
fn overlaps(tree: &Tree, target: usize, other: usize, point: Point) -> bool {
    let reaches_out = |frame: Rect| tree[target].visible.and_then(|own| own.intersect(frame)) != Some(frame);
    tree[other].visible.is_some_and(|frame| frame.contains(point) && reaches_out(frame))
        && !tree.is_within(target, other)
        && !tree.is_within(other, target)
}
