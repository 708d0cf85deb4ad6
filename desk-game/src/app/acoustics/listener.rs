//! Keeps a wave in step with a world.
//!
//! Invariant: each effect is applied at its own substep, and each front is in the door before the world
//! reaches its stamp. So nothing depends on how the run is cut into frames.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use desk_core::{Door, Effect, Id, Time, World};
use desk_gpu::Gpu;
use desk_gpu::wave::{Probe, Readings, Region, Wave, WaveState};
use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::{Acoustics, Front, Sound};
use crate::base::{Error, Result};

/// The source of the wave's inputs.
pub(crate) const SOURCE: u16 = u16::MAX - 1;
const QUIET: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ear {
    owner: Id,
    at: IVec2,
    threshold: f32,
    last: f32,
    /// When the pressure was last past the threshold.
    loud: Option<Time>,
    /// When it stopped listening. Readings up to then may still be on their way.
    closed: Option<Time>,
}

/// What a save holds of a listener.
#[derive(Serialize, Deserialize)]
pub(crate) struct Memory {
    wave: WaveState,
    ears: BTreeMap<Probe, Ear>,
    centre: IVec2,
}

/// What the wave did since it was last asked.
#[derive(Debug, Default)]
pub(crate) struct Work {
    pub updates: f64,
    /// On this thread, waits included.
    pub blocked: Duration,
    /// On whichever processor it runs.
    pub computing: Duration,
}

#[derive(Debug)]
pub(crate) struct Listener {
    pub wave: Wave,
    pub work: Work,
    lag: Duration,
    door: Door,
    centre: IVec2,
    ears: BTreeMap<Probe, Ear>,
    traces: BTreeMap<Probe, Vec<f32>>,
    /// The time of the last substep that has been read.
    heard: Time,
}

impl Listener {
    pub fn new(settings: Acoustics, memory: Option<Memory>, world: &World, gpu: Option<Gpu>) -> Result<Self> {
        let Acoustics { wave, lag, traced } = settings;
        let builder = gpu
            .into_iter()
            .fold(wave, |wave, gpu| wave.gpu(gpu))
            .start(world.now())
            .pool(world.pool().clone());
        let (mut wave, ears, centre) = match memory {
            Some(Memory { wave, ears, centre }) => (builder.resume(wave)?, ears, Some(centre)),
            None => (builder.build()?, BTreeMap::new(), None),
        };
        if lag < 4 * wave.substep() {
            return Err(Error::other(format!(
                "the wave's lag is {lag:?}; it must be at least {:?}",
                4 * wave.substep()
            )));
        }
        let first = if wave.steps() == 0 { 0.0 } else { f32::NAN };
        let traces = traced
            .into_iter()
            .map(|cell| Ok((wave.add_probe(cell)?, vec![first; wave.steps() as usize + 1])))
            .collect::<Result<_>>()?;
        let (door, centre, heard) =
            (world.door().source(SOURCE), centre.unwrap_or(wave.domain().centre()), wave.time());
        Ok(Self { wave, work: Work::default(), lag, door, centre, ears, traces, heard })
    }

    pub fn remember(&mut self) -> Memory {
        self.listen_until(Time::MAX);
        Memory { wave: self.wave.state(), ears: self.ears.clone(), centre: self.centre }
    }

    /// A wave cannot be run backwards, so when the world seeks, it starts again in silence.
    #[cfg(feature = "window")]
    pub fn silence(&mut self, time: Time) -> Result {
        self.wave.silence(time)?;
        self.heard = self.wave.time();
        self.ears.values_mut().for_each(|ear| (ear.last, ear.loud) = (0.0, None));
        self.traces.values_mut().for_each(|trace| trace.resize(self.wave.steps() as usize + 1, f32::NAN));
        Ok(())
    }

    pub fn use_door(&mut self, door: Door) {
        self.door = door.source(SOURCE);
    }

    pub fn traces(&self) -> impl Iterator<Item = &[f32]> {
        self.traces.values().map(Vec::as_slice)
    }

    /// How far the world may go before the wave has to follow.
    pub fn horizon(&self) -> Time {
        self.wave.time() + self.lag
    }

