//! Reaching a spreadsheet's cell that is off screen, and so in no tree.

use super::keyboard::{overtype, take_keys};
use super::spot::Spot;
use crate::backend::{Handle, NamedKey, States};
use crate::keys::Chord;
use crate::refusal::{Result, refuse};
use crate::scene::{Scene, Weight, parse_address};
use crate::visit::Visit;

/// Every spreadsheet has these. Its name box would take an address beyond its own edge for a name to define.
const SURE_COLUMN_LETTERS: usize = 2;
const SURE_ROWS: u32 = 1 << 20;

/// `text` as an address, if it is one and a sheet can be worked.
pub(super) fn address_in(scene: &Scene, text: &str) -> Option<String> {
    let address = text.trim().replace('$', "").to_ascii_uppercase();
    let (column, row) = parse_address(&address)?;
    let has_sheet = || cells(scene).next().is_some_and(|cell| scene.blocker_of(cell).is_none());
    (column.len() <= SURE_COLUMN_LETTERS && (1..=SURE_ROWS).contains(&row) && has_sheet()).then_some(address)
}

fn cells(scene: &Scene) -> impl Iterator<Item = usize> {
    (0..scene.tree.elements.len()).filter(|&at| scene.tree.is_sheet_cell(at))
}

/// Moves the cursor there, as a person would: through the box that shows where the cursor is.
pub(super) fn go_to(visit: &mut Visit, address: &str) -> Result<Handle> {
    let Some(name_box) = name_box(&visit.scene) else {
        return refuse!("the cell {address} is not on screen; scroll to it first");
    };
    let (mut hands, field) = take_keys(visit, Some(&Spot::on(&name_box)))?;
    overtype(visit, &mut hands, field.as_ref(), address)?;
    hands.strike(visit, Chord::plain(NamedKey::Return))?;
    let arrived = |scene: &Scene| {
        let cell = cells(scene).find(|&at| scene.tree[at].node.name == address)?;
        Some(scene.tree[cell].handle.clone()).filter(|cell| scene.holds_focus(cell))
    };
    visit.watch(Weight::Focus, |scene| arrived(scene).is_some())?;
    arrived(&visit.scene).map_or_else(|| refuse!("the sheet did not go to {address}; scroll to it first"), Ok)
}

/// The one field of the sheet's window that shows an address or a range.
fn name_box(scene: &Scene) -> Option<Handle> {
    let tree = &scene.tree;
    let is_one = |&at: &usize| {
        let node = &tree[at].node;
        matches!(&*node.role, "TextField" | "ComboBox")
            && node.states.contains(States::EDITABLE)
            && node
                .value
                .as_ref()
                .is_some_and(|shown| shown.split(':').all(|end| parse_address(end).is_some()))
    };
    let found: Vec<_> = tree.subtree(tree.root_of(cells(scene).next()?)).filter(is_one).collect();
    <[usize; 1]>::try_from(found).ok().map(|[at]| tree[at].handle.clone())
}
