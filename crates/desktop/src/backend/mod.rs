//! What the engine asks of a platform.
//!
//! A back end translates and does not decide. Its calls block, because an AX call does, and come
//! from any thread. One that takes a deadline returns by then, give or take one platform timeout.

mod app;
mod geometry;
mod handle;
mod hints;
mod input;
mod node;
mod screen;
mod trust;

use std::time::Instant;

pub use app::{Abilities, Action, AppAccess, Entry, Roots, Scope};
pub use geometry::{Point, Rect};
pub use handle::Handle;
pub use hints::Hints;
pub use input::{Button, Input, InputDevice, Key, Keystroke, Modifiers, NamedKey, UserActivity};
pub use node::{MAX_VALUE_CHARS, Node, States};
pub use screen::{Clipboard, Display, Image, Placement, ScreenWindow, Subject};
pub use trust::{Finding, Grant, Probe, Trust};

pub type Pid = i32;
pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the element no longer exists")]
    Gone,
    #[error("the app has quit")]
    Quit,
    #[error("the app is not answering")]
    NoAnswer,
    #[error("the system does not let this process use accessibility")]
    NotTrusted,
    #[error("the app does not support this")]
    Unsupported,
    /// A sentence that names the cause and, where there is one, the remedy.
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    MacOs,
    Linux,
}

/// The names by which people and the app lists know an app.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    /// The bundle id, or the desktop entry's id without `.desktop`.
    pub id: Option<String>,
    /// The file name of its executable.
    pub program: String,
    /// It declares itself a terminal, or runs in one.
    pub terminal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunningApp {
    pub pid: Pid,
    /// The process's start time in any unit. Pids are recycled; the pair is not.
    pub started: u64,
    pub identity: Identity,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstalledApp {
    pub identity: Identity,
    /// Its bundle or desktop entry.
    pub path: std::path::PathBuf,
}

/// The desktop as a whole. Creating one is instant and cannot fail: it connects on first use, and
/// again after a lost connection. No method but `owner_at` and `front_app` may wait on an app.
pub trait Backend: Send + Sync {
    fn platform(&self) -> Platform;
    fn trust(&self) -> &dyn Trust;
    fn input(&self) -> &dyn InputDevice;

    /// Every app, including those with no window and those with no tree.
    fn apps(&self) -> Result<Vec<RunningApp>>;
    /// The app with this pid. Called on every tool call, so it must be cheap.
    fn app(&self, pid: Pid) -> Result<Option<RunningApp>>;
    fn parent_process(&self, pid: Pid) -> Option<Pid>;
    /// Opens the app's tree, waking it if it is built on demand. While the result lives, the app's
    /// events go to `hints`. An app that has no tree, or none yet, gives empty `Roots`.
    fn connect(&self, app: &RunningApp, hints: Hints, deadline: Instant) -> Result<Box<dyn AppAccess>>;

    /// The installed app with this case-blind name, id or path. Never a bare executable.
    fn installed(&self, identifier: &str) -> Result<Option<InstalledApp>>;
    /// Starts the app detached and without our secrets, handing it `document` (an absolute path or a
    /// URL) as data. Does not wait for it; the engine watches `apps`.
    fn launch(&self, app: &InstalledApp, document: Option<&str>) -> Result<()>;
    /// Asks for the app to be shown and brought forward. The engine checks `front_app`, and may ask again.
    fn activate(&self, pid: Pid) -> Result<()>;
    /// The app that gets keys now.
    fn front_app(&self) -> Result<Option<Pid>>;
    /// The app that a click at this point would reach.
    fn owner_at(&self, point: Point) -> Result<Option<Pid>>;

    /// The primary display comes first.
    fn displays(&self) -> Result<Vec<Display>>;
    /// Windows, menus and pop-ups from front to back, as the window server lists them.
    fn windows(&self) -> Result<Vec<ScreenWindow>>;
    /// Those of `windows` that are on screen, for a platform where that is cheaper to ask.
    fn visible_windows(&self) -> Result<Vec<ScreenWindow>> {
        Ok(self.windows()?.into_iter().filter(|window| window.placement == Placement::OnScreen).collect())
    }
    fn capture(&self, subject: &Subject, deadline: Instant) -> Result<Image>;
    fn screen_locked(&self) -> bool;
    /// Holds or releases the promise to keep the machine and its display awake.
    fn keep_awake(&self, awake: bool);

    fn clipboard(&self, deadline: Instant) -> Result<Clipboard>;
    /// Offers `flavors` if there are any, else `text`, else nothing.
    fn set_clipboard(&self, content: &Clipboard) -> Result<()>;
    /// A number that differs after anyone, we included, has copied.
    fn clipboard_version(&self) -> Result<u64>;
}
