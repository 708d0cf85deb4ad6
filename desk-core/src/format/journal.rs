//! Reads a journal: a save, and then all that came into the world from outside.
//!
//! The file also holds the runs that a restore or a seek abandoned. Invariant: a [`Journal`] holds only the
//! run that leads to its world's last record, with its entries in the order of their times.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::frame::{FileKind, Flaw, FrameReader};
use super::{Entry, Record, Save, first_format};
use crate::base::{Error, Time};

/// A recorded run, which [`WorldBuilder::replay`](crate::WorldBuilder::replay) plays back.
#[derive(Clone)]
pub struct Journal {
    start: Save,
    pub(crate) entries: Arc<[Entry]>,
    pub(crate) is_first_format: bool,
    end: Time,
    is_whole: bool,
    sequels: Vec<Journal>,
}

/// A record, in the tree that the records form.
enum Node {
    Start(Box<Save>),
    Sequel(Box<Save>),
    Entry(Entry),
    Reached(Time),
    Resume { after: usize, time: Time },
}

impl Journal {
    /// Reads a file of up to 4 GiB. One whose writer was killed, or lost its power, is read up to its last
    /// whole entry.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let journal = FrameReader::open(path, FileKind::Journal).and_then(Self::read_frames);
        let mut journal = journal.map_err(|flaw| Error::file(Some(path), flaw.to_string()))?;
        journal.start.path = Some(path.into());
        for sequel in &mut journal.sequels {
            sequel.start.path = Some(path.into());
        }
        Ok(journal)
    }

    /// Reads the bytes of such a file from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::read_from(bytes)
    }

    /// Reads a stream to its end. It makes many small reads, so give it a buffered one.
    pub fn read_from(input: impl Read) -> Result<Self, Error> {
        let journal = FrameReader::new(input, FileKind::Journal).and_then(Self::read_frames);
        journal.map_err(|flaw| Error::file(None, flaw.to_string()))
    }

    fn read_frames(mut frames: FrameReader<impl Read>) -> Result<Self, Flaw> {
        let mut nodes = vec![Node::Start(Box::new(Save::read_pieces(&mut frames)?))];
        // The runs of the worlds that have been replaced, and how many records they took.
        let mut runs = Vec::new();
        let mut first = 0;
        let is_whole = loop {
            match read_node(&mut frames, first, first + nodes.len() - 1) {
                Ok(Some(Node::Sequel(start))) => {
                    first += nodes.len();
                    runs.push(last_run(std::mem::replace(&mut nodes, vec![Node::Start(start)]))?);
                }
                Ok(Some(node)) => nodes.push(node),
                Ok(None) => break true,
                Err(Flaw::CutShort) => break false,
                Err(flaw) => return Err(flaw),
            }
        };
        runs.push(last_run(nodes)?);
        let is_first_format = frames.is_first_format();
        let mut journals = runs.into_iter().map(|Run { start, entries, end }| Self {
            start,
            entries: entries.into(),
            is_first_format,
            end,
            is_whole,
            sequels: Vec::new(),
        });
        let journal = journals.next().expect("there is a last run");
        Ok(Self { sequels: journals.collect(), ..journal })
    }

    /// The runs of the worlds that [replaced](crate::World::continue_recording) this one, in order, as after a load
    /// or a restart. Each is replayed as a journal of its own.
    pub fn sequels(&self) -> &[Journal] {
        &self.sequels
    }

    /// The world when the recording began. If the world was then put back to an earlier time, it is the
    /// world at that time.
    pub fn start(&self) -> &Save {
        &self.start
    }

    /// How far the run is known to have got.
    pub fn end(&self) -> Time {
        self.end
    }

    /// Whether the recording was ended, rather than cut off.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Journal from {} to {}", self.start.time(), self.end)
    }
}

/// Reads the record after number `previous`, of a world whose records began at number `first`. It is `None` if the
/// recording was ended there.
fn read_node(
    frames: &mut FrameReader<impl Read>,
    first: usize,
    previous: usize,
) -> Result<Option<Node>, Flaw> {
    let record = if frames.is_first_format() {
        first_format::decode_record(&frames.read_piece()?, previous as u64).map_err(Flaw::damaged)?
    } else {
        frames.read_value()?
    };
    let node = match record {
        Record::Entry(entry) => Node::Entry(entry),
        Record::Reached(time) => Node::Reached(time),
        Record::Resume { after, time } if (first as u64..=previous as u64).contains(&after) => {
            Node::Resume { after: after as usize - first, time }
        }
        Record::Resume { .. } => return Err(Flaw::damaged("it goes back to an entry that it does not have")),
        Record::Restart => Node::Start(Box::new(Save::read_pieces(frames)?)),
        Record::Sequel => Node::Sequel(Box::new(Save::read_pieces(frames)?)),
        Record::End => return frames.expect_end().map(|()| None),
    };
    Ok(Some(node))
}

struct Run {
    start: Save,
    entries: Vec<Entry>,
    end: Time,
}

/// Walks back from the last node to the save that its run began with.
fn last_run(mut nodes: Vec<Node>) -> Result<Run, Flaw> {
    let mut entries = Vec::new();
    let mut times = Vec::new();
    // What lies between a `Resume` and the node that it names was abandoned, and so was all after its time.
    let mut latest = Time::NEVER;
    let start = loop {
        match nodes.pop().expect("the first node is a start") {
            Node::Start(save) | Node::Sequel(save) => break *save,
            Node::Entry(entry) if entry.time() <= latest => {
                times.push(entry.time());
                entries.push(entry);
            }
            Node::Reached(time) if time <= latest => times.push(time),
            Node::Entry(_) | Node::Reached(_) => {}
            Node::Resume { after, time } => {
                nodes.truncate(after + 1);
                nodes.push(Node::Reached(time));
                latest = latest.min(time);
            }
        }
    };
    if latest < start.time() {
        return Err(Flaw::Other("its world was put back to a time before the recording began".to_owned()));
    }
    times.push(start.time());
    let end = times[0];
    if !times.is_sorted_by(|later, earlier| later >= earlier) || end > Time::MAX {
        return Err(Flaw::damaged("its entries are out of order"));
    }
    entries.reverse();
    Ok(Run { start, entries, end })
}
