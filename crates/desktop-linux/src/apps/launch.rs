use desktop::backend::{Error, Result};

use super::DesktopEntry;
use crate::environment::Environment;
use crate::orphan;

/// These make Chromium, Firefox, Qt and LibreOffice expose their trees.
const ACCESSIBILITY: [(&str, &str); 4] = [
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
];

pub(crate) fn launch(entry: &DesktopEntry, document: Option<&str>, environment: &Environment) -> Result<()> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::Failed(format!("cannot start {}: {cause}", entry.name));
    if entry.runs_in_terminal {
        return Err(failed(&"it runs only in a terminal"));
    }
    let words = entry.command_line(document)?;
    let (program, arguments) =
        words.split_first().ok_or_else(|| failed(&"its desktop entry has no command"))?;
    let mut command = orphan::command(program, environment);
    command.args(arguments).current_dir(entry.folder.as_deref().or(environment.get("HOME")).unwrap_or("/"));
    orphan::spawn(command.envs(ACCESSIBILITY)).map_err(|error| failed(&error))
}
