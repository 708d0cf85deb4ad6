//! Measures what each frame costs, part by part, and what the player gets from it.
//!
//! Invariant: there is one measurement for each frame that is drawn. Turns that draw nothing, because the screen is
//! still busy, count towards the next frame that is drawn.

use std::time::Duration;

use desk_core::governor::Load;
use desk_core::{KindStats, World};

use super::stage::Stage;
use crate::base::Clock;

/// The part of an advance that was spent outside handlers and the wave: in queues, spawning and effects.
const KERNEL: &str = "desk.kernel";

/// What one kind has done.
#[derive(Clone, Copy, Default)]
struct Work {
    calls: u64,
    /// Processor time, on all threads.
    time: Duration,
}

impl Work {
    fn total_of(kind: &KindStats) -> Self {
        let events: u64 = kind.events.iter().map(|(_, count)| count).sum();
        Self { calls: kind.samples + events, time: kind.sample_time + kind.event_time }
    }

    fn since(self, earlier: Self) -> Self {
        Self { calls: self.calls.saturating_sub(earlier.calls), time: self.time.saturating_sub(earlier.time) }
    }
}

/// Sums over the turns since the last frame.
#[derive(Default)]
struct Turns {
    count: u32,
    /// Their time from start to finish, without the recording of the picture.
    span: Duration,
    parts: Vec<(&'static str, Duration)>,
    /// The wave's time on a GPU that the world's thread did not wait for.
    unawaited: Duration,
    /// The time that the world's thread spent waiting for workers.
    waited: Duration,
    /// The executed time of the busiest worker.
    busiest_worker: Duration,
    /// How many refreshes' worth of the world's time they advanced by.
    covered: f64,
    /// Refreshes at which a new frame was due and none was drawn.
    missed: u64,
}

impl Turns {
    fn add_part(&mut self, name: &'static str, cost: Duration) {
        match self.parts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += cost,
            None => self.parts.push((name, cost)),
        }
    }
}

/// What the screen has said that its frames took to draw.
#[derive(Default)]
struct ScreenTimes {
    latest: Option<Duration>,
    /// The shorter of the last two times.
    usual: Duration,
    /// Whether `latest` has not been counted yet.
    is_new: bool,
}

impl ScreenTimes {
    fn add(&mut self, took: Duration) {
        self.usual = self.latest.map_or(took, |latest| latest.min(took));
        self.latest = Some(took);
        self.is_new = true;
    }

    /// The time to count for a frame. Two frames can be drawn with no word from the screen between them, and one
    /// slow showing must not count for both.
    fn take(&mut self) -> Duration {
        let is_new = std::mem::take(&mut self.is_new);
        self.latest.filter(|_| is_new).unwrap_or(self.usual)
    }
}

/// The measurement of one frame.
pub(super) struct Frame {
    /// Its costs. What the player missed is still to be added.
    pub load: Load,
    /// The time that the world's thread took over it.
    pub span: Duration,
    /// Refreshes since the last frame at which a new frame was due and none was drawn.
    pub missed: u64,
}

pub(super) struct Meter {
    /// For each kind, its work up to the last measurement.
    totals: Vec<Work>,
    turns: Turns,
    screen: ScreenTimes,
}

impl Meter {
    pub fn new(world: &World) -> Self {
        let totals = world.stats().kinds.iter().map(Work::total_of).collect();
        Self { totals, turns: Turns::default(), screen: ScreenTimes::default() }
    }

    /// Each kind that has run since the last measurement, with its work.
    fn recent_work(&self, kinds: &[KindStats]) -> Vec<(&'static str, Work)> {
        let each = kinds.iter().zip(&self.totals);
        let work = each.map(|(kind, &total)| (kind.name, Work::total_of(kind).since(total)));
        work.filter(|(_, work)| work.calls > 0).collect()
    }

