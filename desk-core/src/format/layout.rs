//! Format 1 of a save. These types are the format: change one only along with the version, and keep a
//! way to read the old one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Bytes;
use crate::base::time::Pace;
use crate::base::{Group, Id, Rate, Time};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedWorld {
    pub seed: u64,
    pub now: Time,
    pub microstep: u32,
    /// Whether a round has run at `now`, or a call has finished it.
    pub is_begun: bool,
    pub kinds: Vec<SavedKind>,
    pub members: Vec<(Group, Id)>,
    /// Each child, and its parent.
    pub parents: Vec<(Id, Id)>,
    /// The objects whose pace has ever been changed.
    pub paces: Vec<(Id, Pace)>,
    /// Objects whose `spawned` has yet to run, each with its spawner and the spawner's send count.
    pub births: Vec<(Id, Id, u64)>,
    pub births_due: Time,
    /// Each source of input's send count.
    pub sources: Vec<(u16, u64)>,
    /// Inputs that have been handed in and have not landed.
    pub inputs: Vec<SavedInput>,
    /// Rounds, and cancelled, undeliverable and unhandled events.
    pub totals: [u64; 4],
    pub attachments: BTreeMap<String, Bytes>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedKind {
    pub name: String,
    /// Each handler's name, and how many events it has handled. Messages name theirs by position.
    pub handlers: Vec<(String, u64)>,
    pub samples: u64,
    pub stride: u32,
    /// For each slot: its generation or zero if it is vacant, its send count, and its random stream.
    pub slots: Vec<(u32, u64, u64)>,
    /// The next id of each vacant slot, the first to be used last.
    pub free: Vec<Id>,
    /// The objects, one after another.
    pub objects: Bytes,
    pub rates: Vec<Rate>,
    /// A slot, the position of its rate, and when it was last sampled.
    pub sampled: Vec<(u32, u32, Time)>,
    /// A slot, a send count, a handler, when it is due or has left, its period, and whether it is paused.
    pub timers: Vec<(u32, u64, u16, Time, u64, bool)>,
    /// When it is due, its target, its sender, the sender's send count, and a handler.
    pub events: Vec<(Time, Id, Id, u64, u16)>,
    /// The messages of the timers and then of the events, one after another.
    pub messages: Bytes,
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
