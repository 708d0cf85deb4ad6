//! The folder of a player's saves and settings.

use std::path::{Path, PathBuf};

use desk_core::Save;

use super::store;
use crate::base::{Error, Result};

/// The most bytes in the name of a slot, a file or the game's folder.
const LONGEST_NAME: usize = 100;

/// A folder for one player's saved games, which are in named *slots*, and for other small files such as settings.
///
/// The folder is made when something is first written. A file is replaced only once the new one is whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saves {
    folder: PathBuf,
}

impl Saves {
    /// The folder of this name in the system's place for an application's data: `~/.local/share` on Linux,
    /// `~/Library/Application Support` on macOS and `%APPDATA%` on Windows. A browser keeps it in the site's storage.
    pub fn of(game: &str) -> Result<Self> {
        let name: String = game.chars().map(|letter| if is_allowed(letter) { letter } else { '_' }).collect();
        let mut name = name[..name.floor_char_boundary(LONGEST_NAME)].trim_matches(['.', ' ']).to_owned();
        if name.is_empty() || is_device(&name) {
            name.insert(0, '_');
        }
        Ok(Self::at(store::data_folder()?.join(name)))
    }

    /// A folder of the game's own choosing.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The folder, which may not exist yet.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The bytes of the file with this name, or `None` if it has not been written.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        store::read(&self.path(name)?)
    }

    /// Writes the file with this name.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result {
        let path = self.path(name)?;
        store::make_folder(&self.folder)?;
        store::write(&path, bytes)
    }

    /// Whether a game has been saved in this slot, as a title screen asks before it offers to continue.
    pub fn has_slot(&self, slot: &str) -> bool {
        self.slot(slot).is_ok_and(|path| store::exists(&path))
    }

    /// The slot's file, `<slot>.save`, which `--load` opens too.
    pub fn slot(&self, slot: &str) -> Result<PathBuf> {
        check_name(slot)?;
        Ok(self.folder.join(format!("{slot}.save")))
    }

    pub(crate) fn read_slot(&self, slot: &str) -> Result<Save> {
        let path = self.slot(slot)?;
        if !store::exists(&path) {
            return Err(Error::other(format!("nothing has been saved in `{slot}` yet")));
        }
        Ok(Save::read(path)?)
    }

    pub(crate) fn write_slot(&self, slot: &str, save: &Save) -> Result {
        let path = self.slot(slot)?;
        store::make_folder(&self.folder)?;
        Ok(save.write(path)?)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        Ok(self.folder.join(name))
    }
}

/// A player may have typed the name, so it must stay in the folder, and mean the same on every system.
fn check_name(name: &str) -> Result {
    let has_plain_ends = name.trim_matches(['.', ' ']) == name;
    let has_fit_length = (1..=LONGEST_NAME).contains(&name.len());
    if has_fit_length && has_plain_ends && name.chars().all(is_allowed) && !is_device(name) {
        return Ok(());
    }
    Err(Error::other(format!(
        "`{name}` cannot name a save; use 1 to {LONGEST_NAME} bytes with none of / \\ : * ? \" < > |, no dot or \
         space at either end, and no name of a device, such as CON"
    )))
}

fn is_allowed(letter: char) -> bool {
    !letter.is_control() && !r#"/\:*?"<>|"#.contains(letter)
}

/// Whether Windows takes the name for a device, in any folder and with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_port =
        |port: &str| stem.strip_prefix(port).is_some_and(|rest| matches!(rest.as_bytes(), [b'0'..=b'9']));
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) || is_port("COM") || is_port("LPT")
}
