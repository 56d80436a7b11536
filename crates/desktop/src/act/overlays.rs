//! A page's fixed header or banner can lie over a target, and would take its click. Scrolling to a target
//! even puts it there, at the edge of the view.

use std::time::{Duration, Instant};

use super::glide::await_glide;
use super::hands::Hands;
use super::reveal::reveal_to_pointer;
use super::spot::Spot;
use crate::backend::{Handle, Point, Rect};
use crate::look::guard::ancestry;
use crate::refusal::{Result, refuse};
use crate::scene::Tree;
use crate::visit::Visit;

const MAX_TRIES: usize = 4;
/// A browser answers a hit test with a guess, while it asks the page for the sake of the next. Nothing
/// says which an answer is, and a page that is busy with a script can take this long.
const PAGE_WAIT: Duration = Duration::from_millis(500);
const FEWEST_HIT_TESTS: usize = 4;
const HIT_TEST_GAP: Duration = Duration::from_millis(30);

/// Takes the pointer, and gives a point at which it would hit the target.
pub(super) fn take_aim<'a>(visit: &mut Visit<'a>, spot: &Spot) -> Result<(Hands<'a>, Point)> {
    reveal_to_pointer(visit, spot)?;
    let mut hands = spot.take_hands(visit)?;
    let point = clear_aim(visit, &mut hands, spot)?;
    Ok((hands, point))
}

/// Where the pointer must go, after scrolling the target out from under whatever of its page covers it.
fn clear_aim(visit: &mut Visit, hands: &mut Hands, spot: &Spot) -> Result<Point> {
    for tries_left in (0..MAX_TRIES).rev() {
        let (point, scene) = (spot.aim(visit)?, visit.scene.clone());
        let Some(at) = spot.element(visit).ok().filter(|_| spot.point.is_none()) else { return Ok(point) };
        let Some(contest) = Contest::at(&scene.tree, at, point) else { return Ok(point) };
        let top = contest.cover(visit)?;
        // Asking took a while, in which the page may have shifted or put up a banner.
        visit.look()?;
        spot.check_same(&scene, visit)?;
        if !contest.stands(&visit.scene.tree, spot.element(visit)?) {
            continue;
        }
        spot.aim(visit)?;
        let Some(top) = top else { return Ok(point) };
        let Point { x, y } = point;
        let refusal = refuse!(
            "{} is covered by {}; close that first, or give x:{x} y:{y} to click there all the same",
            spot.mention(visit),
            visit.mention(&scene.item(top))
        );
        // Near the middle, it is under something that scrolling will not move it past.
        let offset = y - contest.view.center().y;
        if tries_left == 0 || offset.abs() < contest.view.height / 4 {
            return refusal;
        }
        visit.prepare(|visit| hands.wheel(visit, point, 0, offset.signum()))?;
        await_glide(visit, contest.page)?;
        if spot.aim(visit).is_ok_and(|now| now == point) {
            return refusal;
        }
    }
    refuse!("the page keeps changing around {}; try again once it rests", spot.mention(visit))
}

/// A point that a target shares with others. The tree tells what overlaps, but only the page knows
/// which is on top.
struct Contest<'a> {
    tree: &'a Tree,
    page: &'a Handle,
    view: Rect,
    point: Point,
    target: usize,
    rivals: Vec<usize>,
}

impl<'a> Contest<'a> {
    fn at(tree: &'a Tree, target: usize, point: Point) -> Option<Self> {
        let page = tree.lineage(target).filter(|&at| tree[at].node.role == "WebArea").last()?;
        let rivals: Vec<_> = tree.subtree(page).filter(|&at| overlaps(tree, target, at, point)).collect();
        let (page, view) = (&tree[page].handle, tree[page].visible?);
        (!rivals.is_empty()).then_some(Self { tree, page, view, point, target, rivals })
    }

    /// The rival that is on top, if one is.
    fn cover(&self, visit: &Visit) -> Result<Option<usize>> {
        let tree = self.tree;
        let top = self.winner(visit)?.filter(|winner| self.rivals.contains(winner));
        // A banner is better known by its words.
        let is_named = |at: &usize| !tree[*at].node.name.trim().is_empty();
        Ok(top.map(|top| tree.subtree(top).find(is_named).unwrap_or(top)))
    }

    /// Once the answer changes to the target or a rival, the page itself has spoken.
    fn winner(&self, visit: &Visit) -> Result<Option<usize>> {
        let takes_part = |at: usize| self.tree.is_within(at, self.target) || self.rivals.contains(&at);
        let (guess, end, mut tests) = (self.hit_test(visit)?, Instant::now() + PAGE_WAIT, 1);
        loop {
            visit.cx.call.cancel.pause(HIT_TEST_GAP)?;
            tests += 1;
            let is_last = tests >= FEWEST_HIT_TESTS && Instant::now() >= end;
            let hit = self.hit_test(visit)?;
            if is_last || hit != guess && hit.is_some_and(takes_part) {
                return Ok(hit);
            }
        }
    }

    fn hit_test(&self, visit: &Visit) -> Result<Option<usize>> {
        let hit = visit.ask(|access, deadline| access.element_at(self.page, self.point, deadline))?;
        let line = hit.map(|hit| ancestry(visit, &hit)).transpose()?.unwrap_or_default();
        Ok(line.last().and_then(|hit| self.tree.position(hit)))
    }

    /// Whether, in a later tree, the target is still at the point and has no new rival.
    fn stands(&self, tree: &Tree, target: usize) -> bool {
        let was_rival = |&at: &usize| {
            self.tree.position(&tree[at].handle).is_some_and(|earlier| self.rivals.contains(&earlier))
        };
        tree[target].visible.is_some_and(|frame| frame.contains(self.point))
            && Contest::at(tree, target, self.point).is_none_or(|now| now.rivals.iter().all(was_rival))
    }
}

/// What lies wholly within the target, such as a field's floating label, passes its clicks on.
fn overlaps(tree: &Tree, target: usize, other: usize, point: Point) -> bool {
    let reaches_out = |frame: Rect| tree[target].visible.and_then(|own| own.intersect(frame)) != Some(frame);
    tree[other].visible.is_some_and(|frame| frame.contains(point) && reaches_out(frame))
        && !tree.is_within(target, other)
        && !tree.is_within(other, target)
}
