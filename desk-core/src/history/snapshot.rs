//! Snapshots and forks: copies of a world in memory.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::record::JournalPlace;
use super::replay::ReplayPlace;
use super::state::{Lineage, State};
use super::timeline::Link;
use crate::base::lock::lock;
use crate::base::{Error, Fault, Time};
use crate::world::World;

/// A world's state at one moment, to go [back](World::restore) to. It is far cheaper than a
/// [`Save`](crate::Save), but lives only in this process. Clones share it.
#[derive(Clone)]
pub struct Snapshot {
    shared: Arc<Shared>,
    time: Time,
}

struct Shared {
    /// The lock makes a snapshot `Sync`, although its messages are only `Send`.
    state: Mutex<State>,
    bookmark: Bookmark,
    lineage: Weak<Mutex<Lineage>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(lineage) = self.lineage.upgrade() {
            lock(&lineage).recycle(&mut lock(&self.state));
        }
    }
}

/// Where a state lies in its world's journal, timeline and replay, for those that the world had then.
#[derive(Default)]
pub(super) struct Bookmark {
    journal: Option<JournalPlace>,
    timeline: Option<Arc<Link>>,
    replay: Option<ReplayPlace>,
}

impl Snapshot {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.shared.state)
    }

    /// The time on the world's clock.
    pub fn time(&self) -> Time {
        self.time
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot at {}", self.time())
    }
}

impl World {
    /// Copies the objects and all that is pending. Inputs that have yet to land are no part of it.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_with(self.bookmark())
    }

    /// A snapshot that the journal, the timeline and the replay need not follow.
    pub(super) fn bare_snapshot(&self) -> Snapshot {
        self.snapshot_with(Bookmark::default())
    }

    fn snapshot_with(&self, bookmark: Bookmark) -> Snapshot {
        let lineage = Arc::downgrade(&self.history.lineage);
        Snapshot {
            shared: Arc::new(Shared { state: self.state().into(), bookmark, lineage }),
            time: self.now(),
        }
    }

    /// Goes to a snapshot of this world, earlier or later, even after a handler has failed. Effects that
    /// have not been taken are dropped. Inputs that have yet to land stay.
    ///
    /// The journal and the history then lead to the snapshot. If it was taken before one of them began,
    /// that one starts again from it. A replay goes on from the snapshot's place in its journal.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if !Arc::ptr_eq(&snapshot.state().catalog, &self.round_state.catalog) {
            return Err(Error::new(Fault::ForeignSnapshot, self.now(), None));
        }
        self.take_in();
        self.put_back(&snapshot.state());
        self.follow(&snapshot.shared.bookmark);
        self.report()
    }

    /// Another world in this one's state, with its own door and effects, on the same threads. Run it
    /// ahead to see what would happen; this one is not touched. Inputs that have yet to land stay here.
    pub fn fork(&self) -> Self {
        let mut fork = self.blank();
        fork.put_back(&self.bare_snapshot().state());
        fork
    }

    /// A [fork](Self::fork) that also has a copy of each input that has yet to land, as a save does.
    pub fn fork_with_inputs(&mut self) -> Self {
        self.take_in();
        let mut fork = self.fork();
        fork.inbox.copy_waiting_from(&self.inbox);
        fork
    }

    pub(super) fn bookmark(&self) -> Bookmark {
        let timeline = self.history.timeline.as_ref();
        let link_at = |offset| timeline.and_then(|timeline| timeline.link(timeline.position() + offset));
        // After a seek, the journal has gone on past the world. The next link knows where it stood before.
        let journal = link_at(1).map_or_else(|| self.journal_place(), |next| next.journal_place);
        Bookmark { journal, timeline: link_at(0).cloned(), replay: self.replay_place() }
    }

    /// The world's state is now the one at `bookmark`. Makes the journal, the timeline and the replay agree.
    pub(super) fn follow(&mut self, bookmark: &Bookmark) {
        if let Some(mut timeline) = self.history.timeline.take() {
            timeline.go_to(bookmark.timeline.as_ref(), self.moment());
            self.history.timeline = Some(timeline);
            self.extend_timeline();
        }
        self.follow_in_replay(bookmark.replay.as_ref());
        self.follow_in_journal(bookmark.journal);
    }
}
