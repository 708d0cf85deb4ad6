//! Reads and writes a save whose kinds are in parts, without ever holding all of the parts.

use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::path::Path;

use super::frame::{FileKind, Flaw, FrameReader, FrameWriter};
use super::parts::{PartEntry, SavedPart};
use super::save::Save;
use crate::platform::fs::{self, File};

/// An open save, whose parts are read when they are asked for.
pub(crate) struct PartReader {
    file: BufReader<File>,
    /// Each part, and where it starts in the file.
    entries: Vec<(PartEntry, u64)>,
}

impl PartReader {
    /// Reads all that is not in a part.
    pub fn open(path: &Path) -> Result<(Save, Self), String> {
        let (save, reader) = Self::read_head(path).map_err(|flaw| flaw.to_string())?;
        Ok((Save { path: Some(path.into()), ..save }, reader))
    }

    fn read_head(path: &Path) -> Result<(Save, Self), Flaw> {
        let mut file = BufReader::new(File::open(path)?);
        let (save, parts) = Save::read_head(&mut FrameReader::new(&mut file, FileKind::Save)?)?;
        let mut end = file.stream_position()?;
        let mut entries = Vec::new();
        for entry in parts {
            let start = end;
            end = end.saturating_add(entry.bytes);
            entries.push((entry, start));
        }
        // Most parts are read by other ranks, so the file's end is checked by its length.
        match file.get_ref().metadata()?.len().cmp(&end) {
            std::cmp::Ordering::Less => Err(Flaw::CutShort),
            std::cmp::Ordering::Greater => Err(Flaw::damaged("there is more after its end")),
            std::cmp::Ordering::Equal => Ok((save, Self { file, entries })),
        }
    }

    /// Reads the parts whose entries are `wanted`, one at a time.
    pub fn parts(
        &mut self,
        wanted: impl Fn(&PartEntry) -> bool,
    ) -> impl Iterator<Item = Result<SavedPart, String>> {
        let Self { file, entries } = self;
        let mut read = move |start: u64| {
            file.seek(SeekFrom::Start(start))?;
            SavedPart::read(&mut FrameReader::without_header(&mut *file))
        };
        let entries = entries.iter().filter(move |(entry, _)| wanted(entry));
        entries.map(move |&(_, start)| read(start).map_err(|flaw| flaw.to_string()))
    }
}

impl Save {
    /// Writes this save, whose divided kinds have these `entries`, and then the frames of each part.
    pub(crate) fn write_with_parts(
        &self,
        path: &Path,
        entries: Vec<PartEntry>,
        mut parts: impl Iterator<Item = io::Result<Vec<u8>>>,
    ) -> io::Result<()> {
        fs::replace(path, |output: &mut dyn Write| {
            self.write_head(&mut FrameWriter::new(&mut *output, FileKind::Save)?, entries)?;
            parts.try_for_each(|part| output.write_all(&part?))
        })
    }
}
