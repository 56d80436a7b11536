//! A private X11 desktop: Xvfb, a session bus, the accessibility bus and a window manager.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::ops::{Deref, DerefMut};
use std::process::{Command, Stdio};

use crate::process::reap;
use crate::{Home, isolate_network, process, wait_for, wait_until};

const TOOLKIT_SETTINGS: [(&str, &str); 7] = [
    ("XDG_SESSION_TYPE", "x11"),
    ("GSETTINGS_BACKEND", "memory"),
    ("GIO_USE_VFS", "local"),
    ("GSK_RENDERER", "cairo"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("ACCESSIBILITY_ENABLED", "1"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
];

/// A [`Home`] whose user has a 1280 by 900 screen, and has consented to its automation.
pub struct Desktop(Home);

/// A top-level window, as the window manager lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub id: u32,
    pub pid: u32,
    pub title: String,
}

impl Desktop {
    /// Also [isolates](isolate_network) the calling thread where it can.
    pub fn start() -> Self {
        let mut desktop = Self(Home::new());
        isolate_network();
        desktop.consent("");
        for (variable, value) in TOOLKIT_SETTINGS {
            desktop.set_env(variable, value);
        }

        let display = desktop.claim_display();
        desktop.set_env("DISPLAY", &display);
        let screen = ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"];
        desktop.start_and_await(desktop.command("Xvfb").arg(&display).args(screen));

        let bus = format!("unix:path={}", desktop.scratch("run/bus").display());
        desktop.set_env("DBUS_SESSION_BUS_ADDRESS", &bus);
        desktop.start_and_await(desktop.command("dbus-daemon").args([
            "--session",
            "--print-address",
            "--address",
            &bus,
        ]));
        desktop.spawn(desktop.command("openbox").arg("--sm-disable"));

        // Asking for its address starts the accessibility bus.
        let ask =
            ["--session", "--print-reply", "--dest=org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress"];
        process::output(desktop.command("dbus-send").args(ask));
        // It announces itself before it serves requests, so it is made to serve one.
        wait_until("the window manager", || {
            let mut xdotool = desktop.command("xdotool");
            let count = xdotool.args(["set_num_desktops", "5", "get_num_desktops"]).output();
            count.expect("xdotool is installed").stdout == b"5\n" && desktop.list_windows().is_some()
        });
        desktop
    }

    /// Xvfb's own search for a free number cannot see desktops in other network namespaces.
    fn claim_display(&mut self) -> String {
        let (number, mut lock) = wait_for("a free display", || {
            let number = fastrand::u16(100..30_000);
            Some((number, File::create_new(format!("/tmp/.X{number}-lock")).ok()?))
        });
        self.janitor.remove_later(&format!("/tmp/.X11-unix/X{number}"));
        self.janitor.remove_later(&format!("/tmp/.X{number}-lock"));
        writeln!(lock, "{:10}", std::process::id()).expect("/tmp is writable");
        format!(":{number}")
    }

    /// Starts a service that prints a line when it is ready.
    fn start_and_await(&self, command: &mut Command) {
        let mut service = self.detach(command.stdout(Stdio::piped()));
        let ready = BufReader::new(service.stdout.as_mut().expect("piped")).lines().next();
        assert!(ready.is_some(), "{:?} did not start:\n{}", command.get_program(), self.log());
        reap(service);
    }

    pub fn windows(&self) -> Vec<Window> {
        // Listing fails when a window closes meanwhile.
        wait_for("the list of windows", || self.list_windows())
    }

    fn list_windows(&self) -> Option<Vec<Window>> {
        let list = self.command("wmctrl").arg("-lp").output().expect("wmctrl is installed");
        let parse = |line: &str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let [id, _desktop, pid, _host, title @ ..] = fields.as_slice() else { return None };
            let id = u32::from_str_radix(id.strip_prefix("0x")?, 16).ok()?;
            Some(Window { id, pid: pid.parse().ok()?, title: title.join(" ") })
        };
        list.status
            .success()
            .then(|| String::from_utf8_lossy(&list.stdout).lines().filter_map(parse).collect())
    }

    /// Waits for a window whose title holds `title`.
    #[track_caller]
    pub fn window(&self, title: &str) -> Window {
        wait_for(&format!("a window titled {title:?}"), || {
            self.windows().into_iter().find(|window| window.title.contains(title))
        })
    }

    /// Starts a command, and waits for a new window whose title holds `title`.
    #[track_caller]
    pub fn open(&self, command: &mut Command, title: &str) -> Window {
        let earlier = self.windows();
        self.spawn(command);
        // An app that has just died may still be listed, and its successor gets the same window id.
        let is_new = |window: &Window| earlier.iter().all(|old| (old.id, old.pid) != (window.id, window.pid));
        wait_for(&format!("a window of {:?}", command.get_program()), || {
            self.windows().into_iter().find(|window| is_new(window) && window.title.contains(title))
        })
    }

    /// The pid of one of this desktop's own programs.
    pub fn service(&self, program: &str) -> u32 {
        let mut processes = self.processes().into_iter();
        processes.find(|process| process.command.starts_with(program)).expect("it is running").pid
    }

    /// The clipboard's text. It is empty if the owner leaves without an answer, as an app may.
    pub fn paste(&self) -> String {
        let pasted = self.command("timeout").args(["10", "xclip", "-o", "-selection", "clipboard"]).output();
        String::from_utf8_lossy(&pasted.expect("timeout is installed").stdout).into_owned()
    }

    /// Acts or looks as the person at the desktop would.
    #[track_caller]
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        process::output(self.command("xdotool").args(arguments))
    }
}

impl Deref for Desktop {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

impl DerefMut for Desktop {
    fn deref_mut(&mut self) -> &mut Home {
        &mut self.0
    }
}
