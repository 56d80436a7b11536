//! Ties the gateway's links to their sessions: to the rules, the watchdog and the audit log.

use bytes::Bytes;
use wire::{Id, Malformed};

use super::Proxy;
use super::session::Key;
use crate::control::{Event, Outcome};
use crate::effect::{Context, Effect, LinkId, Peer, Time, millis};
use crate::gateway::{Link, News, ToolCall};

#[derive(Debug)]
pub(super) struct Attached {
    pub(super) link: Link,
    pub(super) token: String,
    /// The session that it was opened for.
    pub(super) session: Key,
    /// That session has been opened again since, so a new relay with its token replaces it.
    superseded: bool,
    calls: Vec<Attribution>,
}

/// The session in which an open call was made.
#[derive(Debug)]
struct Attribution {
    id: Id,
    session: Key,
    /// The agent does not tell of this call over ACP, so it is reported from here.
    unannounced: bool,
}

impl Attached {
    pub(super) fn session_of(&self, id: &Id) -> Key {
        self.calls.iter().find(|call| call.id == *id).map_or(self.session, |call| call.session)
    }
}

/// The id by which a gateway call is shown, and can be cancelled.
pub(super) fn call_id(link: LinkId, id: &Id, call: &ToolCall) -> String {
    call.tool_use.clone().unwrap_or_else(|| format!("mcp-{}-{link}-{id}", std::process::id()))
}

impl Proxy {
    /// The link that this peer is an end of.
    pub(super) fn link_of(&self, peer: Peer) -> Option<&Link> {
        let (Peer::Relay(id) | Peer::Server(id)) = peer else { return None };
        self.links.get(&id).map(|attached| &attached.link)
    }

    pub(super) fn take_relay_frame(&mut self, id: LinkId, frame: &Bytes) -> Result<(), Malformed> {
        let Some(attached) = self.links.get_mut(&id) else { return Ok(()) };
        self.settings.refresh();
        attached.link.handle_agent_frame(frame, self.settings.limits(), &mut self.cx)?;
        self.take_news(id);
        Ok(())
    }

    pub(super) fn take_server_frame(&mut self, id: LinkId, frame: &Bytes) -> Result<(), Malformed> {
        let mut outcome = Ok(());
        self.with_link(id, |link, cx| outcome = link.handle_server_frame(frame, cx));
        outcome
    }

    /// A relay has come for the server that `token` stands for.
    pub(crate) fn handle_relay(&mut self, now: Time, id: LinkId, token: String) {
        self.cx.now = now;
        let mut routes =
            self.sessions.iter().flat_map(|(key, session)| session.routes.iter().map(move |it| (key, it)));
        let found =
            routes.find(|(_, (known, _))| *known == token).map(|(key, (_, route))| (key, route.clone()));
        drop(routes);
        let Some((session, route)) = found else {
            tracing::debug!("turning away a relay whose session is not open");
            return self.cx.push(Effect::Stop(Peer::Relay(id)));
        };
        self.close_links(|_, attached| attached.superseded && attached.token == token);
        let link = Link::open(id, route, &mut self.cx);
        self.links.insert(id, Attached { link, token, session, superseded: false, calls: Vec::new() });
    }

    /// Every change to a link goes through here, so that none of its news is missed.
    pub(super) fn with_link(&mut self, id: LinkId, change: impl FnOnce(&mut Link, &mut Context)) {
        if let Some(attached) = self.links.get_mut(&id) {
            change(&mut attached.link, &mut self.cx);
            self.take_news(id);
        }
    }

    pub(super) fn link_ids(&self, which: impl Fn(LinkId, &Attached) -> bool) -> Vec<LinkId> {
        self.links.iter().filter(|(id, attached)| which(**id, attached)).map(|(id, _)| *id).collect()
    }

    pub(super) fn close_links(&mut self, which: impl Fn(LinkId, &Attached) -> bool) {
        for id in self.link_ids(which) {
            self.with_link(id, Link::close);
            self.links.remove(&id);
        }
    }

