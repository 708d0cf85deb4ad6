//! The file in which an experiment keeps its finished runs.
//!
//! Invariant: the file is only appended to, a run at a time. A job that is killed can leave half a run at the end,
//! which the next job cuts off. That needs a disk, so the file is one of `std`, and a browser has none.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufReader, BufWriter, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Bytes;
use super::frame::{FileKind, Flaw, FrameReader, FrameWriter};
use crate::base::Digest;

/// What all runs of a file depend on.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Experiment {
    /// A checksum of the program's file.
    pub program: u64,
    pub settings: Digest,
}

/// Names one run of an experiment.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RunKey {
    pub scenario: Digest,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
struct KeptRun {
    key: RunKey,
    result: Bytes,
}

pub(crate) struct KeptRuns {
    frames: FrameWriter<BufWriter<File>>,
    results: HashMap<RunKey, Bytes>,
    _lock: Lock,
}

/// Keeps other jobs out of a file.
struct Lock {
    file: File,
}

impl Lock {
    fn take(file: &File) -> Result<Self, Flaw> {
        let file = file.try_clone()?;
        // Some clusters' file systems have no locks, which is no reason to refuse the job.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Flaw::Other(
                "another job is using it; wait for that job, or name another file".into(),
            ));
        }
        Ok(Self { file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file is not enough: a process that another thread is starting has it open for a moment.
        let _ = self.file.unlock();
    }
}

impl KeptRuns {
    /// Opens the file, or creates it. No other job can open it until this is dropped.
    pub fn open(path: &Path, experiment: &Experiment) -> Result<Self, String> {
        Self::open_file(path, experiment).map_err(|flaw| flaw.to_string())
    }

    fn open_file(path: &Path, experiment: &Experiment) -> Result<Self, Flaw> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let lock = Lock::take(&file)?;
        let mut results = HashMap::new();
        let mut whole_bytes = 0;
        match read_runs(&file, experiment, &mut results, &mut whole_bytes) {
            Ok(()) | Err(Flaw::CutShort) => {}
            Err(flaw) => return Err(flaw),
        }
        file.set_len(whole_bytes)?;
        file.seek(SeekFrom::End(0))?;
        let output = BufWriter::new(file);
        if whole_bytes > 0 {
            return Ok(Self { frames: FrameWriter::without_header(output), results, _lock: lock });
        }
        let mut frames = FrameWriter::new(output, FileKind::Runs)?;
        frames.write_value(experiment)?;
        frames.flush()?;
        Ok(Self { frames, results, _lock: lock })
    }

    /// The result of a run that an earlier job finished.
    pub fn get(&self, key: &RunKey) -> Option<&[u8]> {
        self.results.get(key).map(|result| &result[..])
    }

    /// When this returns, the run is with the operating system.
    pub fn add(&mut self, key: RunKey, result: &[u8]) -> io::Result<()> {
        self.frames.write_value(&KeptRun { key, result: result.to_vec().into() })?;
        self.frames.flush()
    }
}

/// Reads until the file ends or is cut short. `whole_bytes` follows the end of the last whole piece.
fn read_runs(
    file: &File,
    experiment: &Experiment,
    results: &mut HashMap<RunKey, Bytes>,
    whole_bytes: &mut u64,
) -> Result<(), Flaw> {
    let mut frames = FrameReader::new(BufReader::new(file), FileKind::Runs)?;
    let theirs: Experiment = frames.read_value()?;
    if theirs != *experiment {
        let what =
            if theirs.program == experiment.program { "with other settings" } else { "by another program" };
        return Err(Flaw::Other(format!("its runs were made {what}; delete it, or name another file")));
    }
    let length = file.metadata()?.len();
    loop {
        *whole_bytes = frames.position();
        if *whole_bytes == length {
            return Ok(());
        }
        let KeptRun { key, result } = frames.read_value()?;
        results.insert(key, result);
    }
}
