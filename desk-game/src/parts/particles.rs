//! Where and when an object set off its particles.

use std::collections::VecDeque;

use desk_core::{Context, Object, Time};
use desk_gpu::draw::{Canvas, Particles};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::base::Reader;

/// The places and times of an object's latest bursts of [`Particles`], such as the dust of a hero's landings.
///
/// It needs no timer, and it holds no particle. The default remembers 16 bursts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bursts {
    latest: VecDeque<(Time, DVec2)>,
    most: u32,
}

impl Bursts {
    /// Remembers this many bursts. One more takes the place of the oldest.
    pub fn keeping(most: u32) -> Self {
        Self { latest: VecDeque::new(), most }
    }

    /// Sets off a burst now.
    pub fn add<T: Object>(&mut self, at: DVec2, cx: &Context<T>) {
        self.latest.push_back((cx.now(), at));
        if self.latest.len() > self.most as usize {
            self.latest.pop_front();
        }
    }

    /// Draws each burst as `particles`.
    pub fn draw(&self, particles: &Particles, world: &impl Reader, canvas: &mut Canvas) {
        for &(time, at) in &self.latest {
            let seed = time.as_nanos() ^ at.x.to_bits() ^ at.y.to_bits().rotate_left(32);
            canvas.particles(particles, at, world.time() - time, seed);
        }
    }
}

impl Default for Bursts {
    fn default() -> Self {
        Self::keeping(16)
    }
}
