//! The statistics of a sharded world.
//!
//! Invariant: between calls, the counts of every shard are those of the whole world. During a call a shard adds
//! only its own events, and at the end it adds what the others have added.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Shard;
use super::team::{Team, Topic};
use super::wire::{put_words, take_time, take_word};
use crate::base::hash::mix;
use crate::base::{Error, Time};
use crate::platform::Instant;
use crate::storage::EventCounts;
use crate::world::World;
use crate::world::window::{Moment, count_rounds};

/// The rounds of windows are counted when a rank has noted so many.
const ROUNDS_PER_COUNT: usize = 1 << 15;

/// What one rank of a [sharded](crate::WorldBuilder::ranks) world has done since the world was built or loaded.
///
/// Ranks that wait much have too little work, or windows that are too short. If many messages cross, place
/// objects that talk to each other on one rank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankStats {
    /// The slots for objects that it holds, without those of the kinds that every rank has a copy of.
    pub objects: usize,
    /// The events and samples that it has handled.
    pub calls: u64,
    /// The messages that it has sent to other ranks.
    pub messages_sent: u64,
    /// The messages that it has received from other ranks.
    pub messages_received: u64,
    /// The bytes of the messages that it has sent.
    pub bytes_sent: u64,
    /// The wall time that it has spent working, while the world advanced.
    pub working: Duration,
    /// The wall time that it has spent waiting for other ranks and for the network, while the world advanced.
    pub waiting: Duration,
}

#[derive(Default)]
pub(super) struct Accounts {
    pub own: RankStats,
    /// Each rank's figures at the end of the last call.
    all: Vec<RankStats>,
    /// The rounds of this rank's windows that have yet to be counted: the times of those in microstep 0, and
    /// the others.
    instants: Vec<u64>,
    later_rounds: Vec<Moment>,
    /// The rounds that this rank has counted in this call.
    rounds: u64,
}

impl Accounts {
    pub fn has_many_rounds(&self) -> bool {
        self.instants.len() + self.later_rounds.len() >= ROUNDS_PER_COUNT
    }
}

/// A shard's figures at the start of a call.
pub(super) struct Opening {
    began: Instant,
    waiting: Duration,
    calls: u64,
    counts: Vec<u64>,
}

/// What a rank tells the others at the end of a call.
#[derive(Serialize, Deserialize)]
struct Statement {
    /// What the call added to each count.
    added: Vec<u64>,
    rounds: u64,
    pending: usize,
    next: Time,
    shortest_delays: Vec<u64>,
    stats: RankStats,
}

impl Shard {
    pub fn stats(&self) -> Vec<RankStats> {
        let mut all = self.accounts.all.clone();
        all.resize_with(self.team.count, RankStats::default);
        all
    }

    /// Talks to the other ranks, and counts the time as waiting.
    pub(super) fn talk<T>(&mut self, talk: impl FnOnce(&Team) -> T) -> T {
        let began = Instant::now();
        let answer = talk(&self.team);
        self.accounts.own.waiting += began.elapsed();
        answer
    }

    /// Takes the rounds that a range of a window has run. Other ranks may have run the same ones.
    pub(in crate::world) fn note_rounds(&mut self, instants: &mut Vec<u64>, later_rounds: &mut Vec<Moment>) {
        self.accounts.instants.append(instants);
        self.accounts.later_rounds.append(later_rounds);
    }

    /// Sends each noted round to the rank that its time hashes to, which counts it once.
    pub(super) fn count_rounds(&mut self) -> Result<(), Error> {
        let ranks = self.team.count;
        let counter = |nanos: u64| (((mix(nanos) >> 32) * ranks as u64) >> 32) as usize;
        let mut instants = vec![Vec::new(); ranks];
        for nanos in self.accounts.instants.drain(..) {
            put_words(&mut instants[counter(nanos)], [nanos]);
        }
        let mut later_rounds = vec![Vec::new(); ranks];
        for Moment { time, microstep } in self.accounts.later_rounds.drain(..) {
            put_words(&mut later_rounds[counter(time.as_nanos())], [time.as_nanos(), microstep.into()]);
        }
        let instants = self.deal(instants, take_word)?;
        let read_moment =
            |bytes: &mut &[u8]| Moment { time: take_time(bytes), microstep: take_word(bytes) as u32 };
        let later_rounds = self.deal(later_rounds, read_moment)?;
        self.accounts.rounds += count_rounds(&instants, later_rounds);
        Ok(())
    }

