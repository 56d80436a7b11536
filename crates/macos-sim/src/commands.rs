//! `open`, `screencapture` and `osascript`.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use crate::apps::PROGRAMS;
use crate::happening::Cue;
use crate::mac::{DISPLAYS, Mac, mac};
use crate::ui::Message;
use crate::value::Frame;

const LAUNCH_TIME: Duration = Duration::from_millis(60);
const WALLPAPER: [u8; 4] = [40, 80, 160, 255];
const WINDOW: [u8; 4] = [250, 240, 230, 255];

/// Stands in for running `command`.
pub fn run_command(command: &mut Command, _: Instant) -> io::Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
    let mut mac = mac();
    mac.seen.commands.push(words.clone());
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["/usr/bin/open", "-a", bundle] => open(&mut mac, bundle, None),
        ["/usr/bin/open", "-a", bundle, "--", document] => open(&mut mac, bundle, Some(document.into())),
        ["/usr/bin/open", url] if url.starts_with("x-apple.systempreferences:") => Ok(()),
        ["/usr/bin/osascript", "-e", _, "--", _, _] => Ok(()),
        ["/usr/sbin/screencapture", "-x", "-o", "-tpng", selector, file] => {
            capture(&mac, selector, file).map(|()| mac.cue(Cue::Captured))
        }
        _ => Err(io::Error::other("the simulator has no such command")),
    }
}

fn open(mac: &mut Mac, bundle: &str, document: Option<String>) -> io::Result<()> {
    let program =
        (PROGRAMS.iter().find(|program| program.bundle(&mac.applications_folder) == Path::new(bundle)))
            .ok_or_else(|| io::Error::other("Unable to find application"))?;
    let is_new = mac.app(program.pid()).is_none();
    mac.start(program, SystemTime::now());
    if let Some(app) = mac.app(program.pid()) {
        app.launching |= is_new;
        app.ui.tell(Message::Opened(document));
    }
    mac.activate(program.pid());
    mac.later(LAUNCH_TIME, program.pid(), |app| app.launching = false);
    mac.cue(Cue::Launched);
    Ok(())
}

fn capture(mac: &Mac, selector: &str, file: &str) -> io::Result<()> {
    let numbers: Vec<i32> = selector[2..].split(',').filter_map(|number| number.parse().ok()).collect();
    let mut surfaces = mac.surfaces();
    let area = match (&selector[..2], &numbers[..]) {
        ("-R", &[x, y, width, height]) => {
            surfaces.retain(|(app, id)| app.shows(*id) && mac.screen_recording);
            Some(Frame::new(x, y, width, height))
        }
        ("-l", &[number]) => {
            surfaces.retain(|(app, id)| app.window_number(*id) == number && mac.screen_recording);
            surfaces.first().map(|(app, id)| app.ui.frame(*id))
        }
        _ => None,
    };
    let area = area.ok_or_else(|| io::Error::other("could not create image from window"))?;
    let scale =
        DISPLAYS.iter().find(|(display, _)| display.contains(area.origin())).map_or(1, |(_, scale)| *scale);
    let (width, height) = (area.width as usize * scale, area.height as usize * scale);

    let mut pixels = vec![WALLPAPER; width * height];
    for frame in surfaces.iter().map(|(app, id)| app.ui.frame(*id)) {
        let span = |start: i32, length: i32, limit: i32| {
            start.clamp(0, limit) as usize * scale..(start + length).clamp(0, limit) as usize * scale
        };
        for row in span(frame.y - area.y, frame.height, area.height) {
            pixels[row * width..][span(frame.x - area.x, frame.width, area.width)].fill(WINDOW);
        }
    }
    let mut encoder = png::Encoder::new(io::BufWriter::new(File::create(file)?), width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::NoCompression);
    Ok(encoder.write_header()?.write_image_data(pixels.as_flattened())?)
}
