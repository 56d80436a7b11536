//! An app's top-level objects, and the X11 windows that show them.

use desktop::backend::{Handle, Rect, Result, Roots};

use super::object::{Element, Object};
use super::protocol::ACCESSIBLE;
use super::quirks::Coordinates;
use super::scale::Scale;
use super::tree::{Tree, unless_gone};
use crate::dbus::{all, try_all};
use crate::x11::Window;

/// The most by which a toolkit and the window manager disagree about a window, over all four edges.
const FRAME_TOLERANCE: u64 = 120;

/// A top-level object, as its toolkit describes it.
pub(super) struct TopLevel {
    object: Object,
    title: String,
    extents: Option<Rect>,
    shown: bool,
}

impl Tree {
    pub(super) async fn top_levels(&self) -> Result<Vec<TopLevel>> {
        let objects: Vec<_> =
            self.every_child(&self.root).await?.into_iter().filter_map(Object::existing).collect();
        if self.quirks.sleeps
            && objects.iter().any(|object| !self.memory.borrow().windows.contains_key(object))
        {
            let pokes = [&self.root].into_iter().chain(&objects).flat_map(|object| {
                ["GetAttributes", "GetRelationSet"]
                    .map(|method| self.call::<()>(object, ACCESSIBLE, method, &()))
            });
            all(pokes).await;
        }
        let describe = async |object: Object| {
            let (state, title, extents) = (self.state(&object), self.name(&object), self.extents(&object));
            let described = async {
                let shown = state.await?.contains(self.quirks.shown);
                Ok(TopLevel { object, title: title.await?, extents: extents.await?, shown })
            };
            unless_gone(described.await)
        };
        Ok(try_all(objects.into_iter().map(&describe)).await?.into_iter().flatten().collect())
    }

    /// Nothing links an object to its X11 window, so they are paired by title and then by place.
    pub(super) fn pair(&self, top_levels: Vec<TopLevel>, windows: &[Window]) -> Roots {
        let mut candidates: Vec<_> = (top_levels.iter())
            .flat_map(|top| {
                windows.iter().filter_map(move |window| Some((self.mismatch(top, window)?, top, window)))
            })
            .collect();
        candidates.sort_by_key(|&(mismatch, ..)| mismatch);
        let mut pairs: Vec<(&TopLevel, &Window)> = Vec::new();
        for (_, top, window) in candidates {
            if pairs.iter().all(|(one, other)| one.object != top.object && other.id != window.id) {
                pairs.push((top, window));
            }
        }

        let mut memory = self.memory.borrow_mut();
        memory.windows = top_levels.iter().map(|top| (top.object.clone(), None)).collect();
        memory.windows.extend(pairs.iter().map(|(top, window)| (top.object.clone(), Some(window.id))));
        // The widest window gives the finest measure. One that is being resized gives none.
        pairs.sort_by_key(|(_, window)| -window.surface.width);
        let scale = |(top, window): &(&TopLevel, &Window)| match self.quirks.fractional_scale {
            true => Scale::fractional(top.extents?, window.surface),
            false => Scale::whole(top.extents?, window.content()),
        };
        memory.scale = pairs.iter().find_map(scale).unwrap_or(memory.scale);

        let mut roots = Roots::default();
        for window in windows {
            let handle = match pairs.iter().find(|(_, paired)| paired.id == window.id) {
                Some((top, _)) => top.object.clone().into(),
                None if self.quirks.blind_file_dialogs && window.file_chooser => {
                    Handle::new(Element::Blind(window.id))
                }
                None => continue,
            };
            if !window.popup && (window.active || roots.focused_window.is_none()) {
                roots.focused_window = Some(handle.clone());
            }
            roots.surfaces.push(handle);
        }
        // Chromium says that the nameless frames which it keeps in reserve are showing.
        let is_real = |top: &TopLevel| top.shown && (windows.is_empty() || !top.title.is_empty());
        let unpaired = top_levels.iter().filter(|top| is_real(top) && memory.windows[&top.object].is_none());
        roots.surfaces.extend(unpaired.map(|top| Handle::from(top.object.clone())));
        let is_paired = |window: &Window| window.popup || pairs.iter().any(|(_, it)| it.id == window.id);
        memory.all_windows_paired = !windows.is_empty() && windows.iter().all(is_paired);
        roots
    }

    /// `None` if the two cannot be the same window.
    fn mismatch(&self, top: &TopLevel, window: &Window) -> Option<(bool, u64)> {
        let same_title = !top.title.is_empty() && top.title == window.title;
        let scale = self.memory.borrow().scale;
        let distance = top.extents.map_or(u64::MAX, |own| {
            let apart = |own: i32, real: i32| u64::from(own.abs_diff(real));
            let (own, real) = (scale.apply(own), window.frame);
            let knows_place = self.quirks.coordinates != Coordinates::Surface;
            let place = if knows_place { apart(own.x, real.x) + apart(own.y, real.y) } else { 0 };
            place + apart(own.width, real.width) + apart(own.height, real.height)
        });
        (same_title || top.shown && distance <= FRAME_TOLERANCE).then_some((!same_title, distance))
    }
}
