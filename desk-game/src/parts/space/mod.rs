//! Discs and walls in two dimensions, with contacts at their exact nanosecond.
//!
//! The [`Space`] is an ordinary object. Another object gives itself a [`Body`], a [`Wall`] or a [`Zone`]
//! in it, which leave when that object is despawned. Between events a body follows a closed form, so it
//! costs nothing while it rests and never passes through anything, however fast it is.
//!
//! ```
//! use desk_game::prelude::*;
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Ball(Body);
//!
//! impl Object for Ball {
//!     fn define(kind: &mut Kind<Self>) {
//!         kind.on("contact", |_, _: Contact, cx| cx.emit("bounce"));
//!     }
//!
//!     fn spawned(&mut self, cx: &mut Context<Self>) {
//!         self.0.enter(cx);
//!     }
//! }
//!
//! let mut world = World::builder().kind::<Space>().kind::<Ball>().build()?;
//! let floor = Wall::segment(dvec2(-5.0, 0.0), dvec2(5.0, 0.0));
//! world.spawn(Space::new().gravity(dvec2(0.0, -9.81)).wall(floor))?;
//! world.spawn(Ball(Body::new(Disc::new(dvec2(0.0, 1.1), 0.1))))?;
//! world.advance_to(Time::from_secs(5))?;
//! assert_eq!(world.take_effects().next().unwrap().time, Time::from_nanos(451_523_640));
//! assert_eq!(world.next_deadline(), None);
//! # Ok::<(), desk_game::WorldError>(())
//! ```

mod body;
mod engine;
mod index;
mod messages;
mod object;
mod parts;
mod path;
mod roots;
mod schedule;
mod slab;
mod survey;

pub use body::Body;
pub use messages::{Contact, Entered, Left, Pinned, Rested};
pub use object::Space;
pub use parts::{Disc, Material, Wall, Zone};
pub use survey::{Found, FoundWall, Hit, Survey};
