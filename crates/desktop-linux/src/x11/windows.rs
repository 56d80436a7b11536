//! What is on screen, and whose it is.

use desktop::backend::{Pid, Placement, Point, Rect, ScreenWindow};
use x11rb::connection::Connection;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, MapState, WindowClass};

use super::{Server, coordinate, numbers, text, unless_gone};
use crate::lazy::Attempt;

/// In `_NET_WM_DESKTOP`.
const EVERY_DESKTOP: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub id: u32,
    pub pid: Option<Pid>,
    pub title: String,
    /// What it says its app is called, the most telling name first.
    pub app_names: Vec<String>,
    /// The area that the app draws.
    pub surface: Rect,
    /// What a person sees: with the window manager's title bar, and without the app's own shadow.
    pub frame: Rect,
    pub placement: Placement,
    /// The window manager leaves it alone: a menu, a list or a tooltip.
    pub popup: bool,
    pub dialog: bool,
    pub modal: bool,
    pub active: bool,
    /// It is a modal dialog whose owner is still the active window.
    pub awaits_keys: bool,
    pub file_chooser: bool,
}

#[derive(Clone, Copy)]
struct Foreground {
    window: Option<u32>,
    desktop: Option<u32>,
}

impl Window {
    /// What the app draws, less its shadow.
    pub(crate) fn content(&self) -> Rect {
        self.surface.intersect(self.frame).unwrap_or(self.surface)
    }
}

impl From<Window> for ScreenWindow {
    fn from(window: Window) -> Self {
        let Window { id, pid, title, frame, placement, popup, .. } = window;
        Self { id, pid, title, frame, placement, transient: popup }
    }
}

impl Server {
    /// From front to back.
    pub(crate) fn windows(&self) -> Attempt<Vec<Window>> {
        let managed = self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?;
        let top_level = self.connection.query_tree(self.root)?.reply()?.children;
        let asked = top_level.iter().map(|&id| self.connection.get_window_attributes(id));
        let mut ids = numbers(managed)?;
        for (&id, attributes) in top_level.iter().zip(asked.collect::<Result<Vec<_>, _>>()?) {
            let is_popup = unless_gone(attributes)?.is_some_and(|it| {
                it.override_redirect
                    && it.map_state == MapState::VIEWABLE
                    && it.class == WindowClass::INPUT_OUTPUT
            });
            ids.extend(is_popup.then_some(id));
        }
        ids.reverse();
        let mut windows = self.describe(&ids)?;
        // Toolkits and window managers keep tiny helper windows mapped.
        windows.retain(|window| !window.popup || window.surface.area() > 1 && window.surface.bottom() > 0);
        Ok(windows)
    }

    pub(crate) fn window(&self, id: u32) -> Attempt<Option<Window>> {
        Ok(self.describe(&[id])?.pop())
    }

    pub(super) fn is_tooltip(&self, id: u32) -> Attempt<bool> {
        let kinds = numbers(self.property(id, self.atoms._NET_WM_WINDOW_TYPE)?)?;
        Ok(kinds.contains(&self.atoms._NET_WM_WINDOW_TYPE_TOOLTIP))
    }

    pub(super) fn is_tooltip_at(&self, point: Point) -> Attempt<bool> {
        let (x, y) = (coordinate(point.x), coordinate(point.y));
        let top = self.connection.translate_coordinates(self.root, self.root, x, y)?.reply()?.child;
        self.is_tooltip(top)
    }

    /// Where the top left corner of the window's surface is.
    pub(crate) fn origin(&self, id: u32) -> Attempt<Option<Point>> {
        let place = unless_gone(self.connection.translate_coordinates(id, self.root, 0, 0)?)?;
        Ok(place.map(|place| Point { x: place.dst_x.into(), y: place.dst_y.into() }))
    }

    /// The app whose window has the focus.
    pub(super) fn focused_app(&self) -> Attempt<Option<Pid>> {
        const FOLLOWS_POINTER: u32 = 1;
        let focus = self.connection.get_input_focus()?;
        // With no window active, the window manager keeps the keys for itself.
        match (self.active_window()?, focus.reply()?.focus) {
            (Some(_), focus) if focus > FOLLOWS_POINTER => self.owner(focus)?(),
            _ => Ok(None),
        }
    }

    /// A click waits for a tooltip to go, so this looks through one.
    pub(crate) fn owner_at(&self, point: Point) -> Attempt<Option<Pid>> {
        let (x, y) = (coordinate(point.x), coordinate(point.y));
        let mut deepest = self.root;
        while let Some(hit) = unless_gone(self.connection.translate_coordinates(self.root, deepest, x, y)?)?
            && hit.child != x11rb::NONE
        {
            if deepest == self.root && self.is_tooltip(hit.child)? {
                let mut below = self.windows()?.into_iter().filter(|it| it.id != hit.child);
                let is_there = |it: &Window| it.placement == Placement::OnScreen && it.frame.contains(point);
                return Ok(below.find(is_there).and_then(|window| window.pid));
            }
            deepest = hit.child;
        }
        if deepest == self.root { Ok(None) } else { self.owner(deepest)?() }
    }

