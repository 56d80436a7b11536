//! The desktop server's app bundle. System Settings does not list a bare executable.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use tempfile::TempDir;

use crate::{Error, Program, Result, VERSION, at, plist, tool};

const NAME: &str = "Deskhand.app";
const INFO: &str = "Contents/Info.plist";
const LAUNCH_SERVICES_TOOLS: &str =
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support";

pub(crate) struct App {
    pub(crate) path: PathBuf,
}

/// A new bundle beside the installed one. macOS kills a signed program that is overwritten in place.
pub(crate) struct Draft {
    pub(crate) app: App,
    folder: TempDir,
}

impl App {
    pub(crate) fn within(folder: &Path) -> Self {
        Self { path: folder.join(NAME) }
    }

    pub(crate) fn executable(&self) -> PathBuf {
        self.path.join("Contents/MacOS").join(Program::Desktop.command())
    }

    pub(crate) fn draft(&self, executable: &Path) -> Result<Draft> {
        self.check_is_ours()?;
        let info =
            plist::render(include_str!("../../../launchd/Info.plist"), &[("version", VERSION.as_ref())])?;
        let parent = self.path.parent().unwrap_or(&self.path);
        let build = || -> io::Result<Draft> {
            fs::create_dir_all(parent)?;
            let folder = TempDir::with_prefix_in(".deskhand", parent)?;
            let app = Self::within(folder.path());
            fs::create_dir_all(app.path.join("Contents/MacOS"))?;
            fs::write(app.path.join(INFO), info)?;
            // `fs::copy` would bring extended attributes, quarantine among them, and codesign refuses some.
            let mut copy =
                OpenOptions::new().write(true).create_new(true).mode(0o755).open(app.executable())?;
            io::copy(&mut File::open(executable)?, &mut copy)?;
            Ok(Draft { app, folder })
        };
        build().map_err(at(&self.path))
    }

    pub(crate) fn replace_with(&self, draft: Draft) -> Result<()> {
        if self.path.exists() {
            fs::rename(&self.path, draft.folder.path().join("old")).map_err(at(&self.path))?;
        }
        fs::rename(&draft.app.path, &self.path).map_err(at(&self.path))?;
        self.register();
        Ok(())
    }

    /// `tccutil` knows only registered bundle ids. The system gets to it by itself, but not at once.
    fn register(&self) {
        let mut path = OsString::from(format!("{LAUNCH_SERVICES_TOOLS}:"));
        path.push(env::var_os("PATH").unwrap_or_default());
        let _ = tool::run("lsregister", |tool| tool.env("PATH", path).arg("-f").arg(&self.path));
    }

    pub(crate) fn remove(&self) -> Result<()> {
        if self.is_ours() { fs::remove_dir_all(&self.path).map_err(at(&self.path)) } else { Ok(()) }
    }

    fn check_is_ours(&self) -> Result<()> {
        if self.is_ours() || !self.path.exists() { Ok(()) } else { Err(Error::ForeignApp(self.path.clone())) }
    }

    fn is_ours(&self) -> bool {
        fs::read_to_string(self.path.join(INFO)).is_ok_and(|info| info.contains(Program::Desktop.label()))
    }
}

/// Forgets the app's Accessibility grant, which is the only cure for a stuck one.
pub fn reset_accessibility() -> Result<()> {
    // Without the bundle id, this would reset every app on the Mac.
    tool::run("tccutil", |tool| tool.args(["reset", "Accessibility", Program::Desktop.label()]))?.success()
}
