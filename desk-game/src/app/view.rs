//! What a game's drawing code can see.

use std::ops::Deref;

use desk_core::governor::Governor;
use desk_core::{Id, Object, Time, World};
use desk_gpu::wave::Wave;
use glam::DVec2;

use crate::app::acoustics::Listener;
use crate::base::Reader;
use crate::base::reader::sealed;
use crate::parts::jobs::Chore;

/// Read-only access to the world, which stands still while it is drawn, and to the wave, the pointer and the
/// governor. It dereferences to the [`World`].
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) world: &'a World,
    pub(crate) listener: Option<&'a Listener>,
    pub(crate) governor: Option<&'a Governor>,
    pub(crate) chores: &'a [Chore],
    pub(crate) pointer: Option<DVec2>,
    pub(crate) frames: u64,
    pub(crate) tardiness: f64,
    pub(crate) speed: f64,
}

impl<'a> View<'a> {
    /// The wave, if the game [has one](crate::Game::acoustics).
    pub fn wave(&self) -> Option<&'a Wave> {
        self.listener.map(|listener| &listener.wave)
    }

    /// The values of each [traced](crate::acoustics::Acoustics::trace) cell: the value at the start, and then
    /// one after each substep. A value is NaN while the cell is outside the domain.
    pub fn traces(&self) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        self.listener.into_iter().flat_map(Listener::traces)
    }

    /// The governor, if this run adapts.
    pub fn governor(&self) -> Option<&'a Governor> {
        self.governor
    }

    /// The game's [chores](crate::Game::chore).
    pub fn chores(&self) -> &'a [Chore] {
        self.chores
    }

    /// The pointer's place in the world, by the last frame's camera.
    pub fn pointer(&self) -> Option<DVec2> {
        self.pointer
    }

    /// How many frames have been drawn.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Executed time over the budget, in recent frames.
    pub fn tardiness(&self) -> f64 {
        self.tardiness
    }

    /// How fast the world's clock runs compared with the wall clock. It is zero while the game is paused.
    pub fn speed(&self) -> f64 {
        self.speed
    }
}

impl Deref for View<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

impl Reader for View<'_> {}

impl sealed::Read for View<'_> {
    #[inline]
    fn single<U: Object>(&self) -> Option<&U> {
        World::single(self)
    }

    #[inline]
    fn time(&self) -> Time {
        self.now()
    }

    #[inline]
    fn time_of(&self, id: Id) -> Time {
        self.clock(id)
    }
}
