//! A hierarchical timing wheel.
//!
//! Invariant: entries before `cursor` are in `front` or `side`, and no entry in a bucket is before
//! `bound`. So the earliest entry is known exactly while `front` holds one or `side` holds one before
//! the bound, and otherwise [`Wheel::refine`] tightens the bound.
//!
//! Each level covers the present bucket of the level above and the next bucket. That next bucket can
//! therefore move down a little at a time, and no single call pays for all of it.

use super::Timed;
use super::chunks::{CHUNK, Chunks, Home};
use super::front::Front;
use super::level::{BUCKETS, LEVELS, Level, shift};
use super::side::Side;

/// How many entries are sorted at once: enough for their targets to be fetched from memory together.
const BATCH: usize = 48;
/// How many entries ahead a target is fetched.
const AHEAD: usize = 8;
/// A bucket of this many chunks is cheaper to sort whole than to spread over the level below.
const SMALL: u32 = (BATCH / CHUNK) as u32 + 1;
/// So few entries are cheaper to keep in the side heap than to move down through the levels.
const FEW: usize = 16;
/// How many nanoseconds the cursor may trail the clock.
const TRAIL: u64 = 1 << 20;

pub(crate) struct Wheel<E> {
    pub(super) cursor: u64,
    pub(super) bound: u64,
    pub(super) front: Front<E>,
    /// Entries that were pushed behind the cursor, or while the wheel was nearly empty.
    pub(super) side: Side<E>,
    pub(super) levels: Box<[Level; LEVELS]>,
    pub(super) chunks: Chunks<E>,
    scratch: Vec<E>,
    pub(super) len: usize,
    moved: u64,
    /// The chunk that [`Wheel::sweep`] looks at next.
    swept: usize,
}

impl<E: Timed> Wheel<E> {
    pub fn new(start: u64) -> Self {
        Self {
            cursor: start >> shift(0) << shift(0),
            bound: u64::MAX,
            front: Front::new(),
            side: Side::new(),
            levels: Box::new([Level::EMPTY; LEVELS]),
            chunks: Chunks::new(),
            scratch: Vec::new(),
            len: 0,
            moved: 0,
            swept: 0,
        }
    }

    /// Empties the wheel and moves it to `start`, keeping its memory.
    pub fn clear(&mut self, start: u64) {
        let mut old = std::mem::replace(self, Self::new(start));
        old.chunks.clear();
        self.chunks = old.chunks;
        self.moved = old.moved;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many times an entry has moved down a level: the wheel's upkeep.
    pub fn moved(&self) -> u64 {
        self.moved
    }

    #[inline(always)]
    pub fn push(&mut self, entry: E) {
        self.len += 1;
        if entry.time() < self.cursor || self.len <= FEW {
            self.side.push(entry);
        } else {
            self.bound = self.bound.min(entry.time());
            self.file(entry);
        }
    }

    #[inline(always)]
    pub(super) fn file(&mut self, entry: E) {
        let home = Home::of(entry.time(), self.cursor);
        let list = self.levels[usize::from(home.level)].filling(home.bucket.into());
        self.chunks.push(list, home, entry);
    }

    /// No entry is earlier than this. `u64::MAX` when there is none.
    #[inline]
    pub fn earliest(&self) -> u64 {
        self.front.time(0).unwrap_or(self.bound).min(self.side.earliest())
    }

    /// Whether an entry is due at exactly [`Wheel::earliest`].
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.front.time(0).is_some() || self.side.earliest() < self.bound
    }

    /// Takes an entry that is due at `time`. No entry may be earlier, and the wheel must be exact
    /// unless `time` is before its bound.
    #[inline]
    pub fn pop(&mut self, time: u64) -> Option<E> {
        let entry = if self.front.time(0) == Some(time) {
            self.front.next()?.take()
        } else if self.side.earliest() == time {
            self.side.pop()?
        } else {
            return None;
        };
        self.len -= 1;
        Some(entry)
    }

    /// Takes the earliest entry if it is before `horizon`, is known to be alone at its time, and is `wanted`.
    #[inline(always)]
    pub fn pop_lone(&mut self, horizon: u64, wanted: impl FnOnce(&E) -> bool) -> Option<E> {
        let side = self.side.earliest();
        let front = self.front.time(0);
        let entry = if front.is_some_and(|front| front < side) {
            self.front.pop_lone(horizon.min(side), wanted)?
        } else if side < front.unwrap_or(self.bound).min(horizon) {
            self.side.pop_lone(wanted)?
        } else {
            return None;
        };
        self.len -= 1;
        Some(entry)
    }

    /// The next few entries, each once, for the caller to fetch their targets from memory.
    #[inline]
    pub fn upcoming(&mut self) -> impl Iterator<Item = &E> {
        self.front.upcoming(AHEAD)
    }

    /// Makes the wheel exact or raises its bound. Call it only when the bound is the earliest time in
    /// any queue; otherwise the cursor would run ahead and send later pushes to the side heap.
    pub fn refine(&mut self) {
        debug_assert!(!self.is_exact());
        self.front.entries.clear();
        if let Some((level, bucket)) = self.first_bucket() {
            let start = bucket << shift(level);
            let end = (bucket + 1) << shift(level);
            if level == 0 {
                self.load_run(bucket);
            } else if level == 1
                && self.levels[1].list(bucket).chunks <= SMALL
                && !self.has_fine_entries_before(end)
            {
                self.load(1, bucket);
                self.move_cursor(end);
            } else {
                self.move_cursor(start.max(self.cursor));
                self.lower(level, bucket, u32::MAX);
            }
            self.front.sort(start);
        }
        self.find_bound();
    }

