//! Descriptions of what can be in a space. They are plain values, and are checked when they enter it.
//!
//! Invariant: games keep these in their own objects, so their saved form is part of the file format. A field
//! that was added after format 1 has a default, and is not written while it has that default.

mod character;
mod check;
mod disc;
mod material;
mod shape;
mod wall;
mod zone;

pub use character::Character;
pub use check::{Checked, check_leg, check_range, check_vector};
pub use disc::Disc;
pub use material::{Filter, Material};
pub use shape::Shape;
pub use wall::Wall;
pub use zone::{Area, Outline, Zone};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
