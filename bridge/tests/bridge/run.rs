use std::fs;
use std::io::Read;
use std::process::Stdio;

use rig::process::{self, Signal};
use rig::{Agent, Home, Peer, Step, Tool, script, wait_until};
use serde_json::{Value, json};

use crate::commands::{Ended, add_tiny_server, bridge, bridge_with, heard, new_home};
use crate::terminal::Terminal;

fn run(home: &Home, flags: &[&str], steps: &[Step]) -> Ended {
    Ended::of(&mut bridge(home, &[&["run", &script(steps)], flags].concat()))
}

fn shell_command() -> Step {
    Tool::named("Bash", json!({"command": "make"})).ask().into()
}

fn failure(message: &str) -> Step {
    Step::Fail { code: -32603, message: message.into() }
}

#[test]
fn the_answer_goes_to_stdout_and_each_call_to_stderr() {
    let home = new_home();
    let fetch = Tool::named("WebFetch", json!({})).with("title", "Fetch\n\u{7}it").ask();
    let ended = run(&home, &[], &[Step::say("Looking"), fetch.into(), Step::say("It is \u{1b}[2J42")]);
    ended.assert(0, "✓ Fetch\\n\\u{7}it (");
    ended.assert(0, ": 1 tool call, 0 failed, 0 refused, 0 timed out\n");
    assert_eq!(ended.stdout, "Looking\nIt is \\u{1b}[2J42\n");
}

#[test]
fn the_summary_counts_refusals_and_timeouts() {
    let home = new_home();
    home.configure(&format!("{}[timeouts]\ntools = {{ mcp__tiny__hang = 1 }}", crate::commands::CONFIG));
    add_tiny_server(&home, ".deskhand/mcp-servers.json");
    // The first of these waits for the server to start, which may take longer than the limit of the second.
    let [echo, hang] = ["echo", "hang"].map(|tool| Tool::mcp("tiny", tool, json!({})).into());
    let ended =
        run(&home, &["--json"], &[Step::say("first"), shell_command(), echo, hang, Step::say("last")]);
    let result = ended.last_json();
    let counts = ["calls", "failedCalls", "refusals", "timeouts"].map(|count| &result[count]);
    assert_eq!(counts, [3, 2, 1, 1], "{ended:#?}");
    assert_eq!([&result["type"], &result["outcome"], &result["answer"]], ["result", "done", "last"]);
}

#[test]
fn a_prompt_on_stdin_continues_a_session() {
    let home = new_home();
    let first = Ended::of(&mut bridge(&home, &["run", "--json", "première"])).last_json();
    let task = home.write("task.txt", format!("\u{feff}{}\r\n", script(&[Step::Report])));
    let mut resume = bridge(&home, &["run", "--resume", first["sessionId"].as_str().unwrap()]);
    let report = Ended::of(resume.stdin(fs::File::open(task).unwrap())).last_json();
    assert_eq!(report["prompts"], json!(["première", script(&[Step::Report])]));
    Ended::of(&mut bridge(&home, &["run", "hi", "--resume", "gone"])).assert(1, "cannot resume gone");
}

#[test]
fn a_turn_that_does_not_end_well_exits_with_1_and_says_why() {
    let home = new_home();
    run(&home, &[], &[Step::Stop("max_tokens".into())]).assert(1, "stopped early: max_tokens");
    run(&home, &[], &[failure("API Error: 400 too long")]).assert(1, "400 too long");
    run(&home, &[], &[Step::Stderr("last words".into()), Step::Crash(7)]).assert(1, "last words");
    run(&home, &["--max-time", "1"], &[Step::Hang]).assert(1, "raise --max-time");
    run(&home, &["--max-time", "2"], &[failure("API Error: 529")]).assert(1, "raise --max-time");
}

#[test]
fn a_missing_agent_node_or_login_comes_with_its_remedy() {
    let home = new_home();
    let without_path =
        || Ended::of(home.bridge().args(["run", "hi", "--desktop", "off"]).env("PATH", home.work()));
    without_path().assert(1, "npm install");
    install(&home, "claude-agent-acp", "#!/usr/bin/env node\n");
    without_path().assert(1, "Node");
    let logged_out = Agent { fails: vec![("session/new".into(), -32000)], ..Agent::claude() };
    Ended::of(&mut bridge_with(&home, &["run", "hi"], &logged_out)).assert(1, "ANTHROPIC_API_KEY");
}

