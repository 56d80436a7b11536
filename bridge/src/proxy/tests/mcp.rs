//! What the MCP specification asks of something that stands between a client and a server.

use super::*;

const STATELESS: &str = "io.modelcontextprotocol/protocolVersion";

impl Sim {
    /// In a turn, after a handshake that the server answered with `result`.
    fn greeted(result: Value) -> Self {
        let (mut sim, _) = Self::working();
        sim.exchange("initialize", json!({}), result);
        sim
    }

    /// A request from the agent that the server answers.
    fn exchange(&mut self, method: &str, params: Value, result: Value) {
        self.request(RELAY, method, method, params);
        let request = self.expect(SERVER, method);
        self.respond(SERVER, &request, result);
        self.one(RELAY, |frame| frame["id"] == method);
    }

    /// Makes the call `id` to a server that is down, and gives the `initialize` that the new one is sent.
    fn restart(&mut self, id: u64) -> Value {
        self.call(id, Some("c"));
        self.expect(SERVER, "initialize")
    }

    fn call_stateless(&mut self, id: u64, tool_use: &str) {
        let meta = json!({STATELESS: "2026-07-28", "claudecode/toolUseId": tool_use});
        self.request(RELAY, id, "tools/call", json!({"name": "work", "_meta": meta}));
    }

    fn methods(&mut self, peer: Peer) -> Vec<Value> {
        self.take(peer).into_iter().map(|mut frame| frame["method"].take()).collect()
    }
}

#[test]
fn an_answer_to_a_dead_servers_question_never_reaches_its_successor() {
    let mut sim = Sim::greeted(json!({}));
    sim.request(SERVER, 0, "elicitation/create", json!({"message": "Keep it?"}));
    let old = sim.expect(RELAY, "elicitation/create");
    sim.crash(SERVER);
    assert_eq!(sim.expect(RELAY, "notifications/cancelled")["params"]["requestId"], 0);

    let greeting = sim.restart(5);
    sim.respond(SERVER, &greeting, json!({}));
    sim.take(SERVER);
    sim.request(SERVER, 0, "elicitation/create", json!({"message": "Delete it?"}));
    let new = sim.expect(RELAY, "elicitation/create");
    sim.respond(RELAY, &old, json!({"action": "accept"}));
    sim.respond(RELAY, &new, json!({"action": "decline"}));
    assert_eq!(sim.take(SERVER), [json!({"id": 0, "result": {"action": "decline"}})]);

    sim.request(SERVER, 1, "roots/list", json!({}));
    sim.notify(SERVER, "notifications/cancelled", json!({"requestId": 1}));
    let [asked, withdrawn] = &sim.take(RELAY)[..] else { panic!() };
    assert_eq!(asked["id"], withdrawn["params"]["requestId"]);
}

#[test]
fn a_server_may_ping_before_it_answers_a_repeated_handshake() {
    let mut sim = Sim::greeted(json!({}));
    sim.crash(SERVER);
    sim.restart(5);
    sim.request(SERVER, 0, "ping", json!({}));
    let ping = sim.expect(RELAY, "ping");
    sim.respond(RELAY, &ping, json!({}));
    assert_eq!(sim.take(SERVER), [json!({"id": 0, "result": {}})]);
}

#[test]
fn a_restarted_server_gets_the_agents_settings_and_the_agent_news_of_its_lists() {
    let capabilities =
        json!({"tools": {"listChanged": true}, "prompts": {}, "resources": {"listChanged": true}});
    let mut sim = Sim::greeted(json!({"capabilities": capabilities}));
    for (method, params) in [
        ("logging/setLevel", json!({"level": "debug"})),
        ("resources/subscribe", json!({"uri": "a:"})),
        ("resources/subscribe", json!({"uri": "b:"})),
        ("resources/subscribe", json!({"uri": "b:"})),
        ("resources/unsubscribe", json!({"uri": "a:"})),
        ("logging/setLevel", json!({"level": "error"})),
    ] {
        sim.exchange(method, params, json!({}));
    }
    sim.crash(SERVER);
    let greeting = sim.restart(5);
    sim.respond(SERVER, &greeting, json!({}));

    let [initialized, level, subscription, call] = &sim.take(SERVER)[..] else { panic!() };
    assert_eq!([&initialized["method"], &call["method"]], ["notifications/initialized", "tools/call"]);
    assert_eq!([&level["params"]["level"], &subscription["params"]["uri"]], ["error", "b:"]);
    sim.respond(SERVER, level, json!({}));
    let changes = ["notifications/tools/list_changed", "notifications/resources/list_changed"];
    assert_eq!(sim.methods(RELAY), changes);
}

