//! Counts of what a world has done.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::shard::RankStats;
use super::{WindowStats, World};
use crate::base::Rate;

/// Totals since a world began. Every message or timer is in exactly one of `events`, `cancelled`,
/// `undeliverable`, `unhandled` and `pending`; a repeating timer is pending and has its firings counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Messages, inputs and timer firings that were handled.
    pub events: u64,
    /// Samples that were handled.
    pub samples: u64,
    /// Timers that were cancelled, or ended with their object.
    pub cancelled: u64,
    /// Messages whose target was gone when they arrived.
    pub undeliverable: u64,
    /// Messages whose target had no handler for them.
    pub unhandled: u64,
    /// Messages, inputs and timers that are waiting now.
    pub pending: usize,
    /// Objects that exist now.
    pub objects: usize,
    /// Rounds that have run.
    pub rounds: u64,
    /// Rounds that ran as a task graph on the pool.
    pub parallel_rounds: u64,
    /// Times the genetic scheduler was started, for a new shape of round or for changed costs.
    pub schedule_searches: u64,
    /// Entries in the queues, counting those of ended timers that have not been cleared away yet.
    pub queue_entries: usize,
    /// Times an entry moved down a level of a queue: the measure of its upkeep.
    pub queue_moves: u64,
    /// What [look-ahead](crate::Kind::lookahead) has done.
    pub windows: WindowStats,
    /// What each rank has done, if the world is [sharded](crate::WorldBuilder::ranks). The counts of events, objects
    /// and rounds are then those of all ranks together. Queues, windows and times are this rank's own.
    pub ranks: Vec<RankStats>,
    /// The figures for each kind, in registration order.
    pub kinds: Vec<KindStats>,
}

/// One kind's share of the [`Stats`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KindStats {
    /// The kind's name.
    pub name: &'static str,
    /// Its objects that exist now.
    pub objects: usize,
    /// Samples that its objects handled.
    pub samples: u64,
    /// Events that its objects handled, by handler name.
    pub events: Vec<(&'static str, u64)>,
    /// The rate at which its objects start.
    pub rate: Option<Rate>,
    /// Only every `stride`-th tick is sampled: see [`Context::set_stride`](crate::Context::set_stride).
    pub stride: u32,
    /// Processor time spent in its samples, on all threads. Short calls are estimated from a few.
    pub sample_time: Duration,
    /// Processor time spent in its other handlers.
    pub event_time: Duration,
    /// The [look-ahead](crate::Kind::lookahead) that the kind has declared.
    pub lookahead: Option<Duration>,
    /// The shortest delay of a message from one of its objects to another object, since the world was built
    /// or loaded. No longer look-ahead would have held. `None` if it has sent no such message.
    pub shortest_delay: Option<Duration>,
}

impl Stats {
    /// The share of the kind with this name.
    pub fn kind(&self, name: &str) -> Option<&KindStats> {
        self.kinds.iter().find(|kind| kind.name == name)
    }
}

impl World {
    /// What this world has done so far.
    pub fn stats(&self) -> Stats {
        let kinds: Vec<_> = (0..self.stores.len()).map(|kind| self.kind_stats(kind)).collect();
        let agenda = &self.agenda;
        let event_counts = &self.output.event_counts;
        let pending_elsewhere = self.shard.as_ref().map_or(0, |shard| shard.state.pending_elsewhere);
        Stats {
            events: self.tables.iter().flat_map(|tables| &tables.handled).sum(),
            samples: kinds.iter().map(|kind| kind.samples).sum(),
            cancelled: event_counts.cancelled,
            undeliverable: event_counts.undeliverable,
            unhandled: event_counts.unhandled,
            pending: agenda.pending(&self.output) + self.inbox.len() + pending_elsewhere,
            objects: kinds.iter().map(|kind| kind.objects).sum(),
            rounds: self.rounds,
            parallel_rounds: self.executor.parallel_rounds,
            schedule_searches: self.executor.searches() + self.windows.searches(),
            windows: self.windows.stats(),
            queue_entries: agenda.messages.len() + agenda.alarms.len(),
            queue_moves: agenda.messages.moved() + agenda.alarms.moved(),
            ranks: self.shard.as_ref().map(|shard| shard.stats()).unwrap_or_default(),
            kinds,
        }
    }

    fn kind_stats(&self, kind: usize) -> KindStats {
        let info = &self.round_state.catalog.kinds[kind];
        let tables = &self.tables[kind];
        let meters = &self.executor.meters[kind];
        let handler_names = info.messages.iter().map(|message| message.name);
        let shortest_delay = self.round_state.shortest_delays[kind].load(Relaxed);
        KindStats {
            name: info.name,
            objects: self.round_state.relations.count(kind),
            samples: tables.samples,
            events: handler_names.zip(tables.handled.iter().copied()).collect(),
            rate: info.rate,
            stride: tables.cohorts.stride(),
            sample_time: meters.samples.busy,
            event_time: meters.events.busy,
            lookahead: info.lookahead.map(|promise| promise.delay),
            shortest_delay: (shortest_delay != u64::MAX).then(|| Duration::from_nanos(shortest_delay)),
        }
    }

    /// How many rounds have run. Unlike [`stats`](Self::stats) it costs nothing, so a loop can use it to
    /// see whether anything has happened.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// The share of kind `T`, if it is registered.
    pub fn stats_of<T: crate::object::Object>(&self) -> Option<KindStats> {
        let kind = self.round_state.catalog.kind_of::<T>()?;
        Some(self.kind_stats(kind))
    }
}
