//! Clicks, scrolling and hovering.

use std::time::Duration;

use super::effect::{Done, await_change, expect, observe};
use super::glide::await_glide;
use super::overlays::take_aim;
use super::spot::{Spot, check_paste};
use crate::backend::{Abilities, Action, Button, Handle, Rect, States};
use crate::quote::count;
use crate::refusal::{Result, refuse};
use crate::report::Outcome;
use crate::request::Click;
use crate::roles;
use crate::scene::{Change, Weight, diff};
use crate::visit::Visit;

/// Clicks by the best route, and gives the verb for what was done.
pub(super) fn send_click(visit: &mut Visit, spot: &Spot, click: Click) -> Result<&'static str> {
    if let (Some(handle), None) = (&spot.handle, spot.point) {
        let element = &visit.scene.tree[spot.element(visit)?];
        // Only a real click puts the caret where a person expects it.
        let is_text = element.node.states.contains(States::EDITABLE);
        let has_place = element.visible.is_some();
        let abilities = visit.abilities(handle)?;
        let own = match click {
            _ if is_text || abilities.contains(Abilities::PREFERS_POINTER) && has_place => None,
            Click::PLAIN => abilities.contains(Abilities::PRESS).then_some((Action::Press, "pressed")),
            _ if click == (Click { button: Button::Right, ..Click::PLAIN }) => abilities
                .contains(Abilities::SHOW_MENU)
                .then_some((Action::ShowMenu, "asked for the menu of")),
            _ => None,
        };
        if let Some((action, verb)) = own {
            visit.perform(handle, &action)?;
            return Ok(verb);
        }
    }
    let (mut hands, point) = take_aim(visit, spot)?;
    // The user may have been busy copying a password.
    spot.element(visit).map_or(Ok(()), |at| check_paste(visit, at))?;
    hands.click(visit, point, click)?;
    Ok(match (click.button, click.count) {
        (Button::Right, _) => "right-clicked",
        (Button::Left, 1) => "clicked",
        (Button::Left, _) => "double-clicked",
    })
}

pub(super) fn click(visit: &mut Visit, spot: &Spot, click: Click) -> Result<Done> {
    let (scene, target) = (visit.scene.clone(), spot.mention(visit));
    let account = format!("{} {target}", send_click(visit, spot, click)?);
    match spot.handle.as_ref().and_then(|handle| scene.tree.get(handle)) {
        Some(field) if click == Click::PLAIN && field.node.states.contains(States::EDITABLE) => {
            observe_focus(visit, &field.handle, account)
        }
        Some(item) if item.node.role == "MenuItem" => observe_choice(visit, account),
        // Bringing a GTK row into view selects it, which leaves the click nothing to change.
        Some(row) if click == Click::PLAIN && row.node.states.contains(States::SELECTED) => {
            observe(visit, Weight::Content, format!("{account}, which was selected"))
        }
        _ => observe(visit, Weight::Content, account),
    }
}

/// A click in a field is meant to put the focus there.
fn observe_focus(visit: &mut Visit, field: &Handle, account: String) -> Result<Done> {
    let before = visit.scene.clone();
    visit
        .watch(Weight::Focus, |now| now.holds_focus(field) || now.weight_since(&before) == Weight::Content)?;
    let done = Done::judged(visit, &before, Weight::Focus, account);
    let was_needless = before.holds_focus(field) && done.outcome == Outcome::Unchanged;
    Ok(if was_needless { done.remarking(", which already had the focus".to_owned()) } else { done })
}

/// An open menu closes at once, and what its item does comes after.
pub(super) fn observe_choice(visit: &mut Visit, account: String) -> Result<Done> {
    let before = visit.scene.clone();
    let is_effect = |change: &Change| {
        let is_closing = roles::is_menu(&change.item().role) && !matches!(change, Change::Added(_));
        change.weight() == Weight::Content && !is_closing
    };
    expect(visit, account, |now| now.quit || diff(&before.view, &now.view).iter().any(is_effect))
}

pub(super) fn press(visit: &mut Visit, spot: &Spot) -> Result<Done> {
    let at = spot.element(visit)?;
    let (handle, target) = (visit.scene.tree[at].handle.clone(), visit.mention_at(at));
    if !visit.abilities(&handle)?.contains(Abilities::PRESS) {
        return refuse!("{target} has no press action; use click_and_traverse");
    }
    visit.perform(&handle, &Action::Press)?;
    observe(visit, Weight::Content, format!("pressed {target}"))
}

pub(super) fn scroll(visit: &mut Visit, spot: &Spot, x: i32, y: i32) -> Result<Done> {
    let ways = [(y, "down", "up"), (x, "right", "left")].into_iter().filter(|&(lines, ..)| lines != 0);
    let ways = ways.map(|(lines, on, back)| {
        format!("{} {}", count(lines.unsigned_abs() as usize, "line"), if lines > 0 { on } else { back })
    });
    let account = format!("scrolled {} at {}", ways.collect::<Vec<_>>().join(" and "), spot.mention(visit));
    spot.take_hands(visit)?.wheel(visit, spot.aim(visit)?, x, y)?;
    let before = visit.scene.clone();
    match before.view.items.iter().find(|item| item.role == "WebArea") {
        Some(page) => await_glide(visit, &page.handle)?,
        None => drop(await_change(visit, Weight::Position)?),
    }
    Ok(Done::judged(visit, &before, Weight::Position, account))
}

pub(super) fn hover(visit: &mut Visit, spot: &Spot) -> Result<Done> {
    /// Tooltips are made to wait.
    const TOOLTIP_DELAY: Duration = Duration::from_millis(1500);
    const TOOLTIP_REACH: i32 = 80;
    let account = format!("moved the pointer to {}", spot.mention(visit));
    let (hands, point) = take_aim(visit, spot)?;
    let (backend, pid) = (visit.cx.backend(), visit.pid());
    let near =
        Rect::new(point.x - TOOLTIP_REACH, point.y - TOOLTIP_REACH, 2 * TOOLTIP_REACH, 2 * TOOLTIP_REACH);
    let popups = || -> Vec<_> {
        let windows = backend.visible_windows().unwrap_or_default().into_iter();
        windows
            .filter(|it| it.pid == Some(pid) && it.transient && it.frame.intersect(near).is_some())
            .collect()
    };
    let (before, earlier) = (visit.scene.clone(), popups());
    let has_new_popup = || popups().iter().any(|popup| !earlier.contains(popup));
    hands.hover(visit, point)?;
    let appeared = visit.watch_for(TOOLTIP_DELAY, Weight::Position, |scene| {
        scene.weight_since(&before) >= Weight::Position || has_new_popup()
    })?;
    let done = Done::judged(visit, &before, Weight::Position, account);
    if appeared && done.outcome == Outcome::Unchanged {
        let remark = "; a tooltip appeared that is not in the tree, so read it with capture_screenshot";
        return Ok(Done::new(Outcome::Changed, done.account).remarking(remark.to_owned()));
    }
    Ok(done)
}
