//! What all kinds of file are made of: a header, and then *pieces*, each in one or more checked frames.
//!
//! Invariant: a piece is given to the caller only when all of its frames are there and their checksums hold.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::{decode, encode};
use crate::platform::fs::File;

/// The format that this release writes. It reads all earlier ones too.
const VERSION: u32 = 2;
const MAGIC_BYTES: usize = 8;
const FRAME_HEADER_BYTES: usize = 12;
/// The most bytes of a file, both as it is stored and uncompressed.
const MOST_BYTES: u64 = u32::MAX as u64;
/// The most uncompressed bytes in one frame.
const FRAME_BYTES: usize = 1 << 20;
/// A frame that is smaller than this, as most in a journal are, would gain too little from compression.
const LEAST_COMPRESSED: usize = 256;

/// The flags in the first byte of a frame's payload.
const IS_COMPRESSED: u8 = 1;
const IS_CONTINUED: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    Save,
    Journal,
    Runs,
}

impl FileKind {
    fn magic(self) -> &'static [u8; MAGIC_BYTES] {
        match self {
            Self::Save => b"DESKSAVE",
            Self::Journal => b"DESKJRNL",
            Self::Runs => b"DESKRUNS",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Journal => "journal",
            Self::Runs => "file of runs",
        }
    }

    /// Checks a header, and returns the version that it states.
    fn version_in(self, header: &[u8]) -> Result<u32, Flaw> {
        let (magic, version) = header.split_at(header.len().min(MAGIC_BYTES));
        let mut others = [Self::Save, Self::Journal, Self::Runs].into_iter().filter(|&other| other != self);
        if let Some(other) = others.find(|other| magic == other.magic()) {
            return Err(Flaw::Other(format!("it is a {}, not a {}", other.name(), self.name())));
        }
        if !self.magic().starts_with(magic) {
            return Err(Flaw::Other(format!("it is not a DESK {}", self.name())));
        }
        let version = u32::from_le_bytes(version.try_into().map_err(|_| Flaw::CutShort)?);
        match version {
            0 => Err(Flaw::damaged("there is no format 0")),
            1..=VERSION => Ok(version),
            _ => Err(Flaw::Other(format!(
                "it is in format {version}, and this release reads formats 1 to {VERSION}; use a newer one"
            ))),
        }
    }
}

/// Why a file cannot be read further.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    /// A journal can still be used up to here.
    #[error("it is cut short")]
    CutShort,
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Flaw {
    pub fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Other(format!("it is damaged: {cause}"))
    }
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes <= MOST_BYTES { Ok(()) } else { Err(io::Error::other("it is larger than the limit of 4 GiB")) }
}

pub(super) struct FrameWriter<W> {
    out: W,
    /// The size that the file would have without compression, which is never less than its real size.
    size: u64,
}

impl<W: Write> FrameWriter<W> {
    /// Writes the header.
    pub fn new(mut out: W, kind: FileKind) -> io::Result<Self> {
        out.write_all(kind.magic())?;
        out.write_all(&VERSION.to_le_bytes())?;
        Ok(Self { out, size: (MAGIC_BYTES + size_of::<u32>()) as u64 })
    }

    /// Writes frames that will follow others. They have a limit of size of their own.
    pub fn without_header(out: W) -> Self {
        Self { out, size: 0 }
    }

    pub fn write_value(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut piece = Vec::new();
        encode(value, &mut piece).map_err(io::Error::other)?;
        self.write_piece(&piece)
    }

    pub fn write_piece(&mut self, mut piece: &[u8]) -> io::Result<()> {
        while piece.len() > FRAME_BYTES {
            let (data, rest) = piece.split_at(FRAME_BYTES);
            self.write_frame(data, IS_CONTINUED)?;
            piece = rest;
        }
        self.write_frame(piece, 0)
    }

    fn write_frame(&mut self, data: &[u8], flags: u8) -> io::Result<()> {
        self.size += (FRAME_HEADER_BYTES + 1 + data.len()) as u64;
        check_size(self.size)?;
        let compressed = (data.len() >= LEAST_COMPRESSED).then(|| lz4_flex::compress_prepend_size(data));
        let payload = match compressed {
            Some(compressed) if compressed.len() < data.len() => {
                [&[flags | IS_COMPRESSED], &*compressed].concat()
            }
            _ => [&[flags], data].concat(),
        };
        // The length has a checksum of its own, so that a damaged one is not taken for a cut.
        let length = payload.len() as u32;
        let header = [length, crc32fast::hash(&length.to_le_bytes()), crc32fast::hash(&payload)];
        self.out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        self.out.write_all(&payload)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// It reads no further than the pieces that it is asked for, unless it meets a wrong checksum.
pub(super) struct FrameReader<R> {
    input: R,
    kind: FileKind,
    version: u32,
    stored_size: u64,
    uncompressed_size: u64,
}

impl FrameReader<BufReader<File>> {
    /// Checks a file's header and its size.
    pub fn open(path: &Path, kind: FileKind) -> Result<Self, Flaw> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let reader = Self::new(BufReader::new(file), kind)?;
        check_size(size)?;
        Ok(reader)
    }
}

impl<R: Read> FrameReader<R> {
    /// Reads the header.
    pub fn new(input: R, kind: FileKind) -> Result<Self, Flaw> {
        let mut reader = Self { input, kind, version: 0, stored_size: 0, uncompressed_size: 0 };
        let header = reader.read_up_to(MAGIC_BYTES + size_of::<u32>())?;
        reader.version = kind.version_in(&header)?;
        Ok(reader)
    }

