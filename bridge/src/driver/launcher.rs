//! Starts or reaches the agent and each server, and sees each one to its end.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use home::Home;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};
use wire::{Input, Output, socket};

use super::child::{Child, Keeper, LAST_WORDS};
use super::{Mailbox, News};
use crate::agents::opencode;
use crate::effect::{Exit, Peer};
use crate::keeper::Note;
use crate::options::{DEFAULT_AGENT, Desktop, Options};
use crate::route::{Launch, Program, Route};

const DESKTOP_PROGRAM: &str = "mcp-server-macos-use";
/// How long a desktop server has to answer on its pipe. launchd restarts a service within 10 s.
const DESKTOP_WAIT: Duration = Duration::from_secs(15);
/// MCP has a server end at the end of its input, and be signalled only if it does not.
const SERVER_FAREWELL: Duration = Duration::from_secs(2);

/// What to start.
pub(super) enum Target {
    Agent { has_rules: bool },
    Server(Arc<Route>),
}

impl Target {
    /// How long it has to exit by itself once its pipes are closed.
    fn farewell(&self) -> Duration {
        match self {
            Self::Server(route) if matches!(route.launch, Launch::Program(_)) => SERVER_FAREWELL,
            _ => LAST_WORDS,
        }
    }
}

pub(super) struct Launcher {
    pub(super) options: Options,
    pub(super) home: Home,
    /// This executable.
    pub(super) program: PathBuf,
    pub(super) keeper: Arc<Keeper>,
}

type Streams = (Input, Output);

impl Launcher {
    /// The whole life of one peer. Dropping the other end of `stop` ends it.
    pub(super) async fn run(
        &self,
        peer: Peer,
        target: Target,
        mut stop: oneshot::Receiver<()>,
        mailbox: Mailbox,
    ) {
        let mut child = None;
        let connected = tokio::select! {
            connected = self.connect(&target, &mut child) => connected,
            _ = &mut stop => Err("was stopped".into()),
        };
        let failure = match connected {
            Ok((input, output)) => {
                mailbox.post(News::Started { peer, input, output, pid: child.as_ref().map(Child::pid) });
                tokio::select! {
                    Some(_) = async { child.as_mut()?.exited().await } => mailbox.post(News::Dying(peer)),
                    _ = stop => {}
                }
                None
            }
            Err(cause) => Some(cause),
        };
        let mut exit = match child {
            Some(child) => child.end(target.farewell()).await,
            None => Exit::because("closed its connection"),
        };
        exit.cause = failure.unwrap_or(exit.cause);
        mailbox.post(News::Gone(peer, exit));
    }

    /// A process that this starts is left in `child`, so that it is ended whatever happens next.
    async fn connect(&self, target: &Target, child: &mut Option<Child>) -> Result<Streams, String> {
        let (name, command) = match target {
            Target::Agent { has_rules } => ("agent", self.agent_command(*has_rules)),
            Target::Server(route) => match &route.launch {
                Launch::Program(program) => (route.name.as_str(), server_command(program, &route.cwd)),
                Launch::Socket(path) => return self.greet(wait_for(path, Duration::ZERO).await?).await,
                Launch::Desktop => return self.greet(self.desktop(route, child).await?).await,
            },
        };
        let program = command.as_std().get_program().to_owned();
        let started =
            Child::start(name, command, &self.keeper).and_then(|started| child.insert(started).pipes());
        started.map_err(|error| cannot_start(&program, &error))
    }

    fn agent_command(&self, has_rules: bool) -> Command {
        let mut words = self.options.agent.iter().map(OsString::as_os_str);
        let program = words.next().unwrap_or(DEFAULT_AGENT.as_ref());
        let mut command = Command::new(program);
        command.args(words);
        if !Path::new(program).ends_with(DEFAULT_AGENT) {
            command.envs(opencode::environment(self.options.shell_policy(), has_rules));
        }
        command
    }

