//! What reading costs the app, in AX messages.

use std::time::Duration;

use serde_json::json;
use simulated_mac::{Agent, Happening, Mac, Report};

/// The report for one snapshot, and its messages for each element read.
fn snapshot(mac: &Mac, agent: &Agent, app: &str) -> (Report, f64) {
    mac.apply(Happening::ResetCounts);
    agent.ok("refresh_traversal", json!({"app": app}));
    let mut report = mac.report();
    // These are sent once for each app, whatever is then read.
    report.messages.remove("AXObserverAddNotification");
    let ratio = report.messages.values().sum::<usize>() as f64 / report.elements_read as f64;
    println!("{app}: {ratio:.2} for each of {} elements, {:?}", report.elements_read, report.messages);
    (report, ratio)
}

#[test]
fn a_snapshot_costs_at_most_1_3_messages_an_element_after_the_first() {
    let mac = Mac::new().polling_every(Duration::from_secs(3600));
    let agent = mac.connect();
    // The first check of the grant sends messages of its own.
    agent.ok("check_permissions", json!({}));
    for app in ["Calculator", "Switchboard", "Ledger", "TextEdit", "Chat"] {
        mac.apply(Happening::Open(app.into()));
        let (_, first) = snapshot(&mac, &agent, app);
        let (_, later) = snapshot(&mac, &agent, app);
        // An element that may hold a password is asked what it is before it is asked for its value.
        // Electron's first snapshot also polls for its tree, for as long as that takes to come.
        assert!(first <= 1.55 || app == "Chat", "{app} at first sight: {first}");
        assert!(later <= 1.3, "{app}: {later}");
    }
    agent.finish();
}

#[test]
fn a_big_table_costs_what_its_visible_rows_cost() {
    let mac = Mac::new();
    let agent = mac.connect();
    mac.apply(Happening::Open("Ledger".into()));
    let (report, _) = snapshot(&mac, &agent, "Ledger");
    assert_eq!(report.longest_array, 20, "the app was made to build rows that are off screen");
    assert!(report.elements_read <= 20 * 5 + 10, "{}", report.elements_read);

    mac.apply(Happening::Open("Chat".into()));
    let (report, _) = snapshot(&mac, &agent, "Chat");
    assert!(
        report.elements_read <= 100,
        "{} of a web table's 1,200 elements were read",
        report.elements_read
    );
    agent.finish();
}

#[test]
fn a_click_and_its_diff_on_500_elements_cost_at_most_1500_messages() {
    let messages = simulated_mac::messages_for_a_click();
    println!("{messages} messages");
    assert!(messages <= 1500, "{messages}");
}
