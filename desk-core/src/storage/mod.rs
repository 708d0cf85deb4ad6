//! The data that the kernel keeps about objects, whatever their type: ids, timers, sampling, relations,
//! the queues of pending events, and the output of handlers.
//!
//! Invariant: nothing here calls a handler or decides the order of events. Handlers change this data
//! through their context, and the world puts the changes in order.

mod agenda;
mod allocator;
mod call_record;
mod catalog;
mod cohorts;
mod event;
mod in_place;
mod output;
pub(crate) mod prefetch;
pub(crate) mod queue;
mod relations;
mod round_state;
mod share;
mod spare_boxes;
mod tables;
mod timers;

pub(crate) use agenda::Agenda;
pub(crate) use allocator::{IdAllocator, Turnstile};
pub(crate) use call_record::{CallKind, CallRecord};
pub(crate) use catalog::{Access, Catalog, HandlerCache, KindInfo, Lookahead, MessageInfo};
pub(crate) use cohorts::{Cohorts, DueCohort};
pub(crate) use event::{Alarm, Event, LifeEvent, Payload, Tag, Wake, payload, unpack};
pub use event::{Effect, Gone, Message, Paced};
pub(crate) use in_place::push_with;
pub(crate) use output::{Change, EventCounts, Handling, RoundOutput};
pub(crate) use relations::{Relations, watchers};
pub(crate) use round_state::{RoundState, Settings};
pub(crate) use share::Share;
pub(crate) use spare_boxes::SpareBoxes;
pub(crate) use tables::{Counters, KindTables};
pub use timers::Timer;
pub(crate) use timers::{Ring, TimerRecord, Timers};

/// How many entries a buffer keeps room for after a burst, such as the spawning of a level.
pub(crate) const SPARE_ROOM: usize = 1 << 14;
