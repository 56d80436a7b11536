//! The whole tree in one call, from the app's own cache if that is complete.

use std::collections::HashMap;
use std::time::Instant;

use desktop::backend::{Entry, Error, Handle, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use zbus::{Type, as_variant};

use super::memory::Facts;
use super::object::Object;
use super::protocol::{COLLECTION, Interfaces, Role, State};
use super::tree::{Tree, unless_gone};
use super::{roles, text};
use crate::dbus::{Connection, Target, all};
use crate::heap;

const ROLES_AT_ONCE: usize = 2048;

/// States, attributes, roles and interfaces, each with how to match them. The default asks nothing.
type MatchRule = (Vec<i32>, i32, HashMap<String, String>, i32, Vec<i32>, i32, Vec<String>, i32, bool);

#[derive(Deserialize, Type)]
#[serde(rename_all = "PascalCase")]
#[zbus(signature = "a{sv}")]
struct Properties {
    #[serde(with = "as_variant")]
    name: String,
    #[serde(with = "as_variant")]
    parent: Object,
}

#[derive(Default, Deserialize, Type)]
struct Item {
    object: Object,
    _app: Object,
    parent: Object,
    position: i32,
    child_count: i32,
    interfaces: Vec<String>,
    name: String,
    role: Role,
    _description: String,
    state: Vec<u32>,
}

impl Tree {
    /// Asked on a connection of its own, which an answer that is late or too large cannot block for reads.
    fn cached(&self, deadline: Instant) -> Result<Vec<Item>> {
        let own = self.direct.as_ref().map(|(address, _)| Connection::peer(address, deadline)).transpose()?;
        let connection = own.as_ref().unwrap_or(&self.bus);
        let cache = Target { path: "/org/a11y/atspi/cache", ..self.root.target() };
        match connection.run(deadline, connection.call_for_list(cache, "org.a11y.atspi.Cache", "GetItems")) {
            Err(Error::Unsupported | Error::Failed(_)) => Ok(Vec::new()),
            items => items,
        }
    }

    /// In the order of the tree. `None` if the app cannot list it.
    pub(super) fn index(&self, deadline: Instant) -> Result<Option<Vec<Entry>>> {
        let listed = self.cached(deadline).and_then(|items| match items.is_empty() || has_gaps(&items) {
            true => self.run(deadline, self.list_afresh(items)),
            false => Ok(items),
        });
        // One that ran out of time was no small one.
        heap::note_job(listed.as_ref().map_or(usize::MAX, Vec::len));
        let mut items = listed?;
        items.sort_by_key(|item| item.position);
        let mut families: FxHashMap<&Object, Vec<&Item>> = FxHashMap::default();
        for item in &items {
            families.entry(&item.parent).or_default().push(item);
        }

        let mut entries = Vec::with_capacity(items.len());
        let Some(windows) = families.remove(&self.root) else { return Ok(None) };
        let mut pending: Vec<(&Item, Option<(Handle, Role)>)> =
            windows.iter().rev().map(|&it| (it, None)).collect();
        while let Some((item, parent)) = pending.pop() {
            let children = families.remove(&item.object).unwrap_or_default();

            let facts = Facts {
                role: item.role,
                interfaces: Interfaces::named(&item.interfaces),
                ..Facts::default()
            };
            let state = State::from_words(&item.state);
            let role = parent
                .as_ref()
                .map_or("Window", |&(_, parent)| roles::role(facts, state, parent, &self.quirks));
            let (handle, name) =
                (Handle::from(item.object.clone()), text::tidy_name(&item.name, item.role, &self.quirks));
            if !(roles::is_leaf(role) || roles::is_button(role) && !name.is_empty()) {
                pending
                    .extend(children.iter().rev().map(|&child| (child, Some((handle.clone(), item.role)))));
            }
            entries.push(Entry { handle, parent: parent.map(|(parent, _)| parent), role: role.into(), name });
        }
        Ok(Some(entries))
    }

    /// Lists the tree as it is, by names and parents. `cached` supplies what else it knows.
    async fn list_afresh(&self, cached: Vec<Item>) -> Result<Vec<Item>> {
        let request = (MatchRule::default(), vec!["Name", "Parent"]);
        let mut listed: Vec<(Object, Properties)> =
            self.call(&self.root, COLLECTION, "GetTree", &request).await?;
        listed.retain(|(object, _)| *object != self.root);
        // With no items the engine walks.
        if !listed.iter().all(|(object, _)| self.is_own(object) && object.number().is_some()) {
            return Ok(Vec::new());
        }
        let mut cached: FxHashMap<_, _> =
            cached.into_iter().map(|item| (item.object.clone(), item)).collect();
        let objects = listed.iter().map(|(object, _)| object);
        self.learn_roles(objects.filter(|object| !cached.contains_key(object)).collect()).await?;

        let mut memory = self.memory.borrow_mut();
        let known = std::mem::take(&mut memory.roles);
        let item = |((object, Properties { name, parent }), position)| {
            let item = cached.remove(&object).or_else(|| {
                let (&number, &role) = known.get_key_value(&object.number()?)?;
                memory.roles.insert(number, role);
                Some(Item { object, role, ..Item::default() })
            });
            Some(Item { name, parent, position, ..item? })
        };
        Ok(listed.into_iter().zip(0..).filter_map(item).collect())
    }

    /// What is learned is kept, so that a search which runs out of time gets further the next time.
    async fn learn_roles(&self, mut objects: Vec<&Object>) -> Result<()> {
        objects
            .retain(|object| object.number().is_some_and(|it| !self.memory.borrow().roles.contains_key(&it)));
        for batch in objects.chunks(ROLES_AT_ONCE) {
            for (&object, role) in batch.iter().zip(all(batch.iter().map(|object| self.role(object))).await) {
                self.memory.borrow_mut().roles.extend(object.number().zip(unless_gone(role)?));
            }
        }
        Ok(())
    }
}

/// The cache misses what was added without an event, as Chromium adds a page that is loading.
fn has_gaps(items: &[Item]) -> bool {
    let mut children: FxHashMap<_, i32> = FxHashMap::default();
    for item in items {
        *children.entry(&item.parent).or_default() += 1;
    }
    items.iter().any(|item| item.child_count > children.get(&item.object).copied().unwrap_or(0))
}
