//! The inspector's place in a session.

use desk_gpu::draw::Canvas;

use super::Session;
use crate::app::input::Button;
use crate::base::Result;
use crate::runtime::inspector::{Inspector, Wish};
use crate::runtime::{Control, Signal};

#[derive(Default)]
pub(super) struct Inspecting {
    inspector: Option<Box<Inspector>>,
    wishes: Vec<Wish>,
}

impl Session {
    /// Says whether the signal was meant for the inspector alone.
    pub(super) fn offer_inspector(&mut self, signal: Signal, density: f64) -> bool {
        let inspector = &mut self.inspecting.inspector;
        if signal != Signal::Press(Button::Function(1)) {
            return inspector.as_mut().is_some_and(|inspector| inspector.take(signal, density));
        }
        *inspector = inspector.is_none().then(Box::default);
        self.stage.watch(&self.options, inspector.is_some());
        true
    }

    pub(super) fn draw_inspector(&mut self, canvas: &mut Canvas) {
        let Some(mut inspector) = self.inspecting.inspector.take() else { return };
        let wishes = inspector.draw(&self.view(), canvas, self.clock.now());
        self.inspecting = Inspecting { inspector: Some(inspector), wishes };
    }

    /// After the frame, because drawing only reads.
    pub(super) fn grant_wishes(&mut self) -> Result {
        self.still_at.take_if(|_| self.inspecting.inspector.is_some());
        for wish in std::mem::take(&mut self.inspecting.wishes) {
            let control = match wish {
                Wish::Control(control) => control,
                Wish::Seek(_) if self.stage.is_online() => continue,
                Wish::Seek(time) => {
                    self.stage.world.seek(time)?;
                    self.stage.listener.iter_mut().try_for_each(|listener| listener.silence(time))?;
                    Control::Pause
                }
            };
            self.control(control, self.clock.now(), self.stage.world.now());
        }
        Ok(())
    }
}
