//! Keeps a wave in step with a world.
//!
//! Invariant: each effect is applied at its own substep, and each front is in the door before the world
//! reaches its stamp. So nothing depends on how the run is cut into frames.

use std::collections::BTreeMap;
use std::time::Duration;

use desk_core::platform::{CAN_WAIT, Instant};
use desk_core::{Door, Effect, Id, Time, World};
use desk_gpu::Gpu;
use desk_gpu::wave::{Probe, Readings, Region, Wave, WaveState};
use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::ear::Ear;
use super::layout::{Layout, Layouts, Post};
use super::{Acoustics, Front, Sound};
use crate::base::{Error, Result};

/// The source of the wave's inputs.
pub(crate) const SOURCE: u16 = u16::MAX - 1;

/// A front on its way to the object that listens for it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Delivery {
    owner: Id,
    stamp: Time,
    front: Front,
}

/// What a save holds of a listener.
#[derive(Serialize, Deserialize)]
pub(crate) struct Memory {
    wave: WaveState,
    ears: BTreeMap<Probe, Ear>,
    centre: IVec2,
    #[serde(default)]
    in_flight: Vec<Delivery>,
    #[serde(default)]
    is_withholding: bool,
}

/// What the wave did since it was last asked.
#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Cells times substeps.
    pub updates: f64,
    /// The time spent on this thread, waits included.
    pub blocked: Duration,
    /// The time spent on whichever processor runs the wave.
    pub computing: Duration,
}

#[derive(Debug)]
pub(crate) struct Listener {
    pub wave: Wave,
    pub work: Work,
    lag: Duration,
    door: Door,
    /// The cell that the domain is kept around.
    centre: IVec2,
    ears: BTreeMap<Probe, Ear>,
    traces: BTreeMap<Probe, Vec<f32>>,
    /// The time of the last substep that has been read.
    heard: Time,
    /// The fronts whose stamps the world has not reached.
    in_flight: Vec<Delivery>,
    /// Whether those fronts have been kept out of the door.
    is_withholding: bool,
    layouts: Layouts,
}

/// The layout of a wave as it stands.
fn layouts(wave: &Wave, ears: &BTreeMap<Probe, Ear>, centre: IVec2) -> Layouts {
    let posts = ears.values().filter(|ear| ear.closed.is_none()).map(Ear::post).collect();
    Layouts::new(Layout { extent: wave.extent(), walls: wave.walls().clone(), posts, centre })
}

impl Listener {
    pub fn new(settings: Acoustics, memory: Option<Memory>, world: &World, gpu: Option<Gpu>) -> Result<Self> {
        let mut builder = settings.wave.start(world.now()).pool(world.pool().clone());
        if let Some(gpu) = gpu {
            builder = builder.gpu(gpu);
        }
        let mut listener = match memory {
            None => Self::of_wave(builder.build()?, settings.lag, world)?,
            Some(Memory { wave, ears, centre, in_flight, is_withholding }) => {
                let fresh = Self::of_wave(builder.resume(wave)?, settings.lag, world)?;
                let layouts = layouts(&fresh.wave, &ears, centre);
                Self { ears, centre, in_flight, is_withholding, layouts, ..fresh }
            }
        };
        for cell in settings.traced {
            listener.start_trace(cell)?;
        }
        Ok(listener)
    }

    fn of_wave(wave: Wave, lag: Duration, world: &World) -> Result<Self> {
        let least_lag = 4 * wave.substep();
        if lag < least_lag {
            return Err(Error::other(format!(
                "the wave's lag is {lag:?}; it must be at least {least_lag:?}"
            )));
        }
        Ok(Self {
            work: Work::default(),
            lag,
            door: world.door().source(SOURCE),
            centre: wave.domain().centre(),
            ears: BTreeMap::new(),
            traces: BTreeMap::new(),
            heard: wave.time(),
            in_flight: Vec::new(),
            is_withholding: false,
            layouts: layouts(&wave, &BTreeMap::new(), wave.domain().centre()),
            wave,
        })
    }

