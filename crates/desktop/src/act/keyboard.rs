//! Typing and key presses.

use std::time::Duration;

use super::effect::{Done, await_change, expect, observe, unread};
use super::hands::Hands;
use super::readback::{Arrival, arrival};
use super::spot::{Spot, check_enabled, check_focus_unprotected, check_usable};
use crate::backend::{Abilities, Action, Error, Handle, Key, Modifiers, NamedKey, Platform, States};
use crate::keys::Chord;
use crate::look::guard::refuse_protected;
use crate::quote::count;
use crate::refusal::{Refusal, Result, refuse};
use crate::request::Click;
use crate::scene::{Content, Scene, Weight};
use crate::visit::Visit;
use crate::{clipboard, roles};

const FOCUS_WAIT: Duration = Duration::from_secs(1);
/// A bare Return would send the message.
const LINE_BREAK: Chord = Chord::new(Modifiers::SHIFT, Key::Named(NamedKey::Return));
pub(super) const SELECT_ALL: Chord = Chord::new(Modifiers::COMMAND, Key::Char('a'));

pub(super) fn press_key(visit: &mut Visit, spot: Option<&Spot>, chord: Chord) -> Result<Done> {
    let (mut hands, focus) = take_keys(visit, spot)?;
    if hands.pastes(chord) {
        clipboard::check_may_paste(visit.cx, &visit.scene)?;
    }
    hands.strike(visit, chord)?;
    drop(hands);
    use NamedKey::{Backspace, ForwardDelete, Return, Space};
    let in_cell =
        focus.and_then(|focus| visit.scene.tree.get(&focus)).is_some_and(|focus| focus.node.role == "Cell");
    let least = match chord.key {
        Key::Named(Return) if in_cell => Weight::Focus,
        Key::Named(Backspace | ForwardDelete | Return | Space) => Weight::Content,
        Key::Named(_) => Weight::Position,
        // A shortcut's whole purpose may be to move the focus.
        _ if chord.modifiers.intersects(Modifiers::COMMAND | Modifiers::CONTROL | Modifiers::OPTION) => {
            let before = visit.scene.clone();
            await_change(visit, Weight::Content)?;
            return Ok(Done::judged(visit, &before, Weight::Focus, format!("pressed {chord}")));
        }
        _ => Weight::Content,
    };
    observe(visit, least, format!("pressed {chord}"))
}

pub(super) fn type_text(visit: &mut Visit, spot: Option<&Spot>, text: &str) -> Result<Done> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let focus = visit.scene.focus().map(|at| visit.scene.tree[at].handle.clone());
    let named = spot.and_then(|spot| spot.handle.clone());
    // With the caret already in the field, text can go in without the keyboard or the front.
    if let Some(field) = focus.clone().filter(|_| spot.is_none() || named == focus)
        && has_state(&visit.scene, Some(&field), States::EDITABLE)
        && visit.abilities(&field)?.contains(Abilities::INSERT_TEXT)
    {
        return insert(visit, &field, text);
    }
    if let Some(named) = &named {
        check_fits(&visit.scene, Some(named), text)?;
    }
    let (mut hands, field) = take_keys(visit, spot)?;
    check_fits(&visit.scene, field.as_ref(), text)?;
    let element = field.as_ref().and_then(|field| visit.scene.tree.position(field));
    // Gaining the focus selects a field's text or puts the caret before it; new text belongs after it.
    let continues = element.is_some_and(|at| {
        visit.scene.tree[at].node.role != "Cell" && !visit.scene.tree.field_text(at).is_empty()
    });
    let goes_to_end = named.is_some() && named != focus && continues;
    if let Some(field) = field.as_ref().filter(|_| !goes_to_end)
        && visit.abilities(field)?.contains(Abilities::INSERT_TEXT)
    {
        drop(hands);
        return insert(visit, field, text);
    }
    check_no_tab(text)?;
    if goes_to_end {
        let end =
            if visit.cx.backend().platform() == Platform::MacOs { NamedKey::Down } else { NamedKey::End };
        hands.strike(visit, Chord::new(Modifiers::COMMAND, Key::Named(end)))?;
    }
    send_text(visit, &mut hands, field.as_ref(), text)?;
    drop(hands);
    read_back(visit, field.as_ref(), text)
}

