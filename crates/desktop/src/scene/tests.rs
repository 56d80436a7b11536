//! The walk, the view and the diff, on trees made by hand and at random.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::*;
use crate::backend::{Abilities, Action, AppAccess, Entry, Error, Node, Rect, Scope};
use crate::page::{MAX_RESULT, Page, keep_within_limit};
use crate::refs::Refs;

/// An app whose elements are numbered, with window 0 at the root.
#[derive(Clone, Debug, Default)]
struct Paper {
    nodes: HashMap<u32, Node>,
    silent: Vec<u32>,
}

impl Paper {
    fn new() -> Self {
        let frame = Some(Rect::new(0, 0, 400, 300));
        let window = Node { role: "Window".into(), name: "Main".into(), frame, ..Node::default() };
        Self { nodes: HashMap::from([(0, window)]), silent: Vec::new() }
    }

    fn add(
        &mut self,
        parent: u32,
        id: u32,
        role: &'static str,
        name: &str,
        [x, y, w, h]: [i32; 4],
    ) -> &mut Node {
        self.node(parent).children.push(Handle::new(id));
        let frame = Some(Rect::new(x, y, w, h));
        self.nodes.entry(id).or_insert(Node {
            role: role.into(),
            name: name.into(),
            frame,
            ..Node::default()
        })
    }

    fn node(&mut self, id: u32) -> &mut Node {
        self.nodes.get_mut(&id).unwrap()
    }

    fn scene(&self) -> Scene {
        let (mut access, deadline) = (self.clone(), Instant::now() + Duration::from_secs(60));
        let roots = access.roots(deadline).unwrap();
        let walk = Walk::new(&mut access, Reach::OnScreen, deadline, &|node| node.role == "Terminal");
        Scene::read(walk, roots, &Interest::default(), Vec::new()).unwrap()
    }
}

impl AppAccess for Paper {
    fn roots(&mut self, _: Instant) -> backend::Result<Roots> {
        Ok(Roots { surfaces: vec![Handle::new(0u32)], ..Roots::default() })
    }

    fn read(&mut self, handles: &[Handle], _: Scope, _: Instant) -> Vec<backend::Result<Node>> {
        let read = |id: &u32| match self.silent.contains(id) {
            true => Err(Error::NoAnswer),
            false => self.nodes.get(id).cloned().ok_or(Error::Gone),
        };
        handles.iter().map(|handle| read(handle.get().unwrap())).collect()
    }

    fn index(&mut self, _: Instant) -> backend::Result<Option<Vec<Entry>>> {
        Ok(None)
    }

    fn parent(&mut self, _: &Handle, _: Instant) -> backend::Result<Option<Handle>> {
        Err(Error::Unsupported)
    }

    fn element_at(&mut self, _: &Handle, _: Point, _: Instant) -> backend::Result<Option<Handle>> {
        Ok(None)
    }

    fn abilities(&mut self, _: &Handle, _: Instant) -> backend::Result<Abilities> {
        Ok(Abilities::empty())
    }

    fn perform(&mut self, _: &Handle, _: &Action, _: Instant) -> backend::Result<()> {
        Err(Error::Unsupported)
    }
}

fn written(refs: &mut Refs, lines: impl FnOnce(&mut Page)) -> String {
    let mut text = String::new();
    lines(&mut Page { text: &mut text, refs, pid: 1 });
    text
}

fn tree_text(paper: &Paper) -> String {
    written(&mut Refs::default(), |page| page.tree("App", &paper.scene()))
}

fn diff_text(old: &Paper, new: &Paper) -> String {
    let (mut refs, old, new) = (Refs::default(), old.scene(), new.scene());
    written(&mut refs, |page| page.tree("App", &old));
    written(&mut refs, |page| {
        page.diff(&old, &new);
        page.shortfalls(&new);
    })
}

