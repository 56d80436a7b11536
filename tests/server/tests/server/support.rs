use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use rig::{Home, Peer};
use serde_json::Value;

pub(crate) const LIST_APPS: &str = "macos-use_list_apps";
pub(crate) const CHECK: &str = "macos-use_check_permissions";

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs a command that must exit 1 and say `cause` on stderr.
#[track_caller]
pub(crate) fn fails(command: &mut Command, cause: &str) {
    let ran = run(command);
    assert!(ran.code == 1 && ran.err.contains(cause), "expected {cause:?}: {ran:?}");
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Starts `serve`, and waits until it listens.
pub(crate) fn serve(home: &Home, mut server: Command) -> Peer {
    let process = Peer::spawn(server.arg("serve"));
    drop(Peer::connect(&home.desktop_socket()));
    process
}

pub(crate) fn doctor(mut server: Command) -> Value {
    let ran = run(server.args(["doctor", "--json"]));
    let report: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!(ran.code == 0, report["state"] == "available", "{ran:?}");
    report
}

/// Puts the stand-ins for macOS's tools at the front of the user's `PATH`.
pub(crate) fn add_stand_ins(home: &mut Home) {
    let folder = home.write("stand-in/calls", "").with_file_name("");
    for tool in ["launchctl", "codesign", "security", "lsregister", "tccutil"] {
        symlink(rig::binary::named("stand-in"), folder.join(tool)).unwrap();
    }
    let inherited: Vec<_> = env::split_paths(home.env("PATH").unwrap()).collect();
    home.set_env("PATH", env::join_paths([folder].into_iter().chain(inherited)).unwrap());
}

/// The lines of a file under `$HOME`, which need not exist.
pub(crate) fn lines(home: &Home, file: &str) -> Vec<String> {
    fs::read_to_string(home.path().join(file)).unwrap_or_default().lines().map(str::to_owned).collect()
}
