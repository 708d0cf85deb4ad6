//! The method of batch means.

use std::time::Duration;

use super::outcomes::Run;
use super::{Outcomes, mistake};
use crate::base::Error;
use crate::base::measures::ResetMeasures;
use crate::world::World;

/// One long run that is cut into batches of equal length. Long batches are nearly independent, so their
/// means give an interval as replications do, after only one warm-up.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Batches {
    count: u32,
    length: Duration,
}

impl Batches {
    /// This many batches, each of this length.
    pub fn new(count: u32, length: Duration) -> Self {
        Self { count, length }
    }

    /// Runs a fork of `world`, from its warm-up time if that is still ahead. At the end of each batch it
    /// keeps the named values that `measure` returns, and resets all measures.
    pub fn run<N: Into<String>, V: IntoIterator<Item = (N, f64)>>(
        self,
        world: &mut World,
        mut measure: impl FnMut(&World) -> V,
    ) -> Result<Outcomes, Error> {
        if self.length.is_zero() {
            return Err(mistake("the length of a batch is zero; give it some time".to_owned()));
        }
        let mut world = world.fork_with_inputs();
        world.advance_to(world.now().max(world.round_state.measures.warm_up))?;
        let mut runs = Vec::new();
        for _ in 0..self.count {
            reset_measures(&mut world);
            world.advance_by(self.length)?;
            runs.push(Run::new(world.seed(), measure(&world)));
        }
        Ok(Outcomes::new(runs))
    }
}

fn reset_measures(world: &mut World) {
    world.door().broadcast(world.now(), ResetMeasures);
}
