//! The state that all handlers of a round share.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use super::{CallKind, CallRecord, Catalog, Handling, IdAllocator, Relations};
use crate::base::error::Culprit;
use crate::base::measures::Measures;
use crate::base::trace::{Call, Step};
use crate::base::{Error, Fault, Id, Time};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub seed: u64,
    pub strict: bool,
    pub max_microsteps: u32,
    pub max_pending: usize,
    pub max_objects: usize,
}

impl Settings {
    /// `max_pending` is checked when a round's handlers have run. A round that gets to this many pending events is
    /// certain to fail that check, and is stopped at once so that it does not fill the memory.
    #[inline]
    pub fn runaway_pending(&self) -> usize {
        self.max_pending.saturating_mul(2)
    }
}

pub(crate) struct RoundState {
    pub now: Time,
    pub microstep: u32,
    /// False only if the running round is one message, timer or `spawned` hook, and nothing else. Windows leave it
    /// false. The memory safety of `process/visits.rs` depends on it.
    pub is_shared: bool,
    pub pool: crate::tasks::pool::Pool,
    pub keep_steps: bool,
    /// Whether each call leaves a [`CallRecord`], for steps, for causes or for both.
    pub records_calls: bool,
    /// Objects of up to this many bytes are hashed after each call.
    pub hashes_calls: Option<usize>,
    /// When the timing of calls began, if calls are timed.
    pub epoch: Option<crate::platform::Instant>,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub relations: Relations,
    /// Up to date between calls. During a run, the latest observations are still in the output.
    pub measures: Measures,
    pub allocators: Vec<Mutex<IdAllocator>>,
    /// For each kind, the shortest delay in nanoseconds of a message to another object, or `u64::MAX`.
    pub shortest_delays: Vec<AtomicU64>,
}

impl RoundState {
    /// The public form of a call record, or `None` if the record is not of a call.
    pub fn step(&self, call_record: &CallRecord) -> Option<Step> {
        let &CallRecord { time, microstep, object, cause, hash, .. } = call_record;
        let kind = &self.catalog.kinds[object.kind()];
        let message = |handler: u16, timer| Call::Message {
            name: kind.messages[usize::from(handler)].name,
            sender: cause.sender,
            count: cause.count,
            timer,
        };
        let call = match call_record.what {
            CallKind::Sample => Call::Sample,
            CallKind::Spawned => Call::Spawned,
            CallKind::Despawned => Call::Despawned,
            CallKind::Message(handler) => message(handler, false),
            CallKind::Timer(handler) => message(handler, true),
            CallKind::Because => return None,
        };
        Some(Step { time, microstep, object, kind: kind.name, call, cause, hash })
    }

    /// An error that names the object `id`, its handler and the present time.
    #[cold]
    pub fn blame(&self, id: Id, handling: Handling, fault: Fault) -> Error {
        self.blame_at(self.now, id, handling, fault)
    }

    #[cold]
    pub fn blame_at(&self, time: Time, id: Id, handling: Handling, fault: Fault) -> Error {
        let handling = match handling {
            Handling::Sample => "sample",
            Handling::Spawned => "spawned",
            Handling::Despawned => "despawned",
            Handling::Message(handler) => self.catalog.kinds[id.kind()].messages[usize::from(handler)].name,
        };
        Error::new(fault, time, Some(Culprit { id, kind: self.catalog.kind_name(id), handling }))
    }
}
