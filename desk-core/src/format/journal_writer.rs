//! Writes a journal while its world runs.

use std::io::{self, BufWriter, Write};

use super::frame::{FileKind, FrameWriter};
use super::{Record, Save};

pub(crate) struct JournalWriter {
    frames: FrameWriter<BufWriter<Box<dyn Write + Send>>>,
    last_record: u64,
}

impl JournalWriter {
    /// Writes the header and the first save.
    pub fn new(output: Box<dyn Write + Send>, start: &Save) -> io::Result<Self> {
        let mut frames = FrameWriter::new(BufWriter::new(output), FileKind::Journal)?;
        start.write_pieces(&mut frames)?;
        frames.flush()?;
        Ok(Self { frames, last_record: 0 })
    }

    /// The bytes that end a journal with this record. Frames stand alone, so they may follow any whole record.
    pub fn ending(last: &Record) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut frames = FrameWriter::without_header(&mut bytes);
        frames.write_value(last)?;
        frames.write_value(&Record::End)?;
        Ok(bytes)
    }

    /// The number of the last [`Record`] that was added.
    pub fn last_record(&self) -> u64 {
        self.last_record
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        self.last_record += 1;
        self.frames.write_value(record)
    }

    pub fn restart(&mut self, start: &Save) -> io::Result<()> {
        self.add(&Record::Restart)?;
        start.write_pieces(&mut self.frames)
    }

    pub fn begin_sequel(&mut self, start: &Save) -> io::Result<()> {
        self.add(&Record::Sequel)?;
        start.write_pieces(&mut self.frames)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.frames.flush()
    }
}
