//! A whole world, apart from the game's code.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame::{self, Format};
use super::{SavedWorld, decode, encode};
use crate::base::{Error, Fault, Time};

/// What [`World::save`](crate::World::save) gives and [`WorldBuilder::load`](crate::WorldBuilder::load)
/// takes. It knows kinds, handlers and fields by name, so it outlives changes to the game.
#[derive(Clone)]
pub struct Save {
    pub(crate) world: SavedWorld,
    /// Where it was read from, for errors to name.
    pub(crate) path: Option<PathBuf>,
}

impl Save {
    /// Reads a file of up to 4 GiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = Some(path.as_ref());
        let read = path.map_or(Ok(Vec::new()), |path| Format::Save.read(path));
        read.and_then(|bytes| Self::parse(&bytes, path)).map_err(|cause| Error::file(path, cause))
    }

    /// The same from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(bytes, None).map_err(|cause| Error::file(None, cause))
    }

    fn parse(bytes: &[u8], path: Option<&Path>) -> Result<Self, String> {
        let mut rest = Format::Save.open(bytes)?;
        let save = Self::take(&mut rest, path)?;
        if rest.is_empty() { Ok(save) } else { Err("it is damaged: there is more after its end".to_owned()) }
    }

    pub(super) fn take(bytes: &mut &[u8], path: Option<&Path>) -> Result<Self, String> {
        let mut payload = frame::take(bytes)?.ok_or("it is cut short")?;
        let world = decode(&mut payload).map_err(|cause| format!("it is damaged: {cause}"))?;
        Ok(Self { world, path: path.map(Into::into) })
    }

    pub(super) fn in_format(&self, format: Format) -> Result<Vec<u8>, String> {
        let (mut payload, mut bytes) = (Vec::new(), format.header());
        encode(&self.world, &mut payload)?;
        frame::put(&payload, &mut bytes);
        frame::check_size(bytes.len() as u64).map(|()| bytes)
    }

    /// What its file would hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.in_format(Format::Save).map_err(|cause| Error::file(None, cause))
    }

    /// Writes a file. Whatever was at `path` stays whole until the new one is.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let write = |bytes: Vec<u8>| {
            // A link is followed, and a device or a pipe cannot be replaced.
            let target = path.canonicalize().unwrap_or(path.into());
            if target.exists() && !target.is_file() {
                return std::fs::write(target, bytes);
            }
            let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
            file.write_all(&bytes).and_then(|()| file.commit())
        };
        let written =
            self.in_format(Format::Save).and_then(|bytes| write(bytes).map_err(|error| error.to_string()));
        written.map_err(|cause| Error::file(Some(path), cause))
    }

    /// The time on the world's clock.
    pub fn time(&self) -> Time {
        self.world.now
    }

    /// Adds state from outside the world, such as a wave's field, in place of any with this name.
    pub fn attach(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let mut bytes = Vec::new();
        encode(value, &mut bytes)
            .map_err(|cause| self.error(format!("`{name}` cannot be saved: {cause}")))?;
        self.world.attachments.insert(name.to_owned(), bytes.into());
        Ok(())
    }

    /// What was [attached](Self::attach) with this name, if anything.
    pub fn attachment<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let value = self.world.attachments.get(name).map(|bytes| decode(&mut &bytes[..])).transpose();
        value.map_err(|cause| self.error(format!("`{name}` cannot be loaded: {cause}")))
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
