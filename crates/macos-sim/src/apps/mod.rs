//! The software that the simulated Mac comes with.

mod calculator;
mod chat;
mod editor;
mod file_panel;
mod ledger;
mod settings;
mod small;
mod workbench;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use settings::PASSWORD;

use crate::ui::{Message, Ui};
use crate::value::Pid;

/// Above any pid that Linux can give out.
const FIRST_PID: Pid = 5_000_001;

pub(crate) static PROGRAMS: [Program; 14] = [
    small::FINDER,
    small::DOCK,
    small::UTILITY,
    small::TERMINAL,
    small::SWITCHBOARD,
    calculator::PROGRAM,
    editor::PROGRAM,
    file_panel::SERVICE,
    ledger::PROGRAM,
    chat::ELECTRON,
    chat::BROWSER,
    small::CONTROL_CENTER,
    small::CATALYST,
    workbench::PROGRAM,
];

pub(crate) struct Program {
    pub(crate) name: &'static str,
    id: &'static str,
    extension: &'static str,
    /// More entries for its `Info.plist`.
    declares: &'static str,
    pub(crate) is_agent: bool,
    /// Its `NSPrincipalClass`.
    class: &'static str,
    /// The attribute that makes it build its web tree.
    woken_by: &'static str,
    pub(crate) starts_at_login: bool,
    start: fn(&mut Ui),
    react: fn(&mut Ui, Message),
}

impl Program {
    const fn new(
        name: &'static str,
        id: &'static str,
        start: fn(&mut Ui),
        react: fn(&mut Ui, Message),
    ) -> Self {
        Self {
            name,
            id,
            extension: "app",
            declares: "",
            class: "NSApplication",
            woken_by: "",
            is_agent: false,
            starts_at_login: false,
            start,
            react,
        }
    }

    pub(crate) fn run(&self) -> Ui {
        let mut ui = Ui::new(self.pid(), self.name, self.woken_by, self.react);
        (self.start)(&mut ui);
        ui
    }

    pub(crate) fn pid(&self) -> Pid {
        pid_of(self.name)
    }

    pub(crate) fn bundle(&self, applications: &Path) -> PathBuf {
        applications.join(format!("{}.{}", self.name, self.extension))
    }

    pub(crate) fn executable(&self, applications: &Path) -> PathBuf {
        self.bundle(applications).join("Contents/MacOS").join(self.name)
    }
}

/// The pid that this app has whenever it runs.
pub fn pid_of(name: &str) -> Pid {
    let index = PROGRAMS.iter().position(|program| program.name == name);
    FIRST_PID + index.unwrap_or_else(|| panic!("there is no simulated app called {name}")) as Pid
}

pub(crate) fn named(name: &str) -> &'static Program {
    &PROGRAMS[(pid_of(name) - FIRST_PID) as usize]
}

/// Writes each bundle that is not there yet.
pub(crate) fn install(applications: &Path) -> io::Result<()> {
    for program @ Program { name, id, declares, is_agent, class, .. } in &PROGRAMS {
        let contents = program.bundle(applications).join("Contents");
        if !contents.exists() {
            fs::create_dir_all(&contents)?;
            let info = format!(
                "<?xml version=\"1.0\"?><plist version=\"1.0\"><dict>\
                 <key>CFBundleExecutable</key><string>{name}</string>\
                 <key>CFBundleIdentifier</key><string>{id}</string>\
                 <key>NSPrincipalClass</key><string>{class}</string>\
                 <key>LSUIElement</key><{is_agent}/>{declares}</dict></plist>"
            );
            fs::write(contents.join("Info.plist"), info)?;
        }
    }
    Ok(())
}

/// What an app does with a message that it has no use for itself.
fn by_default(ui: &mut Ui, message: Message) {
    match message {
        Message::Pressed("close", button) => {
            ui.enclosing(button, "AXWindow").into_iter().for_each(|it| ui.remove(it))
        }
        Message::Pressed("quit", _) => ui.has_quit = true,
        Message::Shortcut(keys) if keys == "cmd+q" => ui.has_quit = true,
        _ => {}
    }
}