    fn start_trace(&mut self, cell: IVec2) -> Result {
        // A new wave starts in silence. The past of a saved wave is not known.
        let past = if self.wave.steps() == 0 { 0.0 } else { f32::NAN };
        let probe = self.wave.add_probe(cell)?;
        self.traces.insert(probe, vec![past; self.wave.steps() as usize + 1]);
        Ok(())
    }

    pub fn remember(&mut self) -> Memory {
        self.listen_until(Time::MAX);
        Memory {
            wave: self.wave.state(),
            ears: self.ears.clone(),
            centre: self.centre,
            in_flight: self.in_flight.clone(),
            is_withholding: self.is_withholding,
        }
    }

    /// A wave cannot be run backwards, so when the world seeks, the wave starts again in silence. It gets the
    /// buildings, the ears and the centre of that time.
    pub fn seek(&mut self, time: Time) -> Result {
        let layout = self.layouts.seek(time);
        self.wave.silence_among(layout.walls, time)?;
        self.heard = self.wave.time();
        self.in_flight.clear();
        self.fit_traces(self.wave.steps());
        for probe in std::mem::take(&mut self.ears).into_keys() {
            self.wave.remove_probe(probe);
        }
        for post in layout.posts {
            self.reopen_ear(post)?;
        }
        self.centre_on(layout.centre)
    }

    /// An ear cannot be opened in a building, but a building may have been put over it since.
    fn reopen_ear(&mut self, post: Post) -> Result {
        let Post { owner, at, threshold } = post;
        if !self.wave.walls().is_solid(at) {
            return self.open_ear(owner, at, threshold);
        }
        let cell = Region::new(at, 1, 1);
        self.wave.set_walls(cell, false);
        self.open_ear(owner, at, threshold)?;
        self.wave.set_walls(cell, true);
        Ok(())
    }

    fn centre_on(&mut self, cell: IVec2) -> Result {
        self.centre = cell;
        let domain = self.wave.domain();
        self.resize(domain.width(), domain.height())
    }

    pub fn use_door(&mut self, door: Door) {
        self.door = door.source(SOURCE);
    }

    /// Keeps fronts out of the door from now on, for a replay, whose journal supplies them. A save that is made
    /// during the replay holds the fronts that are in flight.
    pub fn withhold_fronts(&mut self) {
        self.is_withholding = true;
    }

    /// Ends any withholding, and puts the fronts that were withheld in the door.
    pub fn release_fronts(&mut self) {
        if std::mem::take(&mut self.is_withholding) {
            for delivery in &self.in_flight {
                self.door.send(delivery.owner, delivery.stamp, delivery.front);
            }
        }
    }

    pub fn traces(&self) -> impl Iterator<Item = &[f32]> {
        self.traces.values().map(Vec::as_slice)
    }

    /// How far the world may go before the wave has to follow.
    pub fn horizon(&self) -> Time {
        self.wave.time() + self.lag
    }

    /// How far the world may go now. A browser cannot wait for readings, so there it depends on those that have come.
    pub fn reach(&mut self) -> Time {
        if CAN_WAIT {
            return self.horizon();
        }
        self.listen_until(Time::ZERO);
        self.heard + self.lag
    }

    /// Puts in every front whose stamp is `time` or earlier.
    pub fn listen_until(&mut self, time: Time) {
        let started = Instant::now();
        loop {
            let must_wait = self.heard + self.lag < time;
            let readings = if must_wait { self.wave.wait() } else { self.wave.poll() };
            let Some(readings) = readings else { break };
            self.hear(&readings);
        }
        self.work.blocked += started.elapsed();
    }

    fn hear(&mut self, readings: &Readings) {
        let Some((last_count, last_time)) = readings.steps().next_back() else { return };
        self.heard = last_time;
        self.work.computing += readings.took();

        let times: Vec<Time> = readings.steps().map(|(_, time)| time).collect();
        let substep = self.wave.substep();
        for (probe, values) in readings.probes() {
            if let Some(trace) = self.traces.get_mut(&probe) {
                trace.extend(values);
            }
            let Some(ear) = self.ears.get_mut(&probe) else { continue };
            for (&time, &pressure) in times.iter().zip(values) {
                let Some(front) = ear.hear(pressure, time, substep) else { continue };
                let stamp = front.arrived + self.lag;
                self.in_flight.push(Delivery { owner: ear.owner, stamp, front });
                if !self.is_withholding {
                    self.door.send(ear.owner, stamp, front);
                }
            }
        }
        self.fit_traces(last_count);
    }

