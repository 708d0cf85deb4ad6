//! What stands in for `inspecting` in a build with no window, and in a browser, where the inspector would add a third to
//! the download.

use desk_gpu::draw::Canvas;

use super::Session;
use crate::base::Result;
use crate::runtime::Signal;

#[derive(Default)]
pub(super) struct Inspecting;

pub(super) struct Sight;

impl Sight {
    pub fn of(_: &Canvas) -> Self {
        Self
    }
}

impl Session {
    pub(super) fn offer_inspector(&mut self, _: Signal, _density: f64) -> bool {
        false
    }

    pub(super) fn draw_inspector(&mut self, _: Sight, _: &mut Canvas) {}

    pub(super) fn grant_wishes(&mut self) -> Result {
        let Inspecting = self.inspecting;
        Ok(())
    }
}
