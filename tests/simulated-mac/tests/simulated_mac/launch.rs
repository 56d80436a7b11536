//! An app that was started but cannot be shown is neither a refusal nor a success.

use std::time::Duration;

use serde_json::json;
use simulated_mac::{Cue, Happening, Mac};

use crate::assert_has;

const OPEN: &str = "macos-use_open_application_and_traverse";

#[test]
fn the_outcome_is_unknown_if_an_app_never_answers_after_its_launch() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.open("TextEdit");
    mac.apply(Happening::Freeze("TextEdit".into()));
    mac.at(Cue::Launched, [Happening::Freeze("Calculator".into())]);
    // Both take as long as the engine's patience, so they share the wait.
    let new = agent.client.begin(OPEN, json!({"identifier": "Calculator"}));
    rig::wait_until("the launch", || mac.report().running.contains(&"Calculator".into()));
    let document = mac.home.write("work/list.txt", "eggs");
    let running = agent.client.begin(OPEN, json!({"identifier": "TextEdit", "document": document}));

    for (call, app) in [(new, "Calculator"), (running, "TextEdit")] {
        let result = agent.client.finish(&call).error();
        assert!(
            result.starts_with(&format!("unknown: started {app}, but the app is not answering")),
            "{result}"
        );
    }
    let launches = agent.finish().commands.iter().filter(|command| command[0].ends_with("open")).count();
    assert_eq!(launches, 3, "none is repeated");
}

#[test]
fn the_outcome_is_unknown_if_an_app_shows_a_window_and_dies() {
    let mac = Mac::new().polling_every(Duration::from_secs(3600));
    let agent = mac.connect();
    agent.ok("check_permissions", json!({}));
    mac.at(Cue::Launched, [Happening::Freeze("Calculator".into())]);
    // Its window has been seen by the second unanswered look at the latest.
    mac.apply(Happening::After(3, Cue::Silence, vec![Happening::Quit("Calculator".into())]));
    let result = agent.client.tool(OPEN, json!({"identifier": "Calculator"})).error();
    assert_has(&result, &["unknown: started Calculator, but it quit"]);
    agent.finish();
}

#[test]
fn the_outcome_is_unknown_if_an_app_never_appears() {
    let mac = Mac::new();
    let agent = mac.connect();
    agent.ok("check_permissions", json!({}));
    mac.at(Cue::Launched, [Happening::Quit("Calculator".into())]);
    let result = agent.client.tool(OPEN, json!({"identifier": "Calculator"})).error();
    assert_has(&result, &["unknown: started Calculator, but it has not appeared in 30 s"]);
    agent.finish();
}
