//! What every other layer uses: errors, the wall clock, text files, checks of files, and reading a world.
//!
//! Invariant: nothing here knows of any particular game, part or runtime.

#[cfg(target_family = "wasm")]
#[macro_use]
pub(crate) mod page;

mod clock;
mod error;
pub(crate) mod files;
mod printable;
pub(crate) mod reader;
pub(crate) mod text;

pub use clock::Clock;
pub use error::{Error, GpuError, Result, WorldError};
pub use files::Files;
pub(crate) use printable::printable;
pub use reader::Reader;
pub use text::read_text;
