//! PHOLD in a bare loop over a calendar queue that is tuned to it. This is the fastest peer on one thread.
//!
//! The queue is a ring of buckets, each for a few milliseconds. A bucket is sorted when its turn comes. No
//! event is ever added to the bucket that is being handled, because PHOLD's shortest delay is far longer.
//!
//! `calendar-queue` is that loop alone. `calendar-prefetch` also prefetches the targets of coming events, as DESK does.

use std::hint::black_box;

use desk_core::{Random, Time};
use desk_tests::workloads::messages::touch;
use prefetch_index::prefetch_index;

use super::{Simulator, delay};
use crate::Result;

/// The ring spans 2^32 ns, or 4.3 s. The 1% of events that are further ahead wait in it for another lap.
const RING_BITS: u32 = 32;

/// How many events ahead `calendar-prefetch` fetches a target.
const AHEAD: usize = 8;

/// 24 bytes.
#[derive(Clone, Copy)]
struct Event {
    time: u64,
    word: u64,
    target: u32,
}

pub struct Phold<const PREFETCHES: bool> {
    /// A bucket spans 2^`bucket_bits` ns.
    bucket_bits: u32,
    ring: Vec<Vec<Event>>,
    /// The number of the next bucket to sort, counted from time zero.
    next_bucket: u64,
    /// The events of the bucket that is being handled, in order.
    current: Vec<Event>,
    /// How many of `current` have been handled.
    done: usize,
    states: Vec<[u64; 8]>,
    random: Random,
    handled: u64,
}

impl<const PREFETCHES: bool> Phold<PREFETCHES> {
    pub fn new(objects: usize) -> Self {
        // Buckets of 4 ms are fastest at 10^5 objects, and buckets of 2 ms at 10^6.
        let bucket_bits = if objects < 1_000_000 { 22 } else { 21 };
        let mut phold = Self {
            bucket_bits,
            ring: vec![Vec::new(); 1 << (RING_BITS - bucket_bits)],
            next_bucket: 0,
            current: Vec::new(),
            done: 0,
            states: vec![[0; 8]; objects],
            random: Random::new(1),
            handled: 0,
        };
        for _ in 0..objects {
            phold.send_on(0);
        }
        phold
    }

    #[inline]
    fn send_on(&mut self, now: u64) {
        let target = self.random.draw(0..self.states.len()) as u32;
        let time = now + delay(&mut self.random);
        let place = (time >> self.bucket_bits) as usize & (self.ring.len() - 1);
        self.ring[place].push(Event { time, word: now, target });
    }

    fn sort_next_bucket(&mut self) {
        let place = self.next_bucket as usize & (self.ring.len() - 1);
        let bucket = &mut self.ring[place];
        self.next_bucket += 1;
        self.done = 0;
        self.current.clear();
        std::mem::swap(&mut self.current, bucket);
        self.current.sort_unstable_by_key(|event| event.time);
        let end = self.next_bucket << self.bucket_bits;
        let due = self.current.partition_point(|event| event.time < end);
        bucket.extend(self.current.drain(due..));
    }
}

impl<const PREFETCHES: bool> Simulator for Phold<PREFETCHES> {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        loop {
            while let Some(&event) = self.current.get(self.done) {
                if event.time > end.as_nanos() {
                    black_box(&self.states);
                    return Ok(self.handled);
                }
                self.done += 1;
                if PREFETCHES && let Some(soon) = self.current.get(self.done + AHEAD) {
                    // A state may span two cache lines.
                    let state = &self.states[soon.target as usize];
                    prefetch_index(state, 0);
                    prefetch_index(state, state.len() - 1);
                }
                self.handled += 1;
                touch(&mut self.states[event.target as usize], event.word);
                self.send_on(event.time);
            }
            self.sort_next_bucket();
        }
    }
}
