//! What every other layer uses: errors, the wall clock, text files, and reading a world.
//!
//! Invariant: nothing here knows of any particular game, part or runtime.

mod clock;
mod error;
pub(crate) mod reader;
pub(crate) mod text;

pub use clock::Clock;
pub use error::{Error, Result};
pub use reader::Reader;
pub use text::read_text;
