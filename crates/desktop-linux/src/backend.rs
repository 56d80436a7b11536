use std::ffi::OsString;
use std::sync::Arc;
use std::time::Instant;

use desktop::backend::{
    AppAccess, Backend, Clipboard, Display, Hints, Image, InputDevice, InstalledApp, Pid, Platform, Point,
    Result, RunningApp, ScreenWindow, Subject, Trust,
};
use parking_lot::Mutex;

use crate::apps::{self, Catalog};
use crate::atspi::{App, Registry};
use crate::environment::Environment;
use crate::lazy::Lazy;
use crate::trust::Session;
use crate::x11::{Devices, Server, Window, clipboard};
use crate::{dbus, heir, services};

/// An X11 desktop and its accessibility bus. Nothing connects until it is first needed.
pub struct LinuxBackend {
    session: Session,
    devices: Lazy<Devices>,
    copies: Lazy<clipboard::Copies>,
    clipboard_owner: Mutex<Option<clipboard::Owner>>,
    catalog: Catalog,
    /// Present while the machine is kept awake, with the session's promise if it gave one.
    awake: Mutex<Option<Option<dbus::Connection>>>,
}

impl LinuxBackend {
    /// The desktop that this process runs in.
    pub fn new() -> Self {
        Self::with_environment(std::env::vars_os())
    }

    /// The desktop that these variables name.
    pub fn with_environment(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let environment = Arc::new(Environment::new(variables));
        Self {
            devices: Lazy::new(&environment),
            copies: Lazy::new(&environment),
            clipboard_owner: Mutex::new(None),
            catalog: Catalog::new(&environment),
            awake: Mutex::new(None),
            session: Session {
                server: Arc::new(Lazy::new(&environment)),
                registry: Arc::new(Lazy::new(&environment)),
                environment,
            },
        }
    }

    /// Hands what we put on the clipboard to a process that stays. It is this program again, whose `main` must
    /// begin with [`run_if_heir`](crate::run_if_heir).
    pub fn bequeath_clipboard(&self) -> Result<()> {
        let owner = self.clipboard_owner.lock().take();
        owner.map_or(Ok(()), |owner| heir::bequeath(&owner, &self.session.environment))
    }
}

impl Default for LinuxBackend {
    fn default() -> Self {
        Self::new()
    }
}

impl Backend for LinuxBackend {
    fn platform(&self) -> Platform {
        Platform::Linux
    }

    fn trust(&self) -> &dyn Trust {
        &self.session
    }

    fn input(&self) -> &dyn InputDevice {
        &self.devices
    }

    fn apps(&self) -> Result<Vec<RunningApp>> {
        let windows = self.session.server.with(Server::windows)?;
        let members = self.session.registry.with(Registry::members)?;
        Ok(self.catalog.running(&windows, members.iter().map(|member| member.pid)))
    }

    fn app(&self, pid: Pid) -> Result<Option<RunningApp>> {
        match self.catalog.remembered(pid) {
            Some(app) => Ok(Some(app)),
            None => Ok(self.apps()?.into_iter().find(|app| app.pid == pid)),
        }
    }

    fn parent_process(&self, pid: Pid) -> Option<Pid> {
        apps::Process::of(pid).map(|process| process.parent).filter(|&parent| parent > 0)
    }

    fn connect(&self, app: &RunningApp, hints: Hints, _: Instant) -> Result<Box<dyn AppAccess>> {
        Ok(Box::new(App::new(
            app.clone(),
            hints,
            Arc::clone(&self.session.registry),
            Arc::clone(&self.session.server),
        )))
    }

    fn installed(&self, identifier: &str) -> Result<Option<InstalledApp>> {
        Ok(self.catalog.installed(identifier))
    }

    fn launch(&self, app: &InstalledApp, document: Option<&str>) -> Result<()> {
        apps::launch(&self.catalog.entry(app)?, document, &self.session.environment)
    }

    fn activate(&self, pid: Pid) -> Result<()> {
        self.session.server.with(|server| server.activate(pid))
    }

    fn front_app(&self) -> Result<Option<Pid>> {
        self.session.server.with(Server::front_app)
    }

    fn owner_at(&self, point: Point) -> Result<Option<Pid>> {
        self.session.server.with(|server| server.owner_at(point))
    }

    fn displays(&self) -> Result<Vec<Display>> {
        self.session.server.with(Server::displays)
    }

    fn windows(&self) -> Result<Vec<ScreenWindow>> {
        Ok(self.session.server.with(Server::windows)?.into_iter().map(Window::into).collect())
    }

    fn capture(&self, subject: &Subject, _: Instant) -> Result<Image> {
        let area = match subject {
            Subject::Window(window) => window.frame,
            Subject::Area(area) => *area,
        };
        self.session.server.with(|server| server.capture(area))
    }

    fn screen_locked(&self) -> bool {
        self.session.server.with(Server::is_locked) == Ok(true)
            || services::screen_locked(&self.session.environment)
    }

    fn keep_awake(&self, awake: bool) {
        let mut held = self.awake.lock();
        // The X server counts suspensions, so it hears only of changes.
        if held.is_some() != awake {
            // A display that has gone holds no suspension, and the session's promise must still end.
            let _ = self.session.server.with(|server| server.suspend_screen_saver(awake));
            *held = awake.then(|| services::inhibit_idling(&self.session.environment).ok());
        }
    }

    fn clipboard(&self, deadline: Instant) -> Result<Clipboard> {
        Ok(clipboard::read(&self.session.environment, deadline)?)
    }

    fn set_clipboard(&self, content: &Clipboard) -> Result<()> {
        let mut owner = self.clipboard_owner.lock();
        *owner = clipboard::offer(&self.session.environment, content)?;
        Ok(())
    }

    fn clipboard_version(&self) -> Result<u64> {
        self.copies.with(clipboard::Copies::count)
    }
}
