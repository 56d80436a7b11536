//! Playing a script.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::requests::Requests;
use super::session::Session;
use super::{Agent, Step, script};
use crate::process::{Signal, signal};
use crate::rpc::{self, Answer, emit, emit_bytes};
use crate::wait::POLL;

const MESSAGE: &str = "agent_message_chunk";

pub(super) struct Turn {
    pub(super) agent: Agent,
    requests: Arc<Requests>,
    pub(super) session: Arc<Session>,
    pub(super) last_output: Mutex<String>,
    earlier_cancels: u64,
    ignores_cancel: AtomicBool,
}

/// The prompt's answer, when the turn ends before its script does.
pub(super) struct Ended(Answer);

impl Turn {
    pub(super) fn new(agent: Agent, requests: Arc<Requests>, session: Arc<Session>) -> Self {
        Self {
            earlier_cancels: session.cancels(),
            ignores_cancel: false.into(),
            last_output: Mutex::default(),
            agent,
            requests,
            session,
        }
    }

    pub(super) fn run(&self, prompt: String) -> Answer {
        let _floor = self.session.floor.lock();
        let steps = self.session.remember(|memory| {
            memory.prompts.push(prompt.clone());
            script::find(&prompt).or_else(|| memory.queued_scripts.pop_front())
        });
        let steps = steps.or_else(|| self.agent.default_script.clone());
        let steps = steps.unwrap_or_else(|| vec![Step::Say(format!("heard: {prompt}"))]);
        self.play(&steps, None).err().unwrap_or_else(|| stop("end_turn")).0
    }

    /// `parent` is the call on whose behalf the steps run.
    pub(super) fn play(&self, steps: &[Step], parent: Option<&str>) -> Result<(), Ended> {
        steps.iter().try_for_each(|step| self.check_cancel().and_then(|()| self.step(step, parent)))
    }

    fn step(&self, step: &Step, parent: Option<&str>) -> Result<(), Ended> {
        match step {
            Step::Say(text) => self.say(text),
            Step::Quote { from, to } => self.say(between(&self.last_output.lock(), from, to)),
            Step::Update(update) => emit(&self.session.update(update.clone())),
            Step::Tool(tool) => self.call(tool, parent)?,
            Step::Parallel(steps) => thread::scope(|scope| {
                let threads: Vec<_> =
                    steps.iter().map(|it| scope.spawn(move || self.step(it, parent))).collect();
                threads.into_iter().try_for_each(|thread| thread.join().expect("a step does not panic"))
            })?,
            Step::Request { method, params } => self.say(&self.request(method, params.clone())?.to_string()),
            Step::Report => self.say(&self.report().to_string()),
            Step::Sleep(length) => self.sleep(*length)?,
            Step::Hang => self.sleep(Duration::MAX)?,
            Step::IgnoreCancel => self.ignores_cancel.store(true, Ordering::SeqCst),
            Step::Freeze => assert!(signal(process::id(), Signal::STOP)),
            Step::Crash(status) => process::exit(*status),
            Step::Flood { frames, chars } => self.flood(*frames, *chars)?,
            Step::Raw(bytes) => emit_bytes(bytes),
            Step::Stderr(line) => eprintln!("{line}"),
            Step::Spawn(stubborn) => self.say(&format!("{}\n", stubborn.start())),
            Step::Next(steps) => {
                self.session.remember(|memory| memory.queued_scripts.push_back(steps.clone()))
            }
            Step::Stop(reason) => return Err(stop(reason)),
            Step::Fail { code, message } => return Err(Ended(Err(rpc::error(*code, message)))),
        }
        Ok(())
    }

    fn say(&self, text: &str) {
        emit(&self.session.chunk(MESSAGE, text));
    }

    fn report(&self) -> Value {
        let memory = self.session.memory.lock();
        json!({
            "pid": process::id(),
            "cwd": env::current_dir().ok(),
            "env": env::vars().collect::<BTreeMap<_, _>>(),
            "mode": memory.mode,
            "model": memory.model,
            "prompts": memory.prompts,
            "params": self.session.params,
        })
    }

    /// Fills in a template, so that the agent is never what limits a stream.
    fn flood(&self, frames: u64, chars: usize) -> Result<(), Ended> {
        let template = self.session.chunk(MESSAGE, "@").to_string();
        let (before, after) = template.rsplit_once('@').expect("the placeholder");
        let zeros = "0".repeat(chars);
        let mut batch = String::new();
        for index in 0..frames {
            let number = index.to_string();
            batch.extend([before, &zeros[number.len().min(chars)..], &number, after, "\n"]);
            if batch.len() >= 1 << 16 || index + 1 == frames {
                self.check_cancel()?;
                emit_bytes(batch.as_bytes());
                batch.clear();
            }
        }
        Ok(())
    }

    /// Gives the host's whole response. A cancel withdraws the request.
    pub(super) fn request(&self, method: &str, params: Value) -> Result<Value, Ended> {
        let (id, response) = self.requests.send(method, params);
        self.wait(|slice| response.recv_timeout(slice).ok())
            .inspect_err(|_| emit(&rpc::notification("$/cancel_request", json!({"requestId": id}))))
    }

    fn sleep(&self, length: Duration) -> Result<(), Ended> {
        let start = Instant::now();
        self.wait(|slice| {
            thread::sleep(slice);
            (start.elapsed() >= length).then_some(())
        })
    }

    /// Repeats `attempt`, which may block for the time that it is given, until it succeeds or is cancelled.
    pub(super) fn wait<T>(&self, mut attempt: impl FnMut(Duration) -> Option<T>) -> Result<T, Ended> {
        loop {
            if let Some(found) = attempt(POLL) {
                return Ok(found);
            }
            self.check_cancel()?;
        }
    }

    fn check_cancel(&self) -> Result<(), Ended> {
        let is_cancelled =
            self.session.cancels() > self.earlier_cancels && !self.ignores_cancel.load(Ordering::SeqCst);
        if is_cancelled || self.session.is_closed() { Err(stop("cancelled")) } else { Ok(()) }
    }
}

fn stop(reason: &str) -> Ended {
    Ended(Ok(json!({"stopReason": reason})))
}

fn between<'a>(text: &'a str, from: &str, to: &str) -> &'a str {
    let Some((_, rest)) = text.split_once(from) else { return "(not there)" };
    rest.split_once(to).filter(|_| !to.is_empty()).map_or(rest, |(part, _)| part)
}
