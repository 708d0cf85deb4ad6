//! The world and the wave beside it.

use std::time::Duration;

use crate::acoustics::Listener;
use crate::dial::Throttle;
use crate::game::OnEffect;
use crate::{Control, Game, Gpu, Options, Pool, Result, Time, World};

/// The world never runs further than this past an event before its effects are looked at. A handler's
/// `Quit` ends the run exactly this much later, so the last state does not depend on the frames.
const SLICE: Duration = Duration::from_millis(50);

pub(super) struct Stage {
    pub world: World,
    pub listener: Option<Listener>,
    pub gpu: Option<Gpu>,
    pub start: Time,
    pub end: Time,
}

impl Stage {
    pub fn new(game: &mut Game, options: &Options, mut gpu: Option<Gpu>) -> Result<Self> {
        let pool = options.threads.map_or_else(Pool::default, Pool::new);
        let mut world = game.world.clone().kind::<Throttle>().seed(options.seed).pool(pool).build()?;
        let start = world.now();
        let script = game.script.take().filter(|_| options.headless);
        game.setups.drain(..).chain(script).try_for_each(|setup| setup(&mut world))?;
        if !game.dials.is_empty() {
            world.spawn(Throttle)?;
        }
        let acoustics = game.acoustics.take();
        if gpu.is_none() && acoustics.as_ref().is_some_and(|acoustics| acoustics.wave.may_use_gpu()) {
            gpu = Gpu::open().ok();
        }
        let listener =
            acoustics.map(|acoustics| Listener::new(acoustics, &world, gpu.clone())).transpose()?;
        let length = options.seconds.or(options.headless.then_some(game.lasts));
        Ok(Self {
            world,
            listener,
            gpu,
            start,
            end: length.map_or(Time::MAX, |length| (start + length).min(Time::MAX)),
        })
    }

    /// When the world or the wave next has work, or the run ends.
    pub fn next_deadline(&mut self) -> Option<Time> {
        let times =
            [self.world.next_deadline(), self.listener.as_ref().map(Listener::horizon), Some(self.end)];
        times.into_iter().flatten().min().filter(|&time| time < Time::MAX)
    }

    /// A count that grows whenever something happens.
    pub fn activity(&self) -> u64 {
        self.world.rounds() + self.listener.as_ref().map_or(0, |listener| listener.wave.steps())
    }

    /// Gives the controls that handlers emitted on the way.
    pub fn advance_to(&mut self, target: Time, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        let mut controls = Vec::new();
        loop {
            let (now, mut time) = (self.world.now(), target.min(self.end));
            if let Some(listener) = &mut self.listener {
                time = time.min(listener.horizon()).min(now + SLICE);
                listener.listen_until(time);
            } else if time > now + SLICE {
                time = self.world.next_deadline().map_or(time, |next| time.min(next + SLICE));
            }
            self.world.advance_to(time.max(now))?;
            for effect in self.world.take_effects() {
                on_effects.iter_mut().for_each(|handler| handler(&effect));
                self.listener.iter_mut().try_for_each(|listener| listener.apply(&effect))?;
                match effect.get() {
                    Some(Control::Quit) => self.end = self.end.min(effect.time + SLICE),
                    control => controls.extend(control),
                }
            }
            self.listener.iter_mut().for_each(|listener| listener.follow(&self.world));
            if time >= target.min(self.end) {
                return Ok(controls);
            }
        }
    }

    /// Waits for all the wave's readings.
    pub fn settle(&mut self) {
        self.listener.iter_mut().for_each(|listener| listener.listen_until(Time::MAX));
    }
}
