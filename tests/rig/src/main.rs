//! The parts of the rig that run as processes of their own.

use std::env;
use std::path::Path;
use std::process::ExitCode;

use rig::{Agent, Desktop, McpServer, janitor};

const USAGE: &str = "\
usage: rig agent [OPTIONS]           the scripted ACP agent; OPTIONS is a JSON object
       rig mcp [OPTIONS]             the misbehaving MCP server
       rig desktop COMMAND [ARG...]  runs a command on a private desktop";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["agent", rest @ ..] => options::<Agent>(rest).main(),
        ["mcp", rest @ ..] => options::<McpServer>(rest).main(),
        ["janitor", root] => janitor::main(Path::new(root)),
        ["desktop", program, rest @ ..] => return run_on_desktop(program, rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn options<T: serde::de::DeserializeOwned>(arguments: &[&str]) -> T {
    serde_json::from_str(arguments.first().unwrap_or(&"{}")).expect("valid options")
}

fn run_on_desktop(program: &str, arguments: &[&str]) -> ExitCode {
    rig::lift_time_limit();
    let desktop = Desktop::start();
    let mut command = desktop.command(program);
    command.args(arguments).current_dir(".").envs(env::var_os("TERM").map(|term| ("TERM", term)));
    match command.status() {
        Ok(status) => status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)),
        Err(error) => {
            eprintln!("cannot run {program}: {error}");
            ExitCode::from(127)
        }
    }
}
