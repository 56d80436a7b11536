use desktop::backend::{Button, Modifiers, Point};
use desktop::keys::Chord;
use desktop::request::{AppName, Click, Deed, Request, Step, Target, Verb};
use serde_json::{Value, json};

use super::parameter::{Kind, Parameter};
use super::requests::Plan;
use super::table::{TOOLS, plan};
use super::{PREFIX, catalog};

fn planned(tool: &str, arguments: Value) -> Result<Plan, String> {
    plan(tool, serde_json::from_value(arguments).unwrap(), &[])
}

#[test]
fn the_tool_list_is_small_and_annotated() {
    let tools = catalog();
    assert!(serde_json::to_string(&tools).unwrap().len() < 24_000);
    for tool in tools {
        assert!(tool.name.starts_with(PREFIX));
        assert!(tool.annotations.unwrap().read_only_hint.is_some());
    }
}

#[test]
fn a_call_written_for_the_original_server_means_the_same() {
    let call = json!({
        "pid": "412", "x": 10.0, "y": "20", "width": 30, "height": 41, "element": null, "role": "",
        "doubleClick": true, "rightClick": true, "text": "hi", "pressKey": "Enter",
        "pressKeyModifiers": ["Command", "shift"], "showDiff": true, "delayAfterAction": 0.2,
    });
    let click = Click { button: Button::Left, count: 2, modifiers: Modifiers::empty() };
    let deeds = vec![
        Deed { verb: Verb::Click(click), target: Some(Target::At(Point { x: 25, y: 40 })) },
        Deed { verb: Verb::Type("hi".into()), target: None },
        Deed { verb: Verb::Key(Chord::parse("cmd+shift+return").unwrap()), target: None },
    ];
    let step = Step { app: Some(AppName::Pid(412)), request: Request::Act(deeds), expect: None };
    assert_eq!(planned("macos-use_click_and_traverse", call), Ok(Plan::Step(step)));
}

fn good(parameter: &Parameter) -> Value {
    match parameter.kind {
        Kind::Name if parameter.name == "ref" => json!("e1"),
        Kind::Name | Kind::Text => json!("a"),
        Kind::Boolean => json!(true),
        Kind::Number { .. } | Kind::Integer { .. } => json!(1),
        Kind::Names => json!([]),
        Kind::OneOf(choices) => json!(choices[0]),
        Kind::Object(_) | Kind::AnyObject => json!({"ref": "e1"}),
        Kind::Steps(_) => json!([{"tool": "list_apps"}]),
    }
}

fn bad(parameter: &Parameter) -> Vec<Value> {
    let mut values = vec![json!([[1]]), json!("x".repeat(100_001))];
    values.extend(match parameter.kind {
        Kind::Number { .. } | Kind::Integer { .. } => {
            vec![
                json!(1e300),
                json!(-1e12),
                json!("NaN"),
                json!("inf"),
                json!("1e999"),
                json!("ten"),
                json!(true),
            ]
        }
        Kind::Boolean => vec![json!("true"), json!(1)],
        Kind::Names | Kind::Steps(_) => vec![json!("cmd"), json!([1]), json!(vec![good(parameter); 101])],
        Kind::Text => vec![json!({})],
        Kind::Name | Kind::OneOf(_) | Kind::Object(_) | Kind::AnyObject => vec![json!(-1)],
    });
    values
}

#[test]
fn every_bad_or_missing_argument_gets_a_short_error_that_names_it() {
    for tool in TOOLS.iter().filter(|tool| tool.name != "check_permissions") {
        let needed = tool.parameters().filter(|p| p.required || ["ref", "deltaY"].contains(&p.name));
        let base: Value = needed.map(|parameter| (parameter.name, good(parameter))).collect();
        assert!(planned(tool.name, base.clone()).is_ok(), "{} {base}", tool.name);
        for parameter in tool.parameters() {
            for value in bad(parameter).into_iter().chain(parameter.required.then_some(Value::Null)) {
                let mut arguments = base.clone();
                arguments[parameter.name] = value;
                let problem = planned(tool.name, arguments).unwrap_err();
                assert!(
                    problem.contains(&format!("`{}`", parameter.name)) && problem.len() < 300,
                    "{problem}"
                );
            }
        }
    }
}

#[test]
fn mistakes_say_what_to_write() {
    for (tool, arguments, problem) in [
        ("type", json!({"text": "a", "elment": "To"}), "there is no parameter \"elment\"; this takes text,"),
        ("click", json!({"x": 1}), "`y` is required with `x`"),
        ("click", json!({"ref": "Send"}), "`ref` must be a ref such as e12, not \"Send\""),
        (
            "press_key",
            json!({"keyName": "a", "modifierFlags": ["hyper"]}),
            "`modifierFlags`: \"hyper\" is not a",
        ),
        ("click", json!({"ref": "e1", "pressKey": "retrun"}), "`pressKey`: \"retrun\" is not a key"),
        ("drag", json!({"from": {"ref": "e1"}, "to": {}}), "in `to`, a target is required"),
        ("window", json!({"action": "move"}), "this action needs `x` and `y`"),
        (
            "batch",
            json!({"steps": [{"tool": "list_apps"}, {"tool": "tap"}]}),
            "in step 2 of `steps`, there is no tool",
        ),
    ] {
        let said = planned(tool, arguments).unwrap_err();
        assert!(said.starts_with(problem), "{said}");
    }
}

#[test]
fn a_batch_hands_its_app_to_the_first_step_that_needs_one() {
    let steps = json!([{"tool": "list_apps"}, {"tool": "mcp__macos-use__macos-use_refresh_traversal"}]);
    let Ok(Plan::Batch(steps)) = planned("batch", json!({"app": "Mail", "steps": steps})) else { panic!() };
    assert_eq!([&steps[0].app, &steps[1].app], [&None, &Some(AppName::Name("Mail".into()))]);
}
