//! An X11 clipboard has no store: its owner hands the content to whoever asks.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use desktop::backend::{Clipboard, Error};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::xfixes::{ConnectionExt as _, SelectionEventMask};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::Server;
use crate::environment::Environment;
use crate::lazy::{Attempt, Connect, Fault};

const TEXT_FLAVORS: [&str; 3] = ["UTF8_STRING", "text/plain;charset=utf-8", "text/plain"];
/// Password managers on every Linux desktop offer this beside a secret.
const SECRET_FLAVOR: &str = "x-kde-passwordManagerHint";
/// Commands of the protocol, which are listed among the flavors.
const COMMANDS: [&str; 7] =
    ["DELETE", "INSERT_PROPERTY", "INSERT_SELECTION", "MULTIPLE", "SAVE_TARGETS", "TARGETS", "TIMESTAMP"];
/// For all flavors together. An image comes in a dozen formats, each converted on demand.
const MAX_BYTES: usize = 64 << 20;

/// One transfer or one spell as owner, on a connection that ends with it.
struct Party {
    server: Server,
}

/// Our hold on the clipboard. The thread ends when someone else copies.
pub(crate) struct Owner {
    pub window: u32,
    pub thread: JoinHandle<()>,
}

impl Server {
    pub(crate) fn clipboard_owner(&self) -> Attempt<u32> {
        Ok(self.connection.get_selection_owner(self.atoms.CLIPBOARD)?.reply()?.owner)
    }
}

pub(crate) fn read(environment: &Environment, deadline: Instant) -> Attempt<Clipboard> {
    let party = Party { server: Server::connect(environment)? };
    let mut offered = party.flavors(deadline)?;
    offered.sort_by_key(|(name, _)| TEXT_FLAVORS.iter().position(|text| text == name).unwrap_or(usize::MAX));
    let concealed = offered.iter().any(|(name, _)| name == SECRET_FLAVOR);
    let (mut flavors, mut room) = (Vec::new(), MAX_BYTES);
    for (name, atom) in offered {
        if let Some(bytes) = party.fetch(atom, room, deadline)? {
            room -= bytes.len();
            flavors.push((name, bytes));
        }
    }
    let text = flavors.first().filter(|(name, _)| TEXT_FLAVORS.contains(&name.as_str()));
    Ok(Clipboard { text: text.map(|(_, bytes)| String::from_utf8_lossy(bytes).into()), concealed, flavors })
}

/// Empty content needs no owner.
pub(crate) fn offer(environment: &Environment, content: &Clipboard) -> Attempt<Option<Owner>> {
    let party = Party { server: Server::connect(environment)? };
    let Server { connection, atoms, .. } = &party.server;
    let mut named: Vec<(&str, &[u8])> =
        content.flavors.iter().map(|(name, bytes)| (&**name, &**bytes)).collect();
    if let ([], Some(text)) = (&*named, &content.text) {
        named.extend(TEXT_FLAVORS.map(|name| (name, text.as_bytes())));
        named.extend(content.concealed.then_some((SECRET_FLAVOR, &b"secret"[..])));
    }
    let mut flavors = Vec::new();
    for (name, bytes) in named {
        flavors.push((connection.intern_atom(false, name.as_bytes())?.reply()?.atom, bytes.to_vec()));
    }
    let owner = if flavors.is_empty() { NONE } else { party.server.window };
    connection.set_selection_owner(owner, atoms.CLIPBOARD, CURRENT_TIME)?.check()?;
    if owner == NONE {
        return Ok(None);
    }
    let thread =
        std::thread::Builder::new().name("clipboard".into()).spawn(move || drop(party.serve(&flavors)));
    let thread = thread.map_err(|error| Error::Failed(format!("cannot serve the clipboard: {error}")))?;
    Ok(Some(Owner { window: owner, thread }))
}

impl Party {
    fn flavors(&self, deadline: Instant) -> Attempt<Vec<(String, Atom)>> {
        let listed = self.fetch(self.server.atoms.TARGETS, MAX_BYTES, deadline)?.unwrap_or_default();
        let mut flavors = Vec::new();
        for atom in listed.as_chunks().0.iter().map(|&bytes| Atom::from_ne_bytes(bytes)) {
            let name = super::unless_gone(self.server.connection.get_atom_name(atom)?)?;
            let name = name.map(|reply| String::from_utf8_lossy(&reply.name).into_owned());
            flavors.extend(name.filter(|name| !COMMANDS.contains(&name.as_str())).map(|name| (name, atom)));
        }
        Ok(flavors)
    }

