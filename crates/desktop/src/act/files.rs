//! Completing an open or save dialog.

use std::time::Duration;

use super::effect::Done;
use super::hands::Hands;
use super::keyboard::{overtype, take_keys};
use super::spot::Spot;
use crate::backend::{Abilities, Action, Handle, Key, Modifiers, NamedKey, Node, Platform, States};
use crate::keys::Chord;
use crate::paths::absolute;
use crate::quote::quote;
use crate::refusal::{Result, refuse};
use crate::scene::{Scene, Weight};
use crate::visit::Visit;

/// Dialogs read folders before they answer.
const DIALOG_WAIT: Duration = Duration::from_secs(3);
const RETURN: Chord = Chord::plain(NamedKey::Return);
const LOCATION: Chord = Chord::new(Modifiers::COMMAND, Key::Char('l'));
const GO_TO_FOLDER: Chord = Chord::new(Modifiers::COMMAND.union(Modifiers::SHIFT), Key::Char('g'));
/// How a dialog is known in toolkits that do not say what it is for.
const ACCEPT_BUTTONS: &[&str] = &["open", "save", "choose", "select", "upload", "export"];

pub(super) fn choose_file(visit: &mut Visit, path: &str) -> Result<Done> {
    let file = absolute(path, "path")?;
    if let Some(folder) = file.parent().filter(|folder| !folder.is_dir()) {
        return refuse!("the folder {} does not exist", quote(&folder.to_string_lossy(), 300));
    }
    // The click that opens the dialog may have returned before it came.
    visit.wait_until(DIALOG_WAIT, |scene| file_dialog(scene).is_some())?;
    let (before, path) = (visit.scene.clone(), file.to_string_lossy());
    let Some(at) = file_dialog(&before) else {
        return refuse!("{} is showing no open or save dialog; bring one up first", visit.app.title());
    };
    let dialog = &before.tree[at].handle;
    match visit.cx.backend().platform() {
        Platform::MacOs => go_to_path(visit, dialog, &path)?,
        Platform::Linux if before.tree[at].children.is_empty() => enter_path_blind(visit, at, &path)?,
        Platform::Linux => enter_path(visit, dialog, &path)?,
    }
    let is_open = |scene: &Scene| scene.tree.get(dialog).is_some();
    let asks = |scene: &Scene| appeared(&before, scene, States::DIALOG | States::MODAL).is_some();
    visit.watch_for(DIALOG_WAIT, Weight::Content, |scene| !is_open(scene) || asks(scene))?;
    let account = format!("entered {} in the file dialog", quote(&path, 300));
    let done = Done::judged(visit, &before, Weight::Content, account);
    Ok(match (is_open(&visit.scene), asks(&visit.scene)) {
        (false, _) => done,
        (true, true) => done.but("it has a question or a complaint; answer that"),
        (true, false) if file.exists() => done.but("the dialog is still open"),
        (true, false) => done.but("the dialog is still open, and there is no such file"),
    })
}

fn file_dialog(scene: &Scene) -> Option<usize> {
    let tree = &scene.tree;
    let looks_like_one = |&at: &usize| accept_button(scene, at).is_some() && name_field(scene, at).is_some();
    tree.with_state(States::FILE_DIALOG)
        .next()
        .or_else(|| tree.with_state(States::DIALOG).rfind(looks_like_one))
}

fn accept_button(scene: &Scene, dialog: usize) -> Option<&Node> {
    let accepts = |node: &&Node| {
        node.role == "Button" && ACCEPT_BUTTONS.iter().any(|word| word.eq_ignore_ascii_case(node.name.trim()))
    };
    scene.tree.subtree(dialog).map(|at| &scene.tree[at].node).find(accepts)
}

fn appeared(before: &Scene, now: &Scene, state: States) -> Option<Handle> {
    let mut handles = now.tree.with_state(state).map(|at| &now.tree[at].handle);
    handles.find(|handle| before.tree.get(handle).is_none()).cloned()
}

