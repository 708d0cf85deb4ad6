//! A world on the wall clock, with nothing to draw.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::base::lock::lock;
use crate::base::{Error, Time};
use crate::platform::Instant;
use crate::world::World;

/// A turn sleeps no longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(86_400);

/// Ties a world's clock to the wall clock, for a server. Clones tell the same time, so other threads can stamp
/// their inputs with it.
#[derive(Clone, Debug)]
pub struct RealTime(Arc<Mutex<Anchor>>);

/// A moment at which both clocks are known.
#[derive(Debug)]
struct Anchor {
    wall: Instant,
    world: Time,
    /// Where the last turn left the world.
    reached: Time,
}

impl Anchor {
    fn at(world: Time) -> Self {
        Self { wall: Instant::now(), world, reached: world }
    }
}

impl RealTime {
    /// Starts the clock now, at the world's present time.
    pub fn new(world: &World) -> Self {
        Self(Arc::new(Anchor::at(world.now()).into()))
    }

    /// What the world's clock should read.
    pub fn now(&self) -> Time {
        let anchor = lock(&self.0);
        (anchor.world + anchor.wall.elapsed()).min(Time::MAX)
    }

    /// Sleeps until the world's next event, an input or the time `latest`, whichever comes first. Then advances
    /// the world to the present, or to `latest` if that has passed. Take the world's effects after each call.
    ///
    /// If something else has moved the world's clock, as a load does, this clock goes on from there.
    pub fn turn(&self, world: &mut World, latest: Time) -> Result<(), Error> {
        let has_been_moved = lock(&self.0).reached != world.now();
        if has_been_moved {
            *lock(&self.0) = Anchor::at(world.now());
        }

        let wake = world.next_deadline().map_or(latest, |next| next.min(latest));
        world.wait_for_input((wake - self.now()).min(LONGEST_SLEEP));

        let target = self.now().min(latest).max(world.now());
        let outcome = world.advance_to(target);
        lock(&self.0).reached = world.now();
        outcome
    }
}
