use std::time::{Duration, Instant};

use conformance::{Subject, deadline, type_text};
use desktop::backend::{Abilities, Action, Backend, Button, Input, Point, Rect, Scope, States};
use rig::process::{Signal, signal, starving};
use rig::{App, wait_until};

use crate::Stage;

#[test]
#[ignore = "needs a desktop"]
fn gtk_4_has_clean_names_true_states_and_frames_that_follow_the_window() {
    let stage = Stage::new();
    let mut calculator = stage.launch(App::GnomeCalculator);
    let seven = calculator.named("Button", "7");
    assert_eq!((&*seven.node.name, seven.node.states), ("7", States::empty()));
    for found in calculator.walk(Subject::ON_SCREEN) {
        assert!(!["Gtk", "Adw", "History"].iter().any(|junk| found.node.name.starts_with(junk)), "{found:?}");
    }
    let abilities = calculator.access.abilities(&seven.handle, deadline());
    assert_eq!(abilities, Ok(Abilities::PRESS | Abilities::PREFERS_POINTER));

    let window = calculator.named("Window", "");
    calculator.perform(&window, Action::Move(Point { x: 40, y: 60 }));
    wait_until("the move", || calculator.read(&window).frame.is_some_and(|frame| frame.x == 40));
    for name in ["7", "Basic"] {
        let button = calculator.named("Button", name);
        calculator.click(&stage.backend, &button);
    }
    let item = rig::wait_for("the menu to be placed", || {
        let mut menus = stage.backend.visible_windows().unwrap().into_iter().filter(|it| it.transient);
        let item = calculator.named("MenuItem", "Advanced");
        let center = item.node.frame?.center();
        menus.any(|menu| menu.frame.contains(center)).then_some(item)
    });
    calculator.click(&stage.backend, &item);
    calculator.named("Button", "Advanced");
    calculator.showing("7");
}

#[test]
#[ignore = "needs a desktop"]
fn a_page_of_a_gtk_4_stack_is_hidden_once_it_is_left() {
    let stage = Stage::new();
    let mut factory = stage.launch(App::Gtk4Factory);
    factory.named("CheckBox", "checkbutton");
    let second = factory.named("RadioButton", "Page 2");
    factory.perform(&second, Action::Press);
    factory.showing("Row 1");
    wait_until("the first page to go", || {
        factory.walk(Subject::ON_SCREEN).iter().all(|found| found.node.name != "checkbutton")
    });
}

#[test]
#[ignore = "needs a desktop"]
fn gtk_3_lists_tabs_and_sliders_are_set_and_hidden_frames_are_none() {
    let stage = Stage::new();
    let mut factory = stage.launch(App::Gtk3Factory);
    let list = factory.showing("Left");
    assert_eq!((&*list.node.role, &*list.node.name), ("PopUpButton", ""));
    let everything = factory.walk(Scope::Everything);
    let option = everything
        .iter()
        .find(|it| it.node.name == "Right" && it.parent.as_ref() == list.node.children.first());
    let option = option.unwrap();
    assert_eq!((option.node.frame, option.node.states.contains(States::HIDDEN)), (None, true));
    factory.perform(option, Action::Choose);
    wait_until("the choice", || factory.read(&list).value.as_deref() == Some("Right"));

    let tab = factory.named("RadioButton", "page 2");
    factory.perform(&tab, Action::Press);
    wait_until("the tab", || factory.read(&tab).states == States::CHECKED);

    let slider =
        factory.find(Subject::ON_SCREEN, "a slider", |it| it.role == "Slider" && it.states.is_empty());
    factory.perform(&slider, Action::SetNumber(3.0));
    wait_until("the number", || factory.read(&slider).value.as_deref() == Some("3"));
}

#[test]
#[ignore = "needs a desktop"]
fn changes_of_geometry_give_no_hints() {
    let stage = Stage::new();
    let mut calculator = stage.launch(App::Galculator);
    let (window, seven) = (calculator.named("Window", ""), calculator.named("Button", "7"));
    // Start-up can still give a late hint, so one quiet move is proof enough.
    let mut x = 0;
    wait_until("a move without a hint", || {
        let (before, frame) = (Instant::now(), calculator.read(&seven).frame);
        x += 1;
        calculator.perform(&window, Action::Move(Point { x, y: 40 }));
        wait_until("the move", || calculator.read(&seven).frame != frame);
        calculator.hints.wait(before, Instant::now() + Duration::from_millis(200)).is_none()
    });
}

#[test]
#[ignore = "needs a desktop"]
fn every_quick_press_of_a_galculator_key_counts() {
    let stage = Stage::new();
    let mut calculator = stage.launch(App::Galculator);
    let seven = calculator.named("Button", "7");
    for _ in 0..4 {
        calculator.perform(&seven, Action::Press);
        assert!(!calculator.read(&seven).states.contains(States::CHECKED));
    }
    calculator.showing("7777");
    type_text(&stage.backend, "7121*44=");
    calculator.showing("3422193324");
    starving(calculator.app.pid.cast_unsigned(), 250, || type_text(&stage.backend, "55555555"));
    calculator.showing("55555555");
}

#[test]
#[ignore = "needs a desktop"]
fn the_pointer_stays_on_a_click_that_the_window_manager_has_yet_to_pass_on() {
    let stage = Stage::new();
    let (mut calculator, input) = (stage.launch(App::GnomeCalculator), stage.backend.input());
    let one = calculator.named("Button", "1");
    calculator.click(&stage.backend, &one);
    calculator.showing("1");

    let manager = stage.desktop.service("openbox");
    signal(manager, Signal::STOP);
    let button = |down| Input::Button { button: Button::Left, down, count: 1 };
    input.send(&[button(true), button(false)]).unwrap();
    input.finish(Instant::now());
    let leave = || input.send(&[Input::Move(Point::default())]);
    assert!(leave().is_err());
    signal(manager, Signal::CONT);
    calculator.showing("11");
    assert_eq!(leave(), Ok(()));
}

#[test]
#[ignore = "needs a desktop"]
fn a_password_is_never_read() {
    let stage = Stage::new();
    let gtk_4 =
        || stage.desktop.open(stage.desktop.command("gtk4-demo").arg("--run=password_entry"), "Password");
    for start in [&|| stage.desktop.launch(App::Zenity), &gtk_4 as &dyn Fn() -> _] {
        let mut dialog = stage.connect(&start());
        let field = dialog.find(Subject::ON_SCREEN, "the field", |node| node.states.contains(States::SECURE));
        type_text(&stage.backend, "hunter2-dummy");
        assert_eq!(dialog.read(&field).value, None);
        assert!(!format!("{:?}", dialog.walk(Subject::ON_SCREEN)).contains("hunter2"));
    }
}

#[test]
#[ignore = "needs a desktop"]
fn a_long_gtk_3_list_gives_the_rows_in_view() {
    let stage = Stage::new();
    let rows = (1..=3000).map(|row| format!("Row {row}"));
    let mut zenity = stage.desktop.command("zenity");
    let mut list =
        stage.connect(&stage.desktop.open(zenity.args(["--list", "--column=Name"]).args(rows), ""));
    let third = list.named("Cell", "Row 3");
    list.perform(&third, Action::Select(true));
    wait_until("the selection", || list.read(&third).states.contains(States::SELECTED));

    stage.desktop.xdotool(&["key", "End"]);
    list.named("Cell", "Row 3000");
    let table =
        list.find(Scope::Visible(Rect::new(0, 0, 1280, 900)), "the table", |node| node.role == "Table").node;
    assert!(table.children.len() < 50 && table.omitted > 2950, "{table:?}");
}
