//! What a test can make happen.

use serde::{Deserialize, Serialize};

use crate::keyboard::Layout;
use crate::trust::Trust;

/// Something that the system, an app or the user does. Apps go by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Happening {
    /// These happen once the cue has come this many more times, so that a race has one outcome.
    After(u32, Cue, Vec<Happening>),
    Trust(Trust),
    ScreenRecording(bool),
    Lock(bool),
    DisplaysSleep,
    /// The window list is null from now on.
    WindowListFails,
    Layout(Layout),
    /// Starts the app if need be, and brings it to the front.
    Open(String),
    Quit(String),
    Hide(String),
    Freeze(String),
    Thaw(String),
    /// The app stops posting notifications.
    Mute(String),
    /// The app answers an action only once its notifications have been delivered.
    NotifiesFirst(String),
    /// The app answers every message with `notImplemented`.
    LacksAccessibility(String),
    /// The app's next press works, but returns this AXError.
    PressReturns(String, i32),
    /// This many hit tests within an app give the view with this `App/tag`, as a browser's guess may.
    Guesses(usize, String),
    /// To the view with this `App/tag`.
    View(String, Change),
    /// The user presses a key that does nothing.
    UserPresses,
    /// The user copies these items, each a list of flavors.
    Copy(Vec<Vec<(String, String)>>),
    ResetCounts,
}

/// A moment in the back end's dealings with the Mac.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cue {
    /// It is about to learn whether the user is active.
    UserChecked,
    /// One of its keys has gone down and had its effect.
    KeyPosted,
    /// It has moved the pointer with the button down.
    Dragged,
    /// A screenshot's pixels have been taken.
    Captured,
    /// It has learnt the flavors of an item on the clipboard.
    FlavorsListed,
    /// It has had an app brought to the front.
    Activated,
    /// One of its messages has been answered.
    Answered,
    /// A hit test within an app has been answered.
    PageAsked,
    /// `open` has started an app.
    Launched,
    /// One of its messages is going unanswered.
    Silence,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    IntoPassword,
    /// For web content alone.
    IntoTerminal,
    Retitle(String),
    Disable,
    MoveLeft(i32),
    Focus,
    Press,
    Remove,
}
