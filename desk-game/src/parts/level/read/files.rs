//! Finds the files of a map, among those that were given or in its folder.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use desk_core::platform::fs;
use desk_gpu::draw::{Colour, Image};

use super::{values, vet};
use crate::base::text::decode_text;
use crate::base::{Error, GpuError, Result};

const MOST_FILE_BYTES: u64 = 64 << 20;
const MOST_TEXT_BYTES: usize = 256 << 20;
const MOST_OPEN_FILES: usize = 6;
const MOST_PIXELS: u64 = 1 << 27;

#[derive(Clone)]
pub(super) enum Given {
    Bytes(Arc<[u8]>),
    Image(Image),
}

pub(super) struct Files<'a> {
    given: &'a BTreeMap<PathBuf, Given>,
    /// `None` if there is to be no use of the file system.
    folder: Option<&'a Path>,
    /// By path and by the colour that is made clear.
    images: BTreeMap<(PathBuf, Option<[u8; 4]>), Image>,
    /// Each [`OpenText`] holds a clone.
    open_files: Rc<()>,
    text_bytes: usize,
    pixels: u64,
}

/// One spelling for each path: with no `.`, and no `..` after a folder.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            _ => tidied.push(part),
        }
    }
    tidied
}

impl<'a> Files<'a> {
    pub fn new(given: &'a BTreeMap<PathBuf, Given>, folder: Option<&'a Path>) -> Self {
        Self { given, folder, images: BTreeMap::new(), open_files: Rc::default(), text_bytes: 0, pixels: 0 }
    }

    /// The path as an error names it.
    pub fn full_path(&self, path: &Path) -> PathBuf {
        self.folder.map_or_else(|| tidy(path), |folder| folder.join(path))
    }

    pub fn image(&mut self, source: &tiled::Image) -> Result<Image> {
        let clear = source.transparent_colour.map(values::colour);
        let key = (tidy(&source.source), clear.map(Colour::to_premultiplied));
        if let Some(image) = self.images.get(&key) {
            return Ok(image.clone());
        }

        let mut image = match self.given.get(&key.0) {
            Some(Given::Image(image)) => image.clone(),
            _ => self.decode_image(&source.source)?,
        };
        self.pixels += u64::from(image.width()) * u64::from(image.height());
        if self.pixels > MOST_PIXELS {
            return Err(
                self.error(&source.source, format!("the map's images have more than {MOST_PIXELS} pixels"))
            );
        }
        if clear.is_some() {
            let kept =
                |x, y| image.pixel(x, y).filter(|&colour| Some(colour) != clear).unwrap_or(Colour::CLEAR);
            image = Image::from_fn(image.width(), image.height(), kept)?;
        }
        self.images.insert(key, image.clone());
        Ok(image)
    }

    fn decode_image(&self, path: &Path) -> Result<Image> {
        let bytes = self.bytes(path)?;
        if !bytes.starts_with(b"\x89PNG") {
            return Err(self.error(path, "it is not a PNG image, and no other kind is supported"));
        }
        Image::from_png(&bytes).map_err(|error| match error {
            GpuError::File { cause, .. } => self.error(path, cause),
            other => other.into(),
        })
    }

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>> {
        let check_size = |bytes: u64| {
            if bytes > MOST_FILE_BYTES {
                Err(self.error(path, "it is larger than the limit of 64 MiB"))
            } else {
                Ok(())
            }
        };
        if let Some(Given::Bytes(bytes)) = self.given.get(&tidy(path)) {
            check_size(bytes.len() as u64)?;
            return Ok(Arc::clone(bytes));
        }
        if self.folder.is_none() {
            let names: Vec<_> = self.given.keys().collect();
            return Err(self.error(path, format!("it is not among the embedded files, which are {names:?}")));
        }

        let full_path = self.full_path(path);
        let found = fs::metadata(&full_path).map_err(|cause| self.error(path, cause))?;
        // Reading a pipe or a device might never end.
        if !found.is_file() {
            return Err(self.error(path, "it is not a file"));
        }
        check_size(found.len())?;
        Ok(fs::read(&full_path).map_err(|cause| self.error(path, cause))?.into())
    }

    fn error(&self, path: &Path, cause: impl std::fmt::Display) -> Error {
        Error::file(self.full_path(path), None, cause)
    }
}

/// The text of a file. `tiled` holds it while it reads the files that this one names.
pub(super) struct OpenText {
    text: Vec<u8>,
    _counted: Rc<()>,
}

impl AsRef<[u8]> for OpenText {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

impl tiled::ResourceReader for Files<'_> {
    type Resource = Cursor<OpenText>;
    type Error = Error;

    fn read_from(&mut self, path: &Path) -> Result<Self::Resource> {
        if Rc::strong_count(&self.open_files) > MOST_OPEN_FILES {
            let cause =
                format!("it leads back to itself, or through more than {MOST_OPEN_FILES} other files");
            return Err(self.error(path, cause));
        }
        let bytes = self.bytes(path)?;
        self.text_bytes += bytes.len();
        if self.text_bytes > MOST_TEXT_BYTES {
            return Err(self.error(path, "the map's files are larger than the limit of 256 MiB in all"));
        }
        let full_path = self.full_path(path);
        let text = decode_text(&full_path, &bytes)?;
        let text = vet::vet(&text).map_err(|(line, cause)| Error::file(full_path, Some(line), cause))?;
        Ok(Cursor::new(OpenText { text, _counted: Rc::clone(&self.open_files) }))
    }
}
