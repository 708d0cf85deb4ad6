//! Text files as people save them.

use std::io::Read;
use std::path::Path;

use crate::base::{Error, Result};

const MOST_BYTES: u64 = 1 << 26;

/// Reads a text file of up to 64 MiB, in UTF-8 or UTF-16, with any line endings. The text has no byte
/// order mark, and its lines end in `\n`.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(&path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(&path, None, error))? as u64 > MOST_BYTES {
        return Err(Error::file(path, None, "it is larger than the limit of 64 MiB"));
    }
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks();
        let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok();
        text.filter(|_| odd.is_empty()).ok_or_else(|| Error::file(&path, None, "it is damaged UTF-16"))
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        bytes => str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            Error::file(&path, Some(line), "this is not UTF-8 text")
        })?,
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines that hold anything, trimmed, with their numbers.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The start of some text, to quote in an error.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
