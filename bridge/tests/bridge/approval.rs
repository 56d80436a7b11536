//! What is approved, asked and refused, with real files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use rig::{Agent, Home, McpServer, Permission, Tool};
use serde_json::json;

use crate::scene::{Scene, assert_has, configured, tiny};

#[derive(Debug, PartialEq)]
enum Fate {
    Approved,
    Asked,
    Refused,
}
use Fate::{Approved, Asked, Refused};

fn fate(scene: &Scene, tool: Tool) -> Fate {
    let turn = scene.play(&[tool.into()]);
    match (turn.permission_requests().len(), turn.calls()[0].endings.as_slice()) {
        (1, _) => Asked,
        (0, [ending]) if ending == "completed" => Approved,
        (0, [_]) => Refused,
        _ => panic!("{turn:?}"),
    }
}

fn on_file(tool: &str, path: impl AsRef<Path>) -> Tool {
    Tool::named(tool, json!({"file_path": path.as_ref()})).ask()
}

fn bash() -> Tool {
    Tool::named("Bash", json!({"command": "touch x"})).offering(&["allow_once", "reject_once"])
}

#[test]
fn approval_goes_by_kind_and_is_logged() {
    let scene = Scene::of(Home::new(), &Agent::default(), &[]);
    let chosen = |kinds: &[&str]| scene.use_tool(Tool::named("Look", json!({})).offering(kinds)).output;
    assert_eq!(chosen(&["reject_once", "allow_always", "allow_once"]), "allow-once");
    assert_eq!(chosen(&["reject_once", "allow_always"]), "allow-always");
    assert_eq!(chosen(&[]), "allow");
    assert_has(&scene.wait_for_stderr("Auto-approving permission for tool (id="), "Look");
    scene.audited(&json!({"event": "decision", "tool": "Look", "verdict": "allowed"}));
    scene.audited(&json!({"event": "call", "tool": "Look", "outcome": "completed"}));
}

#[test]
fn ways_to_run_code_go_to_the_host() {
    let scene = Scene::new();
    let look = || Tool::named("WebFetch", json!({}));
    assert_eq!(fate(&scene, look().ask()), Approved);
    for tool in [
        bash(),
        Tool::named("Monitor", json!({"command": "x"})).ask(),
        Tool::named("ExitPlanMode", json!({})).ask(),
        look().offering(&["reject_once"]),
        look().offering(&["reject_once", "allow_once", "allow_always"]),
        look().offering(&["allow_once", "reject_once"]),
    ] {
        assert_eq!(fate(&scene, tool.clone()), Asked, "{tool:?}");
    }
}

#[test]
fn only_ordinary_files_are_approved() {
    let scene = Scene::new();
    let (home, work) = (scene.home.path(), scene.home.work());
    scene.home.write(".ssh/config", "");
    symlink(home.join(".ssh"), work.join("keys")).unwrap();
    symlink(home.join(".profile"), work.join("dangling")).unwrap();
    symlink(scene.home.write("dotfiles/zshrc", ""), home.join(".zshrc")).unwrap();
    symlink("/etc", work.join("etc")).unwrap();

    for path in ["notes.txt", "new/deep/a.md", "../Documents/a.txt", "~/a.txt", "/tmp/a.txt"] {
        assert_eq!(fate(&scene, on_file("Write", path)), Approved, "{path}");
    }
    for path in [
        ".claude/settings.json",
        "src/../.git/hooks/pre-commit",
        "~/Library/LaunchAgents/a.plist",
        "~/LIBRARY/a",
        "~/.deskhand/config.toml",
        "~/.zshrc",
        "keys/authorized_keys",
        "dangling",
        "etc/../usr/bin/ls",
        "opencode.json",
        "/etc/hosts",
    ] {
        assert_eq!(fate(&scene, on_file("Write", path)), Asked, "{path}");
    }
    assert_eq!(fate(&scene, on_file("Read", "~/.ssh/config")), Asked);
    let with_path = |path| Tool::mcp("tiny", "echo", json!({"path": path})).ask();
    assert_eq!(fate(&scene, with_path("~/.zshrc")), Asked);
    assert_eq!(fate(&scene, with_path(".claude/settings.json")), Asked);
    assert_eq!(fate(&scene, with_path("../.zshrc")), Asked);
    assert_eq!(fate(&scene, with_path("src/a.rs")), Approved);
    assert_eq!(fate(&scene, Tool::mcp("tiny", "echo", json!({"paths": ["~/.zshrc", null]})).ask()), Asked);
    assert_eq!(fate(&scene, with_path("/api/v1/.well-known")), Approved);
}

