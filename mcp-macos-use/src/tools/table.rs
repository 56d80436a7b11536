//! Every tool: what a model is told about it, and which request it makes.

use desktop::quote;
use desktop::request::{Request, Step, Verb};
use home::config::Rule;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value};

use super::PREFIX;
use super::arguments::Arguments;
use super::parameter::Kind::{AnyObject, Boolean, Integer, Name, Names, Number, Object, OneOf, Steps, Text};
use super::parameter::{Kind, Parameter, object_schema, optional, required};
use super::requests::{self, Plan, on_target};
use super::rules::{Subject, evaded, names_file};

pub(super) struct Definition {
    pub name: &'static str,
    effect: Effect,
    about: &'static str,
    groups: &'static [&'static [Parameter]],
    makes: Makes,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    /// Changes what is shown, and nothing that is stored.
    Navigates,
    Acts,
}

enum Makes {
    Request(fn(&Arguments) -> Result<Request, String>),
    Batch,
    /// Answered before the gates, and so not by the engine.
    Nothing,
}

const COORDINATE: Kind = Number { min: -1e6, max: 1e6 };
const LENGTH: Kind = Number { min: 0.0, max: 1e6 };
const WINDOW_LENGTH: Kind = Number { min: 1.0, max: 20_000.0 };
const LINES: Kind = Integer { min: -1000, max: 1000 };

const APP: &[Parameter] = &[
    optional("app", Name, "Name or bundle id. Default: the ref's app, else the last one used"),
    optional("pid", Integer { min: 1, max: i32::MAX }, "In place of app"),
];
const TARGET: &[Parameter] = &[
    optional("ref", Name, "The target's ref, such as e12"),
    optional("element", Name, "Or its text or label; it may be off screen"),
    optional("role", Name, "Narrows element, such as Button"),
    optional("x", COORDINATE, "Or a screen point"),
    optional("y", COORDINATE, ""),
];
const BOX: &[Parameter] = &[
    optional("width", LENGTH, "With height: aim at the centre of the box at x, y"),
    optional("height", LENGTH, ""),
];
const THEN_KEY: &[Parameter] = &[
    optional("pressKey", Name, "A key to press afterwards, such as return"),
    optional("pressKeyModifiers", Names, "Modifiers for pressKey"),
];
const MODIFIERS: Parameter = optional("modifierFlags", Names, "Held meanwhile: cmd, shift, alt, ctrl");
const STEP: &[Parameter] = &[
    required("tool", Name, "Another tool's name, such as click_and_traverse"),
    optional("arguments", AnyObject, "That tool's arguments"),
    optional("expect", Name, "Text that must be on screen afterwards"),
];

