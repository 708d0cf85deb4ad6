//! Applies the logs of a window's ranges to the world, in event order.

use super::bounds::Bounds;
use super::deal::last_instant;
use super::log::{FinalSampling, Growth, Moment, Placed, RangeLog};
use super::ranges::Range;
use crate::base::{Error, Fault, Id, Time};
use crate::world::World;

/// Takes one list from the log of every range, and returns its values in event order.
fn in_event_order<T>(
    ranges: &mut [Range],
    list: impl Fn(&mut RangeLog) -> &mut Vec<Placed<T>>,
) -> Vec<Placed<T>> {
    let mut merged = Vec::new();
    for range in ranges {
        merged.append(list(&mut range.log));
    }
    merged.sort_by_key(|placed| placed.place);
    merged
}

impl World {
    /// Returns how many calls the window had. `pending_before` counts the messages, timers and effects that
    /// were waiting when it began.
    pub(super) fn merge_window(&mut self, bounds: &Bounds, pending_before: usize) -> Result<u64, Error> {
        let mut ranges = std::mem::take(&mut self.windows.ranges.all);
        let mut calls = 0;
        for range in &mut ranges {
            calls += self.merge_counts(range);
            self.merge_tables(range, bounds.end);
            range.record_cost();
        }
        self.rounds += self.windows.round_counter.count(&ranges);

        let mut effects = in_event_order(&mut ranges, |log| &mut log.effects);
        let mut observations = in_event_order(&mut ranges, |log| &mut log.observations);
        let mut despawns = in_event_order(&mut ranges, |log| &mut log.despawns);
        let failures = ranges.iter_mut().filter_map(|range| range.log.failure.take());
        let failure = failures.min_by_key(|failure| failure.place);
        if let Some(failure) = &failure {
            effects.retain(|effect| effect.place <= failure.place);
            observations.retain(|observation| observation.place <= failure.place);
            despawns.retain(|despawn| despawn.place.moment < failure.place.moment);
        }
        let excess = self.find_excess(&ranges, &despawns, pending_before);
        let failure = failure.map(|failure| (failure.place.moment, failure.value));
        let first_failure = failure.into_iter().chain(excess).min_by_key(|(moment, _)| *moment);
        let last_round = ranges.iter().filter_map(|range| range.log.last_round).max();
        self.windows.ranges.all = ranges;

        self.output.effects.extend(effects.into_iter().map(|effect| effect.value));
        self.output.observations.extend(observations.into_iter().map(|observation| observation.value));
        for despawn in despawns {
            self.remove(despawn.value);
        }
        if let Some((moment, error)) = first_failure {
            self.set_clock(moment);
            return Err(error);
        }
        if let Some(moment) = last_round {
            self.set_clock(moment);
        }
        self.close_round()?;
        Ok(calls)
    }

    fn set_clock(&mut self, round: Moment) {
        self.round_state.now = round.time;
        self.round_state.microstep = round.microstep;
        self.open = Time::from_nanos(round.time.as_nanos() + 1);
    }

    /// Adds a range's calls to the statistics, and returns how many they were.
    fn merge_counts(&mut self, range: &mut Range) -> u64 {
        let log = &mut range.log;
        let tables = &mut self.tables[range.kind];
        for (total, handled) in tables.handled.iter_mut().zip(&log.handled) {
            *total += handled;
        }
        tables.samples += log.samples;
        self.output.event_counts.absorb(&mut log.event_counts);
        self.agenda.unswept += log.alarms_set;

        // Calls are not timed one by one, so samples and events share the range's time by their numbers.
        let calls = log.samples + log.handled.iter().sum::<u64>();
        let sample_time = log.took.mul_f64(log.samples as f64 / calls.max(1) as f64);
        let meters = &mut self.executor.meters[range.kind];
        meters.samples.busy += sample_time;
        meters.events.busy += log.took.saturating_sub(sample_time);
        calls
    }

    /// Applies what a range could not change in place: first timers, and who is sampled when.
    fn merge_tables(&mut self, range: &mut Range, end: Time) {
        let tables = &mut self.tables[range.kind];
        tables.add_first_timers(&mut range.log.first_timers);
        for FinalSampling { slot, ticks } in range.log.samplings.drain(..) {
            let (grid, last_sampled) = ticks.unzip();
            if let Some(alarm) = tables.cohorts.assign(slot, grid, last_instant(end)) {
                self.agenda.set_alarm(alarm);
            }
            if let Some(last_sampled) = last_sampled {
                tables.cohorts.set_last_sampled(slot, last_sampled);
            }
        }
    }

    /// The first round after which more events and effects were pending than the world allows, with its error.
    fn find_excess(
        &self,
        ranges: &[Range],
        despawns: &[Placed<Id>],
        pending_before: usize,
    ) -> Option<(Moment, Error)> {
        let limit = self.round_state.settings.max_pending;
        let increase: i64 = ranges.iter().map(|range| range.log.total_increase).sum();
        if pending_before.saturating_add(increase as usize) <= limit {
            return None;
        }
        let mut growth: Vec<Growth> = ranges.iter().flat_map(|range| &range.log.growth).copied().collect();
        growth.sort_unstable_by_key(|growth| (growth.moment, growth.kind, growth.slot));

        let mut pending = pending_before as i64;
        let mut despawns = despawns.iter().peekable();
        for round in growth.chunk_by(|a, b| a.moment == b.moment) {
            let moment = round[0].moment;
            while let Some(despawn) = despawns.next_if(|despawn| despawn.place.moment < moment) {
                pending -= self.timer_count(despawn.value) as i64;
            }
            pending += round.iter().map(|growth| growth.change).sum::<i64>();
            if pending > limit as i64 {
                let Growth { kind, slot, handling, .. } = *round.iter().rfind(|growth| growth.change > 0)?;
                let object = self.stores[usize::from(kind)].id_at(slot)?;
                let fault = Fault::too_many_events(limit);
                return Some((moment, self.round_state.blame_at(moment.time, object, handling, fault)));
            }
        }
        None
    }

    fn timer_count(&self, owner: Id) -> usize {
        self.tables[owner.kind()].timers_of(owner).map_or(0, |timers| timers.iter().count())
    }
}
