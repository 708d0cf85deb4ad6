//! A map from objects to numbers, for objects that are mostly looked up in the order of their ids.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use desk_core::Id;
use rustc_hash::FxBuildHasher;

pub type Owners = HashMap<Id, u32, BuildHasherDefault<InRuns>>;

/// Where the lowest bits of an id's slot are. Only speed depends on this.
const SLOT_SHIFT: u32 = 26;
/// The length of a run.
const RUN: u64 = 8;

/// Gives a run of neighbouring slots neighbouring places in the map. A crowd that is sampled then waits for memory
/// once in each run, and not once for each body.
#[derive(Default)]
pub struct InRuns(u64);

impl Hasher for InRuns {
    #[inline]
    fn write_u64(&mut self, id: u64) {
        let place_in_run = (id >> SLOT_SHIFT) % RUN;
        let run = FxBuildHasher.hash_one(id - (place_in_run << SLOT_SHIFT));
        // The map takes a place from the lowest bits, and tells neighbours apart by the highest.
        self.0 = run ^ place_in_run ^ (place_in_run << 61);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = FxBuildHasher.hash_one((self.0, bytes));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
