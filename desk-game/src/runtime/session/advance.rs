//! Advances the world in slices, and stops when a turn has gone on for too long.
//!
//! Invariant: however fast the world's clock runs and however costly the world is, a turn comes back to the player's
//! input after about [`LONGEST_ADVANCE`], plus the cost of one instant. How an advance is cut never changes results.

use std::time::Duration;

use desk_core::Time;

use super::Session;
use super::stage::SLICE;
use crate::base::Result;
use crate::runtime::Control;

/// A turn starts no new slice after this much wall time, or after one refresh if that is longer.
const LONGEST_ADVANCE: Duration = Duration::from_millis(100);
/// Slices are sized to take about this much wall time.
const SLICE_COST: Duration = Duration::from_millis(25);
/// A slice covers at least this much of the world's time.
const SHORTEST_SLICE: Duration = Duration::from_micros(100);
/// The world's time that the first slice covers while a player may be waiting.
const FIRST_SLICE: Duration = Duration::from_millis(1);

/// What the last advances have shown about the world's cost.
pub(super) struct Throughput {
    /// How much of the world's time the next slice covers.
    slice: Duration,
    /// How much of the world's time one turn can cover. It is zero while the world is behind its clock.
    reach: Duration,
    /// The stamp of the last input.
    last_stamp: Time,
}

impl Throughput {
    pub fn new(has_frames: bool) -> Self {
        // Nothing is known of the world's cost yet, and a first slice that held two costly instants would keep a
        // player waiting for both.
        let slice = if has_frames { FIRST_SLICE } else { SLICE };
        Self { slice, reach: Duration::MAX, last_stamp: Time::ZERO }
    }

    fn resize_slice(&mut self, advanced: Duration, took: Duration) {
        // One cheap slice may just have fallen between two costly instants, so slices grow slowly.
        let longest = SLICE.min(2 * self.slice);
        self.slice = affordable(SLICE_COST, advanced, took).clamp(SHORTEST_SLICE, longest);
    }
}

/// How much of the world's time `wall` buys, if advancing by `advanced` has taken `took`.
fn affordable(wall: Duration, advanced: Duration, took: Duration) -> Duration {
    let seconds = advanced.as_secs_f64() * wall.div_duration_f64(took);
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

impl Session {
    /// Advances the world towards `target`, and measures the cost. Returns the controls that handlers emitted.
    pub(super) fn advance_world(&mut self, target: Time) -> Result<Vec<Control>> {
        let began = self.clock.now();
        let from = self.stage.world.now();
        let controls = if self.stage.is_online() {
            self.stage.advance_to(target, &mut self.game.on_effects)?
        } else {
            self.advance_in_slices(target, began)?
        };
        self.meter.add_advance(&mut self.stage, &self.clock, self.clock.now() - began);

        if self.options.has_frames() && !self.stage.is_online() {
            self.note_throughput(self.stage.world.now() - from, self.clock.now() - began, target);
        }
        Ok(controls)
    }

    fn longest_advance(&self) -> Duration {
        LONGEST_ADVANCE.max(self.pacer.refresh.period())
    }

    fn advance_in_slices(&mut self, target: Time, began: Duration) -> Result<Vec<Control>> {
        let mut controls = Vec::new();
        let mut spent = Duration::ZERO;
        loop {
            let from = self.stage.world.now();
            controls.extend(self.stage.advance_slice(
                target,
                self.throughput.slice,
                &mut self.game.on_effects,
            )?);
            // Only a wave that cannot be waited for holds the world where it is.
            let is_held_back = self.stage.world.now() == from;
            if self.stage.has_reached(target) || is_held_back {
                return Ok(controls);
            }

            let spent_before = spent;
            spent = self.clock.now() - began + self.meter.uncharged(&self.stage, &self.clock);
            // With no player to answer, long slices are better: the wave takes many substeps at once faster.
            if self.options.has_frames() {
                self.throughput
                    .resize_slice(self.stage.world.now() - from, spent.saturating_sub(spent_before));
            }
            if spent >= self.longest_advance() {
                return Ok(controls);
            }
        }
    }

    /// Takes in a whole advance towards `target`, which went on by `advanced` and took `took`.
    fn note_throughput(&mut self, advanced: Duration, took: Duration, target: Time) {
        if !self.stage.has_reached(target) {
            self.throughput.reach = Duration::ZERO;
            self.pacer.limit_backlog(self.clock.now(), self.stage.world.now());
            return;
        }
        // A very short advance, as after a change of speed, says nothing about the usual cost.
        let usual_advance = self.pacer.refresh.period().mul_f64(self.pacer.speed.min(1.0));
        if advanced >= usual_advance / 2 {
            self.throughput.resize_slice(advanced, took);
            self.throughput.reach = affordable(self.longest_advance(), advanced, took);
        }
    }

    /// The world's time for an input that was made at `wall`.
    ///
    /// That is normally what the world's clock should read at `wall`. But a world that cannot keep up might take
    /// seconds to get there, so the input is then stamped with a time that the next turn will reach.
    pub(super) fn stamp(&mut self, wall: Duration) -> Time {
        if !self.options.has_frames() {
            return self.stage.world.now();
        }
        let due = self.pacer.stamp(wall);
        let reach = self.throughput.reach;
        let mut stamp = due;
        if due.max(self.stage.world.now()) - self.stage.world.now() > reach {
            let reachable = self.stage.idle_until() + reach;
            // A release must never overtake its press.
            stamp = due.min(reachable.max(self.throughput.last_stamp));
        }
        self.throughput.last_stamp = stamp;
        stamp
    }
}
