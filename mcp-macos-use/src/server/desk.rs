//! What all clients share, and the one way from a client to the engine: through the gates and into the audit log.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use desktop::backend::{Backend, Pid};
use desktop::health::{Standing, Start};
use desktop::{AppLists, Call, Cancel, Engine, Session};
use home::audit::{AuditLog, Event};
use home::{Config, Home};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tokio::sync::broadcast;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Server;
use super::notices::Interest;
use super::permissions::Permissions;
use super::stop::{Reason, Stop};
use crate::control::Control;
use crate::selftest;
use crate::tools::{self, Reply};

pub(super) struct Desk {
    pub(super) permissions: Permissions,
    pub(super) stop: Stop,
    backend: Arc<dyn Backend>,
    engine: Arc<Engine>,
    audit: AuditLog,
    seats: TaskTracker,
}

impl Desk {
    pub(super) fn open(
        server: &Server,
        start: Start,
        stop: &Stop,
        notices: broadcast::Sender<String>,
    ) -> Self {
        let audit = AuditLog::open(&server.home);
        Self {
            permissions: Permissions::start(server, start, stop.clone(), audit.clone(), notices),
            stop: stop.clone(),
            backend: Arc::clone(&server.backend),
            engine: Engine::new(Arc::clone(&server.backend), input_lock(&server.home)),
            audit,
            seats: TaskTracker::new(),
        }
    }

    pub(super) fn seat(&self) -> Seat {
        Seat {
            session: Some(self.engine.session()),
            launchers: Mutex::default(),
            interest: Mutex::default(),
            taken: self.seats.token(),
        }
    }

    /// Waits for every session to have ended.
    pub(super) async fn close(&self, deadline: tokio::time::Instant) {
        self.seats.close();
        if tokio::time::timeout_at(deadline, self.seats.wait()).await.is_err() {
            tracing::warn!("a call is still running, and is being left behind");
            self.engine.put_back_clipboard();
        }
        self.audit.flush();
    }

    pub(super) fn call(
        &self,
        seat: &Seat,
        cancel: Cancel,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Reply {
        if tool.strip_prefix(tools::PREFIX) == Some("check_permissions") {
            return Reply { text: self.permissions.report().to_string(), ..Reply::default() };
        }
        let began = Instant::now();
        let reply = match self.permissions.admit() {
            Ok(config) => self.run(seat, &config, cancel, tool, arguments),
            Err(standing) => refusal(&standing),
        };
        if let Some(outcome) = reply.outcome {
            let duration_ms = began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
            let (tool, app, outcome) = (tool.into(), reply.app.clone(), outcome.into());
            self.audit.record(None, Event::Action { tool, app, outcome, duration_ms });
        }
        reply
    }

    fn run(
        &self,
        seat: &Seat,
        config: &Config,
        cancel: Cancel,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Reply {
        let settings = &config.desktop;
        let lists = AppLists {
            allowed: settings.allowed_apps.clone(),
            protected: settings.protected_apps.clone(),
            unprotected: settings.unprotected_apps.clone(),
        };
        let call = Call { cancel, lists, keep_awake: settings.keep_awake };
        let mut reply = tools::call(seat.session(), &call, &config.rules, tool, arguments);
        // The tool's own words stay, since they say whether anything was sent.
        let blame = match self.permissions.consent() {
            Err(standing) if reply.is_error => Some(standing),
            _ if reply.doubts_trust => self.permissions.doubt(),
            _ => None,
        };
        if let Some(standing) = blame {
            reply.text = format!("{}\n{standing}", reply.text.trim_end());
            reply.is_error = true;
        }
        reply
    }

    pub(super) fn control(&self, seat: &Seat, cancel: &Cancel, control: Control) -> Result<Value> {
        match control {
            Control::Report => return Ok(json!(self.permissions.report())),
            Control::Refs => return Ok(json!({"refs": self.engine.refs_held()})),
            Control::Selftest => {
                self.permissions.admit()?;
                let call = |tool: &str, arguments| self.call(seat, cancel.clone(), tool, arguments);
                return Ok(json!(selftest::run(&*self.backend, &call)));
            }
            Control::Prompt { grant } => self.permissions.prompt(grant)?,
            Control::OpenSettings { grant } => self.permissions.open_settings(grant)?,
            Control::Restart => self.stop.request(Reason::Restart(Start::Fresh)),
        }
        Ok(json!({}))
    }
}

/// One keyboard serves all of a user's servers, whatever their Deskhand folders.
fn input_lock(home: &Home) -> PathBuf {
    let cache = std::env::home_dir().map(|user| user.join(".cache"));
    let usable = cache.filter(|cache| DirBuilder::new().recursive(true).mode(0o700).create(cache).is_ok());
    usable.as_deref().unwrap_or(home.dir()).join("deskhand-input.lock")
}

fn refusal(standing: &Standing) -> Reply {
    Reply {
        text: format!("refused: {standing}"),
        is_error: true,
        outcome: Some("refused"),
        ..Reply::default()
    }
}

/// One client's session with the engine.
pub(super) struct Seat {
    /// `None` only while dropping.
    session: Option<Session>,
    launchers: Mutex<Vec<Pid>>,
    pub(super) interest: Mutex<Interest>,
    taken: TaskTrackerToken,
}

impl Seat {
    pub(super) fn protect_launcher(&self, pid: Pid) {
        let mut launchers = self.launchers.lock();
        if !launchers.contains(&pid) {
            launchers.push(pid);
            self.session().protect_launcher(pid);
        }
    }

    pub(super) fn launchers(&self) -> Vec<Pid> {
        self.launchers.lock().clone()
    }

    fn session(&self) -> &Session {
        self.session.as_ref().expect("a seat has its session until it is dropped")
    }
}

impl Drop for Seat {
    /// Ending a session blocks, since it puts the user's clipboard back.
    fn drop(&mut self) {
        let ending = (self.session.take(), self.taken.clone());
        std::thread::spawn(move || drop(ending));
    }
}
