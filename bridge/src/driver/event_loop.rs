//! The loop that feeds the proxy and performs its effects.

use std::sync::Arc;
use std::time::Duration;

use home::audit::AuditLog;
use rustc_hash::FxHashMap;
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio::task::JoinSet;
use wire::{Input, MAX_FRAME, Output};

use super::clock::Clock;
use super::launcher::{Launcher, Target};
use super::port::{Port, Read};
use super::{Mailbox, News, relays, user};
use crate::approval::Places;
use crate::control::{CallStatus, Command, Event, Outcome};
use crate::effect::{Effect, Exit, Peer};
use crate::proxy::Proxy;

/// How many reads one peer gets before the others have their turn.
const READS_PER_TURN: usize = 8;
/// How long the agent has to finish after the host's last frame. The keeper then needs a few seconds.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Host {
    Present,
    /// Its stream has ended, but what it sent has yet to reach the agent.
    Leaving,
    /// The agent has been told so, by the end of its own input.
    Left,
    Gone,
}

pub(super) struct EventLoop {
    proxy: Proxy,
    clock: Clock,
    host: Host,
    ports: FxHashMap<Peer, Port>,
    /// Ports with frames that we have not tried to write yet.
    unflushed: Vec<Peer>,
    /// Ports that are not being read, because their frames would have nowhere to go.
    paused: Vec<Peer>,
    /// Dropping one ends that peer.
    running: FxHashMap<Peer, oneshot::Sender<()>>,
    agent_pid: Option<u32>,
    tasks: JoinSet<()>,
    mailbox: Mailbox,
    launcher: Arc<Launcher>,
    places: Arc<Places>,
    audit: AuditLog,
    events: broadcast::Sender<Event>,
}

impl EventLoop {
    pub(super) fn new(
        proxy: Proxy,
        launcher: Launcher,
        mailbox: Mailbox,
        events: broadcast::Sender<Event>,
        (input, output): (Input, Output),
    ) -> Self {
        Self {
            proxy,
            clock: Clock::new(),
            host: Host::Present,
            ports: FxHashMap::from_iter([(
                Peer::Host,
                Port::open(Peer::Host, input, output, mailbox.clone()),
            )]),
            unflushed: Vec::new(),
            paused: Vec::new(),
            running: FxHashMap::default(),
            agent_pid: None,
            tasks: JoinSet::new(),
            mailbox,
            places: user::places(&launcher.home, &launcher.options).into(),
            audit: AuditLog::open(&launcher.home),
            launcher: launcher.into(),
            events,
        }
    }

    pub(super) async fn run(
        mut self,
        mut news: mpsc::UnboundedReceiver<News>,
        mut commands: mpsc::Receiver<Command>,
    ) {
        loop {
            self.perform();
            if self.is_over() {
                return;
            }
            tokio::select! {
                Some(news) = news.recv() => self.take_news(news),
                Some(command) = commands.recv() => self.obey(command),
                () = self.clock.reached(self.proxy.deadline()) => self.proxy.handle_timeout(self.clock.now()),
            }
        }
    }