    /// Sends each rank its entry of `lists`, and reads the lists for this rank.
    fn deal<T>(&mut self, lists: Vec<Vec<u8>>, read: impl Fn(&mut &[u8]) -> T) -> Result<Vec<T>, Error> {
        let answers = self.talk(|team| team.exchange(Topic::Advance, [0; 3], |rank| &lists[rank]))?;
        let mut values = Vec::new();
        for list in answers.iter().map(|answer| &answer.body).chain([&lists[self.team.rank]]) {
            let mut bytes = &list[..];
            while !bytes.is_empty() {
                values.push(read(&mut bytes));
            }
        }
        Ok(values)
    }
}

impl World {
    /// The counts that are sums over the ranks.
    fn counts(&mut self) -> impl Iterator<Item = &mut u64> {
        let EventCounts { unhandled, undeliverable, cancelled, .. } = &mut self.output.event_counts;
        let calls =
            self.tables.iter_mut().flat_map(|tables| tables.handled.iter_mut().chain([&mut tables.samples]));
        calls.chain([unhandled, undeliverable, cancelled])
    }

    pub(super) fn open_accounts(&mut self) -> Opening {
        Opening {
            began: Instant::now(),
            waiting: self.shard().accounts.own.waiting,
            calls: self.work(),
            counts: self.counts().map(|count| *count).collect(),
        }
    }

    pub(super) fn close_accounts(&mut self, opening: &Opening) -> Result<(), Error> {
        self.shard_mut().count_rounds()?;
        let statement = self.statement(opening);
        let statements = self.shard_mut().talk(|team| team.gather(Topic::Advance, &statement))?;
        self.rounds += statements.iter().map(|statement| statement.rounds).sum::<u64>();

        let mut pending = 0;
        let mut next = Time::NEVER;
        for other in self.shard().team.others().map(|rank| &statements[rank]) {
            pending += other.pending;
            next = next.min(other.next);
            for (count, added) in self.counts().zip(&other.added) {
                *count += added;
            }
            for (shortest, &delay) in self.round_state.shortest_delays.iter().zip(&other.shortest_delays) {
                shortest.fetch_min(delay, Relaxed);
            }
        }
        let shard = self.shard_mut();
        shard.state.pending_elsewhere = pending;
        shard.state.next_elsewhere = next;
        shard.accounts.all = statements.into_iter().map(|statement| statement.stats).collect();
        Ok(())
    }

    fn statement(&mut self, opening: &Opening) -> Statement {
        let calls = self.work() - opening.calls;
        let divided = (0..self.tables.len()).filter(|&kind| self.divides(kind));
        let objects = divided.map(|kind| self.tables[kind].counters.len()).sum();
        let accounts = &mut self.shard_mut().accounts;
        let own = &mut accounts.own;
        own.objects = objects;
        own.calls += calls;
        own.working += opening.began.elapsed().saturating_sub(own.waiting - opening.waiting);
        Statement {
            stats: own.clone(),
            rounds: std::mem::take(&mut accounts.rounds),
            added: self.counts().zip(&opening.counts).map(|(count, before)| *count - before).collect(),
            pending: self.agenda.pending(&self.output),
            next: self.agenda.next_deadline(self.now(), &self.tables),
            shortest_delays: self
                .round_state
                .shortest_delays
                .iter()
                .map(|delay| delay.load(Relaxed))
                .collect(),
        }
    }
}
