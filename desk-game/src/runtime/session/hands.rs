//! What one world knows about the player's buttons and pointer.

use std::collections::BTreeMap;

use desk_core::{Time, World};
use glam::DVec2;

use crate::app::input::{Button, Press, Release, Translate};

pub(super) struct Hands {
    /// Maps a pixel to a place in the world, by the camera of that world's last frame.
    pub locate: Box<dyn Fn(DVec2) -> DVec2 + Send>,
    /// The buttons that are down, each with the time of its press.
    down: BTreeMap<Button, Time>,
    actions: Vec<Box<dyn Translate>>,
}

impl Hands {
    pub fn new(actions: Vec<Box<dyn Translate>>) -> Self {
        Self { locate: Box::new(|pixel| pixel), down: BTreeMap::new(), actions }
    }

    /// Sends the button's actions into `world`, and returns the press for the caller to send. Does nothing if
    /// the button is already down.
    pub fn press(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) -> Option<Press> {
        if self.down.contains_key(&button) {
            return None;
        }
        self.down.insert(button, stamp);
        for actions in &mut self.actions {
            actions.press(button, at, stamp, world);
        }
        Some(Press { button, at })
    }

    /// Releases one button, or every button if `which` is `None`. Sends their actions into `world`, and returns
    /// the releases for the caller to send.
    pub fn release(&mut self, which: Option<Button>, at: DVec2, stamp: Time, world: &World) -> Vec<Release> {
        let mut releases = Vec::new();
        let lifted = self.down.extract_if(.., |button, _| which.is_none_or(|which| which == *button));
        for (button, pressed) in lifted {
            for actions in &mut self.actions {
                actions.release(button, at, stamp, world);
            }
            releases.push(Release { button, at, held: stamp - pressed });
        }
        releases
    }
}
