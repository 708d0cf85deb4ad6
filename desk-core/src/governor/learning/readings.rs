//! The frames since the last turn, and what they say about the load.
//!
//! Invariant: every frame here was made at the knobs' present levels. The further the frames are from the goal,
//! the fewer are needed for a verdict, so a doubled load is seen in three frames and noise is not.

use std::collections::VecDeque;
use std::time::Duration;

use crate::governor::{FREEZE, GROSS, Knob, Load};

/// A value for each of the two stages of a frame, which run side by side: [`OWN`] and [`BESIDE`].
pub(super) type PerStage = [f64; 2];
/// The frame's own span: advancing the world and recording the picture.
pub(super) const OWN: usize = 0;
/// What overlaps the next frame: uploading, drawing and presenting.
pub(super) const BESIDE: usize = 1;
pub(super) const STAGES: [usize; 2] = [OWN, BESIDE];

/// The most frames that are kept.
pub(super) const WINDOW: usize = 96;
/// Frames after a turn that still show the old levels, or the cost of the turn itself.
const SETTLING: u32 = 2;
/// After one long frame, the two stages can be out of step for this many more.
const AFTERMATH: u32 = 2;
/// The most that frames may usually take in the long run, as a share of the budget.
pub(super) const TIGHT: f64 = 0.815;
/// For a number of frames, the usual cost above which there is too little headroom.
const TOO_MUCH: [(usize, f64); 4] = [(5, 0.95), (12, 0.89), (32, 0.85), (WINDOW, TIGHT)];
/// For a number of frames, how many of them over the budget are too many to be lone spikes.
const TOO_OFTEN: [(usize, usize); 2] = [(32, 5), (WINDOW, 5)];

/// One frame, or the mean of several. Costs are shares of the budget.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    /// What each stage costs when the frame has no catching up to do.
    pub stages: PerStage,
    /// For each knob, what the parts that it names cost.
    pub named: Vec<f64>,
    /// What the player gets: the time between new pictures, divided by the share of the world's time that was
    /// not dropped. It is at most 1 for a frame that is on time.
    pub delay: f64,
}

impl Reading {
    /// The cost of the slower stage.
    pub fn total(&self) -> f64 {
        self.stages[OWN].max(self.stages[BESIDE])
    }

    pub fn is_over_budget(&self) -> bool {
        self.total() > 1.0
    }

    /// The cost of the slower stage, not counting each stage's allowance.
    pub fn pressure(&self, allowance: PerStage) -> f64 {
        (self.stages[OWN] - allowance[OWN]).max(self.stages[BESIDE] - allowance[BESIDE])
    }

    /// The part of a stage's cost that no knob names.
    pub fn unnamed(&self, stage: usize) -> f64 {
        let named = if stage == OWN { self.named.iter().sum() } else { 0.0 };
        (self.stages[stage] - named).max(0.0)
    }

    fn mean(frames: &[&Self]) -> Self {
        let mean_of = |value: &dyn Fn(&Self) -> f64| {
            frames.iter().map(|frame| value(frame)).sum::<f64>() / frames.len() as f64
        };
        Self {
            stages: STAGES.map(|stage| mean_of(&|frame| frame.stages[stage])),
            named: (0..frames[0].named.len()).map(|knob| mean_of(&|frame| frame.named[knob])).collect(),
            delay: mean_of(&|frame| frame.delay),
        }
    }
}

#[derive(Clone, Debug)]
struct Frame {
    reading: Reading,
    /// The wall time that it lasted.
    duration: Duration,
    /// Whether it took so long that waiting for more frames would freeze the game.
    is_frozen: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Readings {
    frames: VecDeque<Frame>,
    /// How many frames there have been since the last turn, counting those that are no longer kept.
    seen: usize,
    /// How many more frames to ignore.
    settling: u32,
    /// For how many more frames a missed refresh is put down to a stage that was measured to be over the budget.
    aftermath: u32,
}

impl Readings {
    pub fn push(&mut self, load: &Load, budget: Duration, knobs: &[Knob]) {
        let share = |cost: Duration| cost.div_duration_f64(budget);
        let follows_overrun = self.aftermath > 0;
        self.aftermath = if load.span() > budget { AFTERMATH } else { self.aftermath.saturating_sub(1) };
        if self.settling > 0 {
            self.settling -= 1;
            return;
        }

        let mut beside = share(load.beside);
        // A miss that no measurement explains was caused by something that nobody timed, such as the compositor.
        if load.missed > 0 && !follows_overrun && beside <= 1.0 {
            beside = 1.0 + f64::from(load.missed);
        }
        let reading = Reading {
            stages: [share(load.steady_span()), beside],
            named: knobs.iter().map(|knob| share(load.steady_cost_of(knob))).collect(),
            delay: load.used(budget) / (1.0 - load.dropped),
        };
        let is_frozen = load.span() >= FREEZE && reading.total() > GROSS;
        if self.frames.len() == WINDOW {
            self.frames.pop_front();
        }
        self.seen = self.seen.wrapping_add(1);
        self.frames.push_back(Frame { reading, duration: load.duration(budget), is_frozen });
    }

