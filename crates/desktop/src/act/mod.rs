//! Requests that act. An action is sent once, and what came of it is read from the screen.

mod cells;
mod dates;
mod drag;
mod effect;
mod files;
mod front;
mod glide;
mod hands;
mod keyboard;
mod locate;
mod menus;
mod options;
mod overlays;
mod pointing;
mod readback;
mod reveal;
mod spot;
mod values;
mod windows;

use effect::Done;
pub(crate) use front::bring_forward;
use locate::{Suits, locate};
use menus::Reached;
use spot::{Spot, check_enabled, check_paste, check_usable};

use crate::backend::{Error, Pid, RunningApp, States};
use crate::lists::is_system_helper;
use crate::memory::Attempt;
use crate::refusal::{Refusal, Result, refuse};
use crate::report::{Outcome, Report};
use crate::request::{Deed, Verb};
use crate::roles;
use crate::scene::{Scene, Weight};
use crate::visit::Visit;

pub(crate) struct Acted {
    pub report: Report,
    /// Another app, which the action brought to the front.
    pub switched_to: Option<RunningApp>,
}

/// Does the deeds in order, up to the first that fails. `late` says that the app has changed since
/// the connection's last result.
pub(crate) fn act(visit: &mut Visit, deeds: &[Deed], late: bool) -> Acted {
    let (front, mut results) = (front_app(visit), Vec::new());
    for deed in deeds {
        results.push(attempt(visit, |visit| perform(visit, deed, late && results.is_empty())));
        if !results.iter().all(went_well) {
            break;
        }
    }
    conclude(visit, front, results, deeds.len())
}

pub(crate) fn menu(visit: &mut Visit, path: &[String], late: bool) -> Acted {
    let (front, mut listing) = (front_app(visit), None);
    let result = attempt(visit, |visit| {
        once(visit, Attempt::Menu(path.to_vec()), late, |visit| match menus::reach(visit, path)? {
            Reached::Item(trail) => menus::press(visit, &trail),
            Reached::Listing(text) => Ok(Done::already(listing.insert(text).clone())),
        })
    });
    match listing {
        Some(text) => Acted { report: Report::text(text), switched_to: None },
        None => conclude(visit, front, vec![result], 1),
    }
}

fn front_app(visit: &Visit) -> Option<Pid> {
    visit.cx.backend().front_app().ok().flatten()
}

fn went_well(result: &Result<Done>) -> bool {
    result.as_ref().is_ok_and(Done::went_well)
}

/// Once something has been sent, a failure is no refusal: the screen must say what happened.
fn attempt(visit: &mut Visit, work: impl FnOnce(&mut Visit) -> Result<Done>) -> Result<Done> {
    (visit.sent, visit.still_changing) = (false, false);
    check_ready(visit)?;
    if visit.scene.may_be_stale() {
        bring_forward(visit, visit.scene.front_window())?;
    }
    let before = visit.scene.clone();
    match work(visit) {
        Err(refusal) if visit.sent => {
            let seen = visit.watch(Weight::Content, |scene| scene.weight_since(&before) == Weight::Content);
            let outcome = match seen {
                Ok(true) => Outcome::Changed,
                Ok(false) if !visit.scene.hung() => Outcome::Unchanged,
                _ => Outcome::Unknown,
            };
            Ok(Done { fell_short: true, ..Done::new(outcome, format!("stopped part way: {refusal}")) })
        }
        result => result,
    }
}

fn check_ready(visit: &Visit) -> Result<()> {
    if visit.cx.backend().screen_locked() {
        return refuse!("the screen is locked; only the user can unlock it");
    }
    match &*visit.scene {
        scene if scene.quit => Err(Error::Quit.into()),
        scene if scene.hung() => Err(Error::NoAnswer.into()),
        _ => Ok(()),
    }
}

fn perform(visit: &mut Visit, deed: &Deed, late: bool) -> Result<Done> {
    let spot = deed.target.as_ref().map(|target| locate(visit, target, suits(&deed.verb))).transpose()?;
    if let Some(at) = spot.as_ref().and_then(|spot| spot.element(visit).ok()) {
        check_target(visit, at, &deed.verb)?;
    }
    let (target, point) = spot.as_ref().map_or((None, None), |spot| (spot.handle.clone(), spot.point));
    let this = Attempt::Deed { verb: deed.verb.clone(), target, point };
    once(visit, this, late, |visit| dispatch(visit, &deed.verb, spot))
}

fn check_target(visit: &Visit, at: usize, verb: &Verb) -> Result<()> {
    if matches!(verb, Verb::Window(_)) {
        return Ok(());
    }
    check_usable(visit, at)?;
    if matches!(verb, Verb::Scroll { .. } | Verb::Hover) {
        return Ok(());
    }
    check_paste(visit, at)?;
    check_enabled(visit, at)
}

