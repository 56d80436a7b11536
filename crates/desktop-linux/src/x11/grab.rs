//! A menu, a launcher or a screen locker grabs the keyboard, and then gets every key though the focus
//! stays where it was. The server does not say whose grab it is, but each of these shows a pop-up.

use desktop::backend::Pid;
use x11rb::CURRENT_TIME;
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, GrabStatus};

use super::Server;
use super::windows::Window;
use crate::lazy::Attempt;

impl Server {
    /// The app that gets keys now.
    pub(crate) fn front_app(&self) -> Attempt<Option<Pid>> {
        let (focused, suspects) = (self.focused_app()?, self.grabbing_popups()?);
        let is_own = suspects.iter().any(|popup| popup.pid == focused);
        Ok(suspects.first().filter(|_| !is_own).map_or(focused, |popup| popup.pid))
    }

    /// For lockers that say nothing on the session bus, such as i3lock and XScreenSaver.
    pub(crate) fn is_locked(&self) -> Attempt<bool> {
        let popups = self.grabbing_popups()?;
        let covers = |frame| popups.iter().any(|popup| popup.surface.intersect(frame) == Some(frame));
        Ok(!popups.is_empty() && self.displays()?.iter().all(|display| covers(display.frame)))
    }

    /// The pop-ups that may hold the keyboard, from front to back. None while it is not grabbed.
    fn grabbing_popups(&self) -> Attempt<Vec<Window>> {
        // A grab for a window that is not shown always fails, and the reason tells of any other.
        let mode = GrabMode::ASYNC;
        let attempt = self.connection.grab_keyboard(false, self.window, CURRENT_TIME, mode, mode)?;
        if attempt.reply()?.status != GrabStatus::ALREADY_GRABBED {
            return Ok(Vec::new());
        }
        let mut popups = Vec::new();
        for popup in self.windows()?.into_iter().filter(|window| window.popup) {
            // An app's tooltip would otherwise make another's grab seem its own.
            popups.extend((!self.is_tooltip(popup.id)?).then_some(popup));
        }
        Ok(popups)
    }
}
