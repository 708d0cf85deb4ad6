//! Text files as people save them.

use std::io::Read;
use std::path::Path;

use desk_core::platform::fs::File;
use encoding_rs::UTF_8;

use crate::base::{Error, Result};

const MAX_BYTES: u64 = 64 << 20;

/// Reads a text file of up to 64 MiB, in UTF-8 or UTF-16, with any line endings. The text has no byte
/// order mark, and its lines end in `\n`.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::file(path, None, error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::file(path, None, "it is larger than the limit of 64 MiB"));
    }
    decode_text(path, &bytes)
}

/// The text in the bytes of the file `path`, as [`read_text`] gives it.
pub(crate) fn decode_text(path: &Path, bytes: &[u8]) -> Result<String> {
    // A byte order mark overrides UTF-8, and is left out of the text.
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if is_damaged {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        let cause = format!("this is not {} text", encoding.name());
        return Err(Error::file(path, line.map(|index| index + 1), cause));
    }
    Ok(text)
}

/// The lines that are not blank, trimmed, each with its number counted from 1.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The start of some text, to quote in an error.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
