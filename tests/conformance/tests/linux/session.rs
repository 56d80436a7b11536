//! The lock screen and the screen saver, which the test plays itself.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver};

use desktop::backend::{Backend, Point};
use rig::{App, Desktop, PATIENCE, wait_until};
use x11rb::connection::Connection;
use x11rb::protocol::screensaver::{ConnectionExt as _, State};
use x11rb::protocol::xproto::{
    Blanking, ConnectionExt as _, CreateWindowAux, Exposures, GrabMode, GrabStatus, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use zbus::Message;
use zbus::message::{PrimaryHeader, Type};

use crate::{Stage, display};

/// Shows a pop-up that holds the keyboard for as long as the connection lives.
fn grab_keyboard(desktop: &Desktop, width: u16, height: u16) -> RustConnection {
    let (x11, root) = display(desktop);
    let (window, popup) = (x11.generate_id().unwrap(), CreateWindowAux::new().override_redirect(1));
    x11.create_window(0, window, root, 0, 0, width, height, 0, WindowClass::INPUT_OUTPUT, 0, &popup).unwrap();
    x11.map_window(window).unwrap();
    wait_until("the grab", || {
        let grab = x11.grab_keyboard(false, window, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC);
        grab.unwrap().reply().unwrap().status == GrabStatus::SUCCESS
    });
    x11
}

fn receive(bus: &mut impl Read) -> Option<Message> {
    let mut bytes = vec![0; 16];
    bus.read_exact(&mut bytes).ok()?;
    bytes.resize(PrimaryHeader::parse_with_len(&bytes).unwrap().1, 0);
    bus.read_exact(&mut bytes[16..]).ok()?;
    Some(Message::from_parts(bytes, &mut Vec::new()).unwrap())
}

/// Serves a screen saver that is active, and gives the bus name of each caller that inhibits it.
fn serve_screen_saver(desktop: &Desktop) -> Receiver<String> {
    let mut bus = BufReader::new(UnixStream::connect(desktop.scratch("run/bus")).unwrap());
    let uid = rustix::process::geteuid().as_raw().to_string();
    let hex: String = uid.bytes().map(|digit| format!("{digit:02x}")).collect();
    write!(bus.get_ref(), "\0AUTH EXTERNAL {hex}\r\nBEGIN\r\n").unwrap();
    bus.read_line(&mut String::new()).unwrap();
    let ask =
        |method| Message::method_call("/org/freedesktop/DBus", method).destination(DAEMON).interface(DAEMON);
    for call in [ask("Hello").build(&()), ask("RequestName").build(&("org.freedesktop.ScreenSaver", 0u32))] {
        bus.get_ref().write_all(call.unwrap().data().bytes()).unwrap();
    }
    let (inhibitor, inhibitors) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(call) = receive(&mut bus) {
            let header = call.header();
            let reply = match header.member().map(|member| member.as_str()) {
                _ if call.message_type() != Type::MethodCall => continue,
                Some("Inhibit") => {
                    inhibitor.send(header.sender().unwrap().to_string()).unwrap();
                    Message::method_return(&header).build(&1u32)
                }
                member => Message::method_return(&header).build(&(member == Some("GetActive"))),
            };
            bus.get_ref().write_all(reply.unwrap().data().bytes()).unwrap();
        }
    });
    inhibitors
}

const DAEMON: &str = "org.freedesktop.DBus";

fn is_on_bus(desktop: &Desktop, name: &str) -> bool {
    let mut ask = desktop.command("dbus-send");
    ask.args([
        "--session",
        "--print-reply",
        &format!("--dest={DAEMON}"),
        "/",
        &format!("{DAEMON}.NameHasOwner"),
    ]);
    rig::process::output(ask.arg(format!("string:{name}"))).contains("boolean true")
}

#[test]
#[ignore = "needs a desktop"]
fn whoever_holds_the_keyboard_is_in_front_and_locks_the_screen_by_covering_it() {
    let stage = Stage::new();
    let (backend, mut calculator) = (&stage.backend, stage.launch(App::Galculator));
    let Point { x, y } = calculator.named("Button", "sqrt").node.frame.unwrap().center();
    stage.desktop.xdotool(&["mousemove", &x.to_string(), &y.to_string()]);
    wait_until("its tooltip", || backend.windows().unwrap().iter().any(|window| window.transient));
    for (width, height, locks) in [(300, 200, false), (1280, 900, true)] {
        let grab = grab_keyboard(&stage.desktop, width, height);
        assert_eq!(backend.front_app(), Ok(Some(std::process::id().cast_signed())));
        assert_eq!(backend.screen_locked(), locks);
        drop(grab);
        wait_until("the keys to go back", || backend.front_app() == Ok(Some(calculator.app.pid)));
        assert!(!backend.screen_locked());
    }
}

#[test]
#[ignore = "needs a desktop"]
fn the_sessions_screen_saver_is_heard_and_held_off() {
    let Stage { backend, desktop } = &Stage::new();
    let inhibitors = serve_screen_saver(desktop);
    wait_until("the lock", || backend.screen_locked());
    backend.keep_awake(true);
    let inhibitor = inhibitors.recv_timeout(PATIENCE).unwrap();
    assert!(is_on_bus(desktop, &inhibitor));
    backend.keep_awake(false);
    wait_until("the promise to end", || !is_on_bus(desktop, &inhibitor));
}

#[test]
#[ignore = "needs a desktop"]
fn the_display_blanks_only_once_it_is_no_longer_kept_awake() {
    let Stage { backend, desktop } = &Stage::new();
    let (x11, root) = display(desktop);
    let saver = || x11.screensaver_query_info(root).unwrap().reply().unwrap();
    let is_blank = || saver().state == u8::from(State::ON);
    // One release undoes any number of requests.
    backend.keep_awake(true);
    backend.keep_awake(true);
    x11.set_screen_saver(1, 0, Blanking::DEFAULT, Exposures::DEFAULT).unwrap();
    let set_at = saver().ms_since_user_input;
    wait_until("twice the saver's delay", || saver().ms_since_user_input > set_at + 2000);
    assert!(!is_blank());
    backend.keep_awake(false);
    wait_until("the saver", is_blank);
}
