//! A whole world, apart from the game's code.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frame::{FileKind, Flaw, FrameReader, FrameWriter};
use super::parts::{Assembler, PartEntry, SavedPart};
use super::value::{decode_unchecked, encode};
use super::{SavedKind, SavedWorld, quote};
use crate::base::{Error, Fault, Time};
use crate::platform::fs;

/// What [`World::save`](crate::World::save) gives and [`WorldBuilder::load`](crate::WorldBuilder::load)
/// takes. It knows kinds, handlers and fields by name, so it still loads after the game has changed.
#[derive(Clone)]
pub struct Save {
    pub(crate) world: SavedWorld,
    /// Where it was read from, for errors to name.
    pub(crate) path: Option<PathBuf>,
}

/// The first piece of a save, which says what the others are.
#[derive(Serialize, Deserialize)]
struct Contents {
    kinds: u32,
    attachments: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<PartEntry>,
}

impl Save {
    /// Reads a file of up to 4 GiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let save = FrameReader::open(path, FileKind::Save).and_then(Self::read_whole);
        let save = save.map_err(|flaw| Error::file(Some(path), flaw.to_string()))?;
        Ok(Self { path: Some(path.into()), ..save })
    }

    /// Reads the bytes of such a file from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let save = FrameReader::new(bytes, FileKind::Save).and_then(Self::read_whole);
        save.map_err(|flaw| Error::file(None, flaw.to_string()))
    }

    /// Reads one save from a stream, and leaves whatever follows it unread.
    pub fn read_from(input: impl Read) -> Result<Self, Error> {
        let save =
            FrameReader::new(input, FileKind::Save).and_then(|mut frames| Self::read_pieces(&mut frames));
        save.map_err(|flaw| Error::file(None, flaw.to_string()))
    }

    fn read_whole(mut frames: FrameReader<impl Read>) -> Result<Self, Flaw> {
        let save = Self::read_pieces(&mut frames)?;
        frames.expect_end()?;
        Ok(save)
    }

    pub(super) fn read_pieces(frames: &mut FrameReader<impl Read>) -> Result<Self, Flaw> {
        let (mut save, entries) = Self::read_head(frames)?;
        let SavedWorld { kinds, births, .. } = &mut save.world;
        let mut assemblers: Vec<_> = kinds.iter().map(Assembler::new).collect();
        for entry in entries {
            let part = SavedPart::read(frames)?;
            let assembler = &mut assemblers[entry.kind as usize];
            assembler.add(part.slots.into_iter(), &part.tables, |_| true).map_err(Flaw::Other)?;
            births.extend(part.births);
        }
        for (kind, assembler) in kinds.iter_mut().zip(assemblers).filter(|(kind, _)| kind.division.is_some())
        {
            assembler.finish(kind, 0..kind.slot_count() as u32).map_err(Flaw::Other)?;
        }
        Ok(save)
    }

    /// Reads the pieces that come before the parts, and returns the parts' entries too.
    pub(super) fn read_head(frames: &mut FrameReader<impl Read>) -> Result<(Self, Vec<PartEntry>), Flaw> {
        if frames.is_first_format() {
            return Ok((Self { world: frames.read_value()?, path: None }, Vec::new()));
        }
        let contents: Contents = frames.read_value()?;
        let mut world: SavedWorld = frames.read_value()?;
        for _ in 0..contents.kinds {
            let mut kind: SavedKind = frames.read_value()?;
            kind.objects = frames.read_piece()?.into();
            kind.messages = frames.read_piece()?.into();
            world.kinds.push(kind);
        }
        for name in contents.attachments {
            world.attachments.insert(name, frames.read_piece()?.into());
        }
        let is_divided =
            |kind: u32| world.kinds.get(kind as usize).is_some_and(|kind| kind.division.is_some());
        if !contents.parts.iter().all(|entry| is_divided(entry.kind)) {
            return Err(Flaw::damaged("it has a part of no divided kind"));
        }
        Ok((Self { world, path: None }, contents.parts))
    }

    pub(super) fn write_pieces(&self, frames: &mut FrameWriter<impl Write>) -> io::Result<()> {
        self.write_head(frames, Vec::new())
    }

    /// Writes the pieces that come before these `parts`.
    pub(super) fn write_head(
        &self,
        frames: &mut FrameWriter<impl Write>,
        parts: Vec<PartEntry>,
    ) -> io::Result<()> {
        let world = &self.world;
        let attachments = world.attachments.keys().cloned().collect();
        frames.write_value(&Contents { kinds: world.kinds.len() as u32, attachments, parts })?;
        frames.write_value(world)?;
        for kind in &world.kinds {
            frames.write_value(kind)?;
            frames.write_piece(&kind.objects)?;
            frames.write_piece(&kind.messages)?;
        }
        for attachment in world.attachments.values() {
            frames.write_piece(attachment)?;
        }
        Ok(())
    }

    /// The bytes that its file would hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// Writes those bytes to a stream, a frame at a time, and flushes it.
    pub fn write_to(&self, output: impl Write) -> Result<(), Error> {
        self.write_whole(output).map_err(|error| Error::file(None, error.to_string()))
    }

    /// Writes a file. Whatever was at `path` stays whole until the new file is complete.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let written = fs::replace(path, |file| self.write_whole(file));
        written.map_err(|error| Error::file(Some(path), error.to_string()))
    }

    fn write_whole(&self, output: impl Write) -> io::Result<()> {
        let mut frames = FrameWriter::new(output, FileKind::Save)?;
        self.write_pieces(&mut frames)?;
        frames.flush()
    }

    /// The time on the world's clock.
    pub fn time(&self) -> Time {
        self.world.now
    }

    /// Adds state from outside the world, such as a wave's field, in place of any with this name.
    pub fn attach(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let mut bytes = Vec::new();
        encode(value, &mut bytes)
            .map_err(|cause| self.error(format!("{} cannot be saved: {cause}", quote(name))))?;
        self.world.attachments.insert(name.to_owned(), bytes.into());
        Ok(())
    }

    /// What was [attached](Self::attach) with this name, if anything.
    pub fn attachment<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let Some(bytes) = self.world.attachments.get(name) else { return Ok(None) };
        let value = decode_unchecked(bytes);
        value.map(Some).map_err(|cause| self.error(format!("{} cannot be loaded: {cause}", quote(name))))
    }

    pub(crate) fn error(&self, cause: String) -> Error {
        Error::new(Fault::File { path: self.path.clone(), cause }, self.time(), None)
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Save of a world at {}", self.time())
    }
}
