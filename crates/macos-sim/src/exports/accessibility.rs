//! `AXUIElement`.

use std::thread;
use std::time::Duration;

use super::type_id;
use crate::happening::Cue;
use crate::heap::{self, Object, Ref, with};
use crate::mac::{App, DELIVERED, Mac, mac};
use crate::trust::Trust;
use crate::value::{Pid, ROOT, Token, Value};

pub(super) const ILLEGAL_ARGUMENT: i32 = -25201;
const INVALID_ELEMENT: i32 = -25202;
const CANNOT_COMPLETE: i32 = -25204;
const ATTRIBUTE_UNSUPPORTED: i32 = -25205;
const ACTION_UNSUPPORTED: i32 = -25206;
const NOT_IMPLEMENTED: i32 = -25208;
const API_DISABLED: i32 = -25211;
const NO_VALUE: i32 = -25212;

const SYSTEM_TIMEOUT: Duration = Duration::from_secs(6);

/// Why a message got no good answer.
pub(super) enum Failure {
    Code(i32),
    /// The caller waits for its whole timeout, and then gets `cannotComplete`.
    Silence,
}

type Reply<T = ()> = Result<T, Failure>;

/// One round trip to the app that serves `element`.
pub(super) fn message(function: &str, element: Ref, serve: impl FnOnce(&mut Mac, Token) -> Reply) -> i32 {
    let mut mac = mac();
    *mac.seen.messages.entry(function.into()).or_default() += 1;
    let addressed = with!(mac.heap, element, Object::Element { token, timeout } => Some((*token, *timeout)));
    let Some((token, timeout)) = addressed else { return ILLEGAL_ARGUMENT };
    let timeout = timeout.or(mac.default_timeout).unwrap_or(SYSTEM_TIMEOUT);
    let reply = mac.reach(token).and_then(|()| serve(&mut mac, token));
    mac.cue(if matches!(reply, Err(Failure::Silence)) { Cue::Silence } else { Cue::Answered });
    if mac.app(token.app).is_some_and(|app| app.notifies_first) {
        DELIVERED.wait_while(&mut mac, |mac| !mac.run_loop.notifications.is_empty());
    }
    drop(mac);
    match reply {
        Ok(()) => 0,
        Err(Failure::Code(code)) => code,
        Err(Failure::Silence) => {
            thread::sleep(timeout);
            CANNOT_COMPLETE
        }
    }
}

impl Mac {
    fn reach(&mut self, token: Token) -> Reply {
        match self.trust {
            Trust::Denied | Trust::StaleYes => return Err(Failure::Code(API_DISABLED)),
            Trust::StaleCache | Trust::Stuck => return Err(Failure::Code(CANNOT_COMPLETE)),
            _ if token == Token::SYSTEM_WIDE => return Ok(()),
            _ => {}
        }
        match self.server(token)? {
            app if app.launching => Err(Failure::Code(CANNOT_COMPLETE)),
            app if app.frozen => Err(Failure::Silence),
            app if app.lacks_accessibility => Err(Failure::Code(NOT_IMPLEMENTED)),
            app if !app.ui.exists(token.view) => Err(Failure::Code(INVALID_ELEMENT)),
            _ => Ok(()),
        }
    }

    /// An app that has quit cannot be told from one that is not ready.
    fn server(&mut self, token: Token) -> Reply<&mut App> {
        self.app(token.app).ok_or(Failure::Code(CANNOT_COMPLETE))
    }

    /// The system-wide element asks the app concerned, and so waits for one that is frozen.
    fn pass_on(&mut self, token: Option<Token>) -> Reply<Value> {
        let token = token.ok_or(Failure::Code(NO_VALUE))?;
        self.reach(token).map(|()| Value::Element(token))
    }

    fn attribute(&mut self, token: Token, name: &str) -> Reply<Value> {
        if token == Token::SYSTEM_WIDE {
            return self
                .pass_on(self.front().filter(|_| name == "AXFocusedApplication").map(Token::application));
        }
        self.elements_read.insert(token);
        if self.locked && token.view == ROOT && matches!(name, "AXChildren" | "AXWindows") {
            return Ok(Value::List(vec![Value::Element(token)]));
        }
        if self.locked && name == "AXFocusedWindow" {
            return Ok(Value::Element(token));
        }
        let ui = &self.server(token)?.ui;
        let value = ui.attribute(token.view, name).ok_or(absence(name))?;
        if name == "AXValue" && ui[token.view].is_secure() {
            self.heap.fault::<()>("a secure field's value was asked for");
        }
        if let Value::List(items) = &value {
            self.seen.longest_array = self.seen.longest_array.max(items.len());
        }
        Ok(value)
    }
}

