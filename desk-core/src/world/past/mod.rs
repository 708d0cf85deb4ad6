//! A world's past: snapshots, saves, journals, rewinding, causes and the determinism check.

mod causes;
mod check;
mod chrome;
mod inspect;
mod load;
mod record;
mod replay;
mod save;
mod snapshot;
mod timeline;

pub use causes::Chain;
pub(super) use causes::Log;
pub use inspect::Pending;
pub(super) use record::Recorder;
pub(super) use replay::Replay;
pub(super) use snapshot::Lineage;
pub use snapshot::Snapshot;
pub(super) use timeline::Timeline;

use super::World;

impl World {
    /// Events and samples so far. Costly upkeep is spaced by this, so that it stays a small share.
    fn work(&self) -> u64 {
        self.books.iter().map(|books| books.samples + books.handled.iter().sum::<u64>()).sum()
    }

    /// Slots and pending events, which is what a snapshot or a digest costs.
    fn bulk(&self) -> u64 {
        (self.books.iter().map(|books| books.counters.len()).sum::<usize>() + self.agenda.pending(&self.lane))
            as u64
    }
}
