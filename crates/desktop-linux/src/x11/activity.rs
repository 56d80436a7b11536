//! Tells the user's input from ours.
//!
//! The server reports all synthetic input as coming from one device, whoever sent it, and a remote
//! user's is synthetic too. So each event of ours is noted beforehand, and cancels one report.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use desktop::backend::{Error, UserActivity};
use parking_lot::Mutex;
use x11rb::protocol::Event;
use x11rb::protocol::screensaver::ConnectionExt as _;
use x11rb::protocol::xinput::{ConnectionExt as _, Device, EventMask, XIEventMask};

use super::Server;
use crate::environment::Environment;
use crate::lazy::{Attempt, Connect};

/// An event of ours that has gone unreported for this long never will be.
const FORGET_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deed {
    Key(u32),
    Button(u32),
    Move,
}

pub(super) struct Activity(Arc<Mutex<Ledger>>);

struct Ledger {
    ours: VecDeque<(Deed, Instant)>,
    last: Instant,
    presses: u64,
}

impl Connect for Activity {
    fn connect(environment: &Environment) -> Attempt<Self> {
        let server = Server::connect(environment)?;
        let connection = &server.connection;
        connection.xinput_xi_query_version(2, 2)?.reply()?;
        let raw = XIEventMask::RAW_KEY_PRESS | XIEventMask::RAW_BUTTON_PRESS | XIEventMask::RAW_MOTION;
        let interest = [EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![raw] }];
        connection.xinput_xi_select_events(server.root, &interest)?.check()?;

        let idle = connection.screensaver_query_info(server.root)?.reply()?.ms_since_user_input;
        let last =
            Instant::now().checked_sub(Duration::from_millis(idle.into())).unwrap_or_else(Instant::now);
        let ledger = Arc::new(Mutex::new(Ledger { ours: VecDeque::new(), last, presses: 0 }));
        let watched = Arc::downgrade(&ledger);
        let thread =
            std::thread::Builder::new().name("user-activity".into()).spawn(move || watch(&server, &watched));
        thread.map_err(|error| Error::Failed(format!("cannot watch for the user's input: {error}")))?;
        Ok(Self(ledger))
    }
}

impl Activity {
    pub(super) fn expect(&self, deed: Deed) {
        self.0.lock().ours.push_back((deed, Instant::now()));
    }

    pub(super) fn of_user(&self) -> UserActivity {
        let ledger = self.0.lock();
        UserActivity { idle: ledger.last.elapsed(), presses: ledger.presses }
    }
}

fn watch(server: &Server, ledger: &Weak<Mutex<Ledger>>) {
    while let Ok(event) = server.next_event(None)
        && let Some(ledger) = ledger.upgrade()
    {
        match event {
            Event::XinputRawKeyPress(key) => ledger.lock().record(Deed::Key(key.detail)),
            Event::XinputRawButtonPress(button) => ledger.lock().record(Deed::Button(button.detail)),
            Event::XinputRawMotion(_) => ledger.lock().record(Deed::Move),
            _ => {}
        }
    }
}

impl Ledger {
    fn record(&mut self, deed: Deed) {
        while self.ours.pop_front_if(|(_, sent)| sent.elapsed() > FORGET_AFTER).is_some() {}
        match self.ours.iter().position(|&(ours, _)| ours == deed) {
            Some(position) => drop(self.ours.remove(position)),
            None => {
                self.last = Instant::now();
                self.presses += u64::from(deed != Deed::Move);
            }
        }
    }
}
