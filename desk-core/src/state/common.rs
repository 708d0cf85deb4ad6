//! What every handler of a round may see.

use std::sync::{Arc, Mutex};

use super::{Catalog, Handling, Note, Noted, Nursery, Relations};
use crate::error::Culprit;
use crate::trace::{Call, Step};
use crate::{Error, Fault, Id, Time};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub seed: u64,
    pub strict: bool,
    pub max_microsteps: u32,
    pub max_pending: usize,
    pub max_objects: usize,
}

pub(crate) struct Common {
    pub now: Time,
    pub microstep: u32,
    pub pool: crate::Pool,
    pub keep_steps: bool,
    /// Whether calls are noted at all: for steps, for causes or both.
    pub takes_notes: bool,
    /// Objects of up to this many bytes are hashed after each call.
    pub hashes_calls: Option<usize>,
    /// If calls are timed, when that began.
    pub epoch: Option<std::time::Instant>,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub relations: Relations,
    pub nurseries: Vec<Mutex<Nursery>>,
}

impl Common {
    pub fn step(&self, note: &Note) -> Option<Step> {
        let (&Note { time, microstep, object, cause, hash, .. }, kind) =
            (note, &self.catalog.kinds[note.object.kind()]);
        let message = |handler: u16, timer| Call::Message {
            name: kind.messages[usize::from(handler)].name,
            sender: cause.sender,
            count: cause.count,
            timer,
        };
        let call = match note.what {
            Noted::Sample => Call::Sample,
            Noted::Spawned => Call::Spawned,
            Noted::Despawned => Call::Despawned,
            Noted::Message(handler) => message(handler, false),
            Noted::Timer(handler) => message(handler, true),
            Noted::Because => return None,
        };
        Some(Step { time, microstep, object, kind: kind.name, call, cause, hash })
    }

    #[cold]
    pub fn blame(&self, id: Id, handling: Handling, fault: Fault) -> Error {
        let handling = match handling {
            Handling::Sample => "sample",
            Handling::Spawned => "spawned",
            Handling::Despawned => "despawned",
            Handling::Message(handler) => self.catalog.kinds[id.kind()].messages[usize::from(handler)].name,
        };
        Error::new(fault, self.now, Some(Culprit { id, kind: self.catalog.kind_name(id), handling }))
    }
}
