//! A world's past, and the ways back to it.
//!
//! | File | Job |
//! |---|---|
//! | `hooks.rs` | The calls by which the world tells its history what happens |
//! | `snapshot.rs`, `state.rs` | Copies in memory: snapshot, restore and fork |
//! | `save.rs`, `load.rs`, `versions.rs` | Saves, and how a kind outlives its saved form |
//! | `checkpoint.rs` | Saves that ranks write and load a part at a time |
//! | `record.rs`, `replay.rs` | Writing a journal, and playing one |
//! | `reseed.rs` | Another seed for a running world |
//! | `timeline.rs`, `seek.rs` | The past in memory, and going to any time in it |
//! | `causes.rs`, `inspect.rs`, `chrome.rs` | Why a thing happened, what is pending, and traces |
//! | `check.rs`, `testing.rs` | The determinism check, and property tests that use it |
//!
//! Invariant: the journal, the timeline and the replay follow the world. Whatever state the world is put
//! into, the journal and the timeline lead to that state, and the replay goes on from it.

mod causes;
mod check;
mod checkpoint;
mod chrome;
mod hooks;
mod inspect;
mod load;
mod record;
mod replay;
mod reseed;
mod save;
mod seek;
mod snapshot;
mod state;
#[cfg(feature = "proptest")]
pub mod testing;
mod timeline;
mod versions;

use std::sync::{Arc, Mutex};

use causes::CauseLog;
pub use causes::Chain;
pub use inspect::Pending;
use record::Recorder;
pub use record::Recording;
use replay::Replay;
pub use snapshot::Snapshot;
use state::Lineage;
use timeline::Timeline;

use crate::base::{Error, Time};
use crate::format::{Moment, Stage};
use crate::world::World;

/// Everything that a world keeps about its past.
#[derive(Default)]
pub(crate) struct History {
    causes: CauseLog,
    recorder: Option<Recorder>,
    replay: Option<Replay>,
    timeline: Option<Timeline>,
    lineage: Arc<Mutex<Lineage>>,
    /// What kept something from being recorded. The world is sound, so this waits for the end of the call.
    unreported: Option<Error>,
    warning: Option<String>,
}

impl History {
    pub(crate) fn is_recording(&self) -> bool {
        self.recorder.is_some() || self.timeline.is_some()
    }
}

impl World {
    /// Where the world stands between rounds.
    fn moment(&self) -> Moment {
        let time = self.now();
        let stage = if self.open == time {
            Stage::NotBegun
        } else if self.failure.is_none() && self.next_due() == time {
            Stage::After(self.round_state.microstep)
        } else {
            Stage::Finished
        };
        Moment { time, stage }
    }

    /// When the next round is due. It does not look at the doors.
    fn next_due(&self) -> Time {
        self.agenda.next_deadline(self.now(), &self.tables).min(self.inbox.next)
    }

    /// Events and samples so far. Costly upkeep is spaced by this, so that it stays a small share.
    pub(crate) fn work(&self) -> u64 {
        self.tables.iter().map(|tables| tables.samples + tables.handled.iter().sum::<u64>()).sum()
    }

    /// Slots and pending events, which is what a snapshot or a digest costs.
    fn bulk(&self) -> u64 {
        let slots: usize = self.tables.iter().map(|tables| tables.counters.len()).sum();
        (slots + self.agenda.pending(&self.output)) as u64
    }
}
