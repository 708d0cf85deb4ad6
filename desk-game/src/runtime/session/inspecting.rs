//! Opens and closes the inspector, gives it the player's input, and does what it asks.

use desk_gpu::draw::Canvas;

use super::Session;
use crate::app::input::Button;
use crate::base::Result;
use crate::runtime::Signal;
pub(super) use crate::runtime::inspector::Sight;
use crate::runtime::inspector::{Inspector, Wish};

#[derive(Default)]
pub(super) struct Inspecting {
    /// `None` while the inspector is closed.
    inspector: Option<Box<Inspector>>,
    /// What the player asked for in the last frame.
    wishes: Vec<Wish>,
}

impl Session {
    /// Shows a signal to the inspector. Returns whether the signal was meant for the inspector alone.
    pub(super) fn offer_inspector(&mut self, signal: Signal, density: f64) -> bool {
        if signal == Signal::Press(Button::Function(1)) {
            self.toggle_inspector();
            return true;
        }
        let Some(mut inspector) = self.inspecting.inspector.take() else { return false };
        let is_taken = inspector.take(signal, density, &self.view());
        self.inspecting.inspector = Some(inspector);
        is_taken
    }

    fn toggle_inspector(&mut self) {
        let opens = self.inspecting.inspector.is_none();
        self.inspecting.inspector = opens.then(Box::default);
        self.stage.watch(&self.options, opens);
    }

    /// `sight` is from the game's own drawing, before the menu's.
    pub(super) fn draw_inspector(&mut self, sight: Sight, canvas: &mut Canvas) {
        let Some(mut inspector) = self.inspecting.inspector.take() else { return };
        // Outlines would take the clicks that are meant for the menu's buttons.
        let sight = Some(sight).filter(|_| !self.menu_has_input());
        self.inspecting.wishes = inspector.draw(&self.view(), sight, canvas, self.clock.now());
        self.inspecting.inspector = Some(inspector);
    }

    /// Acts on the inspector's buttons. This comes after the frame, because drawing may only read the world.
    pub(super) fn grant_wishes(&mut self) -> Result {
        // An open inspector needs frames even when the game is still.
        if self.inspecting.inspector.is_some() {
            self.still_at = None;
        }
        for wish in std::mem::take(&mut self.inspecting.wishes) {
            match wish {
                Wish::Control(control) => self.control(control, self.clock.now(), self.stage.world.now()),
                // A trace needs its causes, whatever the inspector wants.
                Wish::KeepCauses(false) if self.options.trace.is_none() => self.stage.world.keep_causes(0),
                Wish::KeepCauses(_) => self.stage.watch(&self.options, true),
                Wish::Seek(_) if self.stage.is_online() => {}
                Wish::Seek(time) => self.seek(time)?,
            }
        }
        Ok(())
    }
}
