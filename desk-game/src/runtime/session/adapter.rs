//! Measures frames, tells the governor, and applies its turns.

use std::collections::VecDeque;
use std::time::Duration;

use desk_core::governor::{FixedBand, Governor, Load};
use desk_core::tasks::ThreadTimes;
use desk_core::{KindStats, Rate};

use super::stage::Stage;
use crate::app::dial::{Apply, Connected, Reach};
use crate::app::{Game, Options, Report, Steering};
use crate::base::{Clock, Result};

/// The report looks back over at most this many frames.
const MOST_FRAMES: usize = 1 << 18;

/// The costs of one advance.
#[derive(Default)]
pub(super) struct Parts {
    costs: Vec<(&'static str, Duration)>,
    /// The GPU's time that this thread did not wait for.
    hidden: Duration,
    threads: ThreadTimes,
}

impl Parts {
    pub fn add(&mut self, name: &'static str, cost: Duration) {
        self.costs.push((name, cost));
    }
}

pub(super) struct Adapter {
    governor: Governor,
    is_on: bool,
    has_own_budget: bool,
    applies: Vec<Apply>,
    /// For each kind, its calls and its time so far.
    totals: Vec<(u64, Duration)>,
    /// What the last frame took to reach the screen.
    pub presenting: Duration,
    /// Tardiness, smoothed over ten frames, or over fewer if they are long.
    pub recent: f64,
    frames: usize,
    /// The last quarter of the frames: each one's tardiness and count of turns.
    history: VecDeque<(f32, u32)>,
    has_warned: bool,
}

fn totals(kind: &KindStats) -> (u64, Duration) {
    (
        kind.samples + kind.events.iter().map(|(_, count)| count).sum::<u64>(),
        kind.sample_time + kind.event_time,
    )
}

fn reach(stage: &mut Stage) -> Reach<'_> {
    Reach { world: &mut stage.world, listener: stage.listener.as_mut() }
}

impl Adapter {
    pub fn new(game: &mut Game, options: &Options, stage: &mut Stage, refresh: Rate) -> Result<Self> {
        let (mut governor, mut applies) =
            (Governor::new(game.budget.unwrap_or(refresh.period())), Vec::new());
        if options.policy == Steering::Band {
            governor = governor.policy(FixedBand::default());
        }
        governor.set_share(options.power.unwrap_or(1.0));
        for dial in game.dials.drain(..) {
            let Connected { knob, apply } = dial.connect(&mut reach(stage))?;
            governor.add(knob);
            applies.push(apply);
        }
        Ok(Self {
            governor,
            is_on: options.adapt.unwrap_or(!options.headless),
            has_own_budget: game.budget.is_some(),
            applies,
            totals: stage.world.stats().kinds.iter().map(totals).collect(),
            presenting: Duration::ZERO,
            recent: 0.0,
            frames: 0,
            history: VecDeque::new(),
            has_warned: false,
        })
    }

    pub fn governor(&self) -> Option<&Governor> {
        self.is_on.then_some(&self.governor)
    }

    /// Brings a world that has just been loaded to the knobs' present values.
    pub fn reapply(&mut self, stage: &mut Stage) -> Result {
        self.totals = stage.world.stats().kinds.iter().map(totals).collect();
        let mut knobs = self.governor.knobs().iter().zip(&mut self.applies).filter(|_| self.is_on);
        knobs.try_for_each(|(knob, apply)| apply(knob.value(), &mut reach(stage)))
    }

    pub fn budget(&self) -> Duration {
        self.governor.budget()
    }

    pub fn set_refresh(&mut self, refresh: Rate) {
        if !self.has_own_budget {
            self.governor.set_budget(refresh.period());
        }
    }

    /// Shares out an advance that took `took`.
    pub fn measure(&mut self, stage: &mut Stage, clock: &Clock, took: Duration) -> Parts {
        let threads = Some(stage.world.pool().take_times()).filter(|_| clock.is_real()).unwrap_or_default();
        let mut parts = Parts { threads, ..Parts::default() };
        let wave =
            stage.listener.as_mut().map(|listener| std::mem::take(&mut listener.work)).unwrap_or_default();
        if wave.updates > 0.0 {
            let before = clock.now();
            let cost = clock.charge("wave", wave.updates, wave.blocked.max(wave.computing));
            parts.costs.push(("wave", cost));
            parts.hidden = cost.saturating_sub(wave.blocked + (clock.now() - before));
        }
        let kinds = stage.world.stats().kinds;
        let before = std::mem::replace(&mut self.totals, kinds.iter().map(totals).collect());
        let spent = || {
            self.totals
                .iter()
                .zip(&before)
                .map(|(now, was)| (now.0.saturating_sub(was.0), now.1.saturating_sub(was.1)))
        };
        // Kinds that ran side by side took less of the frame than of the processors.
        let share =
            took.saturating_sub(wave.blocked).div_duration_f64(spent().map(|(_, time)| time).sum()).min(1.0);
        for (kind, (calls, time)) in kinds.iter().zip(spent()).filter(|(_, (calls, _))| *calls > 0) {
            parts.costs.push((kind.name, clock.charge(kind.name, calls as f64, time.mul_f64(share))));
        }
        parts
    }

    /// Takes in a frame that took `span` and did the work of `covered` refreshes.
    pub fn steer(&mut self, stage: &mut Stage, parts: Parts, span: Duration, covered: f64) -> Result {
        let load = Load::new(span + parts.hidden).beside(self.presenting).covering(covered);
        let load = parts.costs.into_iter().fold(load, |load, (name, cost)| load.part(name, cost));
        let own = span.saturating_sub(parts.threads.waited);
        let load =
            parts.threads.workers.into_iter().chain([own]).fold(load, |load, busy| load.thread([busy]));
        let tardiness = load.tardiness(self.governor.budget());
        self.recent +=
            (0.1 * tardiness).clamp(0.1, 1.0).max((0.1 * self.recent).min(1.0)) * (tardiness - self.recent);
        let turns = if self.is_on { self.governor.frame(&load) } else { Vec::new() };
        for turn in &turns {
            self.applies[turn.knob](turn.to, &mut reach(stage))?;
        }
        self.frames += 1;
        self.history.push_back((tardiness as f32, turns.len() as u32));
        if self.history.len() > self.frames.div_ceil(4).min(MOST_FRAMES) {
            self.history.pop_front();
        }
        if self.governor.is_exhausted()
            && !self.applies.is_empty()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            eprintln!("warning: frames are late, and nothing is left to turn down");
        }
        Ok(())
    }

    /// `is_paced` says that there were frames to be late for, even with the governor off.
    pub fn report(&self, report: &mut Report, is_paced: bool) {
        if !self.is_on && !is_paced {
            return;
        }
        let mut tardiness: Vec<_> = self.history.iter().map(|frame| frame.0).collect();
        tardiness.sort_by(f32::total_cmp);
        let late = tardiness.iter().filter(|&&tardiness| tardiness > 1.0).count();
        report
            .set(
                "tardiness",
                tardiness
                    .get(tardiness.len() / 2)
                    .map_or(0.0, |&median| (f64::from(median) * 1e6).round() / 1e6),
            )
            .set("late_frames", late as f64 / tardiness.len().max(1) as f64)
            .set("turns", self.history.iter().map(|frame| frame.1).sum::<u32>());
    }
}