#[test]
fn a_question_holds_clocks_only_while_a_call_that_may_have_caused_it_is_open() {
    for question in ["elicitation/create", "sampling/createMessage"] {
        let (mut sim, _) = Sim::working();
        sim.call(5, Some("first"));
        sim.request(SERVER, 0, question, json!({}));
        sim.call(6, Some("second"));
        sim.wait(10_000);
        sim.notify(RELAY, "notifications/cancelled", json!({"requestId": 5}));
        sim.times_out_in(120, "second");
    }
}

#[test]
fn a_server_hears_only_of_cancellations_that_it_may_get() {
    let (mut sim, _) = Sim::working_with(Options::default(), "rules = [{ tool = '*', action = 'ask' }]");
    sim.request(RELAY, 0, "initialize", json!({}));
    sim.request(RELAY, 1, "tools/list", json!({}));
    sim.call(2, Some("c"));
    sim.take(SERVER);
    for id in [json!(0), json!("1"), json!(1), json!(1), json!(2), json!(3)] {
        sim.notify(RELAY, "notifications/cancelled", json!({"requestId": id}));
    }
    assert_eq!(sim.one(SERVER, |_| true)["params"]["requestId"], 1);
}

#[test]
fn a_call_without_an_id_does_not_slip_past_the_rules() {
    let (mut sim, _) = Sim::working();
    sim.notify(RELAY, "tools/call", json!({"name": "work"}));
    sim.request(RELAY, Value::Null, "tools/call", json!({"name": "work"}));
    assert!(sim.take(SERVER).is_empty());
}

#[test]
fn progress_ends_with_a_timeout_but_outlasts_the_creation_of_a_task() {
    let (mut sim, _) = Sim::working();
    sim.call(5, Some("c"));
    sim.times_out_in(120, "c");
    sim.notify(SERVER, "notifications/progress", json!({"progressToken": 5}));
    assert_eq!(sim.one(RELAY, |_| true)["id"], 5);

    sim.take(SERVER);
    let params = json!({"name": "work", "task": {}, "_meta": {"progressToken": 5}});
    sim.exchange("tools/call", params, json!({"task": {"taskId": "t"}}));
    sim.notify(SERVER, "notifications/progress", json!({"progressToken": 5}));
    sim.expect(RELAY, "notifications/progress");
}

#[test]
fn a_late_answer_does_not_go_to_a_call_that_reuses_its_id() {
    let (mut sim, _) = Sim::working();
    let is_call = |frame: &Value| frame["method"] == "tools/call";
    let cancel = |sim: &mut Sim| sim.notify(RELAY, "notifications/cancelled", json!({"requestId": 5}));
    sim.call(5, Some("c"));
    let timed_out = sim.one(SERVER, is_call);
    sim.times_out_in(120, "c");
    let probe = sim.take(SERVER).pop().unwrap();
    sim.respond(SERVER, &probe, json!({}));
    sim.take(RELAY);

    sim.call(5, None);
    let cancelled = sim.one(SERVER, is_call);
    cancel(&mut sim);
    assert_eq!(sim.expect(SERVER, "notifications/cancelled")["params"]["requestId"], cancelled["id"]);

    sim.call(5, None);
    let current = sim.one(SERVER, is_call);
    for (call, text) in [(&timed_out, "late"), (&cancelled, "unwanted"), (&current, "right")] {
        sim.respond(SERVER, call, json!(text));
    }
    let answer = sim.one(RELAY, |_| true);
    assert_eq!((&answer["id"], &answer["result"]), (&json!(5), &json!("right")));

    sim.call(5, None);
    assert_eq!(sim.one(SERVER, is_call)["id"], 5);
}

#[test]
fn a_call_that_asks_for_a_task_is_refused_with_an_error() {
    let (mut sim, _) = Sim::working_with(Options::default(), "rules = [{ tool = '*', action = 'deny' }]");
    sim.request(RELAY, 5, "tools/call", json!({"name": "work", "task": {}}));
    assert_says(&sim.one(RELAY, |_| true)["error"], "Nothing was done");
}

