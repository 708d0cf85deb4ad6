//! Which rank holds each object.
//!
//! Invariant: every rank has the same placement, and a slot never moves to another rank.

use std::ops::Range;
use std::sync::Arc;

use crate::base::Id;

/// A user's function from an object's slot and the number of ranks to the object's rank.
pub(super) type Placer = Arc<dyn Fn(usize, usize) -> usize + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Placement {
    rank: usize,
    ranks: usize,
    /// Indexed by kind. It is `None` for a kind that every rank has a copy of.
    kinds: Vec<Option<Homes>>,
}

/// The placement of one kind.
#[derive(Clone)]
pub(super) struct Homes {
    placer: Option<Placer>,
    /// The slots of objects that were spawned together, in order. Each batch is cut into one range for each
    /// rank. All other slots are dealt to the ranks in turn.
    batches: Vec<Range<u32>>,
    /// How many slots the kind has.
    slots: u32,
}

impl Homes {
    pub fn new(placer: Option<Placer>) -> Self {
        Self { placer, batches: Vec::new(), slots: 0 }
    }

    #[inline]
    fn of(&self, slot: u32, ranks: usize) -> usize {
        if let Some(placer) = &self.placer {
            return placer(slot as usize, ranks);
        }
        let begun = self.batches.partition_point(|batch| batch.start <= slot);
        match self.batches[..begun].last().filter(|batch| slot < batch.end) {
            Some(batch) => (u64::from(slot - batch.start) * ranks as u64 / batch.len() as u64) as usize,
            None => slot as usize % ranks,
        }
    }
}

impl Placement {
    pub(super) fn new(rank: usize, ranks: usize, kinds: Vec<Option<Homes>>) -> Self {
        Self { rank, ranks, kinds }
    }

    /// Whether the objects of `kind` are divided among the ranks.
    pub fn divides(&self, kind: usize) -> bool {
        self.kinds.get(kind).is_some_and(Option::is_some)
    }

    /// The rank that answers for a slot. Rank 0 answers for copied kinds, and for slots that do not exist.
    #[inline]
    pub fn home(&self, kind: usize, slot: u32) -> usize {
        let homes = self.kinds.get(kind).and_then(Option::as_ref);
        homes.filter(|homes| slot < homes.slots).map_or(0, |homes| homes.of(slot, self.ranks))
    }

    #[inline]
    pub fn is_here(&self, id: Id) -> bool {
        self.home(id.kind(), id.slot()) == self.rank
    }

    /// Says that `count` objects are about to be spawned together.
    pub(super) fn expect_batch(&mut self, kind: usize, count: usize) {
        // A smaller batch would leave the same ranks without an object every time.
        if let Some(homes) = self.kinds[kind].as_mut().filter(|_| count >= self.ranks) {
            let length = count.min(Id::LAST_SLOT as usize) as u32;
            homes.batches.push(homes.slots..homes.slots + length);
        }
    }

    /// Returns the rank of a slot that may be new, or else the rank that the user's function wrongly chose.
    pub(super) fn admit(&mut self, kind: usize, slot: u32) -> Result<usize, usize> {
        let Some(homes) = &mut self.kinds[kind] else { return Ok(0) };
        let rank = homes.of(slot, self.ranks);
        if rank >= self.ranks {
            return Err(rank);
        }
        homes.slots = homes.slots.max(slot + 1);
        Ok(rank)
    }
}
