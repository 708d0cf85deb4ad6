//! Why a game stopped, or could not start.

use std::fmt;
use std::path::{Path, PathBuf};

use desk_core::Error as WorldError;
use desk_gpu::Error as GpuError;

/// A result whose error is this crate's.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// An error of a game. Its text names the cause.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error of the kernel, such as a mistake in a handler.
    #[error(transparent)]
    World(#[from] WorldError),

    /// An error of a device, a wave or a picture.
    #[error(transparent)]
    Gpu(#[from] GpuError),

    /// A file that cannot be read or written.
    #[error("{}{}: {cause}", path.display(), line.map_or(String::new(), |line| format!(", line {line}")))]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, counted from 1.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },

    /// Anything else.
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// An error with this text.
    pub fn other(cause: impl fmt::Display) -> Self {
        Self::Other(cause.to_string())
    }

    /// An error about a file, or about one line of it.
    pub fn file(path: impl AsRef<Path>, line: Option<usize>, cause: impl fmt::Display) -> Self {
        Self::File { path: path.as_ref().into(), line, cause: cause.to_string() }
    }
}

/// The same text as `Display`, because this is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
