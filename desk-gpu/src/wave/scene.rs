//! What is in a wave besides its field: walls, pulses and probes.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::ops::Range;
use std::time::Duration;

use desk_core::{Time, math};
use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::engine::Batch;
use super::grid::Grid;
use super::timing::Timing;
use super::{Region, Walls, Wave};
use crate::base::Error;

/// A pulse lasts this many of its periods, and peaks half way.
const PERIODS: f64 = 3.0;

/// A source at one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    at: IVec2,
    start: Time,
    frequency: f64,
    strength: f64,
}

impl Pulse {
    /// A Ricker pulse of this frequency in hertz, which peaks 1.5 periods after `start` and ends after
    /// three. `start` need not fall on a substep.
    pub fn ricker(at: IVec2, start: Time, frequency: f64) -> Self {
        Self { at, start, frequency, strength: 1.0 }
    }

    /// Sets the height of the pulse's peak. The default is 1.
    #[must_use]
    pub fn strength(mut self, strength: f64) -> Self {
        self.strength = strength;
        self
    }

    /// How many periods have passed by `time`.
    fn periods(&self, time: Time) -> f64 {
        (time - self.start).as_secs_f64() * self.frequency
    }

    fn value(&self, time: Time) -> f64 {
        let periods = self.periods(time);
        if time < self.start || periods > PERIODS {
            return 0.0;
        }
        let angle = PI * (periods - PERIODS / 2.0);
        let phase = angle * angle;
        self.strength * (1.0 - 2.0 * phase) * math::exp(-phase)
    }
}

/// The name of a cell whose value is read after every substep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Probe(u64);

/// What the probes read during some substeps.
#[derive(Clone, Debug)]
pub struct Readings {
    pub(super) timing: Timing,
    /// How many substeps came before these.
    pub(super) before: u64,
    pub(super) steps: usize,
    pub(super) probes: Vec<Probe>,
    pub(super) values: Vec<f32>,
    pub(super) took: Duration,
}

impl Readings {
    /// For each substep, the wave's count of substeps at its end, and the time then.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = (u64, Time)> {
        (self.before + 1..=self.before + self.steps as u64).map(|count| (count, self.timing.time(count)))
    }

    /// Each probe that was inside the domain, oldest first, with its value after each substep.
    pub fn probes(&self) -> impl Iterator<Item = (Probe, &[f32])> {
        self.probes.iter().copied().zip(self.values.chunks(self.steps))
    }

    /// How long the substeps took to compute. It is never zero.
    pub fn took(&self) -> Duration {
        self.took
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scene {
    pub timing: Timing,
    pub extent: Region,
    pub walls: Walls,
    /// Substeps that have been started.
    pub steps: u64,
    pub probes: BTreeMap<Probe, IVec2>,
    pulses: Vec<Pulse>,
    next_probe: u64,
}

impl Scene {
    pub fn new(timing: Timing, extent: Region, walls: Walls) -> Self {
        Self { timing, extent, walls, steps: 0, probes: BTreeMap::new(), pulses: Vec::new(), next_probe: 0 }
    }

    pub fn silence(&mut self, time: Time) {
        self.pulses.clear();
        self.steps = self.timing.count(time);
    }

    pub fn check_domain(&self, domain: Region) -> Result<(), Error> {
        let sides = 1..=Wave::MAX_SIDE;
        if !(sides.contains(&domain.width()) && sides.contains(&domain.height())) {
            let allowed = format!("from 1 to {} cells on each side", Wave::MAX_SIDE);
            return Err(Error::setting("the domain", domain, allowed));
        }
        if domain.overlap(self.extent) != domain {
            let allowed = format!("within the wave's extent, {}", self.extent);
            return Err(Error::setting("the domain", domain, allowed));
        }
        Ok(())
    }

    fn check_place(&self, what: &'static str, at: IVec2) -> Result<(), Error> {
        if !self.extent.contains(at) {
            Err(Error::Outside { what, at, extent: self.extent })
        } else if self.walls.is_solid(at) {
            Err(Error::InWall { what, at })
        } else {
            Ok(())
        }
    }

    pub fn add_pulse(&mut self, pulse: Pulse) -> Result<(), Error> {
        let highest = 0.25 / self.timing.substep().as_secs_f64();
        if !(0.01..=highest).contains(&pulse.frequency) {
            let allowed = format!("from 0.01 to {:.0} Hz, which is four substeps a period", highest.floor());
            return Err(Error::setting("the pulse's frequency", pulse.frequency, allowed));
        }
        if !(-1e20..=1e20).contains(&pulse.strength) {
            return Err(Error::setting("the pulse's strength", pulse.strength, "a number within ±1e20"));
        }
        self.check_place("source", pulse.at)?;
        self.pulses.push(pulse);
        Ok(())
    }

    pub fn add_probe(&mut self, at: IVec2) -> Result<Probe, Error> {
        self.check_place("probe", at)?;
        if self.probes.len() >= Wave::MAX_PROBES {
            let allowed = format!("at most {}", Wave::MAX_PROBES);
            return Err(Error::setting("the count of probes", self.probes.len() + 1, allowed));
        }
        self.next_probe += 1;
        let probe = Probe(self.next_probe);
        self.probes.insert(probe, at);
        Ok(probe)
    }

    /// Counts the next `steps` substeps as started. Gives their batch, and their readings to be filled in.
    pub fn next_batch(&mut self, grid: Grid, steps: usize) -> (Batch, Readings) {
        let timing = self.timing;
        let first = self.steps;
        self.steps += steps as u64;
        self.pulses.retain(|pulse| pulse.periods(timing.time(first)) <= PERIODS);

        let mut batch = Batch { first, steps, ..Batch::default() };
        for (cell, amounts) in self.sources(grid, first..self.steps) {
            batch.sources.push(cell);
            batch.amounts.extend(amounts);
        }
        let mut probes = Vec::new();
        for (&probe, &at) in &self.probes {
            if grid.domain.contains(at) {
                probes.push(probe);
                batch.probes.push(grid.index(at) as u32);
            }
        }
        (batch, Readings { timing, before: first, steps, probes, values: Vec::new(), took: Duration::ZERO })
    }

    /// For each cell with a live pulse, what is added to that cell after each of `steps`.
    fn sources(&self, grid: Grid, steps: Range<u64>) -> BTreeMap<u32, Vec<f32>> {
        let end = self.timing.time(steps.end);
        let courant_squared = self.timing.courant * self.timing.courant;
        let mut sources = BTreeMap::new();
        for pulse in &self.pulses {
            let is_live =
                pulse.start < end && grid.domain.contains(pulse.at) && !self.walls.is_solid(pulse.at);
            if !is_live {
                continue;
            }
            let silence = || vec![0.0; (steps.end - steps.start) as usize];
            let amounts = sources.entry(grid.index(pulse.at) as u32).or_insert_with(silence);
            for (amount, step) in amounts.iter_mut().zip(steps.clone()) {
                *amount += (courant_squared * pulse.value(self.timing.time(step))) as f32;
            }
        }
        sources
    }
}