#[test]
fn an_overloaded_api_is_waited_out_in_the_same_session() {
    let home = new_home();
    let steps = vec![Step::Next(vec![Step::say("recovered")]), failure("API Error: 529 Overloaded")];
    let agent = Agent { default_script: Some(steps), ..Agent::claude() };
    let result = Ended::of(&mut bridge_with(&home, &["run", "--json", "the task"], &agent)).last_json();
    assert_eq!(
        json!([result["outcome"], result["answer"], result["retries"]]),
        json!(["done", "recovered", 1])
    );
    assert_eq!(heard(&home, "session/prompt")[1]["prompt"][1]["text"], "the task");
}

#[test]
fn a_slot_names_a_model() {
    let home = new_home();
    let report = run(&home, &["--model", "scary"], &[Step::Report]).last_json();
    let asked_for = [&report["model"], &report["params"]["_meta"]["claudeCode"]["options"]["model"]];
    assert!(asked_for.contains(&&json!("haiku")), "{report}");
}

#[test]
fn a_person_at_the_terminal_is_asked_and_can_cancel() {
    let home = new_home();
    let said = || Step::Quote { from: String::new(), to: String::new() };
    let steps = [shell_command(), said(), shell_command(), said(), shell_command()];
    let mut terminal = Terminal::running(&home, &bridge(&home, &["run", "--shell", "ask", &script(&steps)]));
    assert!(terminal.read_until("[y/N]").contains(r#"{"command":"make"}"#));
    terminal.type_in("y\n");
    assert!(terminal.read_until("[y/N]").contains("allow-once"));
    terminal.type_in("\n");
    assert!(terminal.read_until("[y/N]").contains("reject-once"));
    terminal.type_in("\u{3}");
    terminal.read_until("Cancelled after");
    assert_eq!((terminal.exit_code(), heard(&home, "session/cancel").len()), (Some(130), 1));
}

#[test]
fn without_a_terminal_a_question_is_refused_at_once() {
    run(&new_home(), &["--shell", "ask"], &[shell_command()]).assert(0, "Bash was refused");
}

#[test]
fn the_machine_is_kept_awake_until_the_run_ends_however_it_ends() {
    let home = Home::new();
    for inhibitor in ["caffeinate", "systemd-inhibit"] {
        install(&home, inhibitor, "#!/bin/sh\n: > awake; /bin/cat; /bin/rm awake\n");
    }
    let run = Peer::spawn(bridge(&home, &["run", &script(&[Step::Hang])]).env("PATH", home.work()));
    wait_until("the inhibitor to start", || home.work().join("awake").exists());
    process::signal(run.pid(), Signal::KILL);
    wait_until("the inhibitor to end", || !home.work().join("awake").exists());
}

#[test]
fn a_long_stream_arrives_whole() {
    let ended = run(&new_home(), &["--json"], &[Step::Flood { frames: 20_000, chars: 8 }]);
    let lines = ended.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let numbers = lines.filter_map(|line| line["text"].as_str().map(|text| text.parse::<u32>().unwrap()));
    assert!(numbers.eq(0..20_000));
}

#[test]
fn a_reader_that_stalls_holds_up_neither_the_deadline_nor_a_signal() {
    for (max_time, signal, code) in [("3", None, 1), ("900", Some(Signal::TERM), 130)] {
        let home = new_home();
        let flood = script(&[Step::Flood { frames: 1, chars: 1 << 20 }, Step::Hang]);
        let mut run = bridge(&home, &["run", "--max-time", max_time, &flood]);
        let mut run = run.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        if let Some(signal) = signal {
            run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            process::signal(run.id(), signal);
        }
        wait_until("the run to end", || run.try_wait().unwrap().is_some());
        assert_eq!(run.wait().unwrap().code(), Some(code));
    }
}

/// A file that this process wrote could still be open in another test's child, and would then refuse to run.
fn install(home: &Home, name: &str, script: &str) {
    process::output(home.command("sh").args([
        "-c",
        r#"printf %s "$1" > "$0" && chmod +x "$0""#,
        name,
        script,
    ]));
}
