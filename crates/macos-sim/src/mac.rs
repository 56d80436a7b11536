//! The whole machine, behind one lock.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashSet;

use crate::apps::Program;
use crate::devices::Devices;
use crate::happening::{Cue, Happening};
use crate::heap::{Heap, Ref};
use crate::keyboard::Layout;
use crate::pasteboard::Pasteboard;
use crate::report::Report;
use crate::trust::Trust;
use crate::ui::{Message, Ui};
use crate::value::{Frame, Id, Pid, Token};

/// Each with its pixels to a point: a Retina display, and a plain one above it and to the left.
pub(crate) const DISPLAYS: [(Frame, usize); 2] =
    [(Frame::new(0, 0, 1440, 900), 2), (Frame::new(-1280, -200, 1280, 800), 1)];

static MAC: LazyLock<Mutex<Mac>> = LazyLock::new(Mutex::default);
/// Wakes the run loop.
pub(crate) static STIRRED: Condvar = Condvar::new();
/// The run loop has delivered a notification.
pub(crate) static DELIVERED: Condvar = Condvar::new();

/// Whoever looks finds that every timer that is due has fired, however busy the real machine is.
pub(crate) fn mac() -> MutexGuard<'static, Mac> {
    let mut mac = MAC.lock();
    while let Some(at) = mac.timers.iter().position(|(due, _)| *due <= Instant::now()) {
        mac.timers.remove(at).1(&mut mac);
        mac.settle();
    }
    mac
}

type Timer = Box<dyn FnOnce(&mut Mac) + Send>;

#[derive(Default)]
pub(crate) struct Mac {
    pub(crate) heap: Heap,
    pub(crate) applications_folder: PathBuf,
    pub(crate) main_thread: Option<ThreadId>,
    /// From front to back.
    pub(crate) apps: Vec<App>,
    pub(crate) trust: Trust,
    pub(crate) screen_recording: bool,
    /// The preflight gives its first answer for the life of the process.
    pub(crate) preflighted: Option<bool>,
    pub(crate) locked: bool,
    pub(crate) window_list_fails: bool,
    /// Answers for the next hit tests within an app.
    pub(crate) guesses: Vec<Token>,
    pub(crate) power_assertions: Vec<u32>,
    pub(crate) layout: Layout,
    pub(crate) devices: Devices,
    pub(crate) pasteboard: Pasteboard,
    pub(crate) run_loop: RunLoop,
    pub(crate) default_timeout: Option<Duration>,
    pub(crate) elements_read: FxHashSet<Token>,
    pub(crate) seen: Report,
    pub(crate) timers: Vec<(Instant, Timer)>,
    /// How many more times each cue must come, and what happens then.
    pub(crate) awaited: Vec<(u32, Cue, Vec<Happening>)>,
}

pub(crate) struct App {
    pub(crate) program: &'static Program,
    pub(crate) started: SystemTime,
    pub(crate) ui: Ui,
    /// It refuses every message at once.
    pub(crate) launching: bool,
    /// Every message to it waits for the timeout.
    pub(crate) frozen: bool,
    pub(crate) hidden: bool,
    /// It posts no notifications.
    pub(crate) mute: bool,
    pub(crate) notifies_first: bool,
    pub(crate) lacks_accessibility: bool,
    /// What its next press returns, although it works.
    pub(crate) press_error: Option<i32>,
}

#[derive(Default)]
pub(crate) struct RunLoop {
    pub(crate) sources: Vec<Ref>,
    pub(crate) notifications: VecDeque<(Pid, &'static str)>,
    pub(crate) stopped: bool,
}

impl Mac {
    pub(crate) fn app(&mut self, pid: Pid) -> Option<&mut App> {
        self.apps.iter_mut().find(|app| app.ui.pid == pid)
    }

    pub(crate) fn front(&self) -> Option<Pid> {
        self.apps.iter().find(|app| !app.hidden).map(|app| app.ui.pid)
    }

    /// Starts `program` behind the others, unless it is running.
    pub(crate) fn start(&mut self, program: &'static Program, started: SystemTime) {
        if self.app(program.pid()).is_none() {
            self.apps.push(App {
                program,
                started,
                ui: program.run(),
                launching: false,
                frozen: false,
                hidden: false,
                mute: false,
                notifies_first: false,
                lacks_accessibility: false,
                press_error: None,
            });
        }
        self.settle();
    }

    pub(crate) fn activate(&mut self, pid: Pid) {
        if let Some(index) = self.apps.iter().position(|app| app.ui.pid == pid) {
            self.apps[index].hidden = false;
            self.apps[..=index].rotate_right(1);
            self.settle();
        }
    }

    /// Every window and open menu from front to back, with its app.
    pub(crate) fn surfaces(&self) -> Vec<(&App, Id)> {
        let mut all: Vec<_> =
            self.apps.iter().flat_map(|app| app.ui.surfaces().into_iter().map(move |id| (app, id))).collect();
        all.sort_by_key(|(app, id)| -app.ui[*id].layer());
        all
    }

    pub(crate) fn hit_test(&self, point: [f64; 2], within: Option<Pid>) -> Option<Token> {
        let (app, surface) = (self.surfaces().into_iter())
            .filter(|(app, _)| within.is_none_or(|pid| pid == app.ui.pid))
            .find(|(app, id)| app.shows(*id) && app.ui.frame(*id).contains(point))?;
        Some(app.ui.token(app.ui.hit_test(surface, point)))
    }

    /// Carries out what the apps have asked for since the last time.
    pub(crate) fn settle(&mut self) {
        let (front, mut timers) = (self.front(), Vec::new());
        for app in &mut self.apps {
            let pid = app.ui.pid;
            app.ui.is_front = front == Some(pid);
            if let Some(field) = app.ui.pasting_into.take() {
                app.ui.insert(field, &self.pasteboard.text().encode_utf16().collect::<Vec<_>>());
            }
            let notifications = app.ui.notifications.drain(..).filter(|_| !app.mute);
            self.run_loop.notifications.extend(notifications.map(|name| (pid, name)));
            self.seen
                .handled
                .extend(app.ui.handled.drain(..).map(|what| format!("{}: {what}", app.program.name)));
            timers.extend(app.ui.timers.drain(..).map(|(delay, name)| (pid, delay, name)));
        }
        for (pid, delay, name) in timers {
            self.later(delay, pid, move |app| app.ui.tell(Message::Timer(name)));
        }
        if self.apps.iter().any(|app| app.ui.has_quit) {
            self.apps.retain(|app| !app.ui.has_quit);
            self.settle();
        }
        if !self.run_loop.notifications.is_empty() {
            STIRRED.notify_all();
        }
    }

    pub(crate) fn later(
        &mut self,
        delay: Duration,
        pid: Pid,
        change: impl FnOnce(&mut App) + Send + 'static,
    ) {
        self.timers.push((Instant::now() + delay, Box::new(move |mac| _ = mac.app(pid).map(change))));
        thread::spawn(move || {
            thread::sleep(delay);
            drop(mac());
        });
    }
}

impl App {
    pub(crate) fn shows(&self, surface: Id) -> bool {
        !self.hidden && !self.launching && self.ui[surface].is_on_screen()
    }

    pub(crate) fn window_number(&self, surface: Id) -> i32 {
        (self.ui.pid % 100) * 100_000 + surface as i32
    }
}