#[test]
fn a_batch_is_taken_apart_in_the_one_revision_that_has_them() {
    let call = |id| json!({"id": id, "method": "tools/call", "params": {"name": "work"}});
    let mut sim = Sim::greeted(json!({"protocolVersion": "2025-03-26"}));
    sim.send(RELAY, json!([call(5), call(6)]));
    assert_eq!(sim.take(SERVER), [call(5), call(6)]);
    let answers = [json!({"id": 6, "result": {}}), json!({"id": 5, "result": {}})];
    sim.send(SERVER, json!([answers]));
    sim.send(SERVER, json!(answers));
    assert_eq!(sim.take(RELAY), answers);

    let mut sim = Sim::greeted(json!({"protocolVersion": "2025-06-18"}));
    sim.send(RELAY, json!([call(5)]));
    assert!(sim.take(SERVER).is_empty());
}

#[test]
fn a_stateless_server_is_probed_in_its_own_words() {
    let (mut sim, _) = Sim::working();
    sim.call_stateless(5, "c");
    sim.times_out_in(120, "c");
    let probe = sim.expect(SERVER, "server/discover");
    assert_eq!(probe["params"]["_meta"][STATELESS], "2026-07-28");
    sim.respond(SERVER, &probe, json!({}));
    sim.wait(10);
    assert_eq!(sim.methods(SERVER), ["tools/call", "notifications/cancelled"]);
    assert_eq!((sim.take(RELAY).len(), sim.stopped.len()), (1, 0));
}

#[test]
fn a_subscription_is_untimed_and_ends_once_by_cancellation_or_with_its_server() {
    let (mut sim, prompt) = Sim::working();
    sim.end_turn(&prompt, "end_turn");
    for id in [1, 2] {
        sim.request(RELAY, id, "subscriptions/listen", json!({}));
    }
    assert_eq!(sim.proxy.deadline(), None);
    sim.notify(SERVER, "notifications/cancelled", json!({"requestId": 1}));
    sim.expect(RELAY, "notifications/cancelled");
    sim.crash(SERVER);
    assert_eq!(sim.one(RELAY, |frame| frame["error"].is_object())["id"], 2);
}

#[test]
fn a_person_is_asked_once_about_a_call_of_several_rounds() {
    let (mut sim, _) = Sim::working_with(Options::default(), "rules = [{ tool = '*', action = 'ask' }]");
    sim.call_stateless(5, "c");
    let question = sim.expect(Peer::Host, "session/request_permission");
    sim.respond(Peer::Host, &question, json!({"outcome": {"outcome": "selected", "optionId": "allow"}}));
    for (retry, kind) in [(6, "input_required"), (7, "input_required"), (8, "complete")] {
        let call = sim.expect(SERVER, "tools/call");
        assert!(sim.take(Peer::Host).is_empty());
        sim.respond(SERVER, &call, json!({"resultType": kind}));
        sim.call_stateless(retry, "c");
    }
    sim.expect(Peer::Host, "session/request_permission");
}

#[test]
fn a_notice_is_for_the_bridge_and_other_log_messages_for_the_agent() {
    let (mut sim, _) = Sim::working();
    for logger in ["deskhand", "other"] {
        sim.notify(SERVER, "notifications/message", json!({"logger": logger, "data": "text"}));
    }
    assert_eq!(sim.one(RELAY, |_| true)["params"]["logger"], "other");
}

#[test]
fn a_slow_servers_stand_in_answers_pings() {
    let (mut sim, _) = Sim::working();
    sim.request(RELAY, 0, "initialize", json!({}));
    sim.wait(7);
    sim.request(RELAY, 1, "ping", json!({}));
    assert_eq!(sim.one(RELAY, |frame| frame["id"] == 1)["result"], json!({}));
}

#[test]
fn a_call_waits_untimed_for_a_service_and_fails_as_not_made_when_that_is_given_up() {
    let (mut sim, _) = Sim::working_with(Options::default(), "[timeouts]\nmcp = 5");
    sim.crash(SERVER);
    (sim.servers_are_slow, sim.started) = (true, Vec::new());
    sim.call(5, Some("c"));
    sim.wait(15);
    assert!(sim.take(RELAY).is_empty());
    sim.proxy.handle_gone(sim.now, SERVER, Exit::because("cannot be reached"));
    sim.perform();
    assert_says(&sim.one(RELAY, |_| true), r"cannot be reached.\nThis call was not made.");
    assert_eq!(sim.started, [SERVER], "only the next call tries again");
    sim.call(6, Some("c"));
    assert_eq!(sim.started, [SERVER; 2]);
}
