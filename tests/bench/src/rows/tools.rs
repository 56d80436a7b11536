//! Every desktop tool, at the usual size and at ten times that, and two apps that nothing was tuned for.

use desktop_tests::{Operator, ref_of, step};
use rig::{App, Desktop, ORDER_PAGE, Window};
use serde_json::{Value, json};

use crate::Bench;
use crate::sample::{settle, timed};
use crate::table::{Line, Target, attempt};

pub(super) fn all(bench: &Bench) {
    for rows in [2000, 20_000] {
        table(bench, rows);
    }
    editor(&Scene::launch(bench, "mousepad", App::Mousepad, "File"));
    calculator(bench);
    controls(bench);
}

pub(super) fn untuned(bench: &Bench) {
    editor(&Scene::launch(bench, "featherpad", App::Featherpad, "File"));

    let scene = Scene::launch(bench, "gtk4-factory", App::Gtk4Factory, "checkbutton");
    scene.repeat("refresh_traversal", json!({}), "togglebutton");
    scene.repeat("find_elements", json!({"query": "radiobutton"}), "\"radiobutton\" checked");
    let check_box = ref_of(&scene.tree, "[CheckBox] \"checkbutton\" x:");
    scene.repeat("click_and_traverse", json!({"ref": check_box}), "checked");
}

fn table(bench: &Bench, rows: usize) {
    let page = ORDER_PAGE.replace("ROWS = 2000", &format!("ROWS = {rows}"));
    let scene = Scene::start(bench, format!("Chromium, {rows} rows"), |it| it.browse(&page), "Pick 1");
    scene.repeat("refresh_traversal", json!({}), "Pick 10");
    scene.repeat("read_text", json!({}), "Item 10");
    scene.repeat("wait_for", json!({"text": "Bump"}), "found");
    scene.time("set_value_and_traverse", "", |run| {
        (json!({"element": "Name", "value": format!("Zoë {run}")}), format!("Zoë {run}"))
    });
    scene.time("click_and_traverse", "on screen", |run| (json!({"element": "Bump"}), format!("Count {run}")));
    let far = |run: usize| format!("Pick {}", rows - run * 100 % 1000);
    scene.time("find_elements", "", |run| (json!({"query": far(run)}), far(run)));
    scene.time("click_and_traverse", "off screen", |run| (json!({"element": far(run)}), "Pick".to_owned()));
    scene.repeat("scroll_and_traverse", json!({"x": 400, "y": 500, "deltaY": -10}), "changed: ");
    scene.repeat("capture_screenshot", json!({}), "screen point");
}

fn editor(scene: &Scene) {
    scene.repeat("refresh_traversal", json!({}), "[TextArea]");
    scene.repeat("menu_and_traverse", json!({"path": ["Edit"]}), "Undo");
    let area = ref_of(&scene.tree, "[TextArea]");
    for chars in [500, 5000] {
        let text: String = "The quick brown fox. ".chars().cycle().take(chars).collect();
        scene.time("type_and_traverse", &format!("{chars} characters"), |_| {
            scene.operator.ok("set_value_and_traverse", json!({"ref": area, "value": ""}));
            (json!({"ref": area, "text": text}), "changed: ".to_owned())
        });
        scene.time("read_text", &format!("{chars} characters"), |_| {
            (json!({"ref": area}), text.trim_end().to_owned())
        });
    }
    scene.time("choose_file_and_traverse", "", |run| {
        scene.operator.ok("menu_and_traverse", json!({"path": ["File", "Save As"]}));
        let name = format!("saved-{run}.txt");
        (json!({"path": scene.desktop.work().join(&name)}), name)
    });
}

