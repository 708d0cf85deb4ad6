//! Saves and journals as bytes. `docs/formats.md` describes them.
//!
//! - `value` turns one serde value into MessagePack and back, and `form` adds a kind's versions to that.
//! - `layout` and `entry` are the types that a save and a journal hold.
//! - `frame` cuts them into compressed, checked frames, which `save` and `journal` read and write.
//! - `parts` and `checkpoint` let a save be written and read a few slots at a time.
//! - `kept_runs` is the file of an experiment's finished runs.
//! - `first_format` migrates the files of format 1.
//!
//! Invariant: no file is trusted. A bad one gives an error, and never a panic or a silently different value.

mod checkpoint;
mod entry;
mod first_format;
mod form;
mod frame;
mod journal;
mod journal_writer;
mod kept_runs;
mod layout;
mod parts;
mod quote;
mod save;
mod value;

pub(crate) use checkpoint::PartReader;
pub(crate) use entry::{Change, Entry, Moment, Record, Stage};
pub(crate) use form::{Form, Loading, Versions};
pub use form::{Loaded, Rebuilt};
pub use journal::Journal;
pub(crate) use journal_writer::JournalWriter;
pub(crate) use kept_runs::{Experiment, KeptRuns, RunKey};
pub(crate) use layout::*;
pub(crate) use parts::{Assembler, PartEntry, SavedPart};
pub(crate) use quote::quote;
pub use save::Save;
pub(crate) use value::{Bytes, decode, encode, encode_checked, show};
