//! Why a game stopped, or could not start.

use std::fmt;
use std::path::{Path, PathBuf};

pub use desk_core::Error as WorldError;
pub use desk_gpu::Error as GpuError;

use crate::base::printable;

/// A result whose error is this crate's.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// An error of a game. Its text names the cause. That text is safe to print whatever names it quotes: control
/// characters are escaped, and a very long name is cut short.
#[non_exhaustive]
pub enum Error {
    /// An error of the kernel, such as a mistake in a handler.
    World(WorldError),

    /// An error of a device, a wave or a picture.
    Gpu(GpuError),

    /// A file that cannot be read or written.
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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::World(error) => error.to_string(),
            Self::Gpu(error) => error.to_string(),
            Self::File { path, line: None, cause } => format!("{}: {cause}", path.display()),
            Self::File { path, line: Some(line), cause } => {
                format!("{}, line {line}: {cause}", path.display())
            }
            Self::Other(message) => message.clone(),
        };
        f.write_str(&printable(&message))
    }
}

impl std::error::Error for Error {}

impl From<WorldError> for Error {
    fn from(error: WorldError) -> Self {
        Self::World(error)
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        Self::Gpu(error)
    }
}

/// The same text as `Display`, because this is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