fn insert(visit: &mut Visit, field: &Handle, text: &str) -> Result<Done> {
    if let Some(at) = visit.scene.tree.position(field) {
        check_usable(visit, at)?;
        check_enabled(visit, at)?;
    }
    check_fits(&visit.scene, Some(field), text)?;
    visit.perform(field, &Action::InsertText(text.to_owned()))?;
    read_back(visit, Some(field), text)
}

fn has_state(scene: &Scene, handle: Option<&Handle>, state: States) -> bool {
    handle.is_some_and(|handle| scene.has_state(handle, state))
}

/// Refuses text that would act as a command.
pub(super) fn check_fits(scene: &Scene, field: Option<&Handle>, text: &str) -> Result<()> {
    let role = field.and_then(|field| scene.tree.get(field)).map_or("", |element| &element.node.role);
    let takes_lines = has_state(scene, field, States::EDITABLE)
        && !matches!(role, "TextField" | "ComboBox" | "Cell" | "Incrementor");
    match text.chars().find(|&c| c.is_control() && !(takes_lines && matches!(c, '\n' | '\t'))) {
        None => Ok(()),
        Some('\n') => refuse!(
            "the text has a line break, which this element cannot hold; to submit, leave it out and give `pressKey`: \"return\""
        ),
        Some('\t') => refuse!(
            "the text has a tab, which would leave this element; type each part on its own, with `pressKey`: \"tab\""
        ),
        Some(other) => refuse!(
            "the text has the control character U+{:04X}; use press_key_and_traverse for keys",
            u32::from(other)
        ),
    }
}

/// For text that goes by the keyboard.
pub(super) fn check_no_tab(text: &str) -> Result<()> {
    if text.contains('\t') {
        return refuse!(
            "a tab would move the focus out of this element; use spaces, or paste the text from the clipboard"
        );
    }
    Ok(())
}

/// Takes the keyboard with the focus on `spot`, or where it is, and gives the element that will get the keys.
pub(super) fn take_keys<'a>(
    visit: &mut Visit<'a>,
    spot: Option<&Spot>,
) -> Result<(Hands<'a>, Option<Handle>)> {
    let hands = match spot {
        Some(spot) => focus_on(visit, spot)?,
        None => Hands::take(visit, visit.scene.front_window())?,
    };
    let scene = visit.scene.clone();
    let receiver = scene.focus().or(scene.front_window());
    receiver.map(|at| check_usable(visit, at)).transpose()?;
    check_focus_unprotected(&scene)?;
    // Rich editors put the focus on a paragraph, but the text belongs to the whole field.
    let editable = |at: &usize| scene.tree[*at].node.states.contains(States::EDITABLE);
    let is_field =
        |at: &usize| roles::is_field(&scene.tree[*at].node.role) || scene.tree[*at].node.role == "Cell";
    let field =
        scene.focus().map(|at| scene.tree.lineage(at).take_while(editable).find(is_field).unwrap_or(at));
    Ok((hands, field.map(|at| scene.tree[at].handle.clone())))
}

fn focus_on<'a>(visit: &mut Visit<'a>, spot: &Spot) -> Result<Hands<'a>> {
    let mut hands = spot.take_hands(visit)?;
    let mut click = |visit: &mut Visit| hands.click(visit, spot.aim(visit)?, Click::PLAIN);
    let Some(handle) = &spot.handle else { return click(visit).map(|()| hands) };
    let (scene, at) = (visit.scene.clone(), spot.element(visit)?);
    if scene.holds_focus(handle) || scene.tree[at].parent.is_none() {
        return Ok(hands);
    }
    let (target, node) = (visit.mention_at(at), &scene.tree[at].node);
    if visit.abilities(handle)?.contains(Abilities::FOCUS) {
        visit.prepare(|visit| visit.perform(handle, &Action::Focus))?;
    } else if node.states.contains(States::EDITABLE) {
        visit.prepare(click)?;
    } else if !roles::is_pressable(&node.role) {
        // Anything but a field may act on a click, so this one counts as sent.
        click(visit)?;
    }
    if !visit.wait_until(FOCUS_WAIT, |scene| scene.holds_focus(handle))? {
        let remedy = if visit.sent { "it was clicked, so" } else { "click it, then" };
        return refuse!(
            "{target} did not take the focus, so no keys were sent; {remedy} type without a target"
        );
    }
    Ok(hands)
}

