use std::collections::HashSet;
use std::time::Instant;

use desktop::backend::{
    Action, AppAccess, Backend, Button, Error, Handle, Hints, Input, Key, Modifiers, Node, Pid, Rect,
    RunningApp, Scope, States,
};
use rig::{PATIENCE, wait_for, wait_until};

pub fn deadline() -> Instant {
    Instant::now() + PATIENCE
}

/// An app under test.
pub struct Subject {
    pub app: RunningApp,
    pub access: Box<dyn AppAccess>,
    pub hints: Hints,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub handle: Handle,
    pub parent: Option<Handle>,
    pub node: Node,
}

impl Subject {
    pub const ON_SCREEN: Scope = Scope::Visible(Rect::EVERYWHERE);

    /// Waits for the app's tree.
    pub fn connect(backend: &dyn Backend, pid: Pid) -> Self {
        let app = wait_for("the app", || backend.app(pid).expect("apps are listed"));
        let hints = Hints::default();
        let mut access = backend.connect(&app, hints.clone(), deadline()).expect("the app connects");
        wait_until("a window", || access.roots(deadline()).is_ok_and(|roots| !roots.surfaces.is_empty()));
        Self { app, access, hints }
    }

    /// Level by level, as the engine reads.
    pub fn walk(&mut self, scope: Scope) -> Vec<Found> {
        let roots = self.access.roots(deadline()).expect("the app lists its roots");
        let menu_bar = roots.menu_bar.filter(|_| scope == Scope::Everything);
        let mut level: Vec<_> = roots.surfaces.into_iter().chain(menu_bar).map(|root| (root, None)).collect();
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        while !level.is_empty() {
            level.retain(|(handle, _)| seen.insert(handle.clone()));
            let handles: Vec<_> = level.iter().map(|(handle, _)| handle.clone()).collect();
            let nodes = self.access.read(&handles, scope, deadline());
            assert_eq!(nodes.len(), handles.len(), "one result for each handle");
            for ((handle, parent), node) in std::mem::take(&mut level).into_iter().zip(nodes) {
                if node == Err(Error::Gone) {
                    continue;
                }
                let node = node.expect("an element can be read");
                if scope == Scope::Everything || !node.states.contains(States::HIDDEN) {
                    level.extend(node.children.iter().map(|child| (child.clone(), Some(handle.clone()))));
                    found.push(Found { handle, parent, node });
                }
            }
        }
        found
    }

    /// Waits for an element that fits.
    #[track_caller]
    pub fn find(&mut self, scope: Scope, what: &str, fits: impl Fn(&Node) -> bool) -> Found {
        wait_for(what, || self.walk(scope).into_iter().find(|found| fits(&found.node)))
    }

    /// Waits for an element on screen with this role, whose name starts with `name`.
    #[track_caller]
    pub fn named(&mut self, role: &str, name: &str) -> Found {
        let fits = |node: &Node| node.role == role && node.name.starts_with(name);
        self.find(Self::ON_SCREEN, &format!("{role} {name:?}"), fits)
    }

    /// Waits until an element on screen shows exactly this text.
    #[track_caller]
    pub fn showing(&mut self, text: &str) -> Found {
        let shows = |node: &Node| {
            node.value.as_deref() == Some(text) || node.role == "StaticText" && node.name == text
        };
        self.find(Self::ON_SCREEN, &format!("the text {text:.80}"), shows)
    }

    pub fn editor(&mut self) -> Found {
        self.find(Self::ON_SCREEN, "a text area", |node| {
            node.role == "TextArea" && node.states.contains(States::EDITABLE)
        })
    }

    #[track_caller]
    pub fn read(&mut self, found: &Found) -> Node {
        let mut nodes = self.access.read(std::slice::from_ref(&found.handle), Scope::Everything, deadline());
        nodes.remove(0).expect("the element can be read")
    }

    #[track_caller]
    pub fn perform(&mut self, found: &Found, action: Action) {
        assert_eq!(self.access.perform(&found.handle, &action, deadline()), Ok(()), "{action:?}");
    }

    /// Asks again as the engine does: an app that was offered the focus a moment before may take it late.
    pub fn bring_forward(&self, backend: &dyn Backend) {
        wait_until("the app to come forward", || {
            let is_front = backend.front_app() == Ok(Some(self.app.pid));
            if !is_front {
                backend.activate(self.app.pid).expect("the app can be activated");
            }
            is_front
        });
    }

    pub fn click(&self, backend: &dyn Backend, found: &Found) {
        let center = found.node.frame.expect("the element has a frame").center();
        assert_eq!(backend.owner_at(center), Ok(Some(self.app.pid)));
        let button = |down| Input::Button { button: Button::Left, down, count: 1 };
        backend.input().send(&[Input::Move(center), button(true), button(false)]).expect("the click is sent");
        backend.input().finish(deadline());
    }
}

pub fn type_text(backend: &dyn Backend, mut text: &str) {
    while !text.is_empty() {
        let typed = backend.input().type_some(text, deadline()).expect("the text is typed");
        assert!(typed > 0, "each step types something");
        text = &text[typed..];
    }
    backend.input().finish(deadline());
}

pub fn strike(backend: &dyn Backend, held: Modifiers, key: Key) {
    let stroke = backend.input().keystroke(key, held).expect("the layout has the key");
    let modifiers =
        |down| (held | stroke.modifiers).iter().map(move |modifier| Input::Modifier { modifier, down });
    let key = [true, false].map(|down| Input::Key { code: stroke.code, down });
    let events: Vec<_> = modifiers(true).chain(key).chain(modifiers(false)).collect();
    backend.input().send(&events).expect("the keys are sent");
    backend.input().finish(deadline());
}
