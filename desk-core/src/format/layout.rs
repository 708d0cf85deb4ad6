//! What a save holds. These types are the format: a released field keeps its name and its meaning, and a
//! new one has a default, so that older files still load.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use super::{Bytes, Versions};
use crate::base::measures::Measures;
use crate::base::time::Pace;
use crate::base::{Group, Id, Rate, Time};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedWorld {
    pub seed: u64,
    pub now: Time,
    pub microstep: u32,
    /// Whether a round has run at `now`, or a call has finished it.
    pub is_begun: bool,
    pub members: Vec<(Group, Id)>,
    /// Each child, and its parent.
    pub parents: Vec<(Id, Id)>,
    /// The objects whose pace has ever been changed.
    pub paces: Vec<(Id, Pace)>,
    pub births: Vec<SavedBirth>,
    pub births_due: Time,
    /// Each source of input, and its send count.
    pub sources: Vec<(u16, u64)>,
    /// Inputs that have been handed in and have not landed, in the order of their arrival.
    pub inputs: Vec<SavedInput>,
    pub totals: SavedTotals,
    #[serde(default)]
    pub measures: Option<Measures>,
    /// Format 1 holds the last two fields here. Format 2 gives them pieces of their own.
    #[serde(default, skip_serializing)]
    pub kinds: Vec<SavedKind>,
    #[serde(default, skip_serializing)]
    pub attachments: BTreeMap<String, Bytes>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SavedKind {
    pub name: String,
    /// The hash of the name that the kind had when the world began. Digests and random streams use it.
    #[serde(default)]
    pub name_hash: Option<u64>,
    #[serde(default)]
    pub versions: Versions,
    /// Timers and events name their handler by its position here.
    pub handlers: Vec<SavedHandler>,
    pub samples: u64,
    pub stride: u32,
    pub slots: Vec<SavedSlot>,
    /// The next id of each vacant slot. The last one is used first.
    pub free: Vec<Id>,
    pub rates: Vec<Rate>,
    pub sampled: Vec<SavedSampling>,
    pub timers: Vec<SavedTimer>,
    pub events: Vec<SavedEvent>,
    /// In a checkpoint, the kind's slots and the messages for them are in parts instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub division: Option<Division>,
    /// The objects, one after another. Format 2 gives this field and the next pieces of their own.
    #[serde(default, skip_serializing)]
    pub objects: Bytes,
    /// The messages of the timers and then of the events, one after another.
    #[serde(default, skip_serializing)]
    pub messages: Bytes,
}

impl SavedKind {
    pub fn has_objects(&self) -> bool {
        self.slots.iter().any(SavedSlot::is_occupied)
            || self.division.as_ref().is_some_and(|all| all.objects > 0)
    }

    pub fn slot_count(&self) -> usize {
        self.division.as_ref().map_or(self.slots.len(), |all| all.slots as usize)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedInput {
    pub lands: Time,
    pub stamp: Time,
    pub source: u16,
    /// `None` for a broadcast.
    pub target: Option<Id>,
    /// A kind and a handler that take this type of message.
    pub kind: String,
    pub handler: String,
    pub message: Bytes,
}

impl SavedInput {
    /// These stand in place of a kind, for the inputs that the world itself acts on. Such an input has no
    /// handler and no message.
    pub const DESPAWN: &str = "desk.despawn";
    pub const RESET_MEASURES: &str = "desk.reset_measures";
}

/// Declares a row of a table. It is written as an array, because the names would outweigh the numbers.
macro_rules! row {
    ($(#[$about:meta])* $name:ident { $($(#[$field_about:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Deserialize)]
        pub(crate) struct $name {
            $($(#[$field_about])* pub $field: $type,)*
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                ($(&self.$field,)*).serialize(serializer)
            }
        }
    };
}

row! {
    /// The counts that `World::stats` reports.
    SavedTotals {
        rounds: u64,
        cancelled: u64,
        undeliverable: u64,
        unhandled: u64,
    }
}

row! {
    /// What a kind has in all of its parts together.
    Division {
        slots: u32,
        objects: u32,
    }
}

row! {
    /// An object whose `spawned` has yet to run.
    SavedBirth {
        id: Id,
        spawner: Id,
        /// The spawner's send count.
        count: u64,
    }
}

row! {
    SavedHandler {
        name: String,
        handled: u64,
        /// The hash of the name that the handler had when the world began. Digests use it.
        #[serde(default)]
        name_hash: Option<u64>,
    }
}

row! {
    SavedSlot {
        /// Zero if the slot is vacant.
        generation: u32,
        sends: u64,
        random: u64,
    }
}

impl SavedSlot {
    pub fn is_occupied(&self) -> bool {
        self.generation > 0
    }
}

row! {
    /// An object that is being sampled.
    SavedSampling {
        slot: u32,
        /// A position in the kind's `rates`.
        rate: u32,
        last_sampled: Time,
    }
}

row! {
    SavedTimer {
        slot: u32,
        /// The owner's send count.
        count: u64,
        handler: u16,
        /// When it is due or, if it is paused, how long it has left.
        due: Time,
        period: u64,
        is_paused: bool,
    }
}

row! {
    /// A message in flight.
    SavedEvent {
        due: Time,
        target: Id,
        sender: Id,
        /// The sender's send count.
        count: u64,
        handler: u16,
    }
}
