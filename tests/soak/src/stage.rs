//! The running product, the apps, and what is done to them in a round.

use std::thread;

use rig::process::{self, Signal};
use rig::{App, Desktop, McpClient, binary, wait_until};
use serde_json::json;

use crate::fault::{Fault, Harm, Victim};
use crate::ledger::{Landings, Ledger};
use crate::seat::{SEATS, Seat};
use crate::tally::Tally;

pub(crate) struct Stage {
    seats: Vec<Seat>,
    ledger: Ledger,
    daemon: u32,
    service: u32,
    browser: u32,
    calculator: u32,
    pub(crate) desktop: Desktop,
}

impl Stage {
    pub(crate) fn set() -> Self {
        let desktop = Desktop::start();
        let ledger = Ledger::start();
        let (service, daemon) = (desktop.start_service(), desktop.start_daemon());
        let (browser, calculator) = (open_browser(&desktop, &ledger), desktop.launch(App::Galculator).pid);
        let seats = (0..SEATS).map(|number| Seat::take(&desktop, number)).collect();
        Self { seats, ledger, daemon, service, browser, calculator, desktop }
    }

    pub(crate) fn play_round(&mut self, round: usize, fault: Option<Fault>, tally: &mut Tally) {
        let first = round * SEATS;
        self.ledger.advance_to(first);
        let target = fault.and_then(|fault| Some((fault, self.pid_of(fault)?)));
        let begin = |(seat, turn): (&Seat, _)| seat.begin(turn, self.browser, self.calculator);
        let begun: Vec<_> = self.seats.iter().zip(first..).map(begin).collect();

        let mut lost_seat = None;
        if let Some((fault, pid)) = target {
            tally.fault(fault);
            thread::sleep(fault.delay);
            match fault.harm {
                Harm::Kill => lost_seat = self.kill(fault, pid),
                Harm::StopFor(length) => {
                    process::signal(pid, Signal::STOP);
                    thread::sleep(length);
                    process::signal(pid, Signal::CONT);
                }
            }
        }

        for (number, begun) in begun.iter().enumerate() {
            if lost_seat == Some(number) {
                self.seats[number].leave();
                self.seats[number] = Seat::take(&self.desktop, number);
                tally.abandoned();
            } else {
                let turn = self.seats[number].finish(begun);
                tally.turn(first + number, &turn);
            }
        }
    }

    fn pid_of(&self, fault: Fault) -> Option<u32> {
        match fault.victim {
            Victim::Agent => self.seats[fault.seat].agent_pid(&self.desktop),
            Victim::Host => Some(self.seats[fault.seat].host_pid()),
            Victim::Server => {
                let scripted = self.desktop.running(&binary::rig()).into_iter();
                scripted.filter(|process| process.command.contains(" mcp {")).nth(fault.seat).map(|it| it.pid)
            }
            Victim::Service => Some(self.service),
            Victim::Browser => Some(self.browser),
            Victim::Calculator => Some(self.calculator),
        }
    }

    /// Starts again what launchd or the user would, and gives the seat whose host is gone, if any.
    fn kill(&mut self, fault: Fault, pid: u32) -> Option<usize> {
        process::signal(pid, Signal::KILL);
        wait_until("the victim to die", || !process::is_alive(pid));
        match fault.victim {
            Victim::Host => return Some(fault.seat),
            Victim::Service => self.service = self.desktop.start_service(),
            Victim::Browser => self.browser = open_browser(&self.desktop, &self.ledger),
            Victim::Calculator => self.calculator = self.desktop.launch(App::Galculator).pid,
            Victim::Agent | Victim::Server => {}
        }
        None
    }

    /// Ends the hosts and then the two services, and checks that each leaves no process behind.
    pub(crate) fn strike(self) -> Landings {
        let ours = [binary::bridge(), binary::server(), binary::rig()];
        let only_left = |allowed: &[u32]| {
            let mut left = self.desktop.processes().into_iter().filter(|it| !allowed.contains(&it.pid));
            !left.any(|process| ours.iter().any(|program| process.runs(program)))
        };
        let services = [self.daemon, self.service];
        self.seats.iter().for_each(Seat::leave);
        wait_until("the hosts' processes to end", || only_left(&services));
        for pid in services {
            assert!(process::signal(pid, Signal::TERM), "a service has died:\n{}", self.desktop.log());
        }
        wait_until("the services to end", || only_left(&[]));
        self.ledger.landings()
    }
}

fn open_browser(desktop: &Desktop, ledger: &Ledger) -> u32 {
    let pid = desktop.open(desktop.chromium().arg(&ledger.url), "Soak").pid;
    let client = McpClient::connect(&desktop.desktop_socket());
    client.tool("macos-use_wait_for", json!({"pid": pid, "text": "Turn", "timeoutSeconds": 100})).ok();
    pid
}
