//! Checks a program's files before its work begins, so that no work is lost at the end.

use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};

use desk_core::platform::{HAS_DISK, fs};

use crate::base::{Error, Result};

/// The files that a run will read and write, each with the flag that names it.
///
/// A game adds its own to [`Options::files`](crate::Options::files), and the runner checks them along with
/// `--save` and the rest. Any other program calls [`check`](Self::check) itself:
///
/// ```
/// let refused = desk_game::Files::default().writes("--csv", "no/such/folder/results.csv").check();
/// assert!(refused.unwrap_err().to_string().contains("--csv cannot write here"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Files {
    uses: Vec<Use>,
}

#[derive(Clone, Debug)]
struct Use {
    flag: String,
    path: PathBuf,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Written in place.
    Write,
    /// Read as a save, which the same run may replace.
    Load,
    /// Replaced atomically by a new save, which needs a folder that can be written.
    Save,
}

impl Access {
    fn can_share_file_with(self, other: Self) -> bool {
        use Access::{Load, Read, Save};
        matches!((self, other), (Read | Load, Read | Load) | (Load, Save) | (Save, Load))
    }
}

impl Files {
    /// Notes a file that is read, so that no output overwrites it.
    pub fn reads(&mut self, flag: &str, path: impl AsRef<Path>) -> &mut Self {
        self.add(flag, path.as_ref(), Access::Read)
    }

    /// Notes a file that is written.
    pub fn writes(&mut self, flag: &str, path: impl AsRef<Path>) -> &mut Self {
        self.add(flag, path.as_ref(), Access::Write)
    }

    pub(crate) fn add(&mut self, flag: &str, path: &Path, access: Access) -> &mut Self {
        self.uses.push(Use { flag: flag.to_owned(), path: path.into(), access });
        self
    }

    /// Fails if an output cannot be written, or if it is the same file as an input or another output. No file
    /// is changed, and none is left behind.
    pub fn check(&self) -> Result {
        let mut placeholders = Vec::new();
        let checked = self.check_outputs(&mut placeholders).and_then(|()| self.check_clashes());
        for path in placeholders {
            let _ = std::fs::remove_file(path);
        }
        checked
    }

    /// Makes an empty placeholder for each output that does not exist yet. The file system can then say which
    /// paths name one file, whatever its links and its rules about letter case.
    fn check_outputs(&self, placeholders: &mut Vec<PathBuf>) -> Result {
        for Use { flag, path, access } in &self.uses {
            if HAS_DISK && matches!(access, Access::Write | Access::Save) {
                try_writing(path, *access, placeholders)
                    .map_err(|error| Error::file(path, None, format!("{flag} cannot write here: {error}")))?;
            }
        }
        Ok(())
    }

    fn check_clashes(&self) -> Result {
        // Any number of outputs may go to a device such as /dev/null.
        let files: Vec<&Use> = self.uses.iter().filter(|used| !HAS_DISK || used.path.is_file()).collect();
        for (index, first) in files.iter().enumerate() {
            for second in &files[index + 1..] {
                let is_same =
                    same_file::is_same_file(&first.path, &second.path).unwrap_or(first.path == second.path);
                if is_same && !first.access.can_share_file_with(second.access) {
                    let cause = format!(
                        "{} and {} both name this file, so one would overwrite the other; give each its own",
                        first.flag, second.flag
                    );
                    return Err(Error::file(&second.path, None, cause));
                }
            }
        }
        Ok(())
    }
}

fn try_writing(path: &Path, access: Access, placeholders: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.try_exists()? {
        OpenOptions::new().append(true).create(true).open(path)?;
        placeholders.push(path.canonicalize()?);
    } else if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    } else if !path.is_file() {
        // A device or a pipe. Opening and closing a pipe would end its reader's input.
    } else if access == Access::Save {
        fs::check_replaceable(path)?;
    } else {
        OpenOptions::new().append(true).open(path)?;
    }
    Ok(())
}
