//! What a screenshot shows, and what it blanks.

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};
use simulated_mac::{Agent, Change, Cue, Happening, Mac};

use crate::{assert_has, on_bench, ref_of};

const WINDOW: [u8; 3] = [250, 240, 230];
const GREY: [u8; 3] = [0x80; 3];

/// Left, top, width and height, in points.
type Area = [usize; 4];
type Point = [usize; 2];

const DISPLAY: Area = [0, 0, 1440, 900];
const BENCH: Area = [760, 380, 560, 440];
const NOTE: Point = [890, 428];
const SECRET: Point = [890, 460];
const SHOWN_PASSWORD: Point = [890, 492];
const PANE: Point = [1280, 630];

struct Picture {
    size: (u32, u32),
    rgb: Vec<u8>,
    caption: String,
}

impl Picture {
    fn take(agent: &Agent, arguments: Value) -> Self {
        let result = agent.call("capture_screenshot", arguments);
        let data = result.raw["content"].as_array().into_iter().flatten().find_map(|it| it["data"].as_str());
        let data = data.unwrap_or_else(|| panic!("no picture: {}", result.text));
        let bytes = base64::engine::general_purpose::STANDARD.decode(data).expect("base64");
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().expect("a PNG");
        let mut rgb = vec![0; reader.output_buffer_size().expect("it fits in memory")];
        reader.next_frame(&mut rgb).expect("a frame");
        Self { size: reader.info().size(), rgb, caption: result.text }
    }

    /// The colours at these points, given the area that it spans.
    fn at<const N: usize>(&self, [left, top, width, _]: Area, points: [Point; N]) -> [&[u8]; N] {
        let across = self.size.0 as usize;
        let pixel = |offset| offset * across / width;
        points.map(|[x, y]| &self.rgb[(pixel(y - top) * across + pixel(x - left)) * 3..][..3])
    }
}

#[test]
fn a_retina_display_is_scaled_down_and_all_that_is_protected_is_blanked() {
    let mac = Mac::new();
    mac.at_boot(&["Calculator", "Workbench", "Teletype", "Chat"].map(|app| Happening::Open(app.into())));
    let agent = mac.connect();
    mac.apply(on_bench("sign in", Change::Press));
    let picture = Picture::take(&agent, json!({"display": 1}));
    assert_eq!(picture.size, (1568, 980));
    let (calculator, chat, floating_panel) = ([1300, 200], [400, 400], [380, 110]);
    assert_eq!(picture.at(DISPLAY, [calculator, chat, floating_panel, NOTE]), [WINDOW; 4]);
    let (terminal, chats_pane, panels_passcode) = ([1350, 650], [645, 218], [230, 78]);
    assert_eq!(picture.at(DISPLAY, [terminal, chats_pane, SHOWN_PASSWORD, panels_passcode]), [GREY; 4]);
    agent.finish();
}

#[test]
fn terminal_panes_and_password_fields_are_blanked_in_a_window_or_a_part_of_it() {
    let mac = Mac::new();
    let agent = mac.connect();
    let tree = agent.open("Workbench");
    assert_eq!(Picture::take(&agent, json!({})).at(BENCH, [PANE]), [WINDOW]);

    mac.apply(on_bench("pane", Change::IntoTerminal));
    let picture = Picture::take(&agent, json!({}));
    assert_eq!(picture.at(BENCH, [NOTE, SECRET, SHOWN_PASSWORD, PANE]), [WINDOW, GREY, GREY, GREY]);
    assert_has(&picture.caption, &["blanked"]);
    for part in ["[TextField] \"Password\"", "\"Output\""] {
        let picture = Picture::take(&agent, json!({"ref": ref_of(&tree, part)}));
        assert!(picture.rgb.chunks(3).all(|pixel| pixel == GREY), "{part} shows");
    }
    agent.finish();
}

#[test]
fn a_pane_is_blanked_if_it_was_protected_on_either_side_of_the_capture() {
    let terminal = || on_bench("pane", Change::IntoTerminal);
    for (before, during) in [
        (None, terminal()),
        (Some(terminal()), on_bench("pane", Change::Remove)),
        (Some(terminal()), on_bench("window", Change::MoveLeft(400))),
    ] {
        let mac = Mac::new();
        let agent = mac.connect();
        agent.open("Workbench");
        before.into_iter().for_each(|happening| mac.apply(happening));
        mac.at(Cue::Captured, [during.clone()]);
        assert_eq!(Picture::take(&agent, json!({})).at(BENCH, [PANE]), [GREY], "{during:?}");
        agent.finish();
    }
}

#[test]
fn an_app_that_does_not_answer_is_blanked_unless_it_is_known_to_hide_nothing() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("Calculator");
    mac.apply(Happening::Open("Workbench".into()));
    mac.apply(Happening::Open("Finder".into()));
    mac.apply(Happening::Freeze("Workbench".into()));
    let picture = Picture::take(&agent, json!({"app": "Workbench"}));
    assert_eq!(picture.at(BENCH, [NOTE, SHOWN_PASSWORD]), [GREY; 2]);
    assert_has(&picture.caption, &["could not be read"]);

    mac.apply(Happening::Freeze("Calculator".into()));
    assert!(!Picture::take(&agent, json!({"app": "Calculator"})).caption.contains("blanked"));
    agent.finish();
}

#[test]
fn there_is_no_picture_without_a_list_of_the_windows_in_it() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(Happening::Open("Teletype".into()));
    mac.apply(Happening::WindowListFails);
    assert_has(&agent.error("capture_screenshot", json!({"display": 1})), &["would not list"]);
    agent.finish();
}

#[test]
fn screenshots_need_their_grant_notice_a_late_one_and_leave_no_file() {
    let mac = Mac::new();
    mac.at_boot(&[Happening::ScreenRecording(false)]);
    let agent = mac.connect();
    assert_has(&agent.open("Calculator"), &["Multiply"]);
    assert_has(
        &agent.error("capture_screenshot", json!({})),
        &["Screen Recording permission is not granted", "setup"],
    );

    mac.apply(Happening::ScreenRecording(true));
    assert_eq!(Picture::take(&agent, json!({})).size, (440, 680));
    assert_eq!(Picture::take(&agent, json!({"display": 2})).size, (1280, 800));
    let report = agent.finish();
    let shots = report.commands.iter().filter(|command| command[0].ends_with("screencapture"));
    let files: Vec<_> = shots.filter_map(|command| command.last()).collect();
    assert!(files.len() == 2 && files.iter().all(|file| !Path::new(file).exists()), "{files:?}");
    assert_eq!(report.prompts, [""; 0]);
}
