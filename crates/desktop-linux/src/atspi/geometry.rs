//! Turns the coordinates that toolkits report into screen coordinates.
//!
//! Where they are wrong, they are wrong by the same amount for everything below some object, its
//! anchor: a GTK 4 window or popover, LibreOffice's root pane, or a page in Chromium.

use desktop::backend::{Point, Rect, Result};

use super::memory::{MAX_DEPTH, Placement};
use super::object::Object;
use super::protocol::{COMPONENT, Role, SCREEN_COORDINATES};
use super::quirks::Coordinates;
use super::reader::Reader;
use super::scale::Scale;
use super::tree::Tree;
use crate::x11::{Server, Window};

/// From an app's coordinates to the screen's.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    scale: Scale,
    shift: Point,
}

impl Transform {
    pub(super) fn to_screen(self, rect: Rect) -> Rect {
        let Rect { x, y, width, height } = self.scale.apply(rect);
        Rect::new(x.saturating_add(self.shift.x), y.saturating_add(self.shift.y), width, height)
    }

    pub(super) fn to_app(self, rect: Rect) -> Rect {
        let (x, y) = (rect.x.saturating_sub(self.shift.x), rect.y.saturating_sub(self.shift.y));
        self.scale.inverse().apply(Rect { x, y, ..rect })
    }
}

impl Tree {
    /// In the app's coordinates. GTK 3 puts what is hidden at the lowest position that there is.
    pub(super) fn extents<'a>(
        &'a self,
        object: &Object,
    ) -> impl Future<Output = Result<Option<Rect>>> + use<'a> {
        let extents = self.call::<(i32, i32, i32, i32)>(object, COMPONENT, "GetExtents", &SCREEN_COORDINATES);
        async move {
            let (x, y, width, height) = extents.await?;
            Ok(Rect::new(x, y, width, height).intersect(Rect::EVERYWHERE))
        }
    }

    pub(super) async fn object_at(&self, within: &Object, point: Point) -> Result<Option<Object>> {
        let hit = self.call::<Object>(
            within,
            COMPONENT,
            "GetAccessibleAtPoint",
            &(point.x, point.y, SCREEN_COORDINATES),
        );
        Ok(hit.await?.existing())
    }

    async fn anchor(&self, object: &Object) -> Result<Option<Object>> {
        let is_unscaled = self.memory.borrow().scale == Scale::ONE;
        let coordinates = self.quirks.coordinates;
        if coordinates == Coordinates::Screen || coordinates == Coordinates::PagesInPixels && is_unscaled {
            return Ok(None);
        }
        let mut at = object.clone();
        for _ in 0..MAX_DEPTH {
            let known = self.memory.borrow().anchors.get(&at).cloned();
            let anchor = match known {
                Some(anchor) => anchor,
                None => match (self.is_anchor(&at).await?, self.parent(&at).await?) {
                    (None, Some(parent)) => {
                        at = parent;
                        continue;
                    }
                    (None, None) => (coordinates == Coordinates::Surface).then_some(at),
                    (Some(is_anchor), _) => is_anchor.then_some(at),
                },
            };
            self.memory.borrow_mut().anchors.insert(object.clone(), anchor.clone());
            return Ok(anchor);
        }
        Ok(None)
    }

    /// Whether the object is an anchor or needs none; `None` if it shares its parent's.
    async fn is_anchor(&self, object: &Object) -> Result<Option<bool>> {
        Ok(match (self.quirks.coordinates, self.facts(object).await?.role) {
            (Coordinates::Surface, Role::MENU | Role::FILLER) => {
                match self.child(object, 0).await?.existing() {
                    Some(first) => (self.name(&first).await? == "GtkPopoverContent").then_some(true),
                    None => None,
                }
            }
            (Coordinates::WithoutMenuBar, Role::ROOT_PANE)
            | (Coordinates::PagesInPixels, Role::DOCUMENT_WEB) => Some(true),
            // Real GTK widgets, which name their toolkit, are placed correctly.
            (Coordinates::WithoutMenuBar, _) => self.attributes(object).await?.get("toolkit").map(|_| false),
            _ => None,
        })
    }

    async fn place(&self, anchor: &Object) -> Result<Placement> {
        let Some(reported) = self.extents(anchor).await? else { return Ok(Placement::default()) };
        let reported = self.shifted_by(Point::default()).to_screen(reported);
        if self.quirks.coordinates == Coordinates::WithoutMenuBar {
            let Some(holder) = self.parent(anchor).await? else { return Ok(Placement::default()) };
            let real = self
                .extents(&holder)
                .await?
                .map_or(reported, |it| self.shifted_by(Point::default()).to_screen(it));
            return Ok(Placement {
                window: None,
                shift: Point { x: real.x - reported.x, y: real.y - reported.y },
            });
        }
        let top_level = self.memory.borrow().windows.get(anchor).copied();
        let fits = |it: &Window| {
            it.popup && (it.surface.width, it.surface.height) == (reported.width, reported.height)
        };
        let placed = match top_level.flatten() {
            Some(id) => {
                self.server.with(|server| server.window(id))?.map(|window| (window.content(), window))
            }
            None => self
                .server
                .with(Server::windows)?
                .into_iter()
                .find(fits)
                .map(|window| (window.surface, window)),
        };
        // What the toolkit reports lies in the middle of any border that it draws.
        Ok(placed.map_or_else(Placement::default, |(content, Window { id, surface, .. })| {
            let x = content.x - surface.x + (content.width - reported.width) / 2 - reported.x;
            let y = content.y - surface.y + (content.height - reported.height) / 2 - reported.y;
            Placement { window: Some(id), shift: Point { x, y } }
        }))
    }

    fn shifted_by(&self, shift: Point) -> Transform {
        Transform { scale: self.memory.borrow().scale, shift }
    }
}

impl Reader<'_> {
    /// An anchor is measured again whenever it is itself read.
    pub(super) async fn transform(&self, object: &Object) -> Result<Transform> {
        let Some(anchor) = self.anchor(object).await? else { return Ok(self.shifted_by(Point::default())) };
        if self.quirks.coordinates == Coordinates::PagesInPixels {
            return Ok(Transform { scale: Scale::ONE, shift: Point::default() });
        }
        let known = self.memory.borrow().placements.get(&anchor).copied().filter(|_| anchor != *object);
        let Placement { window, shift } = match known {
            Some(placement) => placement,
            None => {
                let placement = self.place(&anchor).await?;
                self.memory.borrow_mut().placements.insert(anchor, placement);
                placement
            }
        };
        let origin = window.map(|id| self.origin(id)).transpose()?.unwrap_or_default();
        Ok(self.shifted_by(Point { x: origin.x + shift.x, y: origin.y + shift.y }))
    }

    fn origin(&self, window: u32) -> Result<Point> {
        let mut origins = self.origins.borrow_mut();
        if let Some(&origin) = origins.get(&window) {
            return Ok(origin);
        }
        let origin = self.server.with(|server| server.origin(window))?.unwrap_or_default();
        Ok(*origins.entry(window).or_insert(origin))
    }
}
