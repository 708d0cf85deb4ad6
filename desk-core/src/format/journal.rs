//! A save, and then all that came into the world from outside.
//!
//! Invariant: an entry is with the operating system before any handler sees what it records. So a
//! journal that ends in a crash leads up to that crash.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::frame::{self, Format};
use super::{Bytes, Save, SavedInput, decode, encode};
use crate::base::{Digest, Error, Time};

/// Part of format 1.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    Input(SavedInput),
    /// Objects that were added from outside. `is_fresh` says that they took no vacant slots.
    Spawn {
        time: Time,
        is_begun: bool,
        kind: String,
        is_fresh: bool,
        objects: Bytes,
    },
    /// The run got this far.
    Reached(Time),
    Digest(Time, Digest),
    /// The world went back to this time, and what had happened after it does not count.
    Rewind(Time),
    End,
}

impl Entry {
    /// The earliest time at which a world holds what this records.
    pub fn time(&self) -> Time {
        match *self {
            Self::Input(SavedInput { lands: time, .. }) | Self::Spawn { time, .. } => time,
            Self::Reached(time) | Self::Digest(time, _) | Self::Rewind(time) => time,
            Self::End => Time::ZERO,
        }
    }
}

/// A recorded run, which [`WorldBuilder::replay`](crate::WorldBuilder::replay) plays back.
#[derive(Clone)]
pub struct Journal {
    start: Save,
    pub(crate) entries: Vec<Entry>,
    end: Time,
    is_whole: bool,
}

impl Journal {
    /// Reads a file of up to 4 GiB. One whose writer was killed is read up to its last whole entry.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Format::Journal
            .read(path)
            .and_then(|bytes| Self::parse(&bytes, Some(path)))
            .map_err(|cause| Error::file(Some(path), cause))
    }

    /// The same from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(bytes, None).map_err(|cause| Error::file(None, cause))
    }

    fn parse(bytes: &[u8], path: Option<&Path>) -> Result<Self, String> {
        let mut rest = Format::Journal.open(bytes)?;
        let start = Save::take(&mut rest, path)?;
        let mut journal = Self { end: start.time(), start, entries: Vec::new(), is_whole: false };
        while let Some(mut payload) = frame::take(&mut rest)? {
            match decode(&mut payload).map_err(|cause| format!("it is damaged: {cause}"))? {
                Entry::End if rest.is_empty() => journal.is_whole = true,
                Entry::Rewind(time) if (journal.start.time()..=Time::MAX).contains(&time) => {
                    journal.entries.truncate(journal.entries.partition_point(|entry| entry.time() <= time));
                    journal.end = time;
                }
                Entry::Rewind(_) => {
                    return Err("its world was put back to a time before the recording began".to_owned());
                }
                entry
                    if (journal.end..=Time::MAX).contains(&entry.time()) && !matches!(entry, Entry::End) =>
                {
                    journal.end = entry.time();
                    journal.entries.push(entry);
                }
                _ => return Err("it is damaged: its entries are out of order".to_owned()),
            }
        }
        Ok(journal)
    }

    /// The world when the recording began.
    pub fn start(&self) -> &Save {
        &self.start
    }

    /// How far the run is known to have got.
    pub fn end(&self) -> Time {
        self.end
    }

    /// Whether the recording was ended, rather than cut off.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Journal from {} to {}", self.start.time(), self.end)
    }
}

pub(crate) struct Writer {
    file: File,
    path: PathBuf,
    written: u64,
    waiting: Vec<u8>,
}

impl Writer {
    pub fn create(path: &Path, start: &Save) -> Result<Self, Error> {
        let waiting = start.in_format(Format::Journal).map_err(|cause| Error::file(Some(path), cause))?;
        let file = File::create(path).map_err(|error| Error::file(Some(path), error.to_string()))?;
        let mut writer = Self { file, path: path.into(), written: 0, waiting };
        writer.flush().map(|()| writer)
    }

    pub fn add(&mut self, entry: &Entry) {
        let mut payload = Vec::new();
        encode(entry, &mut payload).expect("an entry is plain data");
        frame::put(&payload, &mut self.waiting);
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.written += self.waiting.len() as u64;
        let waiting = std::mem::take(&mut self.waiting);
        let written = frame::check_size(self.written)
            .and_then(|()| self.file.write_all(&waiting).map_err(|error| error.to_string()));
        written.map_err(|cause| Error::file(Some(&self.path), cause))
    }
}
