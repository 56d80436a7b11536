use desktop::backend::{self, Action, Backend, Clipboard, Placement, Point, ScreenWindow, States};
use rig::wait_until;

use crate::{Subject, deadline};

fn window_of(backend: &dyn Backend, subject: &Subject) -> ScreenWindow {
    let mut windows = backend.windows().expect("windows are listed").into_iter();
    windows
        .find(|window| window.pid == Some(subject.app.pid) && !window.transient)
        .expect("the app has a window")
}

pub(crate) fn windows_are_listed_and_captured(backend: &dyn Backend, subject: &mut Subject) {
    let window = window_of(backend, subject);
    assert_eq!(
        (Some(window.frame), window.placement),
        (subject.named("Window", "").node.frame, Placement::OnScreen)
    );
    assert!(backend.displays().expect("displays are listed")[0].frame.contains(Point::default()));

    let image =
        backend.capture(&backend::Subject::Window(window.clone()), deadline()).expect("it is captured");
    assert_eq!(image.area, window.frame);
    assert_eq!(image.rgb.len(), (image.width * image.height * 3) as usize);
}

pub(crate) fn a_window_is_moved_minimized_and_raised(backend: &dyn Backend, subject: &mut Subject) {
    let window = subject.named("Window", "");
    let wanted = backend::Rect::new(70, 90, 620, 410);
    subject.perform(&window, Action::Move(Point { x: wanted.x, y: wanted.y }));
    wait_until("the move", || window_of(backend, subject).frame.x == wanted.x);
    subject.perform(&window, Action::Resize { width: wanted.width, height: wanted.height });
    wait_until("the new frame", || subject.read(&window).frame == Some(wanted));

    subject.perform(&window, Action::Minimize);
    wait_until("it to be minimized", || subject.read(&window).states.contains(States::MINIMIZED));
    subject.perform(&window, Action::Raise);
    wait_until("it to be restored", || window_of(backend, subject).placement == Placement::OnScreen);
    subject.bring_forward(backend);
}

pub(crate) fn the_clipboard_is_put_back_whole(backend: &dyn Backend) {
    let set = |content: &Clipboard| {
        let before = backend.clipboard_version().expect("the clipboard has a version");
        backend.set_clipboard(content).expect("the clipboard is set");
        assert_ne!(backend.clipboard_version(), Ok(before));
        backend.clipboard(deadline()).expect("the clipboard is read")
    };
    let first = set(&Clipboard { text: Some("Grüße 🙂\n".into()), ..Clipboard::default() });
    assert_eq!((first.text.as_deref(), first.concealed), (Some("Grüße 🙂\n"), false));
    assert_eq!(set(&Clipboard::default()).text, None);
    assert_eq!(set(&first), first);
}
