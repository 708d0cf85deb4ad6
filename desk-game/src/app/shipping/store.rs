//! The calls by which a player's saves reach the system's storage.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use desk_core::platform::{HAS_DISK, fs};

use crate::base::{Error, Result};

/// The system's place for the data of this user's applications.
pub(super) fn data_folder() -> Result<PathBuf> {
    if !HAS_DISK {
        return Ok(PathBuf::from("saves"));
    }
    dirs::data_dir().ok_or_else(|| {
        Error::other("this user has no home folder for saves; name a folder with `Game::saves`")
    })
}

pub(super) fn make_folder(folder: &Path) -> Result {
    fs::create_dir_all(folder).map_err(|error| Error::file(folder, None, error))
}

pub(super) fn exists(path: &Path) -> bool {
    fs::exists(path).unwrap_or(false)
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::file(path, None, error)),
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result {
    fs::replace(path, |file| file.write_all(bytes)).map_err(|error| Error::file(path, None, error))
}
