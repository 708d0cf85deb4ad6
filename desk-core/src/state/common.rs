//! What every handler of a round may see.

use std::sync::{Arc, Mutex};

use super::{Catalog, Handling, Nursery, Relations};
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
    pub keep_steps: bool,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub relations: Relations,
    pub nurseries: Vec<Mutex<Nursery>>,
}

impl Common {
    #[cold]
    pub fn step(&self, object: Id, call: Call) -> Step {
        Step { time: self.now, microstep: self.microstep, object, kind: self.catalog.kind_name(object), call }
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