    /// `None` if the owner declines, or has more than `room` to give.
    fn fetch(&self, flavor: Atom, room: usize, deadline: Instant) -> Attempt<Option<Vec<u8>>> {
        let Server { connection, atoms, .. } = &self.server;
        let take = || {
            Ok::<_, Fault>(
                connection
                    .get_property(true, self.server.window, flavor, AtomEnum::ANY, 0, !0 / 4)?
                    .reply()?,
            )
        };
        connection.convert_selection(self.server.window, atoms.CLIPBOARD, flavor, flavor, CURRENT_TIME)?;
        let given = self.server.await_event(deadline, |event| match event {
            Event::SelectionNotify(answer) => Some(answer.property != NONE),
            _ => None,
        })?;
        if !given {
            return Ok(None);
        }
        let whole = take()?;
        if whole.type_ != atoms.INCR {
            return Ok(Some(whole.value).filter(|bytes| bytes.len() <= room));
        }
        // Large content comes in pieces, each when the last is taken, and ends with an empty one.
        let mut bytes = Vec::new();
        while bytes.len() <= room {
            self.server.await_event(deadline, |event| {
                matches!(event, Event::PropertyNotify(it) if it.atom == flavor && it.state == Property::NEW_VALUE)
                    .then_some(())
            })?;
            match take()?.value {
                piece if piece.is_empty() => return Ok(Some(bytes)),
                piece => bytes.extend(piece),
            }
        }
        Ok(None)
    }

    fn serve(&self, flavors: &[(Atom, Vec<u8>)]) -> Attempt<()> {
        loop {
            match self.server.next_event(None)? {
                Event::SelectionRequest(request) => self.answer(&request, flavors)?,
                Event::SelectionClear(_) => return Ok(()),
                _ => {}
            }
        }
    }

    fn answer(&self, request: &SelectionRequestEvent, flavors: &[(Atom, Vec<u8>)]) -> Attempt<()> {
        let Server { connection, atoms, .. } = &self.server;
        let &SelectionRequestEvent { time, requestor, selection, target, mut property, .. } = request;
        if target == atoms.TARGETS {
            let offered: Vec<_> = flavors.iter().map(|(atom, _)| *atom).chain([target]).collect();
            connection.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &offered)?;
        } else if let Some((_, bytes)) = flavors.iter().find(|(atom, _)| *atom == target) {
            connection.change_property8(PropMode::REPLACE, requestor, property, target, &[])?;
            for piece in bytes.chunks(connection.maximum_request_bytes() / 2) {
                connection.change_property8(PropMode::APPEND, requestor, property, target, piece)?;
            }
        } else {
            property = NONE;
        }
        let response_type = SELECTION_NOTIFY_EVENT;
        let answer =
            SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
        connection.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
        // The server drops what it has yet to read when a connection ends, and the asker would wait for ever.
        self.server.sync()
    }
}

/// Counts changes of the clipboard's owner. The notices wait in the socket until they are asked for.
pub(crate) struct Copies {
    server: Server,
    count: AtomicU64,
}

impl Connect for Copies {
    fn connect(environment: &Environment) -> Attempt<Self> {
        let server = Server::connect(environment)?;
        let Server { connection, root, atoms, .. } = &server;
        connection.xfixes_query_version(5, 0)?.reply()?;
        connection.xfixes_select_selection_input(
            *root,
            atoms.CLIPBOARD,
            SelectionEventMask::SET_SELECTION_OWNER,
        )?;
        Ok(Self { server, count: AtomicU64::new(0) })
    }
}

impl Copies {
    pub(crate) fn count(&self) -> Attempt<u64> {
        self.server.sync()?;
        while let Some(event) = self.server.connection.poll_for_event()? {
            self.count.fetch_add(matches!(event, Event::XfixesSelectionNotify(_)).into(), Ordering::Relaxed);
        }
        Ok(self.count.load(Ordering::Relaxed))
    }
}
