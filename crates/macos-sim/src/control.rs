//! How a test arranges the Mac and finds out what happened on it.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{io, thread};

use crate::apps::{self, PROGRAMS};
use crate::happening::{Change, Cue, Happening};
use crate::heap::Object;
use crate::mac::{App, Mac, mac};
use crate::report::Report;
use crate::ui::Ui;
use crate::value::{Id, ROOT};

/// Starts a fresh Mac, whose main thread is the caller's, and installs its apps in `applications`.
pub fn boot(applications: &Path) -> io::Result<()> {
    apps::install(applications)?;
    let mut mac = mac();
    *mac = Mac {
        applications_folder: applications.to_owned(),
        main_thread: Some(thread::current().id()),
        screen_recording: true,
        // The back end sets it once for the life of the process.
        default_timeout: mac.default_timeout,
        ..Mac::default()
    };
    mac.devices.pointer = [700.0, 10.0];
    for program in PROGRAMS.iter().filter(|program| program.starts_at_login) {
        mac.start(program, long_ago());
    }
    Ok(())
}

fn long_ago() -> SystemTime {
    SystemTime::now() - Duration::from_secs(3600)
}

pub fn apply(happening: Happening) {
    mac().apply(happening);
}

impl Mac {
    fn apply(&mut self, happening: Happening) {
        match happening {
            Happening::After(count, cue, then) => self.awaited.push((count, cue, then)),
            Happening::Quit(name) => self.apps.retain(|app| app.program.name != name),
            Happening::Hide(name) => self.running(&name).hidden = true,
            Happening::Freeze(name) => self.running(&name).frozen = true,
            Happening::Thaw(name) => self.running(&name).frozen = false,
            Happening::Mute(name) => self.running(&name).mute = true,
            Happening::NotifiesFirst(name) => self.running(&name).notifies_first = true,
            Happening::LacksAccessibility(name) => self.running(&name).lacks_accessibility = true,
            Happening::PressReturns(name, code) => self.running(&name).press_error = Some(code),
            Happening::Guesses(count, path) => {
                let (ui, view) = self.view(&path);
                self.guesses = vec![ui.token(view); count];
            }
            Happening::View(path, how) => {
                let (ui, view) = self.view(&path);
                change(ui, view, how);
            }
            Happening::Trust(trust) => self.trust = trust,
            Happening::ScreenRecording(granted) => self.screen_recording = granted,
            Happening::Lock(locked) => self.locked = locked,
            Happening::DisplaysSleep => self.seen.displays_asleep = true,
            Happening::WindowListFails => self.window_list_fails = true,
            Happening::Layout(layout) => self.layout = layout,
            Happening::UserPresses => self.devices.user_presses(),
            Happening::Open(name) => {
                self.start(apps::named(&name), long_ago());
                self.activate(apps::pid_of(&name));
            }
            Happening::Copy(items) => self.pasteboard.fill(items),
            Happening::ResetCounts => {
                self.elements_read.clear();
                self.seen.messages.clear();
                self.seen.longest_array = 0;
            }
        }
        self.settle();
    }

    /// Lets whatever was waiting for this moment happen.
    pub(crate) fn cue(&mut self, now: Cue) {
        let is_due = |(count, cue, _): &mut (u32, Cue, _)| {
            *count = count.saturating_sub((*cue == now).into());
            *count == 0
        };
        let due: Vec<_> = self.awaited.extract_if(.., is_due).flat_map(|(_, _, then)| then).collect();
        due.into_iter().for_each(|happening| self.apply(happening));
    }

    fn view(&mut self, path: &str) -> (&mut Ui, Id) {
        let (name, tag) = path.split_once('/').expect("a view is named App/tag");
        let ui = &mut self.running(name).ui;
        let view = ui.find(ROOT, tag).unwrap_or_else(|| panic!("there is no view {path}"));
        (ui, view)
    }

    fn running(&mut self, name: &str) -> &mut App {
        self.app(apps::pid_of(name)).unwrap_or_else(|| panic!("{name} is not running"))
    }
}

fn change(ui: &mut Ui, view: Id, how: Change) {
    match how {
        Change::IntoPassword => ui.set(view, "AXSubrole", "AXSecureTextField"),
        Change::IntoTerminal => ui.set(view, "class", "xterm"),
        Change::Retitle(title) => ui.set(view, "AXTitle", title),
        Change::Disable => ui.set(view, "AXEnabled", false),
        Change::MoveLeft(points) => ui.edit(view).frame.x -= points,
        Change::Focus => ui.focus(view),
        Change::Press => ui.press(view),
        Change::Remove => ui.remove(view),
    }
}

pub fn report() -> Report {
    let mac = mac();
    let views = || mac.apps.iter().flat_map(|app| app.ui.views().map(move |(id, view)| (app, id, view)));
    let name_of = |pid| mac.apps.iter().find(|app| app.ui.pid == pid).map(|app| app.program.name.to_owned());
    Report {
        faults: mac.heap.faults.clone(),
        elements_read: mac.elements_read.len(),
        values: (views().filter(|(_, _, view)| !view.tag.is_empty()))
            .map(|(app, _, view)| (format!("{}/{}", app.program.name, view.tag), view.text("AXValue")))
            .collect(),
        windows: (views().filter(|(_, _, view)| view.role == "AXWindow"))
            .map(|(_, _, view)| {
                (view.text("AXTitle"), [view.frame.x, view.frame.y, view.frame.width, view.frame.height])
            })
            .collect(),
        running: mac.apps.iter().map(|app| app.program.name.to_owned()).collect(),
        front: mac.front().and_then(name_of),
        power_assertions: mac.power_assertions.len(),
        held: mac.devices.held(),
        pointer: mac.devices.pointer,
        clipboard: mac.pasteboard.as_text(),
        ..mac.seen.clone()
    }
}

/// Every object that is still alive, but for the source that the main loop keeps while it runs.
pub fn leaks() -> Vec<String> {
    let mac = mac();
    let leaked = mac.heap.live().filter(|(reference, object)| {
        !(matches!(object, Object::Source { perform: Some(_), .. })
            && mac.run_loop.sources.contains(reference))
    });
    leaked.map(|(_, object)| format!("{object:?}")).collect()
}
