//! The schedule of faults.

use std::time::Duration;

use fastrand::Rng;

use crate::seat::SEATS;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) victim: Victim,
    /// Whose agent or host, where the victim is one.
    pub(crate) seat: usize,
    pub(crate) harm: Harm,
    /// From the start of the round.
    pub(crate) delay: Duration,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Victim {
    Agent,
    Host,
    /// One of the sessions' own MCP servers.
    Server,
    Service,
    Browser,
    Calculator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Harm {
    Kill,
    StopFor(Duration),
}

impl Fault {
    /// The next round's fault, if any. While `measuring`, the service, the browser and the first seat live
    /// on, so that one connection's refs pile up if they can.
    pub(crate) fn draw(random: &mut Rng, measuring: bool) -> Option<Self> {
        use Victim::*;
        let victim = random.choice([Agent, Host, Server, Service, Browser, Calculator])?;
        let seat = random.usize(usize::from(measuring)..SEATS);
        let is_spared = measuring && matches!(victim, Service | Browser);
        let harm = match random.u8(..10) {
            0..5 if !is_spared => Harm::Kill,
            // Past the tools' limit and the wait for a cancel.
            9 => Harm::StopFor(Duration::from_secs(12)),
            _ => Harm::StopFor(Duration::from_millis(random.u64(..4000))),
        };
        let delay = Duration::from_millis(random.u64(..300));
        (random.u8(..4) == 0).then_some(Self { victim, seat, harm, delay })
    }
}