    async fn desktop(&self, route: &Route, child: &mut Option<Child>) -> Result<UnixStream, String> {
        if self.options.desktop == Desktop::Auto {
            let pipe = self.home.desktop_socket();
            match socket::connect(&pipe).await {
                Ok((stream, _)) => return Ok(stream),
                // The service holds the user's grant, and a server of ours would ask for another.
                Err(_) if service::Service::new(service::Program::Desktop, &self.home).is_installed() => {
                    return wait_for_service(&pipe, DESKTOP_WAIT).await;
                }
                Err(socket::Error::NobodyListening(_)) => {}
                Err(error) => tracing::warn!("{error}; starting a private desktop server"),
            }
        }
        let pipe = self.home.socket_dir().join(format!("private-{:016x}.sock", fastrand::u64(..)));
        self.keeper.tell(&Note::Remove(pipe.clone()));
        let beside = self.program.with_file_name(DESKTOP_PROGRAM);
        let program = if beside.exists() { beside } else { DESKTOP_PROGRAM.into() };
        let mut command = without_secrets(&program);
        command.arg("serve").env("FAZM_BRIDGE_PIPE", &pipe);
        let started = Child::start_alone(&route.name, command, &self.keeper);
        let child = child.insert(started.map_err(|error| cannot_start(program.as_ref(), &error))?);
        tokio::select! {
            stream = wait_for(&pipe, DESKTOP_WAIT) => stream,
            _ = child.exited() => Err("exited as it started".into()),
        }
    }

    /// Tells a server of ours whose apps to protect: under the daemon, our ancestors are not the host.
    async fn greet(&self, stream: UnixStream) -> Result<Streams, String> {
        let (input, mut output) = stream.into_split();
        let pid = self.options.launcher.unwrap_or_else(std::process::id);
        let line = [&wire::notification("deskhand/launcher", json!({ "pid": pid }))[..], b"\n"].concat();
        output.write_all(&line).await.map_err(|error| format!("cannot be reached: {error}"))?;
        Ok((Box::new(input), Box::new(output)))
    }
}

async fn wait_for_service(pipe: &Path, patience: Duration) -> Result<UnixStream, String> {
    tracing::info!("waiting up to {} s for the desktop service", patience.as_secs());
    wait_for(pipe, patience).await.map_err(|why| format!("{why}; see `{DESKTOP_PROGRAM} service status`"))
}

async fn wait_for(path: &Path, patience: Duration) -> Result<UnixStream, String> {
    let began = Instant::now();
    loop {
        match socket::connect(path).await {
            Ok((stream, _)) => return Ok(stream),
            Err(socket::Error::NobodyListening(_)) if began.elapsed() < patience => {
                sleep(Duration::from_millis(1) + began.elapsed() / 16).await;
            }
            Err(error) => return Err(format!("cannot be reached: {error}")),
        }
    }
}

fn server_command(Program { command, args, env }: &Program, cwd: &Path) -> Command {
    // Systems differ on which folder a relative program is looked for in.
    let is_path = command.components().count() > 1;
    let mut server = without_secrets(&if is_path { cwd.join(command) } else { command.clone() });
    server.args(args).envs(env.iter().map(|variable| (&variable.name, &variable.value))).current_dir(cwd);
    server
}

/// A command without the keys that are there for the agent. A server's own entry may still give it any.
fn without_secrets(program: &Path) -> Command {
    const PREFIXES: [&str; 5] = ["ANTHROPIC_", "CLAUDE_CODE_", "OPENCODE_", "CODEX_", "AWS_BEARER_TOKEN"];
    let is_secret = |name: &str| name.ends_with("_API_KEY") || PREFIXES.iter().any(|it| name.starts_with(it));
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
}

fn cannot_start(program: &OsStr, error: &io::Error) -> String {
    let name = program.display();
    match error.kind() {
        io::ErrorKind::NotFound if program == DEFAULT_AGENT => format!(
            "cannot start: `{name}` is not on PATH. Install Node 22, then run `npm install -g \
             @agentclientprotocol/claude-agent-acp`, or name another agent after `--`"
        ),
        io::ErrorKind::NotFound => {
            format!("cannot start: `{name}` was not found. Install it, or give its full path")
        }
        _ => format!("cannot start: `{name}`: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_wait_for_a_silent_service_ends_with_advice() {
        let folder = tempfile::tempdir().unwrap();
        let (pipe, patience) = (folder.path().join("a.sock"), Duration::from_millis(50));
        let began = Instant::now();
        let why = wait_for_service(&pipe, patience).await.unwrap_err();
        assert!(began.elapsed() >= patience);
        assert!(why.contains("nothing is listening") && why.ends_with("service status`"), "{why}");
    }
}
