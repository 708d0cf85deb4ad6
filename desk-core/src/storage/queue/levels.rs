//! The levels of a wheel. Each is a ring of 512 buckets, which covers two buckets of the level above.
//!
//! Invariant: a bucket's bit in its ring is set exactly when the bucket has entries.

use super::Timed;
use super::bucket::{Bucket, Chunk, Spares};

/// A bucket of level 0 spans 2^16 ns; each level's buckets span 256 times those of the level below.
pub(super) const fn shift(level: usize) -> u32 {
    16 + 8 * level as u32
}

pub(super) const LEVELS: usize = 6;
pub(super) const BUCKETS: u64 = 512;
const WORDS: usize = BUCKETS as usize / 64;

/// The name of a bucket.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub level: usize,
    /// A time in the bucket, shifted right by the level's [`shift`]. The bucket's place in its ring is this number
    /// modulo [`BUCKETS`].
    pub number: u64,
}

impl Home {
    /// The bucket for an entry at `time`, which is not before the wheel's `cursor`. That is on the lowest
    /// level that reaches so far.
    #[inline(always)]
    pub fn of(time: u64, cursor: u64) -> Self {
        // A level reaches at least one bucket of the level above ahead, and less than two. So the distance
        // leaves only two levels to choose from.
        let distance = (time - cursor) | (1 << shift(1));
        let upper = ((distance.ilog2() - shift(0)) as usize / 8).min(LEVELS - 1);
        let is_past_lower = (time >> shift(upper)) > (cursor >> shift(upper)) + 1;
        Self::on(upper - 1 + usize::from(is_past_lower), time)
    }

    /// The bucket of `level` that spans `time`.
    #[inline(always)]
    pub fn on(level: usize, time: u64) -> Self {
        Self { level, number: time >> shift(level) }
    }

    #[inline]
    pub fn next(self) -> Self {
        Self { number: self.number + 1, ..self }
    }

    #[inline]
    pub fn start(self) -> u64 {
        self.number << shift(self.level)
    }

    #[inline]
    pub fn end(self) -> u64 {
        self.next().start()
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.number % BUCKETS) as usize
    }
}

struct Ring<E> {
    /// Empty until the ring gets its first entry, so that a small world stays small.
    buckets: Vec<Bucket<E>>,
    /// One bit for each bucket that has entries.
    occupied: [u64; WORDS],
    /// One bit for each word of `occupied` that is not zero.
    summary: u8,
}

impl<E: Timed> Ring<E> {
    fn new() -> Self {
        Self { buckets: Vec::new(), occupied: [0; WORDS], summary: 0 }
    }

    /// A bucket that is about to receive a chunk.
    #[inline]
    fn filling(&mut self, index: usize) -> &mut Bucket<E> {
        if self.buckets.is_empty() {
            self.buckets.resize_with(BUCKETS as usize, Bucket::new);
        }
        self.occupied[index / 64] |= 1 << (index % 64);
        self.summary |= 1 << (index / 64);
        &mut self.buckets[index]
    }

    #[inline]
    fn mark_empty(&mut self, index: usize) {
        self.occupied[index / 64] &= !(1 << (index % 64));
        self.summary &= !(u8::from(self.occupied[index / 64] == 0) << (index / 64));
    }

    /// How many places after `index` the next occupied bucket is, going round the ring.
    #[inline]
    fn distance_to_occupied(&self, index: usize) -> Option<usize> {
        if self.summary == 0 {
            return None;
        }
        let here = self.occupied[index / 64] >> (index % 64);
        if here != 0 {
            return Some(here.trailing_zeros() as usize);
        }
        let after = index / 64 + 1;
        let words = self.summary.rotate_right(after as u32).trailing_zeros() as usize;
        let bit = self.occupied[(after + words) % WORDS].trailing_zeros() as usize;
        Some((after + words) * 64 + bit - index)
    }
}

pub(super) struct Levels<E> {
    rings: [Ring<E>; LEVELS],
    pub spares: Spares<E>,
}

impl<E: Timed> Levels<E> {
    pub fn new() -> Self {
        Self { rings: std::array::from_fn(|_| Ring::new()), spares: Spares::new() }
    }

