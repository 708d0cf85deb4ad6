//! Windows in a sharded world. The other ranks are ranges that happen to be elsewhere: their logs are added to
//! this rank's, and the merge then goes on as in one process.

use std::ops::Range;

use super::WindowCut;
use super::bounds::Bounds;
use super::log::Moment;
use crate::base::{Error, Time};
use crate::world::World;
use crate::world::shard::News;

impl World {
    /// Where a window must end for the sake of this rank's events, the first of which is at `start`.
    pub(in crate::world) fn propose_window(&self, start: Time, limit: Time) -> (Time, WindowCut) {
        let bounds = self.find_bounds(start, limit);
        (bounds.end, bounds.cut)
    }

    pub(in crate::world) fn count_cut(&mut self, cut: WindowCut, has_window: bool) {
        if has_window || cut.needs_attention() {
            self.windows.stats.count_cut(cut);
        }
    }

    /// Runs the window that all ranks have agreed on.
    pub(in crate::world) fn run_shared_window(&mut self, times: Range<Time>) -> Result<(), Error> {
        self.run_window(&Bounds { start: times.start, end: times.end, cut: WindowCut::EndOfCall }).map(drop)
    }

    /// Sends what the ranges have logged to the other ranks, and adds their logs to that of the first range.
    pub(super) fn swap_logs(&mut self, start: Time) -> Result<(), Error> {
        let Some(shard) = &mut self.shard else { return Ok(()) };
        let mut news = News::default();
        for log in self.windows.ranges.all.iter_mut().map(|range| &mut range.log) {
            shard.note_rounds(&mut log.instants, &mut log.later_rounds);
            news.leaving.append(&mut log.leaving);
            news.effects.append(&mut log.effects);
            news.observations.append(&mut log.observations);
            news.despawns.append(&mut log.despawns);
            news.last_round = news.last_round.max(log.last_round);
            if let Some(failure) = log.failure.take() {
                news.fail(failure.place, failure.value);
            }
        }
        self.swap_news(&mut news, Moment::first_at(start))?;

        let log = &mut self.windows.ranges.all[0].log;
        log.effects = news.effects;
        log.observations = news.observations;
        log.despawns = news.despawns;
        log.last_round = news.last_round;
        log.failure = news.failure;
        Ok(())
    }
}
