use std::sync::Arc;
use std::time::Instant;

use desktop::backend::{
    Abilities, Action, AppAccess, Entry, Error, Handle, Hints, Node, Point, Result, Roots, RunningApp, Scope,
};

use super::object::Element;
use super::reader::Reader;
use super::registry::Registry;
use super::tree::Tree;
use crate::apps::is_alive;
use crate::dbus::all;
use crate::heap;
use crate::lazy::Lazy;
use crate::x11::Server;

/// Enough to keep an app busy. Each read in progress takes some 5 KB, which the heap would keep.
const READS_AT_ONCE: usize = 256;

/// One app, whose tree is attached once it has joined the bus.
pub(crate) struct App {
    process: RunningApp,
    hints: Hints,
    registry: Arc<Lazy<Registry>>,
    server: Arc<Lazy<Server>>,
    tree: Option<Tree>,
}

impl App {
    pub(crate) fn new(
        process: RunningApp,
        hints: Hints,
        registry: Arc<Lazy<Registry>>,
        server: Arc<Lazy<Server>>,
    ) -> Self {
        Self { process, hints, registry, server, tree: None }
    }

    fn attach(&self, deadline: Instant) -> Result<Option<Tree>> {
        if !is_alive(&self.process) {
            return Err(Error::Quit);
        }
        let (address, members) =
            self.registry.with(|registry| Ok((registry.address.clone(), registry.members()?)))?;
        let member = members.into_iter().rfind(|member| member.pid == self.process.pid);
        let (program, server) = (&self.process.identity.program, Arc::clone(&self.server));
        member
            .map(|member| Tree::attach(&address, member.root, program, server, self.hints.clone(), deadline))
            .transpose()
    }

    /// `None` while the app has no tree.
    fn try_with<T>(&mut self, deadline: Instant, work: impl FnOnce(&Tree) -> Result<T>) -> Result<Option<T>> {
        if self.tree.is_none() {
            self.tree = self.attach(deadline)?;
        }
        let outcome = self.tree.as_mut().map(|tree| {
            tree.go_direct(deadline)?;
            work(tree)
        });
        if let Some(Err(Error::Quit)) = outcome {
            self.tree = None;
        }
        outcome.transpose().map_err(|error| if is_alive(&self.process) { error } else { Error::Quit })
    }

    fn with<T>(&mut self, deadline: Instant, work: impl FnOnce(&Tree) -> Result<T>) -> Result<T> {
        self.try_with(deadline, work)?.ok_or(Error::Gone)
    }
}

impl AppAccess for App {
    fn roots(&mut self, deadline: Instant) -> Result<Roots> {
        let pid = Some(self.process.pid);
        let roots = self.try_with(deadline, |tree| {
            tree.memory.borrow_mut().trim();
            let top_levels = tree.run(deadline, tree.top_levels())?;
            let mut windows = tree.server.with(Server::windows)?;
            windows.retain(|window| window.pid == pid);
            Ok(tree.pair(top_levels, &windows))
        });
        Ok(roots?.unwrap_or_default())
    }

    fn read(&mut self, handles: &[Handle], scope: Scope, deadline: Instant) -> Vec<Result<Node>> {
        let nodes = self.with(deadline, |tree| {
            let reader = Reader::new(tree, scope);
            Ok(tree.run(deadline, async {
                let mut nodes = Vec::with_capacity(handles.len());
                for batch in handles.chunks(READS_AT_ONCE) {
                    nodes.extend(all(batch.iter().map(|handle| reader.node(handle))).await);
                }
                nodes
            }))
        });
        heap::note_job(handles.len());
        nodes.unwrap_or_else(|error| vec![Err(error); handles.len()])
    }

    fn index(&mut self, deadline: Instant) -> Result<Option<Vec<Entry>>> {
        let index = |tree: &Tree| if tree.quirks.whole_cache { tree.index(deadline) } else { Ok(None) };
        Ok(self.try_with(deadline, index)?.flatten())
    }

    fn parent(&mut self, handle: &Handle, deadline: Instant) -> Result<Option<Handle>> {
        self.with(deadline, |tree| match Element::of(handle)? {
            Element::Object(object) => Ok(tree.run(deadline, tree.parent(object))?.map(Handle::from)),
            Element::Cell(cell) => Ok(Some(cell.sheet.clone().into())),
            Element::Blind(_) => Ok(None),
        })
    }

    fn element_at(&mut self, page: &Handle, point: Point, deadline: Instant) -> Result<Option<Handle>> {
        self.with(deadline, |tree| match Element::of(page)? {
            Element::Object(page) => Ok(tree.run(deadline, tree.object_at(page, point))?.map(Handle::from)),
            Element::Cell(_) | Element::Blind(_) => Ok(None),
        })
    }

    fn abilities(&mut self, handle: &Handle, deadline: Instant) -> Result<Abilities> {
        self.with(deadline, |tree| match Element::of(handle)? {
            Element::Object(object) => tree.run(deadline, tree.abilities(object)),
            Element::Cell(_) => Ok(Abilities::FOCUS),
            Element::Blind(_) => Ok(Abilities::empty()),
        })
    }

    fn perform(&mut self, handle: &Handle, action: &Action, deadline: Instant) -> Result<()> {
        self.with(deadline, |tree| {
            let manage = |id| {
                tree.server.with(|server| server.manage(&server.window(id)?.ok_or(Error::Gone)?, action))
            };
            match Element::of(handle)? {
                Element::Blind(id) => manage(*id),
                Element::Cell(cell) => {
                    tree.perform(&tree.run(deadline, tree.summon(cell))?, action, deadline)
                }
                Element::Object(object) => {
                    let window = tree.memory.borrow().windows.get(object).copied().flatten();
                    window.map_or_else(|| tree.perform(object, action, deadline), manage)
                }
            }
        })
    }
}
