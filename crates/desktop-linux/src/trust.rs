//! Linux has no grants to go stale: what can be missing is the display or the accessibility bus.

use std::sync::Arc;

use desktop::backend::{Error, Finding, Grant, Probe, Result, Trust};

use crate::atspi::Registry;
use crate::environment::Environment;
use crate::lazy::Lazy;
use crate::services;
use crate::x11::Server;

const WAYLAND: &str = "this is a Wayland session, where input, screenshots and window positions reach only \
    apps that run under Xwayland; log in to an X11 session for the rest";

/// What the back end needs of the desktop session.
pub(crate) struct Session {
    pub environment: Arc<Environment>,
    pub server: Arc<Lazy<Server>>,
    pub registry: Arc<Lazy<Registry>>,
}

impl Trust for Session {
    fn environment(&self) -> Vec<Finding> {
        let required = |subject, outcome: Result<()>| Finding {
            subject,
            required: true,
            problem: outcome.err().map(|error| error.to_string()),
        };
        let wayland = self.environment.get("WAYLAND_DISPLAY").map(|_| WAYLAND.to_owned());
        vec![
            required("display", self.server.with(|server| server.sync())),
            required("accessibility bus", self.registry.with(|registry| registry.members().map(drop))),
            Finding { subject: "X11 session", required: false, problem: wayland },
        ]
    }

    fn claims(&self, _: Grant) -> bool {
        true
    }

    fn probe_front_app(&self) -> Probe {
        Probe::Answered
    }

    fn probe_witness(&self) -> Probe {
        Probe::Answered
    }

    fn probe_event_tap(&self) -> bool {
        true
    }

    fn request(&self, _: Grant) {}

    fn open_settings(&self, _: Grant) -> Result<()> {
        Err(Error::Failed("Linux needs no permission, so there is no setting to open".into()))
    }

    fn notify_user(&self, title: &str, body: &str) -> Result<()> {
        services::notify(&self.environment, title, body)
    }
}
