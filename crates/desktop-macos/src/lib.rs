//! The macOS back end: the engine's traits in terms of AX, CoreGraphics and a little Carbon.
//!
//! It calls C functions only, so that all of it also links against the simulator and runs on Linux.
//! Whatever it asks of the system by other means goes through [`Host`].
#![expect(unsafe_code, reason = "this crate is the boundary with macOS's C interfaces")]
#![expect(non_upper_case_globals, reason = "Apple's constants keep Apple's names")]

mod bundle;
mod capture;
mod cf;
mod clipboard;
mod element;
mod ffi;
mod focus;
mod host;
mod input;
mod main_loop;
mod power;
mod process;
mod process_manager;
mod screen;
mod tree;
mod trust;

use std::time::Instant;

use desktop::backend::{
    AppAccess, Backend, Clipboard, Display, Hints, Image, InputDevice, InstalledApp, Pid, Platform, Point,
    Result, RunningApp, ScreenWindow, Subject, Trust,
};

pub use host::Host;
pub use main_loop::with_main_loop;

/// The Mac's desktop. It must be used from within [`with_main_loop`].
#[derive(Default)]
pub struct MacBackend {
    host: Host,
    processes: process::Processes,
    input: input::Devices,
    pasteboard: clipboard::Pasteboard,
    wakefulness: power::Wakefulness,
}

impl MacBackend {
    pub fn on(host: Host) -> Self {
        Self { host, ..Self::default() }
    }
}

impl Backend for MacBackend {
    fn platform(&self) -> Platform {
        Platform::MacOs
    }

    fn trust(&self) -> &dyn Trust {
        self
    }

    fn input(&self) -> &dyn InputDevice {
        &self.input
    }

    fn apps(&self) -> Result<Vec<RunningApp>> {
        Ok(self.processes.apps())
    }

    fn app(&self, pid: Pid) -> Result<Option<RunningApp>> {
        Ok(self.processes.app(pid))
    }

    fn parent_process(&self, pid: Pid) -> Option<Pid> {
        process::parent(pid)
    }

    fn connect(&self, app: &RunningApp, hints: Hints, _: Instant) -> Result<Box<dyn AppAccess>> {
        Ok(Box::new(tree::Tree::new(app, self.processes.is_chromium(app.pid), hints)))
    }

    fn installed(&self, identifier: &str) -> Result<Option<InstalledApp>> {
        Ok(bundle::find_installed(&self.host.application_folders, identifier))
    }

    fn launch(&self, app: &InstalledApp, document: Option<&str>) -> Result<()> {
        self.host.launch(&app.path, document)
    }

    fn activate(&self, pid: Pid) -> Result<()> {
        focus::activate(pid)
    }

    fn front_app(&self) -> Result<Option<Pid>> {
        Ok(focus::keyboard_owner())
    }

    fn owner_at(&self, point: Point) -> Result<Option<Pid>> {
        Ok(focus::owner_at(point))
    }

    fn displays(&self) -> Result<Vec<Display>> {
        screen::displays()
    }

    fn windows(&self) -> Result<Vec<ScreenWindow>> {
        screen::all_windows()
    }

    fn visible_windows(&self) -> Result<Vec<ScreenWindow>> {
        Ok(screen::visible_windows())
    }

    fn capture(&self, subject: &Subject, deadline: Instant) -> Result<Image> {
        capture::capture(&self.host, subject, deadline)
    }

    fn screen_locked(&self) -> bool {
        screen::is_locked()
    }

    fn keep_awake(&self, awake: bool) {
        self.wakefulness.hold(awake);
    }

    fn clipboard(&self, deadline: Instant) -> Result<Clipboard> {
        self.pasteboard.read(deadline)
    }

    fn set_clipboard(&self, content: &Clipboard) -> Result<()> {
        self.pasteboard.write(content)
    }

    fn clipboard_version(&self) -> Result<u64> {
        self.pasteboard.version()
    }
}