    /// Asks now, and waits when the result is called. The server knows each client's pid from its
    /// socket, whereas `_NET_WM_PID` is whatever the app says, and wrong inside a sandbox.
    fn owner(&self, window: u32) -> Attempt<impl FnOnce() -> Attempt<Option<Pid>>> {
        let client = window & !self.connection.setup().resource_id_mask;
        let wanted = [ClientIdSpec { client, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        let asked = self.connection.res_query_client_ids(&wanted)?;
        Ok(move || {
            let pid = unless_gone(asked)?.and_then(|reply| reply.ids.first()?.value.first().copied());
            Ok(pid.filter(|&pid| pid != 0).map(u32::cast_signed))
        })
    }

    /// All in one round trip. Windows that have closed are left out.
    fn describe(&self, ids: &[u32]) -> Attempt<Vec<Window>> {
        let desktop = self.property(self.root, self.atoms._NET_CURRENT_DESKTOP)?;
        let asked = ids.iter().map(|&id| self.ask_about(id)).collect::<Attempt<Vec<_>>>()?;
        let foreground = Foreground { window: self.active_window()?, desktop: numbers(desktop)?.pop() };
        asked.into_iter().filter_map(|answer| answer(foreground).transpose()).collect()
    }

    fn ask_about(&self, id: u32) -> Attempt<impl FnOnce(Foreground) -> Attempt<Option<Window>>> {
        let (connection, atoms) = (&self.connection, &self.atoms);
        let property = |name| self.property(id, name);
        let (attributes, size) = (connection.get_window_attributes(id)?, connection.get_geometry(id)?);
        let (place, owner) = (connection.translate_coordinates(id, self.root, 0, 0)?, self.owner(id)?);
        let (title, old_title) = (property(atoms._NET_WM_NAME)?, property(AtomEnum::WM_NAME.into())?);
        let (app_id, class) = (property(atoms._GTK_APPLICATION_ID)?, property(AtomEnum::WM_CLASS.into())?);
        let (border, shadow) = (property(atoms._NET_FRAME_EXTENTS)?, property(atoms._GTK_FRAME_EXTENTS)?);
        let (state, desktop) = (property(atoms._NET_WM_STATE)?, property(atoms._NET_WM_DESKTOP)?);
        let (serves, role) = (property(AtomEnum::WM_TRANSIENT_FOR.into())?, property(atoms.WM_WINDOW_ROLE)?);

        Ok(move |foreground: Foreground| {
            let (Some(attributes), Some(size), Some(place)) =
                (unless_gone(attributes)?, unless_gone(size)?, unless_gone(place)?)
            else {
                return Ok(None);
            };
            let surface =
                Rect::new(place.dst_x.into(), place.dst_y.into(), size.width.into(), size.height.into());
            let (state, desktop) = (numbers(state)?, numbers(desktop)?.pop());
            let placement = if state.contains(&atoms._NET_WM_STATE_HIDDEN) {
                Placement::Minimized
            } else if desktop.is_some_and(|own| own != EVERY_DESKTOP && Some(own) != foreground.desktop) {
                Placement::OtherSpace
            } else if attributes.map_state == MapState::VIEWABLE {
                Placement::OnScreen
            } else {
                Placement::OffScreen
            };
            let (serves, modal) = (numbers(serves)?.pop(), state.contains(&atoms._NET_WM_STATE_MODAL));
            let (title, names) = (text(title)?, format!("{}\0{}", text(class)?, text(app_id)?));
            Ok(Some(Window {
                id,
                pid: owner()?,
                title: if title.is_empty() { text(old_title)? } else { title },
                app_names: names.rsplit('\0').filter(|name| !name.is_empty()).map(str::to_owned).collect(),
                surface,
                frame: grow(grow(surface, &numbers(border)?, 1), &numbers(shadow)?, -1),
                placement,
                popup: attributes.override_redirect,
                dialog: serves.is_some(),
                modal,
                awaits_keys: modal && serves.is_some() && serves == foreground.window,
                active: foreground.window == Some(id),
                file_chooser: text(role)? == "GtkFileChooserDialog",
            }))
        })
    }
}

fn grow(rect: Rect, margins: &[u32], sign: i32) -> Rect {
    let Ok(margins) = <[u32; 4]>::try_from(margins) else { return rect };
    let [left, right, top, bottom] = margins.map(|margin| sign * i32::from(margin as u16));
    Rect::new(rect.x - left, rect.y - top, rect.width + left + right, rect.height + top + bottom)
}
