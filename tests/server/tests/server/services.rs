//! `service`, for both programs, against the stand-ins.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rig::process::{is_alive, output};
use rig::{Home, McpClient, binary};
use serde_json::{Value, json};

use crate::support::*;

const APP: &str = "Applications/Deskhand.app";
const SIGNATURE: &str = "Applications/Deskhand.app/Contents/_CodeSignature";
const AGENT: &str = "Library/LaunchAgents/dev.deskhand.macos-use.plist";
const OWN_IDENTITY: &str = "Deskhand Local Signing";

fn mac() -> Home {
    let mut home = Home::new();
    add_stand_ins(&mut home);
    home
}

fn service(mut program: Command, arguments: &[&str]) -> Command {
    program.arg("service").args(arguments);
    program
}

fn install(home: &Home, options: &[&str]) -> Command {
    service(home.server(), &[&["install"], options].concat())
}

fn job(home: &Home, label: &str) -> u32 {
    lines(home, &format!("stand-in/{label}.pid"))[0].parse().unwrap()
}

#[test]
fn an_independent_parser_reads_back_awkward_paths_and_no_secret() {
    let home = Home::new();
    let user = home.scratch("Zoë & <Co> {{log}} 'x\"");
    for (program, label) in
        [(home.server(), "dev.deskhand.macos-use"), (home.bridge(), "dev.deskhand.bridge")]
    {
        let mut print = service(program, &["print"]);
        print.env("HOME", &user).env("PATH", "/opt/a & b/bin:.:/usr/bin:/opt/a & b/bin:");
        let text = output(print.env("ANTHROPIC_API_KEY", "sk-dummy"));
        let plist: Value = plist::from_bytes(text.as_bytes()).unwrap();
        let (executable, log) = match label {
            "dev.deskhand.bridge" => (binary::bridge(), "acp-bridge.log"),
            _ => (user.join(APP).join("Contents/MacOS/mcp-server-macos-use"), "mcp-server-macos-use.log"),
        };
        assert_eq!(plist["Label"], label);
        assert_eq!(plist["ProgramArguments"], json!([executable, "serve"]));
        assert_eq!(plist["StandardErrorPath"], json!(user.join(".deskhand/logs").join(log)));
        assert_eq!(plist["EnvironmentVariables"]["DESKHAND_HOME"], json!(user.join(".deskhand")));
        assert_eq!(plist["EnvironmentVariables"]["PATH"], "/opt/a & b/bin:/usr/bin:/bin:/usr/sbin:/sbin");
        assert_eq!((&plist["KeepAlive"], &plist["ProcessType"]), (&json!(true), &json!("Interactive")));
        assert!(!text.contains("sk-dummy"));
    }
    fails(service(home.server(), &["print"]).env("DESKHAND_HOME", "/tmp/a\u{1}b"), "control characters");
}

#[test]
fn both_programs_install_again_through_the_bootout_race_and_uninstall() {
    type Program = fn(&Home) -> Command;
    for (program, label) in
        [(Home::server as Program, "dev.deskhand.macos-use"), (Home::bridge, "dev.deskhand.bridge")]
    {
        let mut home = mac();
        home.set_env("DESKHAND_HOME", home.path().join("é & ü"));
        home.write(format!("stand-in/{label}.disabled"), "");
        let status = || run(&mut service(program(&home), &["status"]));
        assert_eq!(status().code, 1);

        output(&mut service(program(&home), &["install"]));
        let first = job(&home, label);
        assert_has(&output(&mut service(program(&home), &["install"])), "It answers on");
        let second = job(&home, label);
        assert!(!is_alive(first) && is_alive(second));
        let bootstraps =
            lines(&home, "stand-in/calls").iter().filter(|call| call.contains("bootstrap")).count();
        assert_eq!(bootstraps, 4, "two of them met the race");
        assert_eq!(status().code, 0);

        for _ in 0..2 {
            output(&mut service(program(&home), &["uninstall"]));
        }
        assert!(!is_alive(second) && !home.path().join(APP).exists());
        assert_eq!(fs::read_dir(home.path().join("Library/LaunchAgents")).unwrap().count(), 0);
        assert_has(&status().out, "not installed");
    }
}

