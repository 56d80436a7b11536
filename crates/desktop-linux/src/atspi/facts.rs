//! Asks for what `Memory` keeps, unless it is there.

use desktop::backend::Result;

use super::memory::Facts;
use super::object::Object;
use super::protocol::{ACCESSIBLE, ACTION, Interfaces, Role};
use super::tree::Tree;

impl Tree {
    pub(super) async fn facts(&self, object: &Object) -> Result<Facts> {
        if let Some(&facts) = self.memory.borrow().facts.get(object) {
            return Ok(facts);
        }
        let role = self.role(object);
        let interfaces = self.call::<Vec<String>>(object, ACCESSIBLE, "GetInterfaces", &());
        // A page declares as its parent an object that the stack does not list.
        let page = self.quirks.stale_pages && {
            let declared = self.declared_parent(object).await?;
            self.memory.borrow().parents.get(object).is_some_and(|listed| *listed != declared)
        };
        let (role, mut interfaces) = (role.await?, Interfaces::named(&interfaces.await?));
        if self.quirks.menu_button_shells && role == Role::PUSH_BUTTON {
            interfaces.set(Interfaces::ACTION, self.property::<i32>(object, ACTION, "NActions").await? > 0);
        }
        let facts = Facts { role, interfaces, page, ..Facts::default() };
        self.memory.borrow_mut().facts.insert(object.clone(), facts);
        Ok(facts)
    }

    pub(super) fn note(&self, object: &Object, change: impl FnOnce(&mut Facts)) {
        self.memory.borrow_mut().facts.get_mut(object).map(change);
    }

    /// `None` for a top-level object.
    pub(super) async fn parent(&self, object: &Object) -> Result<Option<Object>> {
        let listed = self.memory.borrow().parents.get(object).cloned();
        let parent = match listed {
            Some(parent) => Some(parent),
            None => self.declared_parent(object).await?.existing(),
        };
        Ok(parent.filter(|parent| *parent != self.root))
    }

    pub(super) async fn parent_role(&self, object: &Object) -> Result<Role> {
        let Some(parent) = self.parent(object).await? else { return Ok(Role::default()) };
        Ok(self.facts(&parent).await?.role)
    }
}
