//! Turns the pressure at one cell into fronts.

use std::time::Duration;

use desk_core::{Id, Time};
use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::Front;
use super::layout::Post;

/// The pressure must stay below the threshold for longer than this before it can make another front.
const QUIET: Duration = Duration::from_millis(250);

/// One object's listening at one cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ear {
    pub owner: Id,
    at: IVec2,
    threshold: f32,
    /// The absolute pressure after the last substep.
    last: f32,
    /// When the pressure was last past the threshold.
    loud: Option<Time>,
    /// When the ear stopped listening. Readings up to then may still be on their way.
    pub closed: Option<Time>,
}

impl Ear {
    pub fn new(owner: Id, at: IVec2, threshold: f32) -> Self {
        Self { owner, at, threshold, last: 0.0, loud: None, closed: None }
    }

    pub fn post(&self) -> Post {
        Post { owner: self.owner, at: self.at, threshold: self.threshold }
    }

    /// Takes in the pressure after the substep that ends at `time`.
    pub fn hear(&mut self, pressure: f32, time: Time, substep: Duration) -> Option<Front> {
        let level = pressure.abs();
        let previous = std::mem::replace(&mut self.last, level);
        let is_loud = level > self.threshold;
        if !is_loud {
            return None;
        }
        let was_quiet = self.loud.is_none_or(|loud| time - loud > QUIET);
        self.loud = Some(time);
        if !was_quiet {
            return None;
        }
        // The moment of crossing is interpolated. It is kept strictly after the previous substep, so that the
        // front's stamp lies past the listener's horizon.
        let substep_nanos = substep.as_nanos() as u64;
        let nanos_early = substep_nanos as f32 * (level - self.threshold) / (level - previous);
        let nanos_early = (nanos_early as u64).min(substep_nanos - 1);
        let arrived = Time::from_nanos(time.as_nanos() - nanos_early);
        Some(Front { at: self.at, threshold: self.threshold, arrived })
    }
}
