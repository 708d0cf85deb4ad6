//! What one world knows of the player's buttons and pointer.

use std::collections::BTreeMap;

use desk_core::{Time, World};
use glam::DVec2;

use crate::app::input::{Button, Press, Release, Translate};

pub(super) struct Hands {
    /// From a pixel to a place, by the camera of that world's last frame.
    pub locate: Box<dyn Fn(DVec2) -> DVec2 + Send>,
    /// With the stamps of their presses.
    down: BTreeMap<Button, Time>,
    actions: Vec<Box<dyn Translate>>,
}

impl Hands {
    pub fn new(actions: Vec<Box<dyn Translate>>) -> Self {
        Self { locate: Box::new(|pixel| pixel), down: BTreeMap::new(), actions }
    }

    /// Sends the button's actions into `world`, and gives the press itself unless it was down already.
    pub fn press(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) -> Option<Press> {
        (!self.down.contains_key(&button)).then(|| {
            self.down.insert(button, stamp);
            self.actions.iter_mut().for_each(|actions| actions.press(button, at, stamp, world));
            Press { button, at }
        })
    }

    /// The same for one button coming up, or all of them.
    pub fn release(&mut self, which: Option<Button>, at: DVec2, stamp: Time, world: &World) -> Vec<Release> {
        let release = |(button, pressed)| {
            self.actions.iter_mut().for_each(|actions| actions.release(button, at, stamp, world));
            Release { button, at, held: stamp - pressed }
        };
        self.down
            .extract_if(.., |button, _| which.is_none_or(|which| which == *button))
            .map(release)
            .collect()
    }
}
