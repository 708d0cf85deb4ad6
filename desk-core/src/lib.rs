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

mod digest;
mod error;
mod executor;
mod file;
pub mod governor;
mod hash;
mod id;
mod lock;
pub mod math;
mod object;
mod queue;
mod random;
mod real_time;
pub mod schedule;
mod state;
pub mod stats;
pub mod tasks;
#[cfg(feature = "proptest")]
pub mod testing;
mod time;
mod trace;
mod world;

pub use digest::Digest;
pub use error::{Error, Fault};
pub use file::{Journal, Save};
pub use id::{Group, Id, Ids};
pub use object::{Context, Kind, Object, Sequence, Steps};
pub use random::{Chance, Distribution, Exponential, Random};
pub use real_time::RealTime;
pub use state::{Effect, Gone, Message, Paced, Timer};
pub use tasks::pool::Pool;
pub use time::{Rate, Time};
pub use trace::{Call, Cause, Step};
pub use world::{Chain, Door, KindStats, Pending, Snapshot, Stats, World, WorldBuilder};
