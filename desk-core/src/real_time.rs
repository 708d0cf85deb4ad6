//! A world on the wall clock, with nothing to draw.

use std::time::{Duration, Instant};

use crate::{Error, Time, World};

/// Ties a world's clock to the wall's, for a server. Copies tell the same time, so other threads can stamp
/// their inputs with it.
#[derive(Clone, Copy, Debug)]
pub struct RealTime {
    wall: Instant,
    world: Time,
}

impl RealTime {
    /// The world goes on from its present time, from this moment.
    pub fn new(world: &World) -> Self {
        Self { wall: Instant::now(), world: world.now() }
    }

    /// What the world's clock should read.
    pub fn now(&self) -> Time {
        (self.world + self.wall.elapsed()).min(Time::MAX)
    }

    /// Sleeps until the world's next event, an input or the time `latest`, and then advances it to the
    /// present, or to `latest` if that has passed. Take its effects after each call.
    pub fn turn(&self, world: &mut World, latest: Time) -> Result<(), Error> {
        const DAY: Duration = Duration::from_secs(86_400);
        let wake = world.next_deadline().map_or(latest, |next| next.min(latest));
        world.wait_for_input((wake - self.now()).min(DAY));
        world.advance_to(self.now().min(latest).max(world.now()))
    }
}