pub(super) const TOOLS: &[Definition] = &[
    Definition {
        name: "open_application_and_traverse",
        effect: Effect::Navigates,
        about: "Open an installed app, or bring it forward if it is running, and return the tree of what it shows.",
        groups: &[&[
            required("identifier", Name, "The app's name, bundle id or bundle path"),
            optional("document", Name, "An absolute path or a URL for it to open"),
        ]],
        makes: Makes::Request(requests::open),
    },
    Definition {
        name: "refresh_traversal",
        effect: Effect::Reads,
        about: "Return the tree of what an app shows now: its focused window and dialogs. Actions already return their changes.",
        groups: &[APP, &[optional("window", Name, "The ref of another window to read")]],
        makes: Makes::Request(requests::refresh),
    },
    Definition {
        name: "click_and_traverse",
        effect: Effect::Acts,
        about: "Click a target (ref, element, or x and y), optionally type text and press a key after it, and return what changed.",
        groups: &[
            TARGET,
            &[
                optional("doubleClick", Boolean, ""),
                optional("rightClick", Boolean, "Opens the context menu"),
                MODIFIERS,
            ],
            &[optional("text", Text, "Text to type after the click")],
            THEN_KEY,
            BOX,
            APP,
        ],
        makes: Makes::Request(requests::click),
    },
    Definition {
        name: "type_and_traverse",
        effect: Effect::Acts,
        about: "Type any Unicode text at the caret, or after the text of a target that lacks the focus, and read it back. \
                A newline is a line break and never submits; use pressKey for that. To replace text, use set_value_and_traverse.",
        groups: &[&[required("text", Text, "")], THEN_KEY, TARGET, APP],
        makes: Makes::Request(requests::type_text),
    },
    Definition {
        name: "press_key_and_traverse",
        effect: Effect::Acts,
        about: "Press one key or shortcut in an app, after focusing the target if one is given, and return what changed.",
        groups: &[
            &[
                required(
                    "keyName",
                    Name,
                    "Such as return, tab, escape, backspace, down, pagedown, f5, a, or cmd+shift+s",
                ),
                MODIFIERS,
            ],
            TARGET,
            APP,
        ],
        makes: Makes::Request(requests::press_key),
    },
    Definition {
        name: "scroll_and_traverse",
        effect: Effect::Navigates,
        about: "Turn the wheel over a target, by default the window's main scrolling part, and return what came into view. \
                Other tools scroll to their targets by themselves.",
        groups: &[
            &[
                optional("deltaY", LINES, "Lines; positive is down"),
                optional("deltaX", LINES, "Positive is right"),
            ],
            TARGET,
            APP,
        ],
        makes: Makes::Request(requests::scroll),
    },
    Definition {
        name: "set_value_and_traverse",
        effect: Effect::Acts,
        about: "Set a text field, spreadsheet cell, check box, slider or pop-up list, replacing what it held, and read it back.",
        groups: &[
            &[required("value", Text, "The text or formula, true or false, a number, or the option's text")],
            TARGET,
            BOX,
            APP,
        ],
        makes: Makes::Request(|arguments| {
            on_target(arguments, Verb::SetValue(arguments.text("value").unwrap_or_default()))
        }),
    },
    Definition {
        name: "press_ax_and_traverse",
        effect: Effect::Acts,
        about: "Run a control's own press action, never using the pointer. Try it where a click is refused or does nothing.",
        groups: &[TARGET, BOX, APP],
        makes: Makes::Request(|arguments| on_target(arguments, Verb::Press)),
    },
    Definition {
        name: "set_selected_and_traverse",
        effect: Effect::Navigates,
        about: "Select or unselect a row of a table, outline or list.",
        groups: &[&[optional("selected", Boolean, "Default: true")], TARGET, BOX, APP],
        makes: Makes::Request(|arguments| {
            on_target(arguments, Verb::Select(arguments.flag("selected").unwrap_or(true)))
        }),
    },
    Definition {
        name: "list_apps",
        effect: Effect::Reads,
        about: "List the running apps with their pids and windows, and the displays.",
        groups: &[],
        makes: Makes::Request(|_| Ok(Request::ListApps)),
    },
    Definition {
        name: "find_elements",
        effect: Effect::Reads,
        about: "Search a whole app, off-screen parts included, and return matching elements with refs. A match in a table comes with its row.",
        groups: &[
            &[
                required("query", Name, "Part of a name or value, in any case"),
                optional("role", Name, "Such as Button"),
            ],
            APP,
        ],
        makes: Makes::Request(requests::find),
    },
    Definition {
        name: "read_text",
        effect: Effect::Reads,
        about: "Read all the text of a document, page or element, on screen or not, a page at a time. Trees cut long text.",
        groups: &[
            &[
                optional("ref", Name, "Default: the front window's main content"),
                optional("offset", Integer { min: 0, max: i32::MAX }, "The character to start at"),
            ],
            APP,
        ],
        makes: Makes::Request(requests::read_text),
    },
    Definition {
        name: "menu_and_traverse",
        effect: Effect::Acts,
        about: "Choose an item of the app's menu bar, and return what changed. A path to a menu lists it, and [] lists the menus.",
        groups: &[&[required("path", Names, "Such as [\"File\", \"Save As\"]")], APP],
        makes: Makes::Request(|arguments| {
            Ok(Request::Menu { path: arguments.names("path").map(str::to_owned).collect() })
        }),
    },
    Definition {
        name: "choose_file_and_traverse",
        effect: Effect::Acts,
        about: "Complete the open or save dialog that the app is showing: enter a path and confirm it.",
        groups: &[&[required("path", Name, "The file's absolute path")], APP],
        makes: Makes::Request(requests::choose_file),
    },
    Definition {
        name: "window_and_traverse",
        effect: Effect::Acts,
        about: "Focus (which also restores), move, resize, minimize or close a window.",
        groups: &[
            &[
                required("action", OneOf(&["focus", "move", "resize", "minimize", "close"]), ""),
                optional("ref", Name, "Default: the app's front window"),
                optional("x", COORDINATE, "For move, with y: the new top left corner"),
                optional("y", COORDINATE, ""),
                optional("width", WINDOW_LENGTH, "For resize, with height"),
                optional("height", WINDOW_LENGTH, ""),
            ],
            APP,
        ],
        makes: Makes::Request(requests::window),
    },
    Definition {
        name: "hover_and_traverse",
        effect: Effect::Navigates,
        about: "Rest the pointer on a target, and return what that reveals, such as a tooltip or a menu.",
        groups: &[TARGET, APP],
        makes: Makes::Request(|arguments| on_target(arguments, Verb::Hover)),
    },
    Definition {
        name: "drag_and_traverse",
        effect: Effect::Acts,
        about: "Drag from one target to another with the left button, and return what changed.",
        groups: &[&[required("from", Object(TARGET), ""), required("to", Object(TARGET), "")], APP],
        makes: Makes::Request(|arguments| {
            let end = |name| {
                Arguments::check(TARGET.iter(), arguments.object(name))
                    .map_err(|problem| format!("in `{name}`, {problem}"))
            };
            requests::drag(&end("from")?, &end("to")?)
        }),
    },
    Definition {
        name: "clipboard",
        effect: Effect::Acts,
        about: "Return the clipboard's text, or set it if text is given. What it held is put back when this connection ends.",
        groups: &[&[
            optional("text", Text, ""),
            optional("keep", Boolean, "Leave the new text there for the user"),
        ]],
        makes: Makes::Request(requests::clipboard),
    },
    Definition {
        name: "wait_for",
        effect: Effect::Reads,
        about: "Wait until text appears on screen in an app, or goes away, and return what changed.",
        groups: &[
            &[
                required("text", Name, "Part of a name or value, in any case"),
                optional("gone", Boolean, "Wait for it to go away"),
                optional("timeoutSeconds", Number { min: 0.0, max: 100.0 }, "Default: 10; at most 100"),
            ],
            APP,
        ],
        makes: Makes::Request(requests::wait_for),
    },
    Definition {
        name: "batch",
        effect: Effect::Acts,
        about: "Run several of these tools in one call, stopping at the first failure, with one diff at the end. \
                Target by element what an earlier step will bring up.",
        groups: &[&[required("steps", Steps(STEP), "")], APP],
        makes: Makes::Batch,
    },
    Definition {
        name: "capture_screenshot",
        effect: Effect::Reads,
        about: "Return a picture of the app's window, of one element, or of a display. Use it where the tree is empty or looks matter.",
        groups: &[
            &[
                optional("ref", Name, "A window or element"),
                optional("display", Integer { min: 1, max: 64 }, "A whole display; 1 is the main one"),
            ],
            APP,
        ],
        makes: Makes::Request(requests::screenshot),
    },
    Definition {
        name: "check_permissions",
        effect: Effect::Reads,
        about: "Report whether desktop control is available, and if not, what the user must do. Works when the other tools do not.",
        groups: &[],
        makes: Makes::Nothing,
    },
];

