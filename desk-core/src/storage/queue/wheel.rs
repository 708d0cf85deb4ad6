//! A hierarchical timing wheel.
//!
//! Invariant: entries before `cursor` are in `front` or `side`, and no entry in a bucket is before
//! `bound`. So the earliest entry is known exactly while `front` holds one or `side` holds one before
//! the bound, and otherwise [`Wheel::refine`] tightens the bound.
//!
//! Each level covers the present bucket of the level above and the next bucket. That next bucket can
//! therefore move down a little at a time, and no single call pays for all of it.

use super::Timed;
use super::bucket::CHUNK;
use super::front::Front;
use super::levels::{BUCKETS, Home, LEVELS, Levels, shift};
use super::side::Side;

/// How many entries are sorted at once: enough for their targets to be fetched from memory together.
const BATCH: usize = 48;
/// Targets are fetched at least so many entries ahead, and so many at a time.
const AHEAD: usize = 8;
/// A bucket of this many chunks is cheaper to sort whole than to spread over the level below.
const SMALL: usize = BATCH / CHUNK + 1;
/// So few entries are cheaper to keep in the side list than to move down through the levels.
pub(super) const FEW: usize = 64;
/// How many nanoseconds the cursor may trail the clock.
const TRAIL: u64 = 1 << 20;

pub(crate) struct Wheel<E> {
    pub(super) cursor: u64,
    pub(super) bound: u64,
    pub(super) front: Front<E>,
    /// Entries that were pushed behind the cursor, or while the wheel was nearly empty.
    pub(super) side: Side<E>,
    pub(super) levels: Levels<E>,
    pub(super) len: usize,
    moved: u64,
    sweeping: SweepPosition,
}

/// How far [`Wheel::sweep`] has got.
#[derive(Clone, Copy)]
struct SweepPosition {
    /// The bucket that is being swept, from its last chunk to its first.
    home: Home,
    chunks_left: usize,
    /// Where to look for the next bucket. Its number is a place in its ring.
    next: Home,
}

impl SweepPosition {
    const START: Self = {
        let first = Home { level: 0, number: 0 };
        Self { home: first, chunks_left: 0, next: first }
    };
}

impl<E: Timed> Wheel<E> {
    pub fn new(start: u64) -> Self {
        Self {
            cursor: start >> shift(0) << shift(0),
            bound: u64::MAX,
            front: Front::new(),
            side: Side::new(),
            levels: Levels::new(),
            len: 0,
            moved: 0,
            sweeping: SweepPosition::START,
        }
    }