fn calculator(bench: &Bench) {
    let scene = Scene::launch(bench, "galculator", App::Galculator, "sqrt");
    let key = |label: &str| json!({"ref": ref_of(&scene.tree, &format!("] \"{label}\" x:"))});
    scene.repeat("list_apps", json!({}), "galculator");
    scene.repeat("check_permissions", json!({}), "available");
    scene.repeat("open_application_and_traverse", json!({"identifier": "galculator"}), "sqrt");
    scene.time("clipboard", "", |run| {
        scene.operator.ok("clipboard", json!({"text": format!("copy {run}")}));
        (json!({}), format!("copy {run}"))
    });
    scene.time("hover_and_traverse", "with no effect", |run| {
        (key(["File", "Help"][run % 2]), "unchanged: ".to_owned())
    });
    scene.time("window_and_traverse", "", |run| {
        (json!({"action": "move", "x": 100 + run, "y": 100}), format!("x:{}", 100 + run))
    });

    let clear = || scene.operator.ok("click_and_traverse", key("AC"));
    for (tool, digit, arguments) in
        [("press_ax_and_traverse", "7", key("7")), ("press_key_and_traverse", "8", json!({"keyName": "8"}))]
    {
        scene.time(tool, "", |_| {
            clear();
            (arguments.clone(), format!("-> \"{digit}\""))
        });
    }
    for steps in [4, 40] {
        let keys: Vec<_> = ["1", "+"]
            .map(|label| step("click_and_traverse", key(label)))
            .into_iter()
            .cycle()
            .take(steps)
            .collect();
        scene.time("batch", &format!("{steps} clicks"), |_| {
            clear();
            (json!({"steps": keys}), format!("-> \"{}\"", steps / 2))
        });
    }
}

fn controls(bench: &Bench) {
    let scene = Scene::launch(bench, "gtk3-factory", App::Gtk3Factory, "checkbutton");
    let cells = ["Andrea", "Otto"];
    scene.time("set_selected_and_traverse", "", |run| {
        (json!({"element": cells[run % 2]}), "selected".to_owned())
    });
    let slider = ref_of(&scene.tree, "[Slider]");
    scene.time("drag_and_traverse", "", |run| {
        let x = [100, 1200][run % 2];
        (json!({"from": {"ref": slider}, "to": {"x": x, "y": 200}}), "changed: ".to_owned())
    });
}

/// One app, and a connection that has seen its tree.
struct Scene<'a> {
    bench: &'a Bench,
    name: String,
    operator: Operator,
    tree: String,
    desktop: Desktop,
}

impl<'a> Scene<'a> {
    fn launch(bench: &'a Bench, name: &str, app: App, shows: &str) -> Self {
        Self::start(bench, name.to_owned(), |desktop| desktop.launch(app), shows)
    }

    fn start(bench: &'a Bench, name: String, open: impl FnOnce(&Desktop) -> Window, shows: &str) -> Self {
        let desktop = Desktop::start();
        let (window, operator) = (open(&desktop), Operator::start(&desktop));
        let tree = operator.tree_with(window.pid, shows);
        settle(&desktop);
        Self { bench, name, operator, tree, desktop }
    }

    fn repeat(&self, tool: &str, arguments: Value, expected: &str) {
        self.time(tool, "", |_| (arguments.clone(), expected.to_owned()));
    }

    /// `prepare` is not timed. It gives the arguments of a run, and a text that the answer must hold.
    fn time(&self, tool: &str, detail: &str, mut prepare: impl FnMut(usize) -> (Value, String)) {
        let parts = [tool.trim_end_matches("_and_traverse"), detail];
        let case = format!("{}: {}", self.name, parts.join(" ").trim_end());
        attempt(&case, || {
            let time = self.bench.median(|run| {
                let (arguments, expected) = prepare(run);
                let (answer, time) = timed(|| self.operator.ok(tool, arguments));
                let is_outcome = expected.ends_with("changed: ");
                let is_right =
                    if is_outcome { answer.starts_with(&expected) } else { answer.contains(&expected) };
                assert!(is_right, "no {expected:.80?} in:\n{answer:.2000}");
                time
            });
            Line::new("Tool", &case, "ms", time).print(Target::None);
        });
    }
}
