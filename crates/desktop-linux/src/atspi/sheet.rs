//! Spreadsheets: billions of cells, of which only those in view may be touched.
//!
//! Every look reads the text of each cell in view. The state and the place of an empty one follow from
//! the sheet's `Layout`, so they are asked again only when a fresh read of that differs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use desktop::backend::{Error, Handle, Node, Point, Rect, Result, Scope, States};

use super::memory::{Layout, Survey};
use super::object::{Cell, Element, Object};
use super::protocol::{SELECTION, State, TABLE};
use super::reader::Reader;
use super::tree::Tree;
use crate::dbus::{Reply, join, try_all};

/// If more rows or columns than this lie between two corners, most of them are hidden.
const MAX_SPAN: i32 = 150;
/// Less than the height of a legible row.
const STRIDE: usize = 6;
/// How long the app keeps the object that it made for a cell.
const LEASE: Duration = Duration::from_secs(15);

impl Tree {
    /// Making a cell's object costs more than reading it, so the last one is tried first.
    async fn with_cell<T>(&self, cell: &Cell, read: impl AsyncFn(&Object) -> Result<T>) -> Result<T> {
        let last = self.memory.borrow().cells.get(cell).cloned();
        if let Some((object, _)) = last.filter(|(_, made)| made.elapsed() < LEASE) {
            match read(&object).await {
                Err(Error::Gone) => {}
                outcome => return outcome,
            }
        }
        read(&self.summon(cell).await?).await
    }

    async fn cell_state(&self, cell: Option<&Cell>) -> Result<Option<State>> {
        let Some(cell) = cell else { return Ok(None) };
        self.with_cell(cell, async |object| self.state(object).await).await.map(Some)
    }

    /// Drops the survey unless it still holds.
    async fn check_survey(&self, sheet: &Object, edges: Vec<Cell>) -> Result<()> {
        let old = self.memory.borrow_mut().surveys.remove(sheet).unwrap_or_default();
        let selected = self.property(sheet, SELECTION, "NSelectedChildren");
        let (cursor, was) = old.cursor.clone().unzip();
        let places = edges.iter().map(|cell| self.with_cell(cell, async |object| self.extents(object).await));
        let states = join(self.cell_state(cursor.as_ref()), self.cell_state(edges.last()));
        let (places, (now, corner)) = join(try_all(places), states).await;
        let edges = edges.into_iter().zip(places?).collect();
        let layout = Layout { edges, selected: selected.await?, corner: corner? };
        // A larger selection can move and keep its size.
        let holds =
            layout == old.layout && (0..=1).contains(&layout.selected) && was.is_some() && now? == was;
        let survey = if holds { old } else { Survey { layout, ..Survey::default() } };
        self.memory.borrow_mut().surveys.insert(sheet.clone(), survey);
        Ok(())
    }

    pub(super) fn cell_at(&self, table: &Object, place: (i32, i32)) -> Reply<'_, Object> {
        self.call(table, TABLE, "GetAccessibleAt", &place)
    }

    /// Has the app make an object for the cell.
    pub(super) async fn summon(&self, cell: &Cell) -> Result<Object> {
        let object =
            self.cell_at(&cell.sheet, (cell.row, cell.column)).await?.existing().ok_or(Error::Gone)?;
        self.memory.borrow_mut().cells.insert(cell.clone(), (object.clone(), Instant::now()));
        Ok(object)
    }
}

