//! One call's view of the desktop: which apps there are, and which of them it may touch.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::app::{App, title};
use crate::backend::{Backend, Identity, Node, Pid, RunningApp, States};
use crate::call::Call;
use crate::engine::Engine;
use crate::lists::{Barred, is_called, is_instance, is_system_helper};
use crate::memory::Memory;
use crate::quote::{bare, quote};
use crate::refs::Shown;
use crate::refusal::{Result, refuse};
use crate::request::{AppName, Ref};

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub engine: &'a Engine,
    pub call: &'a Call,
    pub memory: &'a Mutex<Memory>,
}

impl<'a> Context<'a> {
    pub(crate) fn backend(self) -> &'a dyn Backend {
        &*self.engine.backend
    }

    /// Never hold this while waiting on an app: the connection's other calls need it.
    pub(crate) fn remember(self) -> MutexGuard<'a, Memory> {
        self.memory.lock()
    }

    pub(crate) fn shown(self, id: Ref) -> Result<Shown> {
        let memory = self.remember();
        match memory.refs.get(id) {
            Some(shown) => Ok(shown.clone()),
            None if memory.refs.was_issued(id) => {
                refuse!("{id} no longer exists; call refresh_traversal for current refs")
            }
            None => refuse!("{id} is not a ref of this connection; call refresh_traversal for current refs"),
        }
    }

    /// The app that a step is about, provided that the lists allow it. `last` is the default.
    pub(crate) fn address(
        self,
        name: Option<&AppName>,
        anchor: Option<Ref>,
        last: Option<Arc<App>>,
    ) -> Result<Arc<App>> {
        let owner = anchor.map(|id| self.shown(id)).transpose()?.map(|shown| shown.pid);
        let known = owner.map_or(last, |pid| self.remember().apps.get(&pid).map(|known| known.app.clone()));
        let app = match (name, known) {
            (Some(AppName::Name(name)), Some(known))
                if is_called(&known.info.identity, name) && known.is_running() =>
            {
                known
            }
            (Some(name), _) => self.engine.app(self.running(name)?),
            (None, Some(known)) if known.is_running() => known,
            (None, Some(known)) => return refuse!("{} has quit; open it again", known.title()),
            (None, None) => return refuse!("no app was named; give `app` or `pid` (list_apps shows them)"),
        };
        if let Some(id) = anchor.filter(|_| owner != Some(app.info.pid)) {
            return refuse!("{id} is not in {}; leave out `app` and `pid` when giving a ref", app.title());
        }
        self.admit(&app.info)?;
        Ok(app)
    }

    fn running(self, name: &AppName) -> Result<RunningApp> {
        let name = match name {
            AppName::Name(name) => name,
            AppName::Pid(pid) => match self.backend().app(*pid)? {
                Some(app) => return Ok(app),
                None => {
                    return refuse!("no running app has pid {pid}; list_apps shows those that are running");
                }
            },
        };
        let mut apps = self.backend().apps()?;
        // One process may serve several installed apps, as an office suite does.
        let is_known = apps.iter().any(|app| is_called(&app.identity, name));
        match if is_known { None } else { self.backend().installed(name)? } {
            Some(installed) => apps.retain(|app| is_instance(&app.identity, &installed.identity)),
            None => apps.retain(|app| is_called(&app.identity, name)),
        }
        match apps.as_slice() {
            [] => refuse!(
                "no running app is called {}; see list_apps, or open it with open_application_and_traverse",
                quote(name, 80)
            ),
            [only] => Ok(only.clone()),
            several => {
                let titles: Vec<_> = several.iter().take(10).map(title).collect();
                refuse!("several apps have that name, so give `pid`: {}", titles.join(", "))
            }
        }
    }

    pub(crate) fn bar(self, app: &RunningApp) -> Option<Barred> {
        let hosts_the_agent = self.remember().hosts.contains(&app.pid);
        self.call.lists.bar(&app.identity, hosts_the_agent)
    }

    pub(crate) fn admit(self, app: &RunningApp) -> Result<()> {
        explain(self.bar(app), &app.identity)
    }

    pub(crate) fn admit_installed(self, app: &Identity) -> Result<()> {
        explain(self.call.lists.bar(app, false), app)
    }

    /// Whether an element inside a permitted app must be kept from the agent.
    pub(crate) fn protects(self, app: &RunningApp, node: &Node) -> bool {
        let is_barred = |owner: RunningApp| match self.bar(&owner) {
            // File panels and web pages are drawn by helpers, which nobody would think to allow by name.
            Some(Barred::NotAllowed) => {
                !node.states.contains(States::FILE_DIALOG) && !is_system_helper(&owner.identity)
            }
            barred => barred.is_some(),
        };
        node.foreign_owner.and_then(|pid| self.app(pid)).is_some_and(is_barred)
            || self.call.lists.bars_part(&app.identity, &node.role, &node.name)
    }

    pub(crate) fn app(self, pid: Pid) -> Option<RunningApp> {
        self.backend().app(pid).ok().flatten()
    }

    /// `Mail (pid 412)`, or as much of that as is known.
    pub(crate) fn title_of(self, pid: Option<Pid>) -> String {
        pid.and_then(|pid| self.app(pid)).map_or_else(|| "another window".to_owned(), |app| title(&app))
    }
}

fn explain(barred: Option<Barred>, app: &Identity) -> Result<()> {
    let name = bare(&app.name);
    match barred {
        None => Ok(()),
        Some(Barred::Protected(reason)) => {
            refuse!(
                "{name} is protected: it {reason}. Only the user can change that, under [desktop] in config.toml"
            )
        }
        Some(Barred::NotAllowed) => {
            refuse!("{name} is not in allowed_apps. Only the user can add it, under [desktop] in config.toml")
        }
    }
}
