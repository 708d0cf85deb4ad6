//! Applies the logs of a window's ranges to the world, in event order.

use super::bounds::Bounds;
use super::deal::last_instant;
use super::growth::Ledger;
use super::log::{Call, FinalSampling, Moment, Place, Placed, PlainCall, RangeLog, Stage};
use super::ranges::Range;
use crate::base::{Error, Fault, Time};
use crate::storage::Handling;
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
    /// Returns how many calls the window had.
    pub(super) fn merge_window(&mut self, bounds: &Bounds) -> Result<u64, Error> {
        let mut ranges = std::mem::take(&mut self.windows.ranges.all);
        let mut calls = 0;
        for range in &mut ranges {
            calls += self.merge_counts(range);
            self.merge_tables(range, bounds.end);
            range.record_cost();
        }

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
        let last_round = ranges.iter().filter_map(|range| range.log.last_round).max();
        self.windows.ranges.all = ranges;

        self.output.effects.extend(effects.into_iter().map(|effect| effect.value));
        self.output.observations.extend(observations.into_iter().map(|observation| observation.value));
        for despawn in despawns {
            self.remove(despawn.value);
        }
        if let Some(failure) = failure {
            self.set_clock(failure.place.moment);
            return Err(failure.value);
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

    /// Logs a failure if the window passed `max_pending`. `pending_before` counts the messages, timers and effects
    /// that were waiting when it began.
    pub(super) fn log_excess(&mut self, ledger: Ledger, pending_before: usize) {
        let excess = self.find_excess(&self.windows.ranges.all, ledger, pending_before);
        // In the last log, it loses a tie with the failure of a handler.
        if let Some((Placed { place, value }, last)) = excess.zip(self.windows.ranges.all.last_mut()) {
            last.log.add_failure(place, value);
        }
    }

    /// The error for the first time that more events and effects were pending than the world allows. Like the event
    /// loop's, it names the last call before the check.
    fn find_excess(
        &self,
        ranges: &[Range],
        mut ledger: Ledger,
        pending_before: usize,
    ) -> Option<Placed<Error>> {
        let limit = self.round_state.settings.max_pending;
        let increase: usize = ranges.iter().map(|range| range.log.total_increase).sum();
        if pending_before.saturating_add(increase) <= limit {
            return None;
        }
        for range in ranges {
            ledger.complete(&range.log.growth);
        }
        let last_growth = ledger.first_excess(pending_before, limit)?.place;
        let check = match last_growth.stage {
            Stage::Handlers => Place { stage: Stage::Count, ..last_growth },
            _ => last_growth,
        };

        let logged_calls =
            ledger.entries().iter().filter_map(|growth| Some((growth.place, growth.handling?)));
        let calls = logged_calls.chain(ranges.iter().flat_map(plain_calls));
        let (place, handling) = calls.filter(|(place, _)| *place <= check).max_by_key(|(place, _)| *place)?;
        let object = self.stores[usize::from(place.kind)].id_at(place.slot)?;
        let error =
            self.round_state.blame_at(check.moment.time, object, handling, Fault::too_many_events(limit));
        Some(Placed { place: check, value: error })
    }
}

fn plain_calls(range: &Range) -> impl Iterator<Item = (Place, Handling)> {
    range.log.plain_calls.iter().map(|&PlainCall { time, slot, handler }| {
        let moment = Moment::first_at(time);
        let place =
            Place { moment, stage: Stage::Handlers, kind: range.kind as u16, call: Call::Message, slot };
        (place, Handling::Message(handler))
    })
}