    /// Empties the wheel and moves it to `start`, keeping its memory.
    pub fn clear(&mut self, start: u64) {
        let mut old = std::mem::replace(self, Self::new(start));
        old.levels.clear();
        self.levels = old.levels;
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
    pub fn push(&mut self, mut entry: E) {
        self.push_from(&mut entry);
    }

    /// As [`Wheel::push`], and [takes](Timed::take) the entry from where it lies, which saves a copy.
    #[inline(always)]
    pub fn push_from(&mut self, entry: &mut E) {
        self.len += 1;
        if entry.time() < self.cursor || self.len <= FEW {
            self.side.push(entry);
        } else {
            self.bound = self.bound.min(entry.time());
            self.levels.push(Home::of(entry.time(), self.cursor), entry);
        }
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

    /// Whether it is time to ask for the [upcoming](Wheel::upcoming) entries again.
    #[inline]
    pub fn needs_prefetching(&self) -> bool {
        self.front.needs_prefetching(AHEAD)
    }

    /// The next few entries, each once, for the caller to fetch their targets from memory.
    #[inline]
    pub fn upcoming(&mut self) -> impl Iterator<Item = &E> {
        self.front.upcoming(2 * AHEAD)
    }

    /// Makes the wheel exact or raises its bound. Call it only when the bound is the earliest time in
    /// any queue; otherwise the cursor would run ahead and send later pushes to the side list.
    pub fn refine(&mut self) {
        debug_assert!(!self.is_exact());
        self.front.entries.clear();
        if let Some(home) = self.first_bucket() {
            if home.level == 0 {
                self.load_run(home);
            } else if home.level == 1
                && self.levels.chunk_count(home) <= SMALL
                && !self.has_fine_entries_before(home.end())
            {
                self.load(home);
                self.move_cursor(home.end());
            } else {
                self.move_cursor(home.start().max(self.cursor));
                self.lower(home, usize::MAX);
            }
            self.front.sort(home.start());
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
        self.levels.first_from(Home::on(0, self.cursor)).is_some_and(|home| home.start() < end)
    }

    pub(super) fn find_bound(&mut self) {
        self.bound = self.first_bucket().map_or(u64::MAX, |home| home.start().max(self.cursor));
    }

    /// The bucket that starts first. A higher level wins a tie, because it may hold the earlier entry.
    pub(super) fn first_bucket(&self) -> Option<Home> {
        let mut earliest_start = u64::MAX;
        let mut first = None;
        for level in 0..LEVELS {
            if let Some(home) = self.levels.first_from(Home::on(level, self.cursor))
                && home.start() <= earliest_start
            {
                earliest_start = home.start();
                first = Some(home);
            }
        }
        first
    }

    /// Loads buckets of level 0 into the front, from `home` on, until the front has a batch of entries
    /// or the bucket of level 1 ends.
    fn load_run(&mut self, mut home: Home) {
        let end = Home::on(1, home.start()).end();
        loop {
            self.load(home);
            match self.levels.first_from(home) {
                Some(next) if self.front.entries.len() < BATCH && next.start() < end => home = next,
                _ => break,
            }
        }
        self.move_cursor(home.end());
        for _ in 0..4 {
            home = home.next();
            self.levels.prefetch(home);
        }
    }

    #[inline]
    fn load(&mut self, home: Home) {
        while let Some(mut chunk) = self.levels.pop_chunk(home) {
            self.front.entries.append(&mut chunk);
            self.levels.recycle(chunk);
        }
    }

    /// Moves the cursor on, and moves a matching share of each level's next bucket down.
    pub(super) fn move_cursor(&mut self, to: u64) {
        let from = std::mem::replace(&mut self.cursor, to);
        for level in 1..LEVELS {
            let present = Home::on(level, to);
            let chunks = self.levels.chunk_count(present.next());
            if chunks > SMALL && to > from {
                let passed = to - from.max(present.start());
                let left = present.end() - to;
                let share = (chunks as f64 * passed as f64 / (passed + left) as f64) as usize;
                self.lower(present.next(), share + 1);
            }
        }
    }

    /// Refiles up to `chunks` chunks of a bucket that the level below now covers.
    fn lower(&mut self, home: Home, chunks: usize) {
        for _ in 0..chunks {
            let Some(mut chunk) = self.levels.pop_chunk(home) else { break };
            self.moved += chunk.len() as u64;
            for entry in &mut chunk {
                self.levels.push(Home::on(home.level - 1, entry.time()), entry);
            }
            self.levels.recycle(chunk);
        }
    }

    /// Drops the entries that `keep` refuses from the next `chunks` chunks. Successive calls go through
    /// all chunks and the side list, and then start again.
    pub fn sweep(&mut self, chunks: usize, mut keep: impl FnMut(&E) -> bool) {
        for _ in 0..chunks {
            if self.sweeping.chunks_left == 0 && !self.sweep_next_bucket() {
                self.len -= self.side.len();
                self.side.retain(keep);
                self.len += self.side.len();
                return;
            }
            self.sweeping.chunks_left -= 1;
            let SweepPosition { home, chunks_left, .. } = self.sweeping;
            let Some(mut chunk) = self.levels.take_chunk(home, chunks_left) else {
                self.sweeping.chunks_left = 0;
                continue;
            };
            for entry in &mut chunk {
                if keep(entry) { self.levels.push(home, entry) } else { self.len -= 1 }
            }
            self.levels.recycle(chunk);
        }
    }

    /// Moves the sweep on to the next bucket that has entries. After the last, it returns `false` and starts again.
    fn sweep_next_bucket(&mut self) -> bool {
        let mut from = self.sweeping.next;
        while from.level < LEVELS {
            if let Some(home) = self.levels.first_from(from).filter(|home| home.number < BUCKETS) {
                self.sweeping =
                    SweepPosition { home, chunks_left: self.levels.chunk_count(home), next: home.next() };
                return true;
            }
            from = Home { level: from.level + 1, number: 0 };
        }
        self.sweeping = SweepPosition::START;
        false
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
        for level in 0..LEVELS {
            for home in self.levels.occupied_from(Home::on(level, self.cursor)) {
                if home.start() >= best {
                    break;
                }
                self.levels.entries_of(home).for_each(|entry| visit(&mut best, entry));
            }
        }
        best
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.front.iter().chain(self.side.iter()).chain(self.levels.iter())
    }
}
