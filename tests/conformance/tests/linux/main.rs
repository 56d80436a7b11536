//! The Linux back end against real apps: the common suite, and each trap that a toolkit sets.
#![cfg(target_os = "linux")]

mod apps;
mod chromium;
mod clipboard;
mod gtk;
mod input;
mod office;
mod scale;
mod session;

use std::time::{Duration, Instant};

use conformance::{Subject, deadline};
use desktop::backend::{Action, Backend, Error, Scope, States};
use desktop_linux::LinuxBackend;
use rig::process::{Signal, signal};
use rig::{App, Desktop, Window};
use x11rb::connection::Connection;
use x11rb::rust_connection::RustConnection;

struct Stage {
    backend: LinuxBackend,
    desktop: Desktop,
}

impl Stage {
    fn new() -> Self {
        Self::on(Desktop::start())
    }

    fn on(desktop: Desktop) -> Self {
        Self { backend: backend_for(&desktop), desktop }
    }

    fn launch(&self, app: App) -> Subject {
        self.connect(&self.desktop.launch(app))
    }

    fn connect(&self, window: &Window) -> Subject {
        let subject = Subject::connect(&self.backend, window.pid.cast_signed());
        subject.bring_forward(&self.backend);
        subject
    }
}

fn backend_for(desktop: &Desktop) -> LinuxBackend {
    let command = desktop.command("true");
    LinuxBackend::with_environment(
        command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))),
    )
}

/// A connection of the test's own, and the root window.
fn display(desktop: &Desktop) -> (RustConnection, u32) {
    let name = desktop.env("DISPLAY").and_then(|name| name.to_str());
    let (connection, screen) = RustConnection::connect(name).expect("the display opens");
    let root = connection.setup().roots[screen].root;
    (connection, root)
}

#[test]
#[ignore = "needs a desktop"]
fn gtk_3_conforms() {
    conformance::check(&Stage::new().backend, "galculator", "mousepad");
}

#[test]
#[ignore = "needs a desktop"]
fn gtk_4_and_qt_conform() {
    conformance::check(&Stage::new().backend, "gnome-calculator", "featherpad");
}

#[test]
#[ignore = "needs a desktop"]
fn an_action_that_opens_a_modal_dialog_blocks_nothing() {
    let stage = Stage::new();
    for app in [App::Mousepad, App::Featherpad] {
        let mut editor = stage.launch(app);
        let item = editor.find(Scope::Everything, "Save As", |node| node.name.starts_with("Save As"));
        editor.perform(&item, Action::Press);
        editor.find(Subject::ON_SCREEN, "the dialog", |node| {
            node.states.contains(States::DIALOG | States::MODAL)
        });
        let cancel = editor.named("Button", "Cancel");
        editor.perform(&cancel, Action::Press);
        rig::wait_until("the dialog to close", || {
            editor.access.roots(deadline()).unwrap().surfaces.len() == 1
        });
    }
}

#[test]
#[ignore = "needs a desktop"]
fn qt_survives_a_whole_read_and_its_frames_are_true() {
    let stage = Stage::new();
    let mut editor = stage.launch(App::Featherpad);
    assert!(editor.walk(Scope::Everything).len() > 100);
    let new = editor.named("Button", "New");
    editor.click(&stage.backend, &new);
    rig::wait_until("a second tab", || {
        let tabs =
            editor.walk(Subject::ON_SCREEN).into_iter().filter(|found| found.node.role == "RadioButton");
        tabs.map(|tab| tab.node.states.contains(States::CHECKED)).eq([false, true])
    });
}

#[test]
#[ignore = "needs a desktop"]
fn a_stopped_app_fails_by_the_deadline_and_delays_no_other() {
    let stage = Stage::new();
    let (mut stopped, mut healthy) = (stage.launch(App::Galculator), stage.launch(App::Mousepad));
    let seven = stopped.named("Button", "7");
    signal(stopped.app.pid.cast_unsigned(), Signal::STOP);

    let soon = || Instant::now() + Duration::from_millis(200);
    let handles = vec![seven.handle.clone(); 2000];
    assert!(
        stopped
            .access
            .read(&handles, Subject::ON_SCREEN, soon())
            .iter()
            .all(|it| *it == Err(Error::NoAnswer))
    );
    assert_eq!(stopped.access.perform(&seven.handle, &Action::Press, soon()), Err(Error::NoAnswer));
    assert!(stage.backend.apps().unwrap().contains(&stopped.app));
    healthy.editor();

    signal(stopped.app.pid.cast_unsigned(), Signal::CONT);
    let eight = stopped.named("Button", "8");
    stopped.perform(&eight, Action::Press);
    stopped.showing("8");
}

#[test]
#[ignore = "needs a desktop"]
fn a_display_that_stops_answering_fails_the_call_and_serves_the_next() {
    let stage = Stage::new();
    let displays = stage.backend.displays().unwrap();
    signal(stage.desktop.service("Xvfb"), Signal::STOP);
    let failure = stage.backend.displays().unwrap_err().to_string();
    signal(stage.desktop.service("Xvfb"), Signal::CONT);
    assert!(failure.contains("X server") && failure.contains("not answering"), "{failure}");
    assert_eq!(stage.backend.displays(), Ok(displays));
}

#[test]
fn without_a_desktop_each_finding_names_its_remedy() {
    let findings = LinuxBackend::with_environment([]).trust().environment();
    let problems: Vec<_> = findings.iter().filter_map(|finding| finding.problem.as_deref()).collect();
    assert!(
        matches!(problems[..], [display, bus] if display.contains("DISPLAY") && bus.contains("at-spi2-core"))
    );
}