fn form() -> Paper {
    let mut app = Paper::new();
    app.add(0, 1, "Group", "", [0, 0, 400, 100]);
    app.add(1, 2, "StaticText", "Subject", [0, 0, 60, 20]);
    let subject = app.add(1, 3, "TextField", "", [70, 0, 100, 20]);
    (subject.value, subject.states) = (Some("Lunch".into()), States::EDITABLE | States::FOCUSED);
    let secret = app.add(1, 4, "TextField", "", [70, 40, 100, 20]);
    (secret.value, secret.states) = (Some("hunter2".into()), States::EDITABLE | States::SECURE);
    secret.label = Some(Handle::new(5u32));
    app.add(1, 5, "StaticText", "Key", [0, 40, 60, 20]);
    app.add(1, 6, "CheckBox", "Sign", [200, 70, 60, 20]);
    app.add(1, 7, "Button", "", [300, 70, 60, 20]);
    app.add(7, 8, "StaticText", "Send", [300, 70, 60, 20]);
    app.add(0, 9, "Table", "Recent", [0, 100, 400, 40]).omitted = 1980;
    for (row, y) in [(10, 100), (20, 120), (30, 140)] {
        app.add(9, row, "Row", "", [0, y, 400, 20]);
        app.add(row, row + 1, "Cell", &format!("Item {row}"), [0, y, 200, 20]);
        app.add(row, row + 2, "Cell", "Drop", [200, y, 200, 20]);
        app.add(row + 2, row + 3, "Button", "Drop", [200, y, 200, 20]);
    }
    app
}

#[test]
fn a_tree_is_clipped_folded_and_labelled() {
    let expected = r#"App
e1 [Window] "Main"
  e2 [StaticText] "Subject" x:30 y:10
  e3 [TextField] "Subject" value:"Lunch" focused x:120 y:10
  e4 [TextField] "Key" password x:120 y:50
  e5 [CheckBox] "Sign" x:230 y:80
  e6 [Button] "Send" x:330 y:80
  e7 [Table] "Recent"
    e8 [Row] "Item 10"
      e9 [Button] "Drop" x:300 y:110
    e10 [Row] "Item 20"
      e11 [Button] "Drop" x:300 y:130
    (1981 more rows off screen)"#;
    assert_eq!(tree_text(&form()), expected);
}

#[test]
fn a_diff_names_values_states_additions_and_the_tops_of_removals() {
    let mut after = form();
    after.node(3).value = Some(String::new());
    after.node(6).states = States::CHECKED;
    after.nodes.remove(&20);
    after.add(0, 40, "Sheet", "Sent\ne1 [Button]", [100, 100, 200, 100]);
    after.add(40, 41, "Button", "OK", [100, 100, 20, 20]);
    let expected = r#"~ e3 [TextField] "Subject" value:"Lunch" -> ""
~ e5 [CheckBox] "Sign" now checked
+ e12 [Sheet] "Sent\ne1 [Button]"
+   e13 [Button] "OK" x:110 y:110
- e10 [Row] "Item 20""#;
    assert_eq!(diff_text(&form(), &after), expected);
}