    /// Reads from the middle of a save that is in the present format.
    pub fn without_header(input: R) -> Self {
        Self { input, kind: FileKind::Save, version: VERSION, stored_size: 0, uncompressed_size: 0 }
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.stored_size
    }

    pub fn is_first_format(&self) -> bool {
        self.version == 1
    }

    pub fn read_value<T: Serialize + DeserializeOwned>(&mut self) -> Result<T, Flaw> {
        decode(&mut &self.read_piece()?[..]).map_err(Flaw::damaged)
    }

    pub fn read_piece(&mut self) -> Result<Vec<u8>, Flaw> {
        if self.is_first_format() {
            return self.read_payload();
        }
        let mut piece = Vec::new();
        loop {
            let payload = self.read_payload()?;
            let Some((&flags @ 0..=3, data)) = payload.split_first() else {
                return Err(Flaw::damaged("a frame has unknown flags"));
            };
            let before = piece.len();
            if flags & IS_COMPRESSED == 0 {
                piece.extend(data);
            } else {
                piece.extend(decompress(data).ok_or_else(|| Flaw::damaged("a frame does not decompress"))?);
            }
            self.uncompressed_size += (piece.len() - before) as u64;
            check_size(self.uncompressed_size)?;
            if flags & IS_CONTINUED == 0 {
                return Ok(piece);
            }
        }
    }

    /// Fails unless the file ends here. A journal may still have zeros, as after a power cut.
    pub fn expect_end(&mut self) -> Result<(), Flaw> {
        let is_at_end = match self.kind {
            FileKind::Save => self.read_up_to(1)?.is_empty(),
            FileKind::Journal | FileKind::Runs => self.has_only_zeros_left()?,
        };
        if is_at_end { Ok(()) } else { Err(Flaw::damaged("there is more after its end")) }
    }

    fn read_payload(&mut self) -> Result<Vec<u8>, Flaw> {
        let header = self.read_up_to(FRAME_HEADER_BYTES)?;
        let (&[length, length_checksum, payload_checksum], _) = header.as_chunks() else {
            return Err(Flaw::CutShort);
        };
        if crc32fast::hash(&length) != u32::from_le_bytes(length_checksum) {
            return Err(self.wrong_checksum(&header));
        }
        let length = u32::from_le_bytes(length) as usize;
        let payload = self.read_up_to(length)?;
        if payload.len() < length {
            return Err(Flaw::CutShort);
        }
        if crc32fast::hash(&payload) != u32::from_le_bytes(payload_checksum) {
            return Err(self.wrong_checksum(&payload));
        }
        Ok(payload)
    }

    /// After a power cut, a file can have its full length and zeros in place of its last writes. So a
    /// journal whose zeros run from within the `checked` bytes to its end was cut, and is not damaged.
    fn wrong_checksum(&mut self, checked: &[u8]) -> Flaw {
        let may_be_cut = self.kind != FileKind::Save && checked.last() == Some(&0);
        if may_be_cut && self.has_only_zeros_left().is_ok_and(|has_only_zeros| has_only_zeros) {
            Flaw::CutShort
        } else {
            Flaw::damaged("a checksum is wrong")
        }
    }

    fn has_only_zeros_left(&mut self) -> io::Result<bool> {
        loop {
            let bytes = self.read_up_to(FRAME_BYTES)?;
            if bytes.is_empty() {
                return Ok(true);
            }
            if bytes.iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
        }
    }

    /// Gives fewer bytes only at the end of the input. Its memory grows with what arrives, not with `count`.
    fn read_up_to(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(FRAME_BYTES));
        self.input.by_ref().take(count as u64).read_to_end(&mut bytes)?;
        self.stored_size += bytes.len() as u64;
        check_size(self.stored_size)?;
        Ok(bytes)
    }
}

fn decompress(data: &[u8]) -> Option<Vec<u8>> {
    let (size, block) = lz4_flex::block::uncompressed_size(data).ok()?;
    if size > FRAME_BYTES {
        return None;
    }
    lz4_flex::decompress(block, size).ok()
}
