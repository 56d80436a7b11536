use rig::{Agent, Host, Peer, Step, Tool, process, script, wait_until};
use serde_json::json;

use crate::commands::{Ended, bridge, new_home};

#[test]
fn bad_usage_exits_with_2_and_names_the_mistake() {
    let home = new_home();
    for (args, expected) in [
        (&["run"][..], "there is no prompt"),
        (&["run", " "], "there is no prompt"),
        (&["run", "hi", "--max-time", "0"], "--max-time"),
        (&["run", "hi", "--shell", "on"], "off, ask, allow"),
        (&["--host-tools", "tools.json"], "needs --protocol fazm"),
        (&["opencode", "acp"], "opencode"),
    ] {
        Ended::of(home.bridge().args(args)).assert(2, expected);
    }
    for args in [&[][..], &["connect"], &["run", "hi"], &["run", "--detach", "hi"], &["--protocol", "fazm"]] {
        let ended = Ended::of(bridge(&home, args).env("FAZM_TOOL_TIMEOUT_SECONDS", "soon"));
        ended.assert(2, "FAZM_TOOL_TIMEOUT_SECONDS");
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let home = new_home();
    for args in [&["--help"][..], &["run", "--help"]] {
        assert!(process::output(home.bridge().args(args)).contains("Examples:"));
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(process::output(home.bridge().args(["completions", shell])).contains("max-time"));
    }
}

#[test]
fn models_are_listed_by_slot() {
    let home = new_home();
    let listed = process::output(home.bridge().args(["models", "--"]).args(Agent::claude().argv(&home)));
    let expected = [
        "  Scary  haiku    Haiku 5.5",
        "  Fast   sonnet   Sonnet 5.5",
        "* Smart  default  Default (recommended)",
        "  Smart  opus     Opus 5.5",
    ];
    assert_eq!(listed.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_log_is_readable_and_safe_on_a_terminal() {
    let home = new_home();
    assert_eq!(process::output(home.bridge().arg("log")), "");
    let record = json!({"time": "2030-01-02T03:04:05.678Z", "pid": 1, "session": "session-0123456789",
                        "event": "timeout", "tool": "a\n\u{1b}[2J", "call": "c", "limit_seconds": 9});
    home.write(".deskhand/audit.jsonl.1", format!("{record}\n"));
    home.write(".deskhand/audit.jsonl", "{\"event\":\"of a later version\"}\n{\"half");
    assert_eq!(
        process::output(home.bridge().arg("log").env("TZ", "EET-2")),
        "2030-01-02 05:04:05  23456789  timeout   a\\n\\u{1b}[2J (limit 9 s)\n\
         {\"event\":\"of a later version\"}\n"
    );
}

#[test]
fn following_the_log_shows_a_later_run() {
    let home = new_home();
    let log = Peer::spawn(home.bridge().args(["log", "--follow"]));
    process::output(&mut bridge(
        &home,
        &["run", &script(&[Tool::named("WebFetch", json!({})).ask().into()])],
    ));
    for expected in ["allowed   WebFetch", "completed WebFetch"] {
        log.wait_for(|line| line.as_str().unwrap().contains(expected));
    }
}

#[test]
fn a_signal_ends_the_bridge_cleanly() {
    for signal in [process::Signal::TERM, process::Signal::HUP, process::Signal::INT] {
        let home = new_home();
        let host = Host::start(&mut bridge(&home, &[]));
        host.begin(&host.new_session(&home.work(), &[]), &script(&[Step::Hang]));
        process::signal(host.pid(), signal);
        assert!(host.wait_for_exit().success());
        wait_until("every process to end", || home.processes().is_empty());
        assert_eq!(home.deskhand().join("run").read_dir().unwrap().count(), 0);
    }
}