#[test]
fn sorting_is_a_change_and_focus_alone_is_not() {
    let (mut sorted, mut tabbed) = (form(), form());
    sorted.node(9).children.reverse();
    assert_eq!(diff_text(&form(), &sorted), r#"~ e7 [Table] "Recent" reordered: e10 e8"#);
    assert_eq!(sorted.scene().weight_since(&form().scene()), Weight::Content);
    tabbed.node(3).states.remove(States::FOCUSED);
    tabbed.node(7).states.insert(States::FOCUSED);
    assert_eq!(tabbed.scene().weight_since(&form().scene()), Weight::Focus);
}

#[test]
fn an_element_made_anew_is_the_same_only_while_its_surroundings_are() {
    let list = |first: u32, who: &str| {
        let mut app = Paper::new();
        app.add(0, 1, "StaticText", who, [0, 0, 40, 10]);
        app.add(0, first, "Button", "Delete", [50, 0, 40, 10]);
        app
    };
    assert_eq!(diff_text(&list(2, "Ann"), &list(3, "Ann")), "");
    assert!(diff_text(&list(2, "Ann"), &list(3, "Bob")).ends_with("- e3 [Button] \"Delete\""));
}

#[test]
fn a_read_cut_anywhere_shows_no_change_and_says_that_it_is_cut() {
    let mut app = form();
    app.node(0).states = States::ACTIVE;
    for &silent in app.nodes.keys().filter(|&&id| id < 31) {
        let hung = Paper { silent: vec![silent], ..app.clone() };
        assert_eq!(
            diff_text(&app, &hung),
            "(partial: the app is not answering; try again shortly)",
            "{silent}"
        );
        assert_eq!(hung.scene().weight_since(&app.scene()), Weight::Incidental, "{silent}");
        assert_eq!(app.scene().weight_since(&hung.scene()), Weight::Incidental, "{silent}");
    }
}

#[test]
fn the_focus_may_be_in_a_terminal_pane_unless_it_is_seen_elsewhere() {
    let mut app = form();
    app.add(0, 50, "Terminal", "", [0, 200, 400, 100]);
    app.add(50, 51, "TextArea", "", [0, 200, 10, 10]);
    assert!(!app.scene().focus_may_be_protected());
    app.node(3).states.remove(States::FOCUSED);
    app.node(51).states.insert(States::FOCUSED);
    assert!(app.scene().focus_may_be_protected());
}

#[test]
fn a_field_that_is_only_called_a_password_shows_nothing() {
    let mut app = Paper::new();
    app.add(0, 1, "TextField", "New Password", [100, 0, 100, 20]);
    app.add(1, 2, "StaticText", "hunter2", [100, 0, 100, 20]);
    app.add(0, 3, "TextField", "", [100, 50, 100, 20]).hint = "Passcode".into();
    app.add(0, 4, "StaticText", "Mot de passe :", [0, 100, 90, 20]);
    app.add(0, 5, "TextField", "", [100, 100, 100, 20]);
    app.add(0, 6, "TextField", "", [300, 200, 100, 20]).label = Some(Handle::new(4u32));
    app.add(0, 7, "TextField", "User", [100, 250, 100, 20]).value = Some("ada".into());
    for field in [1, 3, 5, 6] {
        app.node(field).value = Some("hunter2".into());
    }
    let text = tree_text(&app);
    assert!(!format!("{:?}", app.scene()).contains("hunter2"), "{text}");
    assert!(text.matches(" password x:").count() == 4 && text.contains("value:\"ada\""), "{text}");
}

#[test]
fn a_field_goes_by_its_label_rather_than_its_box() {
    let mut app = Paper::new();
    app.add(0, 1, "Group", "Editor", [0, 0, 400, 100]);
    app.add(1, 2, "StaticText", "Tab width:", [0, 20, 80, 20]);
    app.add(1, 3, "Incrementor", "Editor", [90, 20, 50, 20]);
    app.add(1, 4, "StaticText", "Password:", [0, 60, 80, 20]);
    app.add(1, 5, "TextField", "Editor", [90, 60, 50, 20]).value = Some("hunter2".into());
    assert!(tree_text(&app).contains("\"Password:\" password x:"), "{}", tree_text(&app));
    assert!(tree_text(&app).contains("[Incrementor] \"Tab width:\""), "{}", tree_text(&app));
}

#[test]
fn a_toggle_below_the_fold_does_not_take_the_label_of_the_one_above() {
    let mut app = Paper::new();
    app.add(0, 1, "WebArea", "Page", [0, 0, 400, 100]);
    app.add(1, 2, "RadioButton", "Yes", [0, 82, 16, 16]);
    app.add(1, 3, "StaticText", "Yes", [20, 82, 40, 16]);
    app.add(1, 4, "RadioButton", "Yes", [0, 102, 16, 16]);
    assert_eq!(tree_text(&app).matches("[RadioButton]").count(), 1);
}

#[test]
fn nothing_is_under_a_point_in_a_minimised_window() {
    let mut app = Paper::new();
    app.node(0).states = States::MINIMIZED;
    assert_eq!(app.scene().under(Point { x: 5, y: 5 }), [0; 0]);
}

#[test]
fn cycles_end_and_a_terminal_pane_shows_nothing() {
    let mut app = Paper::new();
    app.add(0, 1, "Group", "", [0, 0, 400, 100]).children = vec![Handle::new(0u32), Handle::new(1u32)];
    app.add(1, 2, "Terminal", "ssh prod", [0, 0, 400, 100]).value = Some("$ cat secret".into());
    app.add(2, 3, "StaticText", "secret", [0, 0, 40, 10]);
    assert_eq!(tree_text(&app), "App\ne1 [Window] \"Main\"\n  e2 [Terminal] (protected)");
}

#[test]
fn a_result_that_would_be_too_long_is_cut_and_says_so() {
    // The last line that fits may be far longer than the room that is kept for notes.
    for length in (100..=600).step_by(50) {
        let (mut app, long) = (Paper::new(), "\u{e0041}".repeat(length));
        for id in 1..100 {
            app.add(0, id, "StaticText", &format!("a{long}"), [0, 0, 10, 10]).value = Some(long.clone());
        }
        for mut text in [tree_text(&app), diff_text(&Paper::new(), &app)] {
            keep_within_limit(&mut text);
            assert!(text.len() <= MAX_RESULT, "{}", text.len());
            assert!(text.ends_with("find_elements and read_text reach what is missing)"));
            assert!(text.lines().all(|line| line.matches('"').count() % 2 == 0));
        }
    }
}

/// Ids are drawn from a small range, so that two apps share many and arrange them differently.
fn any_app() -> impl Strategy<Value = Paper> {
    let roles = &["Group", "Button", "StaticText", "TextField", "Row", "Cell", "Table", "CheckBox"][..];
    let place = (any::<prop::sample::Index>(), prop_oneof![9 => -50..350, 1 => any::<i32>()]);
    let element = (1..24u32, prop::sample::select(roles), "[ab]?", 0..512u32, place);
    prop::collection::vec(element, 0..24).prop_map(|elements| {
        let (mut app, mut ids) = (Paper::new(), vec![0]);
        for (id, role, name, states, (parent, y)) in elements {
            app.add(*parent.get(&ids), id, role, &name, [y / 2, y, 40, 20]).states =
                States::from_bits_truncate(states);
            ids.push(id);
        }
        app
    })
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn applying_the_diff_to_the_old_tree_gives_the_new_one(old in any_app(), new in any_app()) {
        let (old, new) = (old.scene().view, new.scene().view);
        let mut items: HashMap<_, _> = old.items.iter().map(|item| (&item.handle, item)).collect();
        for change in diff(&old, &new) {
            match change {
                Change::Added(item) => prop_assert_eq!(items.insert(&item.handle, item), None),
                Change::Updated { old, new } => prop_assert_eq!(items.insert(&new.handle, new), Some(old)),
                Change::Replaced { old, new } => {
                    prop_assert_eq!(items.remove(&old.handle), Some(old));
                    prop_assert_eq!(items.insert(&new.handle, new), None);
                }
                Change::Removed(item) => prop_assert_eq!(items.remove(&item.handle), Some(item)),
            }
        }
        let (mut rebuilt, mut pending) = (Vec::new(), vec![Handle::new(0u32)]);
        while let Some(item) = pending.pop().and_then(|handle| items.remove(&handle)) {
            pending.extend(item.children.iter().rev().cloned());
            rebuilt.push(item.clone());
        }
        prop_assert_eq!(&rebuilt, &new.items);
        prop_assert!(items.is_empty());
    }

    #[test]
    fn the_same_screen_gives_no_diff(app in any_app()) {
        prop_assert_eq!(diff_text(&app, &app), "");
    }
}
