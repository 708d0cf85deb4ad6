//! Discs, boxes, capsules and walls in two dimensions, with contacts at their exact nanosecond.
//!
//! The [`Space`] is an ordinary object. Another object gives itself a [`Body`], a [`Wall`] or a [`Zone`]
//! in it, which leave when that object is despawned. Between events a body follows a closed form, so it
//! costs nothing while it rests and never passes through anything, however fast it is. Bodies that press on
//! each other are solved together, as an island. A body that is [driven](Body::drive) is a character.
//!
//! ```
//! use desk_game::prelude::*;
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Ball {
//!     body: Body,
//! }
//!
//! impl Object for Ball {
//!     fn define(kind: &mut Kind<Self>) {
//!         kind.on("contact", |_, _: Contact, cx| cx.emit("bounce"));
//!     }
//!
//!     fn spawned(&mut self, cx: &mut Context<Self>) {
//!         self.body.enter(cx);
//!     }
//! }
//!
//! let mut world = World::builder().kind::<Space>().kind::<Ball>().build()?;
//! let floor = Wall::segment(dvec2(-5.0, 0.0), dvec2(5.0, 0.0));
//! world.spawn(Space::new().gravity(dvec2(0.0, -9.81)).wall(floor))?;
//! world.spawn(Ball { body: Body::new(Disc::new(dvec2(0.0, 1.1), 0.1)) })?;
//! world.advance_to(Time::from_secs(5))?;
//! assert_eq!(world.take_effects().next().unwrap().time, Time::from_nanos(451_523_640));
//! assert_eq!(world.next_deadline(), None);
//! # Ok::<(), desk_game::WorldError>(())
//! ```

// What a game holds and calls.
mod body;
mod describe;
#[cfg(all(feature = "window", not(target_family = "wasm")))]
pub(crate) mod figures;
mod messages;
mod orders;
mod survey;

// The space as an object, and its saved form.
mod object;
mod saved;

// How it works.
mod engine;
mod geometry;
mod tables;

pub use body::Body;
pub use describe::{Area, Character, Disc, Material, Shape, Wall, Zone};
pub use messages::{Contact, Entered, Ground, IslandRate, Landed, Left, LeftGround, Pinned, Rested};
pub use object::Space;
pub use survey::{Found, FoundWall, Hit, Survey};