    /// Makes every trace end after `steps` substeps. A value that was not read is NaN.
    fn fit_traces(&mut self, steps: u64) {
        for trace in self.traces.values_mut() {
            trace.resize(steps as usize + 1, f32::NAN);
        }
    }

    pub fn apply(&mut self, effect: &Effect) -> Result {
        let Some(&sound) = effect.get::<Sound>() else { return Ok(()) };
        // A pulse carries its own start time. Everything else happens at the wave's present substep.
        if !matches!(sound, Sound::Pulse(_)) {
            self.advance_to(effect.time);
            self.layouts.note(effect.time, effect.emitter, sound);
        }
        match sound {
            Sound::Pulse(pulse) => self.wave.add_pulse(pulse)?,
            Sound::Listen(at, threshold) => self.open_ear(effect.emitter, at, threshold)?,
            Sound::StopListening => self.close_ears(|owner| owner == effect.emitter),
            Sound::Build(region) => self.wave.set_walls(region, true),
            Sound::Demolish(region) => self.wave.set_walls(region, false),
            Sound::Centre(cell) => self.centre_on(cell)?,
        }
        Ok(())
    }

    fn open_ear(&mut self, owner: Id, at: IVec2, threshold: f32) -> Result {
        if threshold.is_nan() || threshold < 0.0 {
            let IVec2 { x, y } = at;
            return Err(Error::other(format!(
                "the threshold at {x},{y} is {threshold}; it must be zero or more"
            )));
        }
        let probe = self.wave.add_probe(at)?;
        self.ears.insert(probe, Ear::new(owner, at, threshold));
        Ok(())
    }

    /// Closes the ears of the owners that are picked, and drops the closed ears whose readings have all come.
    fn close_ears(&mut self, is_picked: impl Fn(Id) -> bool) {
        for (&probe, ear) in &mut self.ears {
            if ear.closed.is_none() && is_picked(ear.owner) {
                ear.closed = Some(self.wave.time());
                self.wave.remove_probe(probe);
            }
        }
        self.ears.retain(|_, ear| ear.closed.is_none_or(|closed| closed > self.heard));
    }

    /// Follows the world, whose effects have all been applied.
    pub fn follow(&mut self, world: &World) {
        self.advance_to(world.now());
        for ear in self.ears.values().filter(|ear| ear.closed.is_none() && !world.exists(ear.owner)) {
            self.layouts.note(world.now(), ear.owner, Sound::StopListening);
        }
        self.close_ears(|owner| !world.exists(owner));
        self.layouts.forget_before(world.history().map_or(world.now(), |(times, _)| *times.start()));
        self.in_flight.retain(|delivery| delivery.stamp > world.now());
        if let Some(cause) = self.wave.take_warning() {
            eprintln!("warning: {cause}; the wave goes on on the CPU");
        }
    }

    fn advance_to(&mut self, time: Time) {
        let started = Instant::now();
        let steps_before = self.wave.steps();
        self.wave.advance_to(time);
        let domain = self.wave.domain();
        let cells = f64::from(domain.width() * domain.height());
        self.work.updates += (self.wave.steps() - steps_before) as f64 * cells;
        self.work.blocked += started.elapsed();
    }

    /// Gives the domain these sides, as near to the centre as the wave's extent allows.
    pub fn resize(&mut self, width: u32, height: u32) -> Result {
        let extent = self.wave.extent();
        let width = width.min(extent.width());
        let height = height.min(extent.height());
        let size = ivec2(width as i32, height as i32);
        let corner = self.centre.saturating_sub(size / 2).clamp(extent.corner(), extent.end() - size);
        Ok(self.wave.set_domain(Region::new(corner, width, height))?)
    }
}
