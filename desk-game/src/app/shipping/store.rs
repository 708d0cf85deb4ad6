//! The calls by which a player's saves reach the system's storage.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::base::{Error, Result};

/// The system's place for the data of this user's applications.
pub(super) fn data_folder() -> Result<PathBuf> {
    dirs::data_dir().ok_or_else(|| {
        Error::other("this user has no home folder for saves; name a folder with `Game::saves`")
    })
}

pub(super) fn make_folder(folder: &Path) -> Result {
    std::fs::create_dir_all(folder).map_err(|error| Error::file(folder, None, error))
}

pub(super) fn exists(path: &Path) -> bool {
    path.exists()
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::file(path, None, error)),
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result {
    let replace = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    replace().map_err(|error| Error::file(path, None, error))
}
