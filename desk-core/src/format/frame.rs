//! What both kinds of file are made of: eight bytes that say which it is, a version, and checked frames.

use std::io::Read;
use std::path::Path;

/// The newest format that this release reads, and the one that it writes.
const VERSION: u32 = 1;
/// No file is larger.
pub(super) const MOST_BYTES: u64 = u32::MAX as u64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Save,
    Journal,
}

impl Format {
    fn magic(self) -> &'static [u8; 8] {
        if self == Self::Save { b"DESKSAVE" } else { b"DESKJRNL" }
    }

    fn name(self) -> &'static str {
        if self == Self::Save { "save" } else { "journal" }
    }

    pub fn header(self) -> Vec<u8> {
        [&self.magic()[..], &VERSION.to_le_bytes()].concat()
    }

    /// Gives what follows the header.
    pub fn open(self, bytes: &[u8]) -> Result<&[u8], String> {
        let (name, magic) = (self.name(), &bytes[..bytes.len().min(8)]);
        if let Some(other) =
            [Self::Save, Self::Journal].into_iter().find(|&other| other != self && other.magic() == magic)
        {
            return Err(format!("it is a {}, not a {name}", other.name()));
        } else if !self.magic().starts_with(magic) {
            return Err(format!("it is not a DESK {name}"));
        }
        match bytes[magic.len()..]
            .split_first_chunk()
            .map(|(version, rest)| (u32::from_le_bytes(*version), rest))
        {
            Some((VERSION, rest)) => Ok(rest),
            Some((version, _)) => Err(format!(
                "it is in format {version}, and this release reads format {VERSION}; use a newer one"
            )),
            None => Err(format!("it is cut short after {} bytes", bytes.len())),
        }
    }

    /// Looks at the header and the size before it reads the rest.
    pub fn read(self, path: &Path) -> Result<Vec<u8>, String> {
        let (mut file, mut bytes) =
            (std::fs::File::open(path).map_err(|error| error.to_string())?, Vec::new());
        (&mut file).take(12).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        self.open(&bytes)?;
        check_size(file.metadata().map_or(0, |about| about.len()))?;
        file.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        check_size(bytes.len() as u64).map(|()| bytes)
    }
}

pub(super) fn check_size(bytes: u64) -> Result<(), String> {
    if bytes <= MOST_BYTES { Ok(()) } else { Err("it is larger than the limit of 4 GiB".to_owned()) }
}

/// The length has a checksum of its own, so that a damaged one is not taken for a file that was cut short.
pub(super) fn put(payload: &[u8], into: &mut Vec<u8>) {
    let length = (payload.len() as u32).to_le_bytes();
    into.extend(
        [length, crc32fast::hash(&length).to_le_bytes(), crc32fast::hash(payload).to_le_bytes()]
            .as_flattened(),
    );
    into.extend(payload);
}

/// The next frame's payload, or `None` if the bytes end before it does.
pub(super) fn take<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a [u8]>, String> {
    let Some((head, rest)) = bytes.split_first_chunk::<12>() else { return Ok(None) };
    let word = |index: usize| u32::from_le_bytes(head.as_chunks().0[index]);
    let damaged = || Err("it is damaged: a checksum is wrong".to_owned());
    if crc32fast::hash(&head[..4]) != word(1) {
        return damaged();
    }
    let Some((payload, rest)) = rest.split_at_checked(word(0) as usize) else { return Ok(None) };
    *bytes = rest;
    if crc32fast::hash(payload) == word(2) { Ok(Some(payload)) } else { damaged() }
}
