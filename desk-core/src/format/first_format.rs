//! Reads the files of format 1.
//!
//! Each of its frames holds one uncompressed piece. Its save is a single piece, which `layout.rs` reads as it
//! is: what format 2 added has defaults. Its journals have entries of their own, which become records here.

use serde::{Deserialize, Serialize};

use super::value::decode;
use super::{Bytes, Change, Entry, Moment, Record, SavedInput};
use crate::base::{Digest, Time};

#[derive(Serialize, Deserialize)]
enum FirstEntry {
    Input(SavedInput),
    Spawn {
        time: Time,
        is_begun: bool,
        kind: String,
        is_fresh: bool,
        objects: Bytes,
    },
    Reached(Time),
    Digest(Time, Digest),
    /// The world went back to this time.
    Rewind(Time),
    End,
}

/// Reads the entry that follows record number `previous`.
pub(super) fn decode_record(mut piece: &[u8], previous: u64) -> Result<Record, String> {
    Ok(match decode(&mut piece)? {
        FirstEntry::Input(input) => Record::Entry(Entry::Input(input)),
        FirstEntry::Spawn { time, is_begun, kind, is_fresh, objects } => {
            let moment = if is_begun { Moment::after(time) } else { Moment::before(time) };
            Record::Entry(Entry::Change(moment, Change::Spawn { kind, is_fresh, objects }))
        }
        FirstEntry::Reached(time) => Record::Reached(time),
        FirstEntry::Digest(time, digest) => Record::Entry(Entry::Digest(time, digest)),
        FirstEntry::Rewind(time) => Record::Resume { after: previous, time },
        FirstEntry::End => Record::End,
    })
}
