//! Lists children, at a cost that follows what is on screen and not what the container holds.

use std::ops::Range;

use desktop::backend::{Handle, Point, Rect, Result, Scope};

use super::geometry::Transform;
use super::memory::Facts;
use super::object::Object;
use super::protocol::{Interfaces, Role, State, TABLE};
use super::reader::Reader;
use crate::dbus::{Reply, try_all};

/// So many children are listed without a second thought.
const FEW: i32 = 128;
/// No more than this are ever listed, or than `MAX_MADE` where each is made on demand.
const MAX_LISTED: i32 = 100_000;
const MAX_MADE: i32 = 10_000;
/// Each round of a search looks at this many places at once.
const PROBES: i32 = 8;
/// A table this long is a spreadsheet, whose cells exist whether or not they are used.
const SHEET_CELLS: i32 = 1 << 24;

pub(super) struct Container<'a> {
    pub object: &'a Object,
    pub facts: Facts,
    pub state: State,
    pub extents: Option<Rect>,
    pub transform: Transform,
    /// All its children, if they have been asked for already.
    pub listing: Option<Reply<'a, Vec<Object>>>,
}

impl Reader<'_> {
    /// The children, and how many children or rows were left out.
    pub(super) async fn children(&self, container: Container<'_>) -> Result<(Vec<Handle>, usize)> {
        let Container { object, facts, state, extents, transform, listing } = container;
        let made_on_demand = state.contains(State::MANAGES_DESCENDANTS);
        let count =
            if facts.had_few_children && !made_on_demand { 0 } else { self.child_count(object).await? };
        let view = match self.scope {
            Scope::Visible(clip) => extents.and_then(|extents| extents.intersect(transform.to_app(clip))),
            Scope::Everything => None,
        };
        let is_grid = made_on_demand && facts.has(Interfaces::TABLE);
        if is_grid && count >= SHEET_CELLS {
            return self.visible_cells(object, view.or(extents)).await;
        }
        let part = match view.filter(|_| count > FEW) {
            Some(view) if is_grid => Some(self.grid_in(object, view).await?),
            Some(view) => self.rows_in(object, count, view).await?,
            None => None,
        };
        let limit = if made_on_demand { MAX_MADE } else { MAX_LISTED };
        let (mut children, omitted) = match part {
            Some(part) => part,
            None if count > limit => (self.children_at(object, 0..limit).await?, count - limit),
            None => (listing.unwrap_or_else(|| self.every_child(object)).await?, 0),
        };
        let has_few = !made_on_demand && count.max(children.len() as i32) <= FEW;
        self.note(object, |facts| facts.had_few_children = has_few);
        if facts.role == Role::PAGE_TAB_LIST && self.quirks.pages_in_tabs {
            let pages = try_all(children.iter().map(|tab| self.every_child(tab))).await?;
            children.extend(pages.concat());
        }
        let children: Vec<_> = children.into_iter().filter_map(Object::existing).collect();
        self.memory.borrow_mut().adopt(object, &children);
        Ok((children.into_iter().map(Handle::from).collect(), omitted.max(0) as usize))
    }

    async fn children_at(&self, object: &Object, indices: impl Iterator<Item = i32>) -> Result<Vec<Object>> {
        try_all(indices.map(|index| self.child(object, index))).await
    }

    /// The rows in view, and the first, which may be a header that stays in view. `None` unless the
    /// children are rows that run from top to bottom.
    async fn rows_in(&self, object: &Object, count: i32, view: Rect) -> Result<Option<(Vec<Object>, i32)>> {
        let Some(sample) = self.child(object, count / 2).await?.existing() else { return Ok(None) };
        let role = self.facts(&sample).await?.role;
        if !matches!(role, Role::TABLE_ROW | Role::LIST_ITEM | Role::TREE_ITEM) {
            return Ok(None);
        }
        let first = self.first_row(object, 1..count, |row| row.bottom() > view.y);
        let past = self.first_row(object, 1..count, |row| row.y >= view.bottom());
        let (first, past) = crate::dbus::join(first, past).await;
        let (Some(first), Some(past)) = (first?, past?) else { return Ok(None) };
        let rows = self.children_at(object, (0..1).chain(first..past)).await?;
        let omitted = count - rows.len() as i32;
        Ok(Some((rows, omitted)))
    }

    /// The first row that `reached` holds for. `None` if rows are out of order, or have no place.
    async fn first_row(
        &self,
        object: &Object,
        mut range: Range<i32>,
        reached: impl Fn(Rect) -> bool,
    ) -> Result<Option<i32>> {
        while !range.is_empty() {
            let probes: Vec<_> = range.clone().step_by(range.len().div_ceil(PROBES as usize)).collect();
            let rows = self.children_at(object, probes.iter().copied()).await?;
            let places: Option<Vec<_>> =
                try_all(rows.iter().map(|row| self.extents(row))).await?.into_iter().collect();
            let Some(places) = places.filter(|places| places.is_sorted_by_key(|place| place.y)) else {
                return Ok(None);
            };
            let before = places.partition_point(|&place| !reached(place));
            range = probes[..before].last().map_or(range.start, |probe| probe + 1)
                ..*probes.get(before).unwrap_or(&range.end);
        }
        Ok(Some(range.end))
    }

    /// The headers and the cells in view. A cell that is out of view has no place to search by, so
    /// this asks what lies at points across the view.
    async fn grid_in(&self, grid: &Object, view: Rect) -> Result<(Vec<Object>, i32)> {
        let (row_count, column_count) =
            (self.property(grid, TABLE, "NRows"), self.property(grid, TABLE, "NColumns"));
        let (row_count, column_count): (i32, i32) = (row_count.await?, column_count.await?);
        let down = spread(view.y, view.height).map(|y| Point { x: view.x + view.width.min(64) / 2, y });
        let rows = self.lines_at(grid, down, "GetRowAtIndex", row_count).await?;
        let across = spread(view.x, view.width).map(|x| Point { x, y: view.center().y });
        let columns = match column_count {
            ..=16 => 0..column_count,
            _ => self.lines_at(grid, across, "GetColumnAtIndex", column_count).await?,
        };
        let headers =
            columns.clone().map(|column| self.call::<Object>(grid, TABLE, "GetColumnHeader", &column));
        let places = rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)));
        let cells = try_all(headers.chain(places.map(|place| self.cell_at(grid, place)))).await?;
        Ok((cells, row_count - rows.len() as i32))
    }

    /// The rows or columns at these points, with a margin for those between the points and the edges.
    async fn lines_at(
        &self,
        grid: &Object,
        points: impl Iterator<Item = Point>,
        line_of: &str,
        count: i32,
    ) -> Result<Range<i32>> {
        let hits = try_all(points.map(|point| self.object_at(grid, point))).await?;
        let indices = try_all(hits.iter().flatten().map(|cell| self.index_in_parent(cell))).await?;
        let mut lines =
            try_all(indices.iter().map(|index| self.call::<i32>(grid, TABLE, line_of, index))).await?;
        lines.retain(|&line| line >= 0);
        let (Some(&first), Some(&last)) = (lines.iter().min(), lines.iter().max()) else {
            return Ok(0..count.min(FEW));
        };
        let margin = 2 + (last - first) / PROBES;
        Ok((first - margin).max(0)..(last + margin).min(count).min(first + FEW * 2))
    }
}

fn spread(start: i32, length: i32) -> impl Iterator<Item = i32> {
    (0..PROBES * 2).map(move |step| start + (length - 1) * step / (PROBES * 2 - 1))
}