pub(super) fn send_text(
    visit: &mut Visit,
    hands: &mut Hands,
    field: Option<&Handle>,
    text: &str,
) -> Result<()> {
    // A cell hands the focus to its editor at the first key.
    let watched =
        field.filter(|field| visit.scene.tree.get(field).is_some_and(|field| field.node.role != "Cell"));
    let watched =
        watched.filter(|field| has_state(&visit.scene, Some(field), States::FOCUSED | States::EDITABLE));
    let mut done = 0;
    while done < text.len() {
        let line = text[done..].split('\n').next().unwrap_or_default();
        let checked = match watched {
            _ if done == 0 => Ok(()),
            Some(field) => check_still_focused(visit, field),
            None => check_no_pane_has_focus(visit, field),
        };
        let step = checked.and_then(|()| match line {
            "" => hands.strike(visit, LINE_BREAK).map(|()| 1),
            line => hands.type_some(visit, line),
        });
        done += step.map_err(|refusal| {
            let (typed, total) = (text[..done].chars().count(), count(text.chars().count(), "character"));
            Refusal { reason: format!("typed {typed} of {total}, then {}", refusal.reason), ..refusal }
        })?;
    }
    Ok(())
}

/// Replaces the text of the field that has the focus, and drops whatever the app offers to complete it with.
pub(super) fn overtype(
    visit: &mut Visit,
    hands: &mut Hands,
    field: Option<&Handle>,
    text: &str,
) -> Result<()> {
    hands.strike(visit, SELECT_ALL)?;
    send_text(visit, hands, field, text)?;
    hands.strike(visit, Chord::plain(NamedKey::ForwardDelete))
}

fn check_still_focused(visit: &Visit, field: &Handle) -> Result<()> {
    let now = visit.explore(std::slice::from_ref(field), 0)?;
    match now.elements.first() {
        Some(element) if element.content == Content::Protected => refuse_protected(),
        Some(element) if element.node.states.contains(States::FOCUSED) => Ok(()),
        None if now.gap.is_some() => Err(Error::NoAnswer.into()),
        _ => refuse!("the field lost the focus"),
    }
}

/// For keys that go to no one field, and so may move the focus themselves. This costs a whole look.
fn check_no_pane_has_focus(visit: &Visit, receiver: Option<&Handle>) -> Result<()> {
    let scene = &visit.scene;
    let has_panes = scene.tree.elements.iter().any(|element| element.content == Content::Protected);
    let in_file_dialog = scene.tree.with_state(States::FILE_DIALOG).next().is_some();
    // Text cannot open a pane from within an editor or a file dialog.
    if !has_panes && (in_file_dialog || has_state(scene, receiver, States::EDITABLE)) {
        return Ok(());
    }
    let mut aside = Visit::new(visit.cx, visit.app.clone());
    aside.look()?;
    if aside.scene.hung() {
        return Err(Error::NoAnswer.into());
    }
    check_focus_unprotected(&aside.scene)
}

fn read_back(visit: &mut Visit, field: Option<&Handle>, text: &str) -> Result<Done> {
    let before = visit.scene.clone();
    let at = field.and_then(|field| before.tree.position(field));
    let into = at.map(|at| format!(" into {}", visit.mention_at(at))).unwrap_or_default();
    let account = format!("typed {}{into}", count(text.chars().count(), "character"));
    if has_state(&before, field, States::SECURE) {
        return unread(visit, account);
    }
    let Some(field) = field.filter(|field| has_state(&before, Some(field), States::EDITABLE)) else {
        let account = format!("{account} (no text field has the focus, so it was not read back)");
        return observe(visit, Weight::Content, account);
    };
    let complete = |scene: &Scene| !matches!(arrival(&before, scene, field, text), Arrival::Lost { .. });
    let done = expect(visit, account, complete)?;
    Ok(match arrival(&before, &visit.scene, field, text) {
        Arrival::Whole => done,
        Arrival::Altered => done.remarking("; the app altered the text".to_owned()),
        Arrival::Lost { arrived } => {
            done.but(&format!("only {arrived} can be read back; check the field before typing more"))
        }
    })
}