    /// [Takes](Timed::take) `entry` into a bucket.
    #[inline(always)]
    pub fn push(&mut self, home: Home, entry: &mut E) {
        match self.rings[home.level].buckets.get_mut(home.index()) {
            Some(bucket) if bucket.has_room() => bucket.push(entry),
            _ => self.push_to_new_chunk(home, entry),
        }
    }

    #[inline(never)]
    fn push_to_new_chunk(&mut self, home: Home, entry: &mut E) {
        let bucket = self.rings[home.level].filling(home.index());
        bucket.make_room(&mut self.spares);
        bucket.push(entry);
    }

    /// Adds a chunk that is not empty to a bucket.
    #[inline]
    pub fn attach(&mut self, home: Home, chunk: Chunk<E>) {
        self.rings[home.level].filling(home.index()).attach(chunk, &mut self.spares);
    }

    #[inline]
    fn bucket(&self, home: Home) -> Option<&Bucket<E>> {
        self.rings[home.level].buckets.get(home.index())
    }

    #[inline]
    pub fn chunk_count(&self, home: Home) -> usize {
        self.bucket(home).map_or(0, Bucket::chunk_count)
    }

    /// Prefetches the chunk that [`Levels::pop_chunk`] would take.
    #[inline]
    pub fn prefetch(&self, home: Home) {
        if let Some(bucket) = self.bucket(home) {
            bucket.prefetch();
        }
    }

    /// Takes a bucket's newest chunk.
    #[inline]
    pub fn pop_chunk(&mut self, home: Home) -> Option<Chunk<E>> {
        let chunk = self.take_chunk(home, usize::MAX);
        self.prefetch(home);
        chunk
    }

    /// See [`Bucket::take_chunk`]. Returns `None` if the bucket is empty.
    #[inline]
    pub fn take_chunk(&mut self, home: Home, index: usize) -> Option<Chunk<E>> {
        let ring = &mut self.rings[home.level];
        let bucket = ring.buckets.get_mut(home.index()).filter(|bucket| !bucket.is_empty())?;
        let chunk = bucket.take_chunk(index, &mut self.spares);
        if bucket.is_empty() {
            ring.mark_empty(home.index());
        }
        Some(chunk)
    }

    /// Moves the chunks of a bucket that has entries to the end of `taken`.
    pub fn take_all(&mut self, home: Home, taken: &mut Vec<Chunk<E>>) {
        let ring = &mut self.rings[home.level];
        ring.buckets[home.index()].take_all(taken, &mut self.spares);
        ring.mark_empty(home.index());
    }

    /// Takes back a chunk, and drops what is left in it.
    #[inline]
    pub fn recycle(&mut self, mut chunk: Chunk<E>) {
        chunk.clear();
        self.spares.chunks.push(chunk);
    }

    /// Drops all entries, and keeps their memory.
    pub fn clear(&mut self) {
        for level in 0..LEVELS {
            while let Some(home) = self.first_from(Home { level, number: 0 })
                && let Some(chunk) = self.take_chunk(home, usize::MAX)
            {
                self.recycle(chunk);
            }
        }
    }

    /// The first occupied bucket among the 512 that start at `from`.
    #[inline]
    pub fn first_from(&self, from: Home) -> Option<Home> {
        let distance = self.rings[from.level].distance_to_occupied(from.index())?;
        Some(Home { number: from.number + distance as u64, ..from })
    }

    /// The occupied buckets among the 512 that start at `from`, earliest first.
    pub fn occupied_from(&self, from: Home) -> impl Iterator<Item = Home> {
        let endless = std::iter::successors(self.first_from(from), |home| self.first_from(home.next()));
        endless.take_while(move |home| home.number < from.number + BUCKETS)
    }

    pub fn entries_of(&self, home: Home) -> impl Iterator<Item = &E> {
        self.bucket(home).into_iter().flat_map(Bucket::iter)
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        let homes = (0..LEVELS).flat_map(|level| self.occupied_from(Home { level, number: 0 }));
        homes.flat_map(|home| self.entries_of(home))
    }
}
