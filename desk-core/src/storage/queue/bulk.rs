//! Moves many entries out of a wheel and into it at once, for look-ahead windows.
//!
//! Entries move a chunk at a time: only the chunk itself changes hands. The work for each entry, which is
//! to find its bucket and copy it, is done by the threads that fill [`Outbox`]es. So the part that only one
//! thread can do stays small.

use std::sync::Mutex;

use super::bucket::{CHUNK, Chunk};
use super::levels::{Home, LEVELS, Levels, shift};
use super::{Timed, Wheel};
use crate::base::lock::lock;
use crate::storage::prefetch::prefetch_all;

/// How many chunks an outbox takes from the shared spares at once.
const CHUNKS_PER_REFILL: usize = 32;
/// An outbox's chunk with at least so many entries joins its bucket as it is. From an emptier one the entries are
/// copied, which keeps the wheel's chunks well filled.
const FEWEST_TO_ATTACH: usize = CHUNK / 2;

/// A wheel's empty chunks, while several outboxes share them.
pub(crate) struct SpareChunks<E>(Mutex<Vec<Chunk<E>>>);

/// Entries that one thread has sorted into the buckets of a wheel, and that the wheel has yet to
/// [absorb](Wheel::absorb). The wheel's cursor must not move in between.
pub(crate) struct Outbox<E> {
    cursor: u64,
    levels: Levels<E>,
    /// Entries before the cursor, which belong in no bucket.
    behind: Vec<E>,
    /// Buffers for [`Wheel::absorb`].
    taken: Vec<Chunk<E>>,
    nearly_empty: Vec<(Home, Chunk<E>)>,
}

impl<E: Timed> Default for Outbox<E> {
    fn default() -> Self {
        Self {
            cursor: 0,
            levels: Levels::new(),
            behind: Vec::new(),
            taken: Vec::new(),
            nearly_empty: Vec::new(),
        }
    }
}

impl<E: Timed> Outbox<E> {
    /// Gets ready to file for a wheel whose [cursor](Wheel::cursor) is `cursor`.
    pub fn prepare(&mut self, cursor: u64) {
        self.cursor = cursor;
    }

    /// Gives the outbox empty chunks to fill first. The wheel gets those that are left over.
    pub fn add_spares(&mut self, chunks: impl Iterator<Item = Chunk<E>>) {
        self.levels.spares.chunks.extend(chunks);
    }

    /// [Takes](Timed::take) `entry` into the outbox.
    #[inline(always)]
    pub fn push(&mut self, entry: &mut E, spares: &SpareChunks<E>) {
        if entry.time() < self.cursor {
            return self.behind.push(entry.take());
        }
        if self.levels.spares.chunks.is_empty() {
            self.refill(spares);
        }
        self.levels.push(Home::of(entry.time(), self.cursor), entry);
    }

    #[inline(never)]
    fn refill(&mut self, spares: &SpareChunks<E>) {
        let mut shared = lock(&spares.0);
        let kept = shared.len().saturating_sub(CHUNKS_PER_REFILL);
        self.add_spares(shared.drain(kept..));
        drop(shared);
        self.levels.spares.chunks.resize_with(CHUNKS_PER_REFILL, || Vec::with_capacity(CHUNK));
    }
}

/// Moves `end` back to the edge of a bucket, if that costs no more than a quarter of the time since `start`.
/// Whole buckets are much cheaper to [take](Wheel::take_before) than a part of one.
pub(crate) fn round_down(start: u64, end: u64) -> u64 {
    let fits = |level: &usize| 1 << shift(*level) <= (end - start) / 4;
    (0..LEVELS).rfind(fits).map_or(end, |level| end >> shift(level) << shift(level))
}

impl<E: Timed> Wheel<E> {
    pub fn cursor(&self) -> u64 {
        self.cursor
    }

    /// Takes out every entry before `end`, in no order, and adds them to `taken` in chunks. The caller
    /// [recycles](Wheel::recycle) the chunks.
    pub fn take_before(&mut self, end: u64, taken: &mut Vec<Chunk<E>>) {
        loop {
            self.take_loaded_before(end, taken);
            let Some(home) = self.first_bucket() else { break };
            if home.start().max(self.cursor) >= end {
                break;
            }
            if home.end() <= end {
                self.take_bucket(home, taken);
            } else {
                // The bucket holds later entries too, so it has to be lowered or sorted.
                self.find_bound();
                self.refine();
            }
        }
        let cursor = end >> shift(0) << shift(0);
        if cursor > self.cursor {
            self.move_cursor(cursor);
        }
        self.find_bound();
    }

    /// Takes the entries before `end` from the front and the side list.
    fn take_loaded_before(&mut self, end: u64, taken: &mut Vec<Chunk<E>>) {
        while let Some(entry) = self.pop_loaded_before(end) {
            match taken.last_mut() {
                Some(chunk) if chunk.len() < chunk.capacity() => chunk.push(entry),
                _ => {
                    let mut chunk = self.levels.spares.take_chunk();
                    chunk.push(entry);
                    taken.push(chunk);
                }
            }
            self.len -= 1;
        }
    }

    fn pop_loaded_before(&mut self, end: u64) -> Option<E> {
        if self.front.time(0).is_some_and(|time| time < end) {
            return self.front.next().map(E::take);
        }
        if self.side.earliest() < end { self.side.pop() } else { None }
    }

    fn take_bucket(&mut self, home: Home, taken: &mut Vec<Chunk<E>>) {
        let first = taken.len();
        self.levels.take_all(home, taken);
        self.len -= taken[first..].iter().map(Vec::len).sum::<usize>();
    }

    /// Takes back the chunks from [`Wheel::take_before`], which must be empty by now.
    pub fn recycle(&mut self, chunks: &mut Vec<Chunk<E>>) {
        self.levels.spares.chunks.append(chunks);
    }

    pub fn lend_spare_chunks(&mut self) -> SpareChunks<E> {
        SpareChunks(Mutex::new(std::mem::take(&mut self.levels.spares.chunks)))
    }

    pub fn return_spare_chunks(&mut self, spares: SpareChunks<E>) {
        self.levels.spares.chunks = std::mem::take(&mut lock(&spares.0));
    }

    /// Moves in everything that `outbox` holds.
    pub fn absorb(&mut self, outbox: &mut Outbox<E>) {
        for level in 0..LEVELS {
            let mut from = Home::on(level, self.cursor);
            while let Some(home) = outbox.levels.first_from(from) {
                self.absorb_bucket(home, outbox);
                from = home;
            }
        }
        for (home, mut chunk) in outbox.nearly_empty.drain(..) {
            for entry in &mut chunk {
                self.levels.push(home, entry);
            }
            outbox.levels.recycle(chunk);
        }
        self.recycle(&mut outbox.levels.spares.chunks);
        self.find_bound();
        for entry in outbox.behind.drain(..) {
            self.push(entry);
        }
    }

    fn absorb_bucket(&mut self, home: Home, outbox: &mut Outbox<E>) {
        outbox.levels.take_all(home, &mut outbox.taken);
        for chunk in outbox.taken.drain(..) {
            self.len += chunk.len();
            if chunk.len() >= FEWEST_TO_ATTACH {
                self.levels.attach(home, chunk);
            } else {
                // The entries are in another core's cache, so they are copied only after all have been asked for.
                prefetch_all(&chunk);
                outbox.nearly_empty.push((home, chunk));
            }
        }
    }
}
