//! What a game declares: its description, options, input, dials, views, menus, shipping and acoustics.
//!
//! Invariant: these are descriptions and messages. The loop that acts on them is in `runtime`.

pub mod acoustics;
mod control;
pub(crate) mod dial;
pub(crate) mod game;
pub mod input;
pub mod menu;
pub(crate) mod options;
mod report;
pub(crate) mod shipping;
pub mod sound;
mod view;

pub use control::Control;
pub use dial::{Dial, Population};
pub use game::Game;
pub use options::{Loop, Options, Steering};
pub use report::Report;
pub use shipping::{Cursor, Saves};
pub use view::View;