/// An attribute that names another element is supported even while there is none.
fn absence(name: &str) -> Failure {
    let is_link = matches!(name, "AXParent" | "AXFocusedWindow" | "AXMenuBar" | "AXExtrasMenuBar");
    Failure::Code(if is_link { NO_VALUE } else { ATTRIBUTE_UNSUPPORTED })
}

fn has_type_for(name: &str, value: &Value) -> bool {
    match name {
        "AXPosition" => matches!(value, Value::Point(_)),
        "AXSize" => matches!(value, Value::Size(_)),
        "AXSelectedTextRange" => matches!(value, Value::Range(_)),
        "AXSelectedText" => matches!(value, Value::Text(_)),
        "AXValue" => matches!(value, Value::Text(_) | Value::Number(_)),
        _ => matches!(value, Value::Flag(_)),
    }
}

#[unsafe(no_mangle)]
static kAXTrustedCheckOptionPrompt: Ref = heap::PROMPT_KEY;

#[unsafe(no_mangle)]
extern "C" fn AXIsProcessTrusted() -> bool {
    mac().trust.is_claimed()
}

#[unsafe(no_mangle)]
extern "C" fn AXIsProcessTrustedWithOptions(options: Ref) -> bool {
    let mut mac = mac();
    if mac.heap.value(options) == Value::dictionary([("AXTrustedCheckOptionPrompt", true.into())]) {
        mac.seen.prompts.push("Accessibility".into());
    }
    mac.trust.is_claimed()
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementGetTypeID() -> usize {
    type_id::ELEMENT
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCreateApplication(pid: Pid) -> Ref {
    mac().heap.create(Value::Element(Token::application(pid)))
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCreateSystemWide() -> Ref {
    mac().heap.create(Value::Element(Token::SYSTEM_WIDE))
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementGetPid(element: Ref, out: &mut Pid) -> i32 {
    let heap = &mut mac().heap;
    *out = with!(heap, element, Object::Element { token, .. } => token.app);
    0
}

#[unsafe(no_mangle)]
extern "C" fn _AXUIElementGetActualPid(element: Ref, out: &mut Pid) -> i32 {
    let heap = &mut mac().heap;
    *out = with!(heap, element, Object::Element { token, .. } => token.owner);
    0
}

/// It binds this one object, and not even an equal one, unless it is the system-wide element.
#[unsafe(no_mangle)]
extern "C" fn AXUIElementSetMessagingTimeout(element: Ref, seconds: f32) -> i32 {
    let mac = &mut *mac();
    if seconds < 0.0 {
        return ILLEGAL_ARGUMENT;
    }
    let new = (seconds > 0.0).then(|| Duration::from_secs_f32(seconds));
    with!(mac.heap, element, Object::Element { token, timeout } => {
        *(if *token == Token::SYSTEM_WIDE { &mut mac.default_timeout } else { timeout }) = new;
    });
    0
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCopyAttributeValue(element: Ref, name: Ref, out: &mut Ref) -> i32 {
    message("AXUIElementCopyAttributeValue", element, |mac, token| {
        let name = mac.heap.text(name);
        mac.attribute(token, &name).map(|value| *out = mac.heap.create(value))
    })
}

/// A slot that fails holds either of two errors or `CFNull`; they take turns.
#[unsafe(no_mangle)]
extern "C" fn AXUIElementCopyMultipleAttributeValues(
    element: Ref,
    names: Ref,
    options: u32,
    out: &mut Ref,
) -> i32 {
    message("AXUIElementCopyMultipleAttributeValues", element, |mac, token| {
        let (Value::List(names), 0) = (mac.heap.value(names), options) else {
            return Err(Failure::Code(ILLEGAL_ARGUMENT));
        };
        let failures =
            [Value::Error(NO_VALUE), Value::Null, Value::Error(ATTRIBUTE_UNSUPPORTED)].into_iter().cycle();
        let slots = names
            .iter()
            .zip(failures)
            .map(|(name, failure)| mac.attribute(token, &name.text()).unwrap_or(failure));
        let slots = Value::List(slots.collect());
        *out = mac.heap.create(slots);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementGetAttributeValueCount(element: Ref, name: Ref, out: &mut isize) -> i32 {
    message("AXUIElementGetAttributeValueCount", element, |mac, token| {
        let name = mac.heap.text(name);
        let ui = &mac.server(token)?.ui;
        let failure =
            || ui.attribute(token.view, &name).map_or(absence(&name), |_| Failure::Code(ILLEGAL_ARGUMENT));
        *out = ui.count(token.view, &name).ok_or_else(failure)? as isize;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCopyAttributeValues(
    element: Ref,
    name: Ref,
    start: isize,
    most: isize,
    out: &mut Ref,
) -> i32 {
    message("AXUIElementCopyAttributeValues", element, |mac, token| {
        let name = mac.heap.text(name);
        match mac.attribute(token, &name)? {
            Value::List(items) if (start as usize) < items.len() => {
                *out = mac.heap.create(Value::List(
                    items.into_iter().skip(start as usize).take(most as usize).collect(),
                ));
                Ok(())
            }
            _ => Err(Failure::Code(ILLEGAL_ARGUMENT)),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCopyActionNames(element: Ref, out: &mut Ref) -> i32 {
    message("AXUIElementCopyActionNames", element, |mac, token| {
        let names = mac.server(token)?.ui.actions(token.view).into_iter().map(Value::from).collect();
        *out = mac.heap.create(Value::List(names));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementIsAttributeSettable(element: Ref, name: Ref, out: &mut u8) -> i32 {
    message("AXUIElementIsAttributeSettable", element, |mac, token| {
        let name = mac.heap.text(name);
        let ui = &mac.server(token)?.ui;
        let is_settable = ui.is_settable(token.view, &name);
        if !is_settable && ui.attribute(token.view, &name).is_none() {
            return Err(absence(&name));
        }
        *out = is_settable.into();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementSetAttributeValue(element: Ref, name: Ref, value: Ref) -> i32 {
    message("AXUIElementSetAttributeValue", element, |mac, token| {
        let (name, value) = (mac.heap.text(name), mac.heap.value(value));
        let ui = &mut mac.server(token)?.ui;
        if !ui.is_settable(token.view, &name) {
            return Err(Failure::Code(ATTRIBUTE_UNSUPPORTED));
        }
        if !has_type_for(&name, &value) {
            return Err(Failure::Code(ILLEGAL_ARGUMENT));
        }
        ui.set_attribute(token.view, &name, value);
        if name == "AXFrontmost" {
            mac.activate(token.app);
            mac.cue(Cue::Activated);
        }
        mac.settle();
        // AppKit makes this change, and denies it.
        if name == "AXEnhancedUserInterface" { Err(Failure::Code(NOT_IMPLEMENTED)) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementPerformAction(element: Ref, action: Ref) -> i32 {
    message("AXUIElementPerformAction", element, |mac, token| {
        let action = mac.heap.text(action);
        let app = mac.server(token)?;
        let is_in_menu_bar = app.ui.enclosing(token.view, "AXMenuBar").is_some();
        let reply = match (app.ui.perform(token.view, &action), app.press_error.take()) {
            (false, _) => Err(Failure::Code(ACTION_UNSUPPORTED)),
            (_, Some(CANNOT_COMPLETE)) => Err(Failure::Silence),
            (_, Some(code)) => Err(Failure::Code(code)),
            // The app does not reply until the menu that the action opened has closed.
            _ if app.ui.has_open_menu() && !is_in_menu_bar => Err(Failure::Silence),
            _ => Ok(()),
        };
        mac.settle();
        reply
    })
}

#[unsafe(no_mangle)]
extern "C" fn AXUIElementCopyElementAtPosition(element: Ref, x: f32, y: f32, out: &mut Ref) -> i32 {
    message("AXUIElementCopyElementAtPosition", element, |mac, token| {
        let within = (token != Token::SYSTEM_WIDE).then_some(token.app);
        let guess = within.and_then(|_| mac.guesses.pop());
        let found = mac.pass_on(guess.or_else(|| mac.hit_test([x.into(), y.into()], within)));
        within.inspect(|_| mac.cue(Cue::PageAsked));
        found.map(|found| *out = mac.heap.create(found))
    })
}