    /// Tells the wheel that nothing before `now` is left, so that upkeep keeps pace with the clock
    /// even while nothing is due.
    #[inline]
    pub fn keep_up(&mut self, now: u64) {
        if now > self.cursor + TRAIL {
            if self.len == self.side.len() {
                self.cursor = now >> shift(0) << shift(0);
            } else {
                self.move_cursor(now >> shift(0) << shift(0));
            }
        }
    }

    fn has_fine_entries_before(&self, end: u64) -> bool {
        self.levels[0].first(self.cursor >> shift(0)).is_some_and(|bucket| bucket << shift(0) < end)
    }

    pub(super) fn find_bound(&mut self) {
        self.bound = match self.first_bucket() {
            Some((level, bucket)) => (bucket << shift(level)).max(self.cursor),
            None => u64::MAX,
        };
    }

    /// The level and number of the bucket that starts first. A higher level wins a tie, because it may
    /// hold the earlier entry.
    pub(super) fn first_bucket(&self) -> Option<(usize, u64)> {
        let mut earliest_start = u64::MAX;
        let mut first = None;
        for (level, ring) in self.levels.iter().enumerate() {
            if let Some(bucket) = ring.first(self.cursor >> shift(level))
                && bucket << shift(level) <= earliest_start
            {
                earliest_start = bucket << shift(level);
                first = Some((level, bucket));
            }
        }
        first
    }

    /// Loads buckets of level 0 into the front, from `bucket` on, until the front has a batch of entries
    /// or the bucket of level 1 ends.
    fn load_run(&mut self, mut bucket: u64) {
        let period = bucket >> 8;
        loop {
            self.load(0, bucket);
            match self.levels[0].first(bucket) {
                Some(next) if self.front.entries.len() < BATCH && next >> 8 == period => bucket = next,
                _ => break,
            }
        }
        self.move_cursor((bucket + 1) << shift(0));
        for soon in bucket + 1..bucket + 5 {
            self.chunks.prefetch(self.levels[0].list(soon));
        }
    }

    fn load(&mut self, level: usize, bucket: u64) {
        let mut list = self.levels[level].list(bucket);
        while list.chunks > 0 {
            self.chunks.pop(&mut list, &mut self.front.entries);
        }
        self.levels[level].leave(bucket, list);
    }

    /// Moves the cursor on, and moves a matching share of each level's next bucket down.
    pub(super) fn move_cursor(&mut self, to: u64) {
        let from = std::mem::replace(&mut self.cursor, to);
        for level in 1..LEVELS {
            let next = (to >> shift(level)) + 1;
            let chunks = self.levels[level].list(next).chunks;
            if chunks > SMALL && to > from {
                let passed = to - from.max((next - 1) << shift(level));
                let left = (next << shift(level)) - to;
                let share = (f64::from(chunks) * passed as f64 / (passed + left) as f64) as u32;
                self.lower(level, next, share + 1);
            }
        }
    }

    /// Refiles up to `chunks` chunks of a bucket that the level below now covers.
    fn lower(&mut self, level: usize, bucket: u64, chunks: u32) {
        let mut list = self.levels[level].list(bucket);
        let mut entries = std::mem::take(&mut self.scratch);
        for _ in 0..chunks.min(list.chunks) {
            self.chunks.pop(&mut list, &mut entries);
            self.moved += entries.len() as u64;
            for entry in entries.drain(..) {
                self.file(entry);
            }
        }
        self.scratch = entries;
        self.levels[level].leave(bucket, list);
    }

    /// Drops the entries that `keep` refuses from the next `chunks` chunks. Successive calls go through
    /// all chunks and the side heap, and then start again.
    pub fn sweep(&mut self, chunks: usize, mut keep: impl FnMut(&E) -> bool) {
        for _ in 0..chunks {
            if self.swept >= self.chunks.count() {
                self.swept = 0;
                self.len -= self.side.len();
                self.side.retain(keep);
                self.len += self.side.len();
                return;
            }
            if let Some(Home { level, bucket }) = self.chunks.home(self.swept) {
                let ring = &mut self.levels[usize::from(level)];
                let mut list = ring.list(bucket.into());
                self.len -= self.chunks.retain(self.swept, &mut list, &mut keep);
                ring.leave(bucket.into(), list);
            }
            self.swept += 1;
        }
    }

    /// The least `due` of any entry, where an entry is never due before its own time.
    pub fn first_due(&self, due: impl FnMut(&E) -> Option<u64>) -> Option<u64> {
        let first = self.first_due_before(u64::MAX, due);
        (first != u64::MAX).then_some(first)
    }

    /// As [`Wheel::first_due`], but returns `limit` if nothing is due before it. It calls `due` on every
    /// entry that is before the result.
    pub fn first_due_before(&self, limit: u64, mut due: impl FnMut(&E) -> Option<u64>) -> u64 {
        let mut best = limit;
        let mut visit = |best: &mut u64, entry: &E| {
            if entry.time() < *best {
                *best = due(entry).map_or(*best, |due| due.min(*best));
            }
        };
        for entry in self.front.iter().chain(self.side.iter()) {
            visit(&mut best, entry);
        }
        for (level, ring) in self.levels.iter().enumerate() {
            let start = self.cursor >> shift(level);
            let mut from = start;
            while let Some(bucket) = ring.first(from)
                && bucket < start + BUCKETS
                && bucket << shift(level) < best
            {
                self.chunks.of(ring.list(bucket)).for_each(|entry| visit(&mut best, entry));
                from = bucket + 1;
            }
        }
        best
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.front.iter().chain(self.side.iter()).chain(self.chunks.iter())
    }
}
