//! The clipboard is the user's.

use desktop_tests::Operator;
use rig::{Agent, Desktop, McpClient, Tool, binary, process, wait_until};
use serde_json::json;

use crate::assert_has;

fn await_text(desktop: &Desktop, text: &str) {
    wait_until(&format!("{text} on the clipboard"), || desktop.paste() == text);
}

fn copy(desktop: &Desktop, text: &str) {
    desktop
        .spawn(desktop.command("xclip").args(["-selection", "clipboard"]).arg(desktop.write("copied", text)));
    await_text(desktop, text);
}

#[test]
#[ignore = "needs a desktop"]
fn the_clipboard_goes_back_unless_the_user_copied_or_it_is_kept() {
    let desktop = Desktop::start();
    let socket = desktop.scratch("run/desktop.sock");
    desktop.spawn(desktop.server().arg("serve").env("FAZM_BRIDGE_PIPE", &socket));
    let connect = || {
        wait_until("the socket", || socket.exists());
        Operator::over(McpClient::connect(&socket))
    };
    copy(&desktop, "the user's");
    let operator = connect();
    assert_has(&operator.ok("clipboard", json!({})), "\"the user's\"");
    operator.ok("clipboard", json!({"text": "first"}));
    operator.ok("clipboard", json!({"text": "sécond"}));
    await_text(&desktop, "sécond");
    let other = connect();
    other.ok("clipboard", json!({"text": "third"}));
    other.close();
    other.wait_for_eof();
    await_text(&desktop, "third");
    operator.close();
    await_text(&desktop, "the user's");

    for (arguments, survivor) in
        [(json!({"text": "ours"}), "newer"), (json!({"text": "kept", "keep": true}), "kept")]
    {
        let operator = connect();
        operator.ok("clipboard", arguments);
        if survivor == "newer" {
            copy(&desktop, survivor);
        }
        operator.close();
        operator.wait_for_eof();
        assert_has(&connect().ok("clipboard", json!({})), survivor);
    }
}

#[test]
#[ignore = "needs a desktop"]
fn the_clipboard_outlives_the_server_until_the_next_copy() {
    let desktop = Desktop::start();
    let heirs = || desktop.running("deskhand-clipboard".as_ref()).len();
    copy(&desktop, "the user's");

    binary::server();
    let turn = rig::script(&[Tool::mcp("macos-use", "macos-use_clipboard", json!({"text": "ours"})).into()]);
    process::output(desktop.bridge().args(["run", &turn, "--"]).args(Agent::claude().argv(&desktop)));
    wait_until("the server to end", || desktop.running(&binary::server()).is_empty());
    assert_eq!((desktop.paste().as_str(), heirs()), ("the user's", 1));

    process::output(desktop.server().args(["call", "clipboard", r#"{"text": "képt", "keep": true}"#]));
    assert_eq!(desktop.paste(), "képt");

    copy(&desktop, "newer");
    wait_until("the heir to end", || heirs() == 0);
}
