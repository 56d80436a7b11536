//! One app's accessibility tree.

mod act;
mod describe;
mod observer;
mod read;
mod rows;
mod wake;

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use accessibility_sys::*;
use desktop::backend::{
    Abilities, Action, AppAccess, Entry, Error, Handle, Hints, Node, Point, Result, Roots, RunningApp, Scope,
};

use crate::element::{AxResult, Element, MESSAGING_TIMEOUT, optional};
use crate::process;
use observer::Observer;

/// For this long after it starts, an app that does not answer is taken to be still launching.
const LAUNCH_TIME: Duration = Duration::from_secs(10);
const MAX_NESTED_SHEETS: usize = 4;

pub(crate) struct Tree {
    app: RunningApp,
    element: Element,
    chromium: bool,
    hints: Hints,
    /// Set up when the app first answers, since one that is launching refuses observers.
    observer: Option<Observer>,
    has_answered: bool,
    reader: read::Reader,
}

/// What a `Handle` holds.
#[derive(Debug)]
struct Item {
    element: Element,
    /// From where it was found, it could be a table with too many children to ask for.
    may_be_huge: bool,
}

impl Tree {
    pub(crate) fn new(app: &RunningApp, chromium: bool, hints: Hints) -> Self {
        let (element, reader) = (Element::application(app.pid), read::Reader::new(app.pid));
        Self { app: app.clone(), element, chromium, hints, observer: None, has_answered: false, reader }
    }

    fn read_roots(&mut self, deadline: Instant) -> AxResult<Roots> {
        // Firefox and Chrome take a request for the role as the sign that someone is listening.
        let app = self.element.attributes(&[
            kAXRoleAttribute,
            kAXChildrenAttribute,
            kAXWindowsAttribute,
            kAXFocusedWindowAttribute,
            kAXMenuBarAttribute,
            kAXExtrasMenuBarAttribute,
        ])?;
        optional(app.error(kAXChildrenAttribute).map_or(Ok(()), Err))?;
        let (menu_bar, status_bar) =
            (app.element(kAXMenuBarAttribute), app.element(kAXExtrasMenuBarAttribute));
        // Each list can lack a window or repeat one, and a locked screen puts the app itself in both.
        let mut surfaces = Vec::new();
        for surface in
            [kAXWindowsAttribute, kAXChildrenAttribute].into_iter().flat_map(|list| app.elements(list))
        {
            let is_bar = [&menu_bar, &status_bar].iter().any(|bar| bar.as_ref() == Some(&surface));
            if !is_bar && surface != self.element && !surfaces.contains(&surface) {
                surfaces.push(surface);
            }
        }
        let focused = app.element(kAXFocusedWindowAttribute).filter(|window| *window != self.element);
        let focused = focused.map(|focused| self.surface_of(focused, &mut surfaces)).transpose()?;

        if !self.has_answered {
            self.observer = Observer::new(&self.element, self.app.pid, self.hints.clone())?;
            wake::wake(&self.element, self.chromium, focused.as_ref(), &self.hints, deadline)?;
            self.has_answered = true;
        }
        Ok(Roots {
            surfaces: surfaces.into_iter().map(Item::handle).collect(),
            focused_window: focused.map(Item::handle),
            menu_bar: menu_bar.map(Item::handle),
            status_bar: status_bar.map(Item::handle),
        })
    }

    /// The focused "window" may be a sheet, which hangs from a window, or may be listed nowhere.
    fn surface_of(&self, mut focused: Element, surfaces: &mut Vec<Element>) -> AxResult<Element> {
        for _ in 0..MAX_NESTED_SHEETS {
            if surfaces.contains(&focused) {
                break;
            }
            match self.parent_of(&focused) {
                Ok(Some(parent)) => focused = parent,
                Ok(None) | Err(kAXErrorInvalidUIElement) => break,
                Err(code) => return Err(code),
            }
        }
        if !surfaces.contains(&focused) {
            surfaces.push(focused.clone());
        }
        Ok(focused)
    }

    fn parent_of(&self, element: &Element) -> AxResult<Option<Element>> {
        Ok(optional(element.related(kAXParentAttribute))?.filter(|parent| *parent != self.element))
    }

    fn is_launching(&self) -> bool {
        let started = UNIX_EPOCH + Duration::from_micros(self.app.started);
        !self.has_answered && SystemTime::now() < started + LAUNCH_TIME
    }

    fn explain(&self, code: AXError) -> Error {
        match code {
            kAXErrorAPIDisabled => Error::NotTrusted,
            _ if process::has_quit(&self.app) => Error::Quit,
            kAXErrorInvalidUIElement => Error::Gone,
            kAXErrorCannotComplete => Error::NoAnswer,
            _ => Error::Unsupported,
        }
    }
}

impl AppAccess for Tree {
    fn roots(&mut self, deadline: Instant) -> Result<Roots> {
        let asked = Instant::now();
        match self.read_roots(deadline).map_err(|code| self.explain(code)) {
            Err(Error::Unsupported | Error::Gone) => Ok(Roots::default()),
            // One that is not ready refuses at once. One that lets the message time out has hung.
            Err(Error::NoAnswer) if self.is_launching() && asked.elapsed() < MESSAGING_TIMEOUT => {
                Ok(Roots::default())
            }
            other => other,
        }
    }

    fn read(&mut self, handles: &[Handle], scope: Scope, deadline: Instant) -> Vec<Result<Node>> {
        let mut silence = None;
        let read_one = |handle| {
            if let Some(error) = silence.clone().or((Instant::now() >= deadline).then_some(Error::NoAnswer)) {
                return Err(error);
            }
            let node = self.reader.read(Item::of(handle)?, scope).map_err(|code| self.explain(code));
            silence = node
                .as_ref()
                .err()
                .filter(|error| !matches!(error, Error::Gone | Error::Unsupported))
                .cloned();
            // Only part of the answer was missing, so the app is alive and the rest is worth asking for.
            node?.ok_or_else(|| Error::Failed("the app could not describe this element".into()))
        };
        handles.iter().map(read_one).collect()
    }

    fn index(&mut self, _: Instant) -> Result<Option<Vec<Entry>>> {
        Ok(None)
    }

    fn parent(&mut self, handle: &Handle, _: Instant) -> Result<Option<Handle>> {
        let parent = self.parent_of(&Item::of(handle)?.element).map_err(|code| self.explain(code))?;
        Ok(parent.map(|element| Handle::new(Item { element, may_be_huge: true })))
    }

    fn element_at(&mut self, _: &Handle, point: Point, _: Instant) -> Result<Option<Handle>> {
        let hit = optional(self.element.hit_test(point)).map_err(|code| self.explain(code))?;
        Ok(hit.map(|element| Handle::new(Item { element, may_be_huge: true })))
    }

    fn abilities(&mut self, handle: &Handle, _: Instant) -> Result<Abilities> {
        act::abilities(&Item::of(handle)?.element).map_err(|code| self.explain(code))
    }

    fn perform(&mut self, handle: &Handle, action: &Action, _: Instant) -> Result<()> {
        // Afterwards there would be no telling an app that had quit from one that the action ended.
        if process::has_quit(&self.app) {
            return Err(Error::Quit);
        }
        act::perform(&self.element, &Item::of(handle)?.element, action).map_err(|code| self.explain(code))
    }
}

impl Item {
    fn handle(element: Element) -> Handle {
        Handle::new(Self { element, may_be_huge: false })
    }

    fn of(handle: &Handle) -> Result<&Self> {
        handle.get().ok_or(Error::Gone)
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.element == other.element
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.element.hash(state);
    }
}
