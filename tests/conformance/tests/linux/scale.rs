//! On a dense display apps scale their windows, and report places in points of their own.

use conformance::Subject;
use desktop::backend::States;
use rig::wait_until;

use crate::Stage;
use crate::chromium::CONTROLS;

fn open(stage: &Stage, program: &str, variable: &str, scale: &str) -> Subject {
    stage.connect(&stage.desktop.open(stage.desktop.command(program).env(variable, scale), ""))
}

#[test]
#[ignore = "needs a desktop"]
fn clicks_land_in_scaled_gtk_and_qt_apps() {
    let stage = Stage::new();
    for program in ["galculator", "gnome-calculator"] {
        let mut calculator = open(&stage, program, "GDK_SCALE", "2");
        let nine = calculator.named("Button", "9");
        calculator.click(&stage.backend, &nine);
        calculator.showing("9");
    }
    let mut editor = open(&stage, "featherpad", "QT_SCALE_FACTOR", "1.5");
    let new = editor.named("Button", "New");
    editor.click(&stage.backend, &new);
    wait_until("a second tab", || {
        editor.walk(Subject::ON_SCREEN).iter().filter(|found| found.node.role == "RadioButton").count() == 2
    });
}

#[test]
#[ignore = "needs a desktop"]
fn clicks_land_in_a_scaled_browser_and_in_its_page() {
    let stage = Stage::new();
    let mut command = stage.desktop.chromium();
    command.args(["--force-device-scale-factor=1.5", "--window-size=700,500"]);
    command.arg(stage.desktop.write("controls.html", CONTROLS));
    let mut browser = stage.connect(&stage.desktop.open(&mut command, "Controls"));
    for (role, name) in [("TextArea", "Draft"), ("TextField", "Address")] {
        // A notice can still push the page down.
        wait_until(name, || {
            let field = browser.named(role, name);
            browser.click(&stage.backend, &field);
            browser.read(&field).states.contains(States::FOCUSED)
        });
    }
}
