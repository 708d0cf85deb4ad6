//! One level of the wheel: a ring of 512 buckets, which covers two buckets of the level above.

use super::chunks::List;

/// A bucket of level 0 spans 2^16 ns; each level's buckets span 256 times those of the level below.
pub(super) const fn shift(level: usize) -> u32 {
    16 + 8 * level as u32
}

pub(super) const LEVELS: usize = 6;
pub(super) const BUCKETS: u64 = 512;
const WORDS: usize = BUCKETS as usize / 64;

/// A bucket's number is `time >> shift`. Its place in the ring is that number modulo [`BUCKETS`].
pub(super) struct Level {
    lists: [List; BUCKETS as usize],
    /// One bit for each bucket that has entries.
    occupied: [u64; WORDS],
    /// One bit for each word of `occupied` that is not zero.
    summary: u8,
}

impl Level {
    pub const EMPTY: Self = Self { lists: [List::EMPTY; BUCKETS as usize], occupied: [0; WORDS], summary: 0 };

    #[inline]
    pub fn list(&self, bucket: u64) -> List {
        self.lists[(bucket % BUCKETS) as usize]
    }

    /// The list of a bucket that is about to receive an entry.
    #[inline]
    pub fn filling(&mut self, bucket: u64) -> &mut List {
        let index = (bucket % BUCKETS) as usize;
        self.occupied[index / 64] |= 1 << (index % 64);
        self.summary |= 1 << (index / 64);
        &mut self.lists[index]
    }

    /// Stores what is left of a bucket's list after chunks were taken from it.
    #[inline]
    pub fn leave(&mut self, bucket: u64, rest: List) {
        let index = (bucket % BUCKETS) as usize;
        self.lists[index] = rest;
        if rest.chunks == 0 {
            self.occupied[index / 64] &= !(1 << (index % 64));
            self.summary &= !(u8::from(self.occupied[index / 64] == 0) << (index / 64));
        }
    }

    /// The first occupied bucket among the 512 that start at `from`.
    #[inline]
    pub fn first(&self, from: u64) -> Option<u64> {
        if self.summary == 0 {
            return None;
        }
        let index = (from % BUCKETS) as usize;
        let here = self.occupied[index / 64] >> (index % 64);
        if here != 0 {
            return Some(from + u64::from(here.trailing_zeros()));
        }
        let after = index / 64 + 1;
        let words = self.summary.rotate_right(after as u32).trailing_zeros() as usize;
        let bit = self.occupied[(after + words) % WORDS].trailing_zeros() as usize;
        Some(from + ((after + words) * 64 + bit - index) as u64)
    }
}