    /// What a fake clock will charge for the advance so far. On the real clock it is zero, because that time has
    /// already passed.
    pub fn uncharged(&self, stage: &Stage, clock: &Clock) -> Duration {
        if clock.is_real() {
            return Duration::ZERO;
        }
        let mut cost = Duration::ZERO;
        for (name, work) in self.recent_work(&stage.world.stats().kinds) {
            cost += clock.modelled(name, work.calls as f64).unwrap_or_default();
        }
        if let Some(listener) = stage.listener.as_ref().filter(|listener| listener.work.updates > 0.0) {
            cost += clock.modelled("wave", listener.work.updates).unwrap_or_default();
        }
        cost
    }

    /// Shares out an advance that took `took` among the wave, the kinds and the kernel.
    pub fn add_advance(&mut self, stage: &mut Stage, clock: &Clock, took: Duration) {
        let threads = stage.world.pool().take_times();
        if clock.is_real() {
            self.turns.waited += threads.waited;
            self.turns.busiest_worker += threads.workers.into_iter().max().unwrap_or_default();
        }
        let in_world = took.saturating_sub(self.add_wave(stage, clock));

        let kinds = stage.world.stats().kinds;
        let work = self.recent_work(&kinds);
        self.totals = kinds.iter().map(Work::total_of).collect();
        let in_handlers: Duration = work.iter().map(|(_, work)| work.time).sum();
        // Kinds that ran side by side took less of the frame than of the processors.
        let overlap = if in_handlers > in_world { in_world.div_duration_f64(in_handlers) } else { 1.0 };
        for (name, work) in work {
            self.turns.add_part(name, clock.charge(name, work.calls as f64, work.time.mul_f64(overlap)));
        }
        self.turns.add_part(KERNEL, in_world.saturating_sub(in_handlers));
    }

    /// Returns the time for which the wave held up the world's thread.
    fn add_wave(&mut self, stage: &mut Stage, clock: &Clock) -> Duration {
        let Some(listener) = &mut stage.listener else { return Duration::ZERO };
        let work = std::mem::take(&mut listener.work);
        if work.updates > 0.0 {
            let cost = clock.charge("wave", work.updates, work.blocked.max(work.computing));
            self.turns.add_part("wave", cost);
            if clock.is_real() {
                self.turns.unawaited += cost - work.blocked;
            }
        }
        work.blocked
    }

    /// Counts a turn that took `span`, not counting the recording of a picture, and that advanced the world by
    /// `covered` refreshes.
    pub fn add_turn(&mut self, span: Duration, covered: f64) {
        self.turns.count = self.turns.count.saturating_add(1);
        self.turns.span += span;
        self.turns.covered += covered;
    }

    /// Notes what a frame took to draw on the screen.
    pub fn add_showing(&mut self, took: Duration) {
        self.screen.add(took);
    }

    /// Counts refreshes at which a new frame was due and none was drawn.
    pub fn add_missed(&mut self, refreshes: u64) {
        self.turns.missed += refreshes;
    }

    /// The refreshes that have been missed since the last frame.
    pub fn missed(&self) -> u64 {
        self.turns.missed
    }

    /// Forgets the turns since the last frame, because no frame was wanted from them.
    pub fn discard(&mut self) {
        self.turns = Turns::default();
    }

    /// Ends a frame whose picture took `recording`. Its cost is that of the mean turn since the last frame.
    pub fn end_frame(&mut self, recording: Duration) -> Frame {
        let turns = std::mem::take(&mut self.turns);
        let count = turns.count.max(1);
        let span = turns.span / count + recording;
        let showing = self.screen.take();
        let mut load = Load::new(span + turns.unawaited / count)
            .beside(showing)
            .covering(turns.covered / f64::from(count))
            .part_done_once("draw", recording)
            .thread([span.saturating_sub(turns.waited / count)])
            .thread([turns.busiest_worker / count])
            .thread([showing]);
        for (name, cost) in turns.parts {
            load = load.part(name, cost / count);
        }
        Frame { load, span, missed: turns.missed }
    }
}
