//! A ref can outlast the time when its element was open to the agent.

use crate::backend::Handle;
use crate::refusal::{Result, refuse};
use crate::scene::{Content, MAX_DEPTH};
use crate::visit::Visit;

/// The element and its ancestors, up to the first that the latest look holds.
pub(crate) fn ancestry(visit: &Visit, handle: &Handle) -> Result<Vec<Handle>> {
    let (mut line, mut next) = (Vec::new(), Some(handle.clone()));
    while let Some(handle) = next.take().filter(|_| line.len() < MAX_DEPTH) {
        if visit.scene.tree.get(&handle).is_none() {
            next = visit.ask(|access, deadline| access.parent(&handle, deadline))?;
        }
        line.push(handle);
    }
    Ok(line)
}

/// Refuses an element that is a protected part or lies inside one, on screen or not.
pub(crate) fn check_unprotected(visit: &Visit, handle: &Handle) -> Result<()> {
    let mut unseen = ancestry(visit, handle)?;
    let seen = unseen.pop_if(|top| visit.scene.tree.get(top).is_some());
    let apart = if unseen.is_empty() { None } else { Some(visit.explore(&unseen, 0)?) };
    if apart.as_ref().is_some_and(|apart| apart.gap.is_some()) {
        return Err(crate::backend::Error::NoAnswer.into());
    }
    let apart = apart.iter().flat_map(|apart| &apart.elements);
    if apart.chain(seen.and_then(|top| visit.scene.tree.get(&top))).any(|it| it.content == Content::Protected)
    {
        return refuse_protected();
    }
    Ok(())
}

pub(crate) fn refuse_protected<T>() -> Result<T> {
    refuse!(
        "that part of the app is protected. Only the user can change that, under [desktop] in config.toml"
    )
}
