//! What the kernel keeps about objects, whatever their type. Handlers reach it through their
//! context; the world puts it in order.

mod books;
mod catalog;
mod cohorts;
mod common;
mod event;
mod lane;
mod note;
mod nursery;
mod relations;
mod timers;

pub(crate) use books::{Books, Counters};
pub(crate) use catalog::{Access, Catalog, KindInfo, MessageInfo};
pub(crate) use cohorts::{Cohorts, Firing};
pub(crate) use common::{Common, Settings};
pub(crate) use event::{Alarm, Birth, Event, Payload, Tag, Wake, payload, unpack};
pub use event::{Effect, Gone, Message, Paced};
pub(crate) use lane::{Change, Handling, Lane, Tally};
pub(crate) use note::{Note, Noted};
pub(crate) use nursery::{Nursery, Turnstile};
pub(crate) use relations::Relations;
pub use timers::Timer;
pub(crate) use timers::{Record, Timers};

/// Entries that a buffer keeps room for after a burst, such as the spawning of a level.
pub(crate) const SPARE_ROOM: usize = 1 << 14;
