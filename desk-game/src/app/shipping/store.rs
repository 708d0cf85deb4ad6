//! The calls by which a player's saves reach the system's storage.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use desk_core::platform::{HAS_DISK, fs};

use crate::base::{Error, Result};

const MOST_BYTES: usize = 64 << 20;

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
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => check_size(path, &bytes).map(|()| Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::file(path, None, error)),
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result {
    check_size(path, bytes)?;
    fs::replace(path, |file| file.write_all(bytes)).map_err(|error| Error::file(path, None, error))
}

fn check_size(path: &Path, bytes: &[u8]) -> Result {
    if bytes.len() > MOST_BYTES {
        return Err(Error::file(path, None, "it is larger than the limit of 64 MiB"));
    }
    Ok(())
}