/// The field of a dialog that takes a name or a path.
fn name_field(scene: &Scene, dialog: usize) -> Option<usize> {
    let is_field = |&at: &usize| {
        let node = &scene.tree[at].node;
        node.states.contains(States::EDITABLE) && matches!(&*node.role, "TextField" | "ComboBox")
    };
    let fields = || scene.tree.subtree(dialog).filter(is_field);
    fields().find(|&at| Some(at) == scene.focus()).or_else(|| fields().next())
}

fn enter_path(visit: &mut Visit, dialog: &Handle, path: &str) -> Result<()> {
    let field =
        |scene: &Scene| Some(scene.tree[name_field(scene, scene.tree.position(dialog)?)?].handle.clone());
    if field(&visit.scene).is_none() {
        Hands::take(visit, visit.scene.tree.position(dialog))?.strike(visit, LOCATION)?;
        visit.wait_until(DIALOG_WAIT, |scene| field(scene).is_some())?;
    }
    let Some(field) = field(&visit.scene) else { return refuse!("the dialog offers no field for a path") };
    let (mut hands, _) = take_keys(visit, Some(&Spot::on(&field)))?;
    if visit.abilities(&field)?.contains(Abilities::SET_TEXT) {
        visit.perform(&field, &Action::SetText(path.to_owned()))?;
    } else {
        overtype(visit, &mut hands, None, path)?;
    }
    let holds_path =
        |scene: &Scene| scene.tree.position(&field).is_some_and(|at| scene.tree.field_text(at) == path);
    if !visit.watch(Weight::Content, holds_path)? {
        return refuse!("the dialog's field did not take the path, so it was not confirmed");
    }
    // GTK ignores Return until it has checked the name.
    visit.wait_until(DIALOG_WAIT, |scene| {
        let button = scene.tree.position(dialog).and_then(|at| accept_button(scene, at));
        button.is_none_or(|button| !button.states.contains(States::DISABLED))
    })?;
    hands.strike(visit, RETURN)
}

/// Chromium's dialog has no tree, and Return cancels it. It ignores its accepting key until it has
/// read the folder, so that is pressed for as long as the dialog stays.
fn enter_path_blind(visit: &mut Visit, dialog: usize, path: &str) -> Result<()> {
    const TRIES: u32 = 12;
    let before = visit.scene.clone();
    let (handle, title) = (&before.tree[dialog].handle, &before.tree[dialog].node.name);
    let accept = Chord::new(Modifiers::OPTION, Key::Char(if title.contains("Save") { 's' } else { 'o' }));
    let mut hands = Hands::take(visit, Some(dialog))?;
    hands.strike(visit, LOCATION)?;
    overtype(visit, &mut hands, None, path)?;
    let moved_on = |scene: &Scene| {
        scene.tree.get(handle).is_none() || appeared(&before, scene, States::DIALOG).is_some()
    };
    hands.strike(visit, accept)?;
    for _ in 1..TRIES {
        if visit.wait_until(DIALOG_WAIT / TRIES, moved_on)? {
            break;
        }
        hands.strike_if_open(visit, handle, accept)?;
    }
    Ok(())
}

/// A macOS panel takes a path in a sheet of its own, and must then be confirmed.
fn go_to_path(visit: &mut Visit, dialog: &Handle, path: &str) -> Result<()> {
    let (mut hands, _) = take_keys(visit, None)?;
    let before = visit.scene.clone();
    let new_field = |scene: &Scene| appeared(&before, scene, States::EDITABLE);
    hands.strike(visit, GO_TO_FOLDER)?;
    visit.watch_for(DIALOG_WAIT, Weight::Content, |scene| new_field(scene).is_some())?;
    let Some(field) = new_field(&visit.scene) else {
        return refuse!("the panel did not offer its Go to Folder field");
    };
    overtype(visit, &mut hands, None, path)?;
    hands.strike(visit, RETURN)?;
    if !visit.watch_for(DIALOG_WAIT, Weight::Content, |scene| scene.tree.get(&field).is_none())? {
        return refuse!("the panel did not accept the path");
    }
    // If that Return has raised a question, a second one would answer it.
    let asks = appeared(&before, &visit.scene, States::MODAL).is_some();
    if asks { Ok(()) } else { hands.strike_if_open(visit, dialog, RETURN) }
}
