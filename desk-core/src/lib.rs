//! A deterministic discrete-event kernel for games and real-time simulations.
//!
//! A [`World`] holds [`Object`]s: plain structs that handle timestamped messages. Nothing polls. The
//! world jumps from one event to the next, so an idle object costs no time and every event happens
//! at its exact nanosecond. A handler acts through its [`Context`]. Whatever is not deterministic
//! comes in through a [`Door`], and [`Effect`]s go out.
//!
//! ```
//! use std::time::Duration;
//!
//! use desk_core::{Context, Kind, Object, Time, World};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Grenade;
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Fuse;
//!
//! impl Object for Grenade {
//!     fn define(kind: &mut Kind<Self>) {
//!         kind.on("fuse", |_, Fuse, cx| {
//!             cx.emit("boom");
//!             cx.despawn();
//!         });
//!     }
//!
//!     fn spawned(&mut self, cx: &mut Context<Self>) {
//!         cx.after(Duration::from_millis(1760), Fuse);
//!     }
//! }
//!
//! let mut world = World::builder().kind::<Grenade>().build()?;
//! world.spawn(Grenade)?;
//! world.advance_to(Time::from_secs(60))?;
//! assert_eq!(world.take_effects().next().unwrap().time, Time::from_millis(1760));
//! # Ok::<(), desk_core::Error>(())
//! ```
//!
//! This crate has no window and needs no GPU. `desk-game` adds those, and re-exports all of this.

// The layers, from the lowest up. Each imports only from those before it; `world` and `history` are one.
/// Shared with the other crates of DESK, and no part of the API.
pub mod platform;

mod base;

pub mod tasks;

mod format;

mod storage;

mod object;

mod history;
mod world;

pub mod governor;
pub mod stats;

pub mod process;

pub mod ranks;

/// Shared with `desk-gpu`, and no part of the API.
#[doc(hidden)]
pub use base::CostAverage;
pub use base::{
    Call, Cause, Chance, Digest, Distribution, Error, Exponential, Fault, Group, Id, Ids, Random, Rate, Step,
    Time, math,
};
pub use format::{Journal, Loaded, Rebuilt, Save};
pub use governor::real_time::RealTime;
#[cfg(feature = "proptest")]
pub use history::testing;
pub use history::{Chain, Pending, Recording, Snapshot};
pub use object::{Context, Kind, Object, Sequence, Steps};
pub use storage::{Effect, Gone, Message, Paced, Timer};
pub use tasks::pool::Pool;
pub use world::{
    BoundedDoor, Door, DoorError, KindStats, Stats, WindowCut, WindowStats, World, WorldBuilder,
};

/// Static schedules: which processor runs each task of a graph, and in what order.
///
/// ```
/// use desk_core::schedule::{Dag, Search};
///
/// // Longest first gives 7 here.
/// let mut search = Search::new(Dag::new(vec![3, 3, 2, 2, 2], [])?, 2, 0);
/// search.run(1000);
/// assert_eq!(search.best().makespan(), 6);
/// # Ok::<(), desk_core::schedule::DagError>(())
/// ```
pub mod schedule {
    pub use crate::tasks::schedule::{Dag, DagError, Schedule, Search};
}