    /// Runs a task for no longer than the loop itself.
    pub(super) fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(task);
    }

    fn take_news(&mut self, news: News) {
        match news {
            News::Ready(peer) => self.attend(peer),
            News::Knock(link, stream) => {
                let stop = self.keep_running(Peer::Relay(link));
                self.spawn(relays::run(link, stream, stop, self.mailbox.clone()));
            }
            News::Relay { link, token, input, output } => {
                self.open_port(Peer::Relay(link), input, output);
                self.proxy.handle_relay(self.clock.now(), link, token);
            }
            News::Started { peer, input, output, pid } if self.running.contains_key(&peer) => {
                self.agent_pid = if peer == Peer::Agent { pid } else { self.agent_pid };
                self.open_port(peer, input, output);
                self.proxy.handle_started(self.clock.now(), peer);
            }
            News::Started { .. } => {}
            News::Dying(peer) => self.proxy.handle_dying(self.clock.now(), peer),
            News::Gone(peer, exit) => match self.ports.get_mut(&peer) {
                Some(port) => {
                    port.exit = Some(exit);
                    port.ring();
                }
                None => self.bury(peer, exit),
            },
            News::Verdict(ticket, verdict) => self.proxy.handle_verdict(self.clock.now(), ticket, verdict),
            News::HostGone => self.host = Host::Gone,
        }
    }

    fn obey(&mut self, command: Command) {
        // Whoever asked may have stopped waiting.
        match command {
            Command::Status(reply) => _ = reply.send(self.proxy.status(self.clock.now(), self.agent_pid)),
            Command::Cancel(call, reply) => _ = reply.send(self.proxy.handle_cancel(self.clock.now(), &call)),
        }
    }

    /// Writes what the peer has room for, and reads what it has sent.
    fn attend(&mut self, peer: Peer) {
        let Some(port) = self.ports.get(&peer) else { return };
        port.answer_bell();
        if port.queued() > 0 || peer == Peer::Host {
            self.flush(peer);
        }
        for _ in 0..READS_PER_TURN {
            if !self.may_read(peer) {
                return note(&mut self.paused, peer);
            }
            let Some(port) = self.ports.get_mut(&peer) else { return };
            match port.read() {
                Read::Frames => {}
                Read::Nothing => return,
                Read::End => return self.input_ended(peer),
            }
            let now = self.clock.now();
            while let Some(frame) = port.next_frame() {
                self.proxy.handle_frame(now, peer, frame);
            }
            self.perform();
        }
        self.ports.get(&peer).into_iter().for_each(Port::ring);
    }

    /// A slow reader slows its writer. Towards the host, that is at once. Away from it, a whole frame may
    /// wait, so that a cancel behind a large prompt is still seen when the agent has hung.
    fn may_read(&self, peer: Peer) -> bool {
        let queued = |peer| self.ports.get(&peer).map_or(0, Port::queued);
        let is_full = |peer| self.ports.get(&peer).is_some_and(Port::is_full);
        // Our own answers to a peer that never reads must not pile up either.
        queued(peer) <= 3 * MAX_FRAME
            && match peer {
                Peer::Agent => !is_full(Peer::Host),
                Peer::Server(link) => !is_full(Peer::Relay(link)),
                Peer::Host => queued(Peer::Agent) <= MAX_FRAME && self.proxy.wants_host_input(),
                Peer::Relay(link) => queued(Peer::Server(link)) <= MAX_FRAME,
            }
    }

    fn perform(&mut self) {
        let mut reports = Vec::new();
        while let Some(effect) = self.proxy.poll_effect() {
            match effect {
                Effect::Send(peer, frame) => {
                    if let Some(port) = self.ports.get_mut(&peer) {
                        port.push(frame);
                        note(&mut self.unflushed, peer);
                    }
                }
                Effect::StartAgent { has_rules } => self.launch(Peer::Agent, Target::Agent { has_rules }),
                Effect::StartServer(link, route) => self.launch(Peer::Server(link), Target::Server(route)),
                Effect::Stop(peer) => self.stop(peer),
                Effect::Review(ticket, review) => {
                    let (places, mailbox) = (self.places.clone(), self.mailbox.clone());
                    tokio::task::spawn_blocking(move || {
                        mailbox.post(News::Verdict(ticket, review.run(&places)))
                    });
                }
                Effect::Report(event) => reports.push(*event),
            }
        }
        while let Some(peer) = self.unflushed.pop() {
            self.flush(peer);
        }
        // After the frames, for which somebody is waiting.
        for event in reports {
            // Nobody need be listening.
            let _ = self.events.send(event.clone());
            user::record(&self.audit, event);
        }
        for peer in std::mem::take(&mut self.paused) {
            match self.ports.get(&peer) {
                Some(port) if self.may_read(peer) => port.ring(),
                Some(_) => self.paused.push(peer),
                None => {}
            }
        }
        // While we do not read the agent, its silence is our doing.
        self.clock.hold_if(!self.may_read(Peer::Agent));
    }

    fn flush(&mut self, peer: Peer) {
        if self.ports.get_mut(&peer).is_some_and(|port| port.flush().is_err()) {
            match peer {
                Peer::Host => self.host = Host::Gone,
                // Its input is about to end too.
                Peer::Relay(_) => {}
                Peer::Agent | Peer::Server(_) => self.lose(peer),
            }
        }
    }

    fn input_ended(&mut self, peer: Peer) {
        match peer {
            Peer::Host if self.host == Host::Present => {
                self.host = Host::Leaving;
                let mailbox = self.mailbox.clone();
                self.spawn(async move {
                    tokio::time::sleep(FAREWELL).await;
                    mailbox.post(News::HostGone);
                });
            }
            Peer::Host => {}
            Peer::Relay(_) => self.bury(peer, Exit::because("closed its connection")),
            Peer::Agent | Peer::Server(_) => match self.ports.remove(&peer).and_then(|port| port.exit) {
                Some(exit) => self.bury(peer, exit),
                None => self.lose(peer),
            },
        }
    }

    /// Passes the host's farewell on to the agent, and gives whether nothing is left to do.
    fn is_over(&mut self) -> bool {
        let queued = |peer| self.ports.get(&peer).map_or(0, Port::queued);
        let (to_host, to_agent) = (queued(Peer::Host), queued(Peer::Agent));
        if self.host == Host::Leaving && to_agent == 0 && !self.proxy.has_backlog() {
            self.ports.get_mut(&Peer::Agent).into_iter().for_each(Port::close_output);
            self.host = Host::Left;
            self.proxy.handle_farewell();
        }
        let agent_is_done = !self.ports.contains_key(&Peer::Agent) && !self.proxy.owes_host();
        self.host == Host::Gone || (self.host == Host::Left && to_host == 0 && agent_is_done)
    }

    fn open_port(&mut self, peer: Peer, input: Input, output: Output) {
        self.ports.insert(peer, Port::open(peer, input, output, self.mailbox.clone()));
    }

    fn keep_running(&mut self, peer: Peer) -> oneshot::Receiver<()> {
        let (keep, stop) = oneshot::channel();
        self.running.insert(peer, keep);
        stop
    }

    fn launch(&mut self, peer: Peer, target: Target) {
        let stop = self.keep_running(peer);
        let (launcher, mailbox) = (self.launcher.clone(), self.mailbox.clone());
        self.spawn(async move { launcher.run(peer, target, stop, mailbox).await });
    }

    /// A peer whose stream has broken is of no use, even if its process runs on.
    fn lose(&mut self, peer: Peer) {
        self.running.remove(&peer);
        self.proxy.handle_dying(self.clock.now(), peer);
    }

    fn stop(&mut self, peer: Peer) {
        self.running.remove(&peer);
        if let Some(exit) = self.ports.remove(&peer).and_then(|port| port.exit) {
            self.mailbox.post(News::Gone(peer, exit));
        }
    }

    fn bury(&mut self, peer: Peer, exit: Exit) {
        self.running.remove(&peer);
        self.ports.remove(&peer);
        self.agent_pid = self.agent_pid.filter(|_| peer != Peer::Agent);
        self.proxy.handle_gone(self.clock.now(), peer, exit);
    }
}

impl Drop for EventLoop {
    /// A call that is cut off may have had its effect, so the log must have it.
    fn drop(&mut self) {
        for session in self.proxy.status(self.clock.now(), None).sessions {
            for CallStatus { id: call, tool, elapsed_ms: duration_ms, .. } in session.calls {
                let (session, outcome) = (session.id.clone(), Outcome::Interrupted);
                user::record(&self.audit, Event::CallEnded { session, call, tool, outcome, duration_ms });
            }
        }
    }
}

fn note(peers: &mut Vec<Peer>, peer: Peer) {
    if !peers.contains(&peer) {
        peers.push(peer);
    }
}
