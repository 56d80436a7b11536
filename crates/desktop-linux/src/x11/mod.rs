//! Windows, input, pictures and the clipboard, from the X server.

mod activity;
mod barrier;
pub(crate) mod clipboard;
mod grab;
mod input;
mod keymap;
mod manage;
mod pace;
mod screen;
mod stream;
mod typist;
mod windows;

use std::time::Instant;

use desktop::backend::Error;
use rustix::event::PollFlags;
use x11rb::connection::Connection;
use x11rb::cookie::Cookie;
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, WindowClass,
};
use x11rb::x11_utils::TryParse;

pub(crate) use input::Devices;
use stream::Link;
pub(crate) use windows::Window;

use crate::environment::Environment;
use crate::lazy::{Attempt, Connect, Fault};
use crate::wait::ready;

x11rb::atom_manager! {
    Atoms: AtomCookies {
        CLIPBOARD,
        INCR,
        TARGETS,
        UTF8_STRING,
        WM_CHANGE_STATE,
        WM_PROTOCOLS,
        WM_WINDOW_ROLE,
        _GTK_APPLICATION_ID,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_CLOSE_WINDOW,
        _NET_CURRENT_DESKTOP,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_WM_DESKTOP,
        _NET_WM_NAME,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

/// One connection to the X server. Whatever listens for events has a connection of its own.
pub(crate) struct Server {
    connection: Link,
    root: u32,
    /// Ours, and never shown.
    window: u32,
    atoms: Atoms,
}

type Asked<'a, R> = Cookie<'a, Link, R>;

impl Connect for Server {
    fn connect(environment: &Environment) -> Attempt<Self> {
        let failed = |cause| Error::Failed(format!("{cause}; run this inside an X11 desktop session"));
        let display = environment.get("DISPLAY").ok_or_else(|| failed("DISPLAY is not set".into()))?;
        let (connection, screen) = stream::connect(display)
            .map_err(|error| failed(format!("cannot open the display {display}: {error}")))?;
        let (root, atoms) = (connection.setup().roots[screen].root, Atoms::new(&connection)?.reply()?);
        let (window, class) = (connection.generate_id()?, WindowClass::INPUT_ONLY);
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection.create_window(0, window, root, 0, 0, 1, 1, 0, class, 0, &events)?;
        Ok(Self { connection, root, window, atoms })
    }
}

impl Server {
    /// Returns once the server has carried out every earlier request.
    pub(crate) fn sync(&self) -> Attempt<()> {
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }

    fn property(&self, window: u32, name: impl Into<Atom>) -> Attempt<Asked<'_, GetPropertyReply>> {
        const MAX_WORDS: u32 = 4096;
        Ok(self.connection.get_property(false, window, name, AtomEnum::ANY, 0, MAX_WORDS)?)
    }

    fn active_window(&self) -> Attempt<Option<u32>> {
        let active = numbers(self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?)?;
        Ok(active.first().copied().filter(|&window| window != x11rb::NONE))
    }

    /// With no deadline, this is for a thread that only listens.
    fn next_event(&self, deadline: Option<Instant>) -> Attempt<Event> {
        self.connection.flush()?;
        loop {
            match self.connection.poll_for_event()? {
                Some(event) => return Ok(event),
                None => ready(self.connection.stream(), PollFlags::IN, deadline)?,
            }
        }
    }

    /// The first thing that `pick` makes of an event, or `NoAnswer` at the deadline.
    fn await_event<T>(&self, deadline: Instant, mut pick: impl FnMut(Event) -> Option<T>) -> Attempt<T> {
        loop {
            if let Some(picked) = pick(self.next_event(Some(deadline))?) {
                return Ok(picked);
            }
        }
    }
}

/// `None` if the request failed, as any may when it is about a window that has just closed.
fn unless_gone<R: TryParse>(asked: Asked<R>) -> Attempt<Option<R>> {
    match asked.reply() {
        Err(ReplyError::X11Error(_)) => Ok(None),
        reply => Ok(Some(reply?)),
    }
}

fn numbers(property: Asked<GetPropertyReply>) -> Attempt<Vec<u32>> {
    Ok(unless_gone(property)?.and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default())
}

fn text(property: Asked<GetPropertyReply>) -> Attempt<String> {
    Ok(unless_gone(property)?.map(|reply| String::from_utf8_lossy(&reply.value).into()).unwrap_or_default())
}

/// X11 has 16 bits for a coordinate.
fn coordinate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

impl From<ReplyOrIdError> for Fault {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::X11Error(refusal) => {
                let (request, kind) = (refusal.request_name.unwrap_or("a request"), refusal.error_kind);
                Self::Call(Error::Failed(format!("the X server refused {request} with a {kind:?} error")))
            }
            other => Self::Lost(Error::Failed(format!("the connection to the X server failed: {other}"))),
        }
    }
}

impl From<ReplyError> for Fault {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ConnectionError> for Fault {
    fn from(error: ConnectionError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}