#[test]
fn the_installed_app_serves_every_client_under_one_identity() {
    let home = mac();
    let agent = home.write(AGENT, "");
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o666)).unwrap();
    output(&mut install(&home, &[]));
    assert_eq!(fs::metadata(agent).unwrap().permissions().mode() & 0o022, 0, "launchd would refuse it");
    let installed = home.path().join(APP).join("Contents/MacOS/mcp-server-macos-use");
    output(&mut service(home.command(&installed), &["install"]));

    assert_eq!(lines(&home, "stand-in/keychain"), [OWN_IDENTITY]);
    assert_eq!(lines(&home, SIGNATURE), [OWN_IDENTITY]);
    assert_eq!(fs::read_dir(home.path().join("Applications")).unwrap().count(), 1);
    let info: Value = plist::from_file(home.path().join(APP).join("Contents/Info.plist")).unwrap();
    assert_eq!(info["CFBundleIdentifier"], "dev.deskhand.macos-use");
    assert_eq!(info["CFBundleVersion"], env!("CARGO_PKG_VERSION"));
    let report = doctor(home.server());
    assert_eq!((&report["executable"], &report["launcher"]), (&json!(installed), &json!("launchd")));
    assert_has(&McpClient::start(&mut home.server()).tool(CHECK, json!({})).ok(), "Deskhand.app");
}

#[test]
fn the_app_is_registered_in_its_final_place_before_it_starts_if_that_can_be_done() {
    let home = mac();
    output(&mut install(&home, &["--identity", "-"]));
    assert_eq!(lines(&home, "stand-in/registered"), [home.path().join(APP).display().to_string()]);
    let calls = lines(&home, "stand-in/calls");
    let first = |start| calls.iter().position(|call| call.starts_with(start)).unwrap();
    assert!(first("lsregister") < first("launchctl bootstrap"), "{calls:?}");

    home.write("stand-in/registered.broken", "");
    assert_has(&output(&mut install(&home, &["--identity", "-"])), "It answers on");
}

#[test]
fn a_named_certificate_is_remembered_and_never_silently_dropped() {
    let home = mac();
    fails(&mut install(&home, &["--identity", "Acme"]), "no identity found");
    assert!(!home.path().join(AGENT).exists());

    home.write("stand-in/keychain", "Acme\n");
    output(&mut install(&home, &["--identity", "Acme"]));
    output(&mut install(&home, &[]));
    assert_eq!(lines(&home, SIGNATURE), ["Acme"]);

    let running = job(&home, "dev.deskhand.macos-use");
    home.write("stand-in/keychain.locked", "");
    fails(&mut install(&home, &[]), "nothing was changed");
    assert!(is_alive(running));
    assert_eq!(lines(&home, SIGNATURE), ["Acme"]);
}

#[test]
fn without_a_keychain_it_signs_ad_hoc_and_says_what_that_costs() {
    let home = mac();
    let lock = home.write("stand-in/keychain.locked", "");
    assert_has(&output(&mut install(&home, &[])), "after every upgrade");
    assert_eq!(lines(&home, SIGNATURE), ["-"]);

    fs::remove_file(lock).unwrap();
    output(&mut install(&home, &[]));
    assert_eq!(lines(&home, SIGNATURE), [OWN_IDENTITY]);
}

#[test]
fn what_is_not_ours_is_left_alone() {
    let home = mac();
    let by_hand = serve(&home, home.server());
    fails(&mut install(&home, &["--identity", "-"]), "started by hand");
    drop(by_hand);

    let foreign = home.write(format!("{APP}/Contents/Info.plist"), "com.example.other");
    fails(&mut install(&home, &[]), "is not Deskhand's");
    output(&mut service(home.server(), &["uninstall"]));
    assert!(foreign.exists());
}

#[test]
fn the_log_is_bounded_and_keeps_its_end() {
    let home = mac();
    let log = home.write(".deskhand/logs/mcp-server-macos-use.log", "old\n".repeat(3 << 20) + "last\n");
    output(&mut install(&home, &["--identity", "-"]));
    rig::wait_until("the log to be trimmed", || fs::metadata(&log).unwrap().len() < 1000);
    let older = fs::read_to_string(log.with_added_extension("1")).unwrap();
    assert!(older.len() == 4 << 20 && older.ends_with("old\nlast\n"));
}

#[test]
fn without_launchd_it_points_to_serve() {
    let home = Home::new();
    fails(
        install(&home, &[]).env("PATH", home.work()),
        "`mcp-server-macos-use serve` under your own supervisor",
    );
    fails(service(home.bridge(), &["status"]).env("PATH", home.work()), "`acp-bridge serve`");
    assert!(!home.path().join("Applications").exists());
}