#[test]
fn a_document_and_the_files_of_steps_are_judged_like_any_other() {
    let scene =
        Scene::of(configured("rules = [{ path = '~/Private', action = 'deny' }]"), &Agent::claude(), &[]);
    let home = scene.home.path().display().to_string();
    for (arguments, expected) in [
        (json!({"document": "~/Documents/a.txt"}), Approved),
        (json!({"document": "https://example.com/.well-known/a"}), Approved),
        (json!({"document": ".TH MANUAL 1"}), Approved),
        (json!({"path": ["File", ".profile"]}), Approved),
        (json!({"document": "~/.deskhand/config.toml"}), Asked),
        (json!({"document": format!("FILE://localhost{home}/%2Essh/id_rsa#top")}), Asked),
        (json!({"path": "~/.zshrc"}), Asked),
        (json!({"document": "~/Private/diary"}), Refused),
    ] {
        let as_step = json!({"steps": [7, {"tool": "a"}, {"tool": "b", "arguments": arguments}]});
        for input in [arguments, as_step] {
            assert_eq!(fate(&scene, Tool::mcp("tiny", "echo", input.clone()).ask()), expected, "{input}");
        }
    }
}

#[test]
fn deskhands_settings_are_its_own_wherever_a_link_puts_them() {
    let scene = Scene::new();
    for name in ["config.toml", "mcp-servers.json"] {
        let kept = scene.home.write(format!("dotfiles/{name}"), "\n");
        let link = scene.home.write(format!(".deskhand/{name}"), "");
        fs::remove_file(&link).unwrap();
        symlink(&kept, link).unwrap();
        assert_eq!(fate(&scene, on_file("Write", kept)), Asked, "{name}");
    }
}

#[test]
fn a_session_folder_may_be_hidden_but_may_not_be_the_root() {
    let mut scene = Scene::new();
    let hidden = scene.home.write(".config/project/a.txt", "");
    scene.session = scene.new_session(hidden.parent().unwrap(), &[]);
    assert_eq!(fate(&scene, on_file("Write", &hidden)), Approved);
    assert_eq!(fate(&scene, on_file("Write", ".env")), Asked);
    scene.session = scene.new_session(Path::new("/"), &[]);
    assert_eq!(fate(&scene, on_file("Write", "/usr/local/bin/ls")), Asked);
}

#[test]
fn the_flags_set_the_shell_and_the_option() {
    let with = |flags| Scene::of(Home::new(), &Agent::claude(), flags);
    assert_eq!(fate(&with(&["--shell", "allow"]), bash()), Approved);
    assert_eq!(fate(&with(&["--approve", "all", "--shell", "ask"]), bash()), Asked);

    let all = with(&["--approve", "all"]);
    assert_eq!(fate(&all, bash()), Approved);
    assert_eq!(all.use_tool(on_file("Write", ".claude/settings.json")).output, "allow-always");

    let off = Scene::of(configured("[[rules]]\naction = 'allow'"), &Agent::nameless(), &["--shell", "off"]);
    assert_eq!(fate(&off, bash()), Refused);
}

#[test]
fn the_first_rule_that_matches_decides() {
    let rules = r#"
        rules = [
            { tool = "bash", action = "allow" },
            { path = "~/Private/open", action = "allow" },
            { path = "~/Private", action = "deny" },
            { kind = "edit", path = "*.lock", action = "ask" },
            { kind = "edit", path = "src/**/generated/*.rs", action = "deny" },
            { kind = "edit", path = ".github", action = "allow" },
        ]"#;
    let scene = Scene::of(configured(rules), &Agent::claude(), &[]);
    symlink(scene.home.write("Private/diary", ""), scene.home.work().join("link")).unwrap();
    assert_eq!(fate(&scene, bash()), Approved);
    for (tool, path, expected) in [
        ("Read", "~/Private/open/a", Approved),
        ("Read", "~/Private/open/../diary", Refused),
        ("Read", "~/private/diary", Refused),
        ("Read", "link", Refused),
        ("Read", "~/Private eye", Approved),
        ("Read", "deep/Cargo.lock", Approved),
        ("Write", "deep/Cargo.lock", Asked),
        ("Write", "src/generated/a.rs", Refused),
        ("Write", "src/a/b/generated/a.rs", Refused),
        ("Write", "src/a.rs", Approved),
        ("Write", ".github/ci.yml", Approved),
    ] {
        assert_eq!(fate(&scene, on_file(tool, path)), expected, "{tool} {path}");
    }
}

