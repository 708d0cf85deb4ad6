//! Saves and journals as bytes. `docs/replay.md` describes both formats.

mod frame;
mod journal;
mod layout;
mod reader;
mod save;
mod value;

pub use journal::Journal;
pub(crate) use journal::{Entry, Writer};
pub(crate) use layout::*;
pub use save::Save;
pub(crate) use value::{Bytes, decode, encode, show};
