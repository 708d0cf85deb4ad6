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
#[cfg(feature = "proptest")]
pub mod testing;
mod timeline;

use std::sync::{Arc, Mutex};

pub(crate) use causes::CauseLog;
pub use causes::Chain;
pub use inspect::Pending;
pub(crate) use record::Recorder;
pub(crate) use replay::Replay;
pub(crate) use snapshot::Lineage;
pub use snapshot::Snapshot;
pub(crate) use timeline::Timeline;

use crate::world::World;

/// Everything that a world keeps about its past.
#[derive(Default)]
pub(crate) struct History {
    pub causes: CauseLog,
    pub recorder: Option<Recorder>,
    pub replay: Option<Replay>,
    pub timeline: Option<Timeline>,
    pub lineage: Arc<Mutex<Lineage>>,
}

impl World {
    /// Events and samples so far. Costly upkeep is spaced by this, so that it stays a small share.
    fn work(&self) -> u64 {
        self.tables.iter().map(|tables| tables.samples + tables.handled.iter().sum::<u64>()).sum()
    }

    /// Slots and pending events, which is what a snapshot or a digest costs.
    fn bulk(&self) -> u64 {
        (self.tables.iter().map(|tables| tables.counters.len()).sum::<usize>()
            + self.agenda.pending(&self.output)) as u64
    }
}