impl Definition {
    pub(super) fn parameters(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.groups.iter().copied().flatten()
    }

    pub(super) fn describe(&self) -> Tool {
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Acts)
            .open_world(!matches!(self.makes, Makes::Nothing));
        Tool::new(format!("{PREFIX}{}", self.name), self.about, object_schema(self.parameters()))
            .annotate(annotations)
    }
}

fn definition(name: &str) -> Result<&'static Definition, String> {
    // In a batch, a model may use the name that its own host gave the tool, or leave off the suffix.
    let short = name.rsplit(PREFIX).next().unwrap_or(name);
    let is_it =
        |tool: &&Definition| tool.name == short || tool.name.strip_suffix("_and_traverse") == Some(short);
    TOOLS.iter().find(is_it).ok_or_else(|| {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        format!("there is no tool {}; the tools are {}", quote(name, 60), names.join(", "))
    })
}

pub(super) fn plan(name: &str, given: Map<String, Value>, rules: &[Rule]) -> Result<Plan, String> {
    let tool = definition(name)?;
    let arguments = Arguments::check(tool.parameters(), given)?;
    match tool.makes {
        Makes::Request(make) => Ok(Plan::Step(requests::step(&arguments, make(&arguments)?))),
        Makes::Nothing => Err(format!("{} must be called on its own", tool.name)),
        Makes::Batch => batch(&arguments, rules).map(Plan::Batch),
    }
}

/// Every step is checked before any runs.
fn batch(arguments: &Arguments, rules: &[Rule]) -> Result<Vec<Step>, String> {
    let in_step =
        |number: usize, problem: String| format!("in step {number} of `steps`, {problem}; no step ran");
    let numbered = (1..).zip(arguments.list("steps").filter_map(Value::as_object));
    let (subjects, mut steps): (Vec<_>, Vec<_>) = numbered
        .map(|(number, given)| batch_step(given.clone()).map_err(|problem| in_step(number, problem)))
        .collect::<Result<_, _>>()?;
    let whole = Subject { tool: "batch", names_file: subjects.iter().any(|step| step.names_file) };
    for (number, step) in (1..).zip(subjects) {
        if let Some(rule) = evaded(rules, step, whole) {
            let problem = format!(
                "{} falls under rule {rule} in config.toml, so it must be called on its own",
                step.tool
            );
            return Err(in_step(number, problem));
        }
    }
    if steps.iter().filter(|step| matches!(step.request, Request::Screenshot { .. })).count() > 1 {
        return Err("`steps` may hold one screenshot at most; no step ran".into());
    }
    // Later steps stay with the app of the one before.
    let app = requests::step(arguments, Request::ListApps).app;
    if let Some(first) =
        steps.iter_mut().find(|step| step.request.needs_app() || matches!(step.request, Request::Open { .. }))
    {
        first.app = first.app.take().or(app);
    }
    Ok(steps)
}

fn batch_step(given: Map<String, Value>) -> Result<(Subject<'static>, Step), String> {
    let step = Arguments::check(STEP.iter(), given)?;
    let tool = definition(&step.needed_text("tool")?)?.name;
    match plan(tool, step.object("arguments"), &[])? {
        Plan::Step(planned) => Ok((
            Subject { tool, names_file: names_file(&planned.request) },
            Step { expect: step.text("expect"), ..planned },
        )),
        Plan::Batch(_) => Err("a batch cannot hold another".into()),
    }
}