    /// Forgets every frame, because the levels or the load have changed.
    pub fn restart(&mut self) {
        self.frames.clear();
        self.seen = 0;
        self.settling = SETTLING;
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The frame that came this many before the newest.
    pub fn back(&self, frames: usize) -> Option<&Reading> {
        self.frames.iter().nth_back(frames).map(|frame| &frame.reading)
    }

    fn latest(&self, count: usize) -> impl Iterator<Item = &Reading> {
        self.frames.iter().rev().take(count).map(|frame| &frame.reading)
    }

    /// The last `count` frames from the cheapest to the costliest, if there are that many.
    fn ranked(&self, count: usize) -> Option<Vec<&Reading>> {
        if count == 0 || self.frames.len() < count {
            return None;
        }
        let mut frames: Vec<_> = self.latest(count).collect();
        frames.sort_unstable_by(|a, b| a.total().total_cmp(&b.total()));
        Some(frames)
    }

    /// The mean of the last `count` frames, without the costliest and the cheapest twelfth of them.
    pub fn usual(&self, count: usize) -> Option<Reading> {
        let frames = self.ranked(count)?;
        let trimmed = if count < 3 { 0 } else { count.div_ceil(12) };
        Some(Reading::mean(&frames[trimmed..count - trimmed]))
    }

    /// As [`usual`](Self::usual), but only once a quarter of those frames are new. A long stretch changes slowly,
    /// and looking at it in every frame would cost more than it tells.
    pub fn fresh_usual(&self, count: usize) -> Option<Reading> {
        if self.seen.is_multiple_of((count / 4).max(1)) { self.usual(count) } else { None }
    }

    /// The usual frame of the last stretch of at least `duration` and three frames, or of a whole window.
    pub fn usual_over(&self, duration: Duration) -> Option<Reading> {
        let mut covered = Duration::ZERO;
        for (index, frame) in self.frames.iter().rev().enumerate() {
            let count = index + 1;
            covered += frame.duration;
            if frame.is_frozen && count == self.frames.len() || count >= 3 && covered >= duration {
                return self.usual(count);
            }
        }
        self.usual(WINDOW)
    }

    /// The cost that one frame in twenty exceeds, among the last `count`.
    pub fn peak(&self, count: usize) -> Option<f64> {
        let frames = self.ranked(count)?;
        Some(frames[count - 1 - count.div_ceil(20)].total())
    }

    /// How many of the last `count` frames reached the player late.
    pub fn late_among(&self, count: usize) -> usize {
        self.latest(count).filter(|frame| frame.delay > 1.0).count()
    }

    /// Whether the player has had every recent frame on time, and all but a few of the others.
    pub fn is_on_time(&self) -> bool {
        self.late_among(12) == 0 && self.late_among(32) <= 2
    }

    /// The reading to plan from, if frames are late or have too little headroom.
    pub fn overload(&self, allowance: PerStage) -> Option<Reading> {
        let newest = self.frames.back()?;
        let Some(recent) = self.usual(3) else {
            return newest.is_frozen.then(|| newest.reading.clone());
        };
        if recent.is_over_budget() {
            return Some(recent);
        }
        if newest.is_frozen {
            return Some(newest.reading.clone());
        }
        self.bursts().or_else(|| self.lack_of_headroom(recent, allowance))
    }

    fn lack_of_headroom(&self, recent: Reading, allowance: PerStage) -> Option<Reading> {
        let too_much =
            |&(count, most)| self.fresh_usual(count).filter(|usual| usual.pressure(allowance) > most);
        let usual = TOO_MUCH.iter().find_map(too_much)?;
        // A long stretch understates a load that has only just come, and overstates one that has just gone.
        match recent.total() / usual.total() {
            1.2.. => Some(recent),
            ..0.8 => None,
            _ => Some(usual),
        }
    }

    /// One of the costly frames, if the usual frame fits and yet frames are often over the budget.
    fn bursts(&self) -> Option<Reading> {
        if !self.frames.back()?.reading.is_over_budget() {
            return None;
        }
        TOO_OFTEN.iter().find_map(|&(count, too_many)| {
            let frames = self.ranked(count.min(self.len()))?;
            let burst = frames[frames.len().checked_sub(too_many)?];
            burst.is_over_budget().then(|| burst.clone())
        })
    }

    /// How many of the last `count` frames were over the budget.
    pub fn over_budget_among(&self, count: usize) -> usize {
        self.latest(count).filter(|frame| frame.is_over_budget()).count()
    }

    /// Whether frames are often over the budget, even if the usual frame is not.
    pub fn has_bursts(&self) -> bool {
        TOO_OFTEN.iter().any(|&(count, too_many)| self.over_budget_among(count) >= too_many)
    }
}