impl Reader<'_> {
    pub(super) async fn visible_cells(
        &self,
        sheet: &Object,
        view: Option<Rect>,
    ) -> Result<(Vec<Handle>, usize)> {
        let row_count = self.property::<i32>(sheet, TABLE, "NRows");
        let (mut rows, mut columns) = (BTreeSet::new(), BTreeSet::new());
        if let Some(view) = view {
            let corners =
                [Point { x: view.x + 1, y: view.y + 1 }, Point { x: view.right() - 2, y: view.bottom() - 2 }];
            match self.places_at(sheet, corners.into_iter()).await?[..] {
                [(top, left), (bottom, right)] if (bottom - top).max((right - left).abs()) < MAX_SPAN => {
                    (rows, columns) =
                        ((top..=bottom).collect(), (left.min(right)..=left.max(right)).collect());
                }
                _ => {
                    let down = (view.y..view.bottom()).step_by(STRIDE).map(|y| Point { y, ..corners[0] });
                    let across = (view.x..view.right()).step_by(STRIDE).map(|x| Point { x, ..corners[0] });
                    (rows, columns) = self.places_at(sheet, down.chain(across)).await?.into_iter().unzip();
                }
            }
        }
        let cell = |row, column| Cell { sheet: sheet.clone(), row, column };
        let cells: Vec<_> =
            rows.iter().flat_map(|&row| columns.iter().map(move |&column| cell(row, column))).collect();
        let is_edge = |it: &&Cell| rows.last() == Some(&it.row) || columns.last() == Some(&it.column);
        self.check_survey(sheet, cells.iter().filter(is_edge).cloned().collect()).await?;
        let cells = cells.into_iter().map(|cell| Handle::new(Element::Cell(cell))).collect();
        Ok((cells, (row_count.await?.max(0) as usize).saturating_sub(rows.len())))
    }

    /// By the cells' names, because their indices overflow.
    async fn places_at(
        &self,
        sheet: &Object,
        points: impl Iterator<Item = Point>,
    ) -> Result<Vec<(i32, i32)>> {
        let cells = try_all(points.map(|point| self.object_at(sheet, point))).await?;
        let names = try_all(cells.iter().flatten().map(|cell| self.name(cell))).await?;
        Ok(names.iter().filter_map(|name| name.split(' ').find_map(parse_address)).collect())
    }

    pub(super) async fn cell(&self, cell: &Cell) -> Result<Node> {
        self.with_cell(cell, async |object| self.cell_through(cell, object).await).await
    }

    /// The text, state and extents.
    async fn inspect(&self, cell: &Cell, object: &Object) -> Result<(String, State, Option<Rect>)> {
        let (text, place) = (self.text(object), (cell.row, cell.column));
        // Only a look has just checked the survey.
        let is_look = self.scope != Scope::Everything;
        let blank =
            self.memory.borrow().surveys.get(&cell.sheet).and_then(|it| it.blanks.get(&place).copied());
        let details = || (self.state(object), self.extents(object));
        let blank = blank.filter(|_| is_look);
        let early = blank.is_none().then(details);
        let text = text.await?;
        if let Some((state, extents)) = blank.filter(|_| text.is_empty()) {
            return Ok((text, state, extents));
        }
        let (state, extents) = early.unwrap_or_else(details);
        let (state, extents) = (state.await?, extents.await?);
        if let Some(survey) = self.memory.borrow_mut().surveys.get_mut(&cell.sheet).filter(|_| is_look) {
            survey.blanks.remove(&place);
            if state.contains(State::FOCUSED) {
                survey.cursor = Some((cell.clone(), state));
            } else if text.is_empty() && !state.contains(State::SELECTED) {
                survey.blanks.insert(place, (state, extents));
            }
        }
        Ok((text, state, extents))
    }

    async fn cell_through(&self, cell: &Cell, object: &Object) -> Result<Node> {
        let (text, state, extents) = self.inspect(cell, object).await?;
        let formula = if text.is_empty() { None } else { self.attributes(object).await?.remove("Formula") };
        let mut states = States::empty();
        states.set(States::EDITABLE, state.contains(State::EDITABLE));
        states.set(States::FOCUSED, state.contains(State::FOCUSED));
        states.set(States::SELECTED, state.contains(State::SELECTED));
        states.set(States::HIDDEN, extents.is_none() || !state.contains(State::SHOWING));
        let transform = self.transform(&cell.sheet).await?;
        Ok(Node {
            role: "Cell".into(),
            name: address(cell.row, cell.column),
            hint: formula
                .filter(|it| !it.is_empty())
                .map(|it| format!("={}", unescape(&it)))
                .unwrap_or_default(),
            value: Some(text),
            states,
            frame: extents.map(|extents| transform.to_screen(extents)),
            ..Node::default()
        })
    }
}

/// LibreOffice puts a backslash before the punctuation in an attribute, and version 7 then cuts the
/// value off at the first colon or semicolon all the same.
fn unescape(formula: &str) -> String {
    let mut characters = formula.chars();
    let unescaped =
        || characters.next().map(|next| if next == '\\' { characters.next().unwrap_or('…') } else { next });
    std::iter::from_fn(unescaped).collect()
}

fn address(row: i32, column: i32) -> String {
    let digits = std::iter::successors(Some(column), |&rest| (rest >= 26).then(|| rest / 26 - 1));
    let letters: Vec<_> = digits.map(|digit| char::from(b'A' + (digit % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}

fn parse_address(address: &str) -> Option<(i32, i32)> {
    let digits = address.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    let letters = address.strip_suffix(digits).filter(|letters| (1..=4).contains(&letters.len()))?;
    let column = letters.bytes().fold(0, |column, letter| column * 26 + i32::from(letter - b'A') + 1);
    Some((digits.parse::<i32>().ok().filter(|&row| row > 0)? - 1, column - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_has_its_address() {
        assert_eq!([address(0, 0), address(9, 26), address(0, 16_383)], ["A1", "AA10", "XFD1"]);
        for column in 0..16_384 {
            assert_eq!(parse_address(&address(1_048_575, column)), Some((1_048_575, column)));
        }
    }
}