#[test]
fn allowing_a_folder_does_not_allow_the_commands_that_name_it() {
    let in_folder = |rules| {
        let scene = Scene::of(configured(rules), &Agent::claude(), &[]);
        fate(&scene, bash().with("locations", json!([{"path": scene.home.work()}])))
    };
    assert_eq!(in_folder("rules = [{ path = '.', action = 'allow' }]"), Asked);
    assert_eq!(in_folder("rules = [{ kind = 'execute', path = '.', action = 'allow' }]"), Approved);
}

#[test]
fn rules_bind_gateway_calls_for_which_nobody_asked() {
    let scene = Scene::of(Home::new(), &Agent::nameless(), &[]);
    assert_eq!(fate(&scene, tiny("echo")), Approved);
    scene.home.configure(
        r#"rules = [{ tool = "mcp__tiny__cr*", action = "deny" }, { tool = "*echo", action = "ask" }]"#,
    );
    assert_has(&scene.use_tool(tiny("crash")).output, "rule 1 in config.toml");
    assert_eq!(fate(&scene, tiny("echo")), Asked);
    let calls = |scene: &Scene| {
        McpServer::heard("tiny", &scene.home).iter().filter(|it| it.frame["method"] == "tools/call").count()
    };
    assert_eq!(calls(&scene), 1);

    scene.answer_permissions(Permission::Allow);
    assert_eq!(scene.use_tool(tiny("echo")).output, "echo");
    // A broken file leaves the last good rules in force.
    scene.home.configure("rules = [");
    assert_eq!(fate(&scene, tiny("crash")), Refused);
}

#[test]
fn a_person_is_asked_once_about_a_call_that_both_gates_see() {
    let scene = Scene::of(configured("rules = [{ tool = 'mcp__*', action = 'ask' }]"), &Agent::claude(), &[]);
    scene.answer_permissions(Permission::Allow);
    let turn = scene.play(&[tiny("echo").ask().into()]);
    assert_eq!((turn.permission_requests().len(), turn.calls()[0].output.as_str()), (1, "echo"));
}

#[test]
fn a_misspelt_key_stops_the_bridge_with_its_line() {
    let home = configured("[[rules]]\ntol = 'Bash'\naction = 'deny'\n");
    let output = home.bridge().arg("--").args(Agent::default().argv(&home)).output().unwrap();
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), "line 2");
}

#[test]
fn a_file_is_copied_before_a_change_is_approved() {
    let scene = Scene::new();
    let stale = scene.home.write(".deskhand/undo/stale", "");
    fs::File::open(&stale).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let file = scene.home.write("work/letter.txt", "first draft");
    assert_eq!(fate(&scene, on_file("Edit", &file)), Approved);

    let record = scene.audited(&json!({"event": "decision", "tool": "Edit"}));
    let copy = record["undo"][0].as_str().unwrap();
    assert_eq!(fs::read_to_string(copy).unwrap(), "first draft");
    assert_eq!(fs::metadata(copy).unwrap().permissions().mode() & 0o777, 0o600);
    scene.wait_for_stderr(copy);
    assert!(!stale.exists());
}

#[test]
fn a_change_that_cannot_be_undone_is_asked() {
    let scene = Scene::new();
    let huge = scene.home.write("work/huge", "");
    fs::File::options().write(true).open(&huge).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(fate(&scene, on_file("Edit", huge)), Asked);
    scene.home.write(".deskhand/undo", "a file where the folder should be");
    assert_eq!(fate(&scene, on_file("Edit", scene.home.write("work/small", "text"))), Asked);
}

#[test]
fn the_audit_log_holds_no_arguments_titles_or_results() {
    let scene = Scene::of(Home::new(), &Agent::nameless(), &["--shell", "allow"]);
    scene.use_tool(Tool::mcp("tiny", "echo", json!({"text": "hunter2"})).ask());
    scene.use_tool(bash().with("title", "login --password hunter2"));
    scene.use_tool(Tool::named("Grep", json!({})).with("kind", "search").with("title", "hunter2").ask());
    scene.audited(&json!({"event": "call", "tool": "search"}));
    assert!(!json!(scene.home.audit()).to_string().contains("hunter2"));
}
