//! Moves many entries out of a wheel and into it at once, for look-ahead windows.
//!
//! Entries move a chunk at a time: only the chunk's buffer changes hands. The work for each entry, which is
//! to find its bucket and copy it, is done by the threads that fill [`Outbox`]es. So the part that only one
//! thread can do stays small.

use std::sync::Mutex;

use super::chunks::{CHUNK, Home};
use super::level::{BUCKETS, LEVELS, shift};
use super::{Timed, Wheel};
use crate::base::lock::lock;
use crate::storage::prefetch::{prefetch_all, prefetch_item};

/// How many buffers an outbox takes from the shared spares at once.
const BUFFERS_PER_REFILL: usize = 16;
/// An outbox's buffer with at least so many entries becomes a chunk. From a smaller one the entries are copied,
/// which keeps the chunks well filled.
const FEWEST_TO_ATTACH: usize = CHUNK / 2;

/// A wheel's empty buffers, while several outboxes share them.
pub(crate) struct SpareChunks<E>(Mutex<Vec<Vec<E>>>);

/// Entries that one thread has sorted into the buckets of a wheel, and that the wheel has yet to
/// [absorb](Wheel::absorb). The wheel's cursor must not move in between.
pub(crate) struct Outbox<E> {
    cursor: u64,
    /// For each bucket of each level, the buffer that is being filled.
    open: Vec<Vec<E>>,
    /// The buckets whose open buffers have been used.
    used: Vec<Home>,
    full: Vec<(Home, Vec<E>)>,
    /// Entries before the cursor, which belong in no bucket.
    behind: Vec<E>,
    spare: Vec<Vec<E>>,
    /// The earliest time in any bucket.
    earliest: u64,
}

impl<E> Default for Outbox<E> {
    fn default() -> Self {
        Self {
            cursor: 0,
            open: Vec::new(),
            used: Vec::new(),
            full: Vec::new(),
            behind: Vec::new(),
            spare: Vec::new(),
            earliest: u64::MAX,
        }
    }
}

fn place(home: Home) -> usize {
    usize::from(home.level) * BUCKETS as usize + usize::from(home.bucket)
}

impl<E: Timed> Outbox<E> {
    /// Gets ready to file for a wheel whose [cursor](Wheel::cursor) is `cursor`.
    pub fn prepare(&mut self, cursor: u64) {
        self.cursor = cursor;
        self.open.resize_with(LEVELS * BUCKETS as usize, Vec::new);
    }

    #[inline(always)]
    pub fn push(&mut self, entry: E, spares: &SpareChunks<E>) {
        let time = entry.time();
        if time < self.cursor {
            return self.behind.push(entry);
        }
        self.earliest = self.earliest.min(time);
        let home = Home::of(time, self.cursor);
        let buffer = &self.open[place(home)];
        if buffer.len() == buffer.capacity() {
            self.renew_buffer(home, spares);
        }
        let buffer = &mut self.open[place(home)];
        buffer.push(entry);
        prefetch_item(buffer, buffer.len());
    }

    #[inline(never)]
    fn renew_buffer(&mut self, home: Home, spares: &SpareChunks<E>) {
        if self.spare.is_empty() {
            let mut shared = lock(&spares.0);
            let kept = shared.len().saturating_sub(BUFFERS_PER_REFILL);
            self.spare.extend(shared.drain(kept..));
        }
        let fresh = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK));
        if let Some(next) = self.spare.last() {
            prefetch_item(next, 0);
        }
        let old = std::mem::replace(&mut self.open[place(home)], fresh);
        if old.is_empty() {
            self.used.push(home);
        } else {
            self.full.push((home, old));
        }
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

    /// Takes out every entry before `end`, in no order, and adds them to `taken` in buffers. The caller
    /// [recycles](Wheel::recycle) the buffers.
    pub fn take_before(&mut self, end: u64, taken: &mut Vec<Vec<E>>) {
        loop {
            self.take_loaded_before(end, taken);
            let Some((level, bucket)) = self.first_bucket() else { break };
            if (bucket << shift(level)).max(self.cursor) >= end {
                break;
            }
            if (bucket + 1) << shift(level) <= end {
                self.take_bucket(level, bucket, taken);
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

    /// Takes the entries before `end` from the front and the side heap.
    fn take_loaded_before(&mut self, end: u64, taken: &mut Vec<Vec<E>>) {
        while let Some(entry) = self.pop_loaded_before(end) {
            match taken.last_mut() {
                Some(buffer) if buffer.len() < buffer.capacity() => buffer.push(entry),
                _ => {
                    let mut buffer = self.chunks.spare.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK));
                    buffer.push(entry);
                    taken.push(buffer);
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

    fn take_bucket(&mut self, level: usize, bucket: u64, taken: &mut Vec<Vec<E>>) {
        let mut list = self.levels[level].list(bucket);
        while list.chunks > 0 {
            let buffer = self.chunks.detach(&mut list);
            self.len -= buffer.len();
            taken.push(buffer);
        }
        self.levels[level].leave(bucket, list);
    }

    /// Takes back the buffers from [`Wheel::take_before`], which must be empty by now.
    pub fn recycle(&mut self, buffers: &mut Vec<Vec<E>>) {
        self.chunks.spare.append(buffers);
    }

    pub fn lend_spare_chunks(&mut self) -> SpareChunks<E> {
        SpareChunks(Mutex::new(std::mem::take(&mut self.chunks.spare)))
    }

    pub fn return_spare_chunks(&mut self, spares: SpareChunks<E>) {
        self.chunks.spare = std::mem::take(&mut lock(&spares.0));
    }

    /// Moves in everything that `outbox` holds.
    pub fn absorb(&mut self, outbox: &mut Outbox<E>) {
        self.bound = self.bound.min(std::mem::replace(&mut outbox.earliest, u64::MAX));
        // The entries are in another core's cache, so all that will be copied are asked for at once.
        for &home in &outbox.used {
            let buffer = &outbox.open[place(home)];
            if buffer.len() < FEWEST_TO_ATTACH {
                prefetch_all(buffer);
            }
        }
        // Nearly empty buffers go first, while the bucket's own last chunk is still at its head.
        for home in outbox.used.drain(..) {
            let mut buffer = std::mem::take(&mut outbox.open[place(home)]);
            if buffer.len() >= FEWEST_TO_ATTACH {
                outbox.full.push((home, buffer));
                continue;
            }
            self.len += buffer.len();
            for entry in buffer.drain(..) {
                self.file(entry);
            }
            outbox.spare.push(buffer);
        }
        for (home, buffer) in outbox.full.drain(..) {
            self.len += buffer.len();
            let list = self.levels[usize::from(home.level)].filling(home.bucket.into());
            self.chunks.attach(list, home, buffer);
        }
        for entry in outbox.behind.drain(..) {
            self.push(entry);
        }
    }
}