    pub(super) fn supersede_links(&mut self, key: Key) {
        self.links
            .values_mut()
            .filter(|it| it.session == key)
            .for_each(|attached| attached.superseded = true);
    }

    /// Before a session is forgotten, leaves its links to another that uses them too.
    pub(super) fn hand_over_links(&mut self, key: Key) {
        if let Some(&heir) = self.sharers(key).first() {
            self.links
                .values_mut()
                .filter(|it| it.session == key)
                .for_each(|attached| attached.session = heir);
        }
    }

    /// The other sessions whose calls may come through this session's links.
    fn sharers(&self, key: Key) -> Vec<Key> {
        if !self.agent.profile.shares_servers() {
            return Vec::new();
        }
        let cwd = self.sessions.iter().find(|(other, _)| *other == key).map(|(_, session)| &session.cwd);
        let mut keys = self.sessions.keys(|session| Some(&session.cwd) == cwd);
        keys.retain(|other| *other != key);
        keys
    }

    fn take_news(&mut self, link: LinkId) {
        while let Some(news) = self.links.get_mut(&link).and_then(|attached| attached.link.news.pop_front()) {
            match news {
                News::Called { id, call, frame } => self.call_arrived(link, id, call, frame),
                News::Ended { id, call, outcome } => self.call_ended(link, &id, &call, outcome),
                News::Unfinished(call) => self.call_unfinished(link, call),
            }
        }
    }

    fn call_arrived(&mut self, link: LinkId, id: Id, call: ToolCall, frame: Bytes) {
        let Some(owner) = self.links.get(&link).map(|attached| attached.session) else { return };
        let mut candidates = [owner].into_iter().chain(self.sharers(owner));
        let key =
            candidates.find(|&key| self.sessions.get(key).is_some_and(|it| it.is_working())).unwrap_or(owner);
        let (Some(attached), Some(session)) = (self.links.get_mut(&link), self.sessions.get(key)) else {
            return;
        };
        session.watchdog.hold(call.tool_use.clone(), self.cx.now);

        // opencode announces a call a moment after it has made it.
        let unannounced = call.tool_use.is_none()
            && session.watchdog.calls().is_empty()
            && !self.agent.profile.shares_servers();
        if unannounced {
            let (session, tool) = (session.id.clone(), call.tool.label());
            self.cx.report(Event::CallStarted { session, call: call_id(link, &id, &call), tool });
        }
        attached.calls.push(Attribution { id: id.clone(), session: key, unannounced });
        self.gateway_called(key, link, id, call, frame);
    }

    /// A call that was let through is one call for all its rounds, and a person is not asked about each.
    fn call_unfinished(&mut self, link: LinkId, call: ToolCall) {
        let key = self.links.get(&link).map(|attached| attached.session);
        let approval = (call.tool_use, call.tool.name);
        if let Some(session) = key.and_then(|key| self.sessions.get(key))
            && approval.0.is_some()
            && !session.approved.contains(&approval)
        {
            session.approved.push(approval);
        }
    }

    fn call_ended(&mut self, link: LinkId, id: &Id, call: &ToolCall, outcome: Outcome) {
        self.withdraw_petitions(|petition| petition.link == Some(link) && petition.id == *id);
        let Some(attached) = self.links.get_mut(&link) else { return };
        let Some(made) = attached.calls.extract_if(.., |made| made.id == *id).next() else { return };
        let Some(session) = self.sessions.get(made.session) else { return };
        session.watchdog.release(&call.tool_use, self.cx.now);
        if outcome == Outcome::TimedOut {
            session.report_timeout(&call_id(link, id, call), &call.tool, call.limit, &mut self.cx);
            if let Some(announced) = call.tool_use.as_deref().and_then(|id| session.watchdog.call(id)) {
                announced.timed_out = true;
            }
        }
        if made.unannounced {
            let (session, tool, duration_ms) =
                (session.id.clone(), call.tool.label(), millis(self.cx.now - call.arrived));
            self.cx.report(Event::CallEnded {
                session,
                call: call_id(link, id, call),
                tool,
                outcome,
                duration_ms,
            });
        }
    }
}
