//! Replications that share one warm-up.

use std::sync::Mutex;

use crate::base::Error;
use crate::base::lock::lock;
use crate::world::World;

/// A world that has been warmed up once, from which any thread can start a replication.
///
/// Timers that were set during the warm-up are the same in all replications. Make each replication long
/// enough that this common start does not matter.
#[derive(Debug)]
pub struct WarmStart {
    world: Mutex<World>,
}

impl WarmStart {
    /// Keeps `world` as it is now.
    pub fn new(world: World) -> Self {
        Self { world: Mutex::new(world) }
    }

    /// A copy of the world, with the inputs that wait at its door, in which all later draws follow `seed`.
    pub fn fork(&self, seed: u64) -> Result<World, Error> {
        let mut fork = lock(&self.world).fork_with_inputs();
        fork.reseed(seed)?;
        Ok(fork)
    }
}