fn dispatch(visit: &mut Visit, verb: &Verb, spot: Option<Spot>) -> Result<Done> {
    match (verb, &spot) {
        (Verb::Type(text), _) => keyboard::type_text(visit, spot.as_ref(), text),
        (Verb::Key(chord), _) => keyboard::press_key(visit, spot.as_ref(), *chord),
        (Verb::ChooseFile(path), _) => files::choose_file(visit, path),
        (Verb::Window(change), _) => {
            windows::change(visit, spot.map(|spot| spot.element(visit)).transpose()?, *change)
        }
        (Verb::Scroll { x, y }, None) => {
            pointing::scroll(visit, &largest_scroller(&visit.scene.clone())?, *x, *y)
        }
        (_, None) => refuse!("no target was given; give `ref`, `element`, or `x` and `y`"),
        (Verb::Scroll { x, y }, Some(spot)) => pointing::scroll(visit, spot, *x, *y),
        (Verb::Click(click), Some(spot)) => pointing::click(visit, spot, *click),
        (Verb::Press, Some(spot)) => pointing::press(visit, spot),
        (Verb::Hover, Some(spot)) => pointing::hover(visit, spot),
        (Verb::Select(wanted), Some(spot)) => values::select(visit, spot, *wanted),
        (Verb::SetValue(value), Some(spot)) => values::set_value(visit, spot, value),
        (Verb::DragTo(target), Some(from)) => {
            reveal::reveal_to_pointer(visit, from)?;
            let to = locate(visit, target, suits(verb))?;
            to.element(visit).map_or(Ok(()), |at| check_usable(visit, at))?;
            drag::drag(visit, from, &to)
        }
    }
}

fn suits(verb: &Verb) -> Suits {
    match verb {
        Verb::Type(_) => |element| element.node.states.contains(States::EDITABLE),
        Verb::SetValue(_) => |element| {
            let node = &element.node;
            node.states.contains(States::EDITABLE)
                || roles::is_field(&node.role)
                || roles::is_toggle(&node.role)
                || node.role == "List"
        },
        Verb::Select(_) => |element| matches!(&*element.node.role, "Row" | "Cell" | "StaticText"),
        Verb::Scroll { .. } => |element| roles::scrolls(&element.node.role),
        _ => {
            |element| roles::is_control(&element.node.role) || element.node.states.contains(States::EDITABLE)
        }
    }
}

/// What a person would scroll: the largest scrolling part of the front window, else the window.
fn largest_scroller(scene: &Scene) -> Result<Spot> {
    let (tree, Some(window)) = (&scene.tree, scene.front_window()) else {
        return refuse!("the app has no window in its tree; give `x` and `y`");
    };
    let scrollers = tree
        .subtree(window)
        .filter(|&at| roles::scrolls(&tree[at].node.role) && scene.blocker_of(at).is_none());
    let largest = scrollers.max_by_key(|&at| tree[at].visible.map(|visible| visible.area()));
    Ok(Spot::on(&tree[largest.unwrap_or(window)].handle))
}

/// An agent that saw no effect tries again. If the effect has come since, that would do it twice.
fn once(
    visit: &mut Visit,
    this: Attempt,
    late: bool,
    work: impl FnOnce(&mut Visit) -> Result<Done>,
) -> Result<Done> {
    let last = visit.cx.remember().meet(&visit.app).fruitless.take();
    if late && last.as_ref() == Some(&this) {
        return refuse!(
            "the last time you did this, its effect came late; see below. Repeat the call to do it once more"
        );
    }
    let result = work(visit);
    if visit.sent && !result.as_ref().is_ok_and(|done| done.outcome == Outcome::Changed) {
        visit.cx.remember().meet(&visit.app).fruitless = Some(this);
    }
    result
}

/// `front` is the app that was in front at the start.
fn conclude(visit: &Visit, front: Option<Pid>, mut results: Vec<Result<Done>>, asked: usize) -> Acted {
    let is_other = |&pid: &Pid| Some(pid) != front && pid != visit.pid();
    let sent = visit.sent || results.len() > 1;
    let switched_to = (sent.then(|| front_app(visit)).flatten().filter(is_other))
        .and_then(|pid| visit.cx.app(pid))
        .filter(|app| !is_system_helper(&app.identity));
    if switched_to.is_some()
        && let Some(Ok(done)) = results.last_mut()
        && (done.outcome, done.fell_short) == (Outcome::Unchanged, false)
    {
        (done.outcome, done.remark) = (Outcome::Changed, String::new());
    }
    Acted { report: report(visit, &results, asked), switched_to }
}

fn report(visit: &Visit, results: &[Result<Done>], asked: usize) -> Report {
    let said = |(at, result): (usize, &Result<Done>)| match result {
        Ok(done) => format!("{}{}", done.account, done.remark),
        Err(refusal) if at == 0 => refusal.reason.clone(),
        Err(refusal) => format!("the next part was refused: {refusal}"),
    };
    let mut account = results.iter().enumerate().map(said).collect::<Vec<_>>().join("; ");
    if results.len() < asked && results.first().is_some_and(Result::is_ok) {
        account += "; the rest was not sent";
    }
    if visit.still_changing {
        account += " (still changing)";
    }
    let outcome = results.iter().flatten().map(|done| done.outcome).max().unwrap_or(Outcome::Refused);
    let doubt = |result: &Result<Done>| matches!(result, Err(Refusal { doubts_trust: true, .. }));
    Report {
        is_error: !results.iter().all(went_well),
        doubts_trust: outcome == Outcome::Unknown || results.iter().any(doubt),
        ..Report::action(outcome, &account)
    }
}
