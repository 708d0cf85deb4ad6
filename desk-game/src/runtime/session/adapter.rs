//! Tells the governor about each frame, applies its turns, and keeps the figures for the report.

use std::collections::VecDeque;
use std::time::Duration;

use desk_core::Rate;
use desk_core::governor::{FixedBand, Governor};

use super::meter::Frame;
use super::stage::Stage;
use crate::app::dial::{Apply, Connected, Reach};
use crate::app::{Game, Options, Report, Steering};
use crate::base::{Clock, Result};
use crate::runtime::pacer::Pacer;

/// The report looks back over at most this many frames.
const MOST_FRAMES: usize = 1 << 18;

/// What the report keeps of one frame.
struct Record {
    tardiness: f32,
    /// Frames that were due since the last one, and were not drawn.
    missed: u32,
    /// Whether this frame's own work took longer than the budget.
    is_overdue: bool,
    turns: u32,
}

pub(super) struct Adapter {
    governor: Governor,
    is_on: bool,
    /// The game's own budget, if it does not follow the refresh rate.
    own_budget: Option<Duration>,
    refresh: Rate,
    /// For each knob, what applies its turns.
    applies: Vec<Apply>,
    /// Tardiness, smoothed over ten frames, or over fewer if they are long.
    pub recent: f64,
    frames: usize,
    /// The wall time of the last frame, and how much time had been dropped by then.
    last_frame: Duration,
    dropped_by_last_frame: Duration,
    /// The last quarter of the frames.
    records: VecDeque<Record>,
    has_warned: bool,
}

fn reach(stage: &mut Stage) -> Reach<'_> {
    Reach { world: &mut stage.world, listener: stage.listener.as_mut() }
}

impl Adapter {
    pub fn new(game: &mut Game, options: &Options, stage: &mut Stage, refresh: Rate) -> Result<Self> {
        let mut governor = Governor::new(game.budget.unwrap_or(refresh.period()));
        if options.policy == Steering::Band {
            governor = governor.policy(FixedBand::default());
        }
        governor.set_share(options.power.unwrap_or(1.0));
        let mut applies = Vec::new();
        for dial in game.dials.drain(..) {
            let Connected { knob, apply } = dial.connect(&mut reach(stage))?;
            governor.add(knob);
            applies.push(apply);
        }
        Ok(Self {
            governor,
            is_on: options.adapt.unwrap_or(!options.headless),
            own_budget: game.budget,
            refresh,
            applies,
            recent: 0.0,
            frames: 0,
            last_frame: Duration::ZERO,
            dropped_by_last_frame: Duration::ZERO,
            records: VecDeque::new(),
            has_warned: false,
        })
    }

    /// The governor, if it is on.
    pub fn governor(&self) -> Option<&Governor> {
        self.is_on.then_some(&self.governor)
    }

    /// Brings a world that has just been loaded to the knobs' present values.
    pub fn reapply(&mut self, stage: &mut Stage) -> Result {
        if self.is_on {
            for (knob, apply) in self.governor.knobs().iter().zip(&mut self.applies) {
                apply(knob.value(), &mut reach(stage))?;
            }
        }
        Ok(())
    }

    pub fn budget(&self) -> Duration {
        self.governor.budget()
    }

    pub fn set_refresh(&mut self, refresh: Rate) {
        self.refresh = refresh;
        self.governor.set_budget(self.own_budget.unwrap_or(refresh.period()));
    }

    /// How many frames were lost in this many missed refreshes. A game whose budget is two refreshes long is
    /// owed a frame only at every second refresh.
    fn frames_lost(&self, missed_refreshes: u64) -> u32 {
        let refreshes_in_budget = self.budget().div_duration_f64(self.refresh.period());
        // The period is rounded, so a budget of exactly one or two refreshes may come out a little over.
        let refreshes_per_frame = (refreshes_in_budget - 1e-3).ceil().max(1.0) as u64;
        u32::try_from(missed_refreshes / refreshes_per_frame).unwrap_or(u32::MAX)
    }

    /// Takes in a frame that has just been drawn, and applies the governor's turns.
    pub fn steer(&mut self, frame: Frame, stage: &mut Stage, pacer: &Pacer, clock: &Clock) -> Result {
        let interval = clock.now() - std::mem::replace(&mut self.last_frame, clock.now());
        let dropped = pacer.dropped - std::mem::replace(&mut self.dropped_by_last_frame, pacer.dropped);
        let missed = self.frames_lost(frame.missed);
        let load = frame.load.missing(missed).dropping(dropped.div_duration_f64(interval));

        let turns = if self.is_on { self.governor.frame(&load) } else { Vec::new() };
        for turn in &turns {
            self.applies[turn.knob](turn.to, &mut reach(stage))?;
        }
        if self.governor.is_exhausted() && !self.applies.is_empty() && !self.has_warned {
            self.has_warned = true;
            eprintln!("warning: frames are late, and nothing is left to turn down");
        }

        let tardiness = load.tardiness(self.budget());
        let weight = (0.1 * tardiness.max(self.recent)).clamp(0.1, 1.0);
        self.recent += weight * (tardiness - self.recent);
        self.keep(Record {
            tardiness: tardiness as f32,
            missed,
            is_overdue: frame.span > self.budget(),
            turns: turns.len() as u32,
        });
        Ok(())
    }

    fn keep(&mut self, record: Record) {
        self.frames += 1;
        self.records.push_back(record);
        if self.records.len() > self.frames.div_ceil(4).min(MOST_FRAMES) {
            self.records.pop_front();
        }
    }

    /// Adds the figures for the last quarter of the frames. `missed_refreshes` came after the last frame.
    pub fn report(&self, report: &mut Report, missed_refreshes: u64) {
        let mut tardiness: Vec<_> = self.records.iter().map(|record| record.tardiness).collect();
        tardiness.sort_by(f32::total_cmp);
        let median = tardiness.get(tardiness.len() / 2).map_or(0.0, |&median| f64::from(median));

        let mut missed = f64::from(self.frames_lost(missed_refreshes));
        missed += self.records.iter().map(|record| f64::from(record.missed)).sum::<f64>();
        let overdue = self.records.iter().filter(|record| record.is_overdue).count() as f64;
        let due = missed + self.records.len() as f64;

        report
            .set("tardiness", (median * 1e6).round() / 1e6)
            .set("late_frames", (missed + overdue) / due.max(1.0))
            .set("turns", self.records.iter().map(|record| record.turns).sum::<u32>());
    }
}