    /// Puts in every front whose stamp is `time` or earlier.
    pub fn listen_until(&mut self, time: Time) {
        let started = Instant::now();
        while let Some(readings) =
            if self.heard + self.lag < time { self.wave.wait() } else { self.wave.poll() }
        {
            self.hear(&readings);
        }
        self.work.blocked += started.elapsed();
    }

    fn hear(&mut self, readings: &Readings) {
        let (steps, substep): (Vec<_>, _) = (readings.steps().collect(), self.wave.substep());
        let Some(&(count, end)) = steps.last() else { return };
        (self.heard, self.work.computing) = (end, self.work.computing + readings.took());
        for (probe, values) in readings.probes() {
            self.traces.get_mut(&probe).into_iter().for_each(|trace| trace.extend(values));
            let Some(ear) = self.ears.get_mut(&probe) else { continue };
            for (&(_, time), value) in steps.iter().zip(values) {
                let (last, value) = (std::mem::replace(&mut ear.last, value.abs()), value.abs());
                if value > ear.threshold && ear.loud.replace(time).is_none_or(|loud| time - loud > QUIET) {
                    let early = substep.as_nanos() as f32 * (value - ear.threshold) / (value - last);
                    // Strictly after the last substep, so that the stamp is past the horizon.
                    let early = (early as u64).min(substep.as_nanos() as u64 - 1);
                    let arrived = Time::from_nanos(time.as_nanos() - early);
                    self.door.send(
                        ear.owner,
                        arrived + self.lag,
                        Front { at: ear.at, threshold: ear.threshold, arrived },
                    );
                }
            }
        }
        self.traces.values_mut().for_each(|trace| trace.resize(count as usize + 1, f32::NAN));
    }

    pub fn apply(&mut self, effect: &Effect) -> Result {
        let Some(&sound) = effect.get::<Sound>() else { return Ok(()) };
        if !matches!(sound, Sound::Pulse(_)) {
            self.advance_to(effect.time);
        }
        match sound {
            Sound::Pulse(pulse) => self.wave.add_pulse(pulse)?,
            Sound::Listen(at, threshold) if threshold >= 0.0 => {
                let ear = Ear { owner: effect.emitter, at, threshold, last: 0.0, loud: None, closed: None };
                self.ears.insert(self.wave.add_probe(at)?, ear);
            }
            Sound::Listen(at, threshold) => {
                return Err(Error::other(format!(
                    "the threshold at {},{} is {threshold}; it must be zero or more",
                    at.x, at.y
                )));
            }
            Sound::StopListening => self.close_ears(|owner| owner == effect.emitter),
            Sound::Build(region) => self.wave.set_walls(region, true),
            Sound::Demolish(region) => self.wave.set_walls(region, false),
            Sound::Centre(cell) => {
                self.centre = cell;
                self.resize(self.wave.domain().width(), self.wave.domain().height())?;
            }
        }
        Ok(())
    }

    fn close_ears(&mut self, is_deaf: impl Fn(Id) -> bool) {
        self.ears.retain(|probe, ear| {
            if ear.closed.is_none() && is_deaf(ear.owner) {
                ear.closed = Some(self.wave.time());
                self.wave.remove_probe(*probe);
            }
            ear.closed.is_none_or(|closed| closed > self.heard)
        });
    }

    /// Follows the world, whose effects have all been applied.
    pub fn follow(&mut self, world: &World) {
        self.advance_to(world.now());
        self.close_ears(|owner| !world.exists(owner));
        if let Some(cause) = self.wave.take_warning() {
            eprintln!("warning: {cause}; the wave goes on on the CPU");
        }
    }

    fn advance_to(&mut self, time: Time) {
        let (started, before, domain) = (Instant::now(), self.wave.steps(), self.wave.domain());
        self.wave.advance_to(time);
        self.work.updates +=
            (self.wave.steps() - before) as f64 * f64::from(domain.width() * domain.height());
        self.work.blocked += started.elapsed();
    }

    pub fn resize(&mut self, width: u32, height: u32) -> Result {
        let extent = self.wave.extent();
        let size = ivec2(width.min(extent.width()) as i32, height.min(extent.height()) as i32);
        let corner = self.centre.saturating_sub(size / 2).clamp(extent.corner(), extent.end() - size);
        Ok(self.wave.set_domain(Region::new(corner, size.x as u32, size.y as u32))?)
    }
}
