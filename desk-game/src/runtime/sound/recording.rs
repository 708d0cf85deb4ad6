//! The file of `--audio`: the tape from the run's start to its end, as 16-bit stereo PCM.
//!
//! Invariant: the file is mixed in the same blocks however the run is cut into turns, so a replay gives the same bytes.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use desk_core::platform::fs::File;
use hound::{SampleFormat, WavSpec, WavWriter};

use super::mixer::{BLOCK, Limiter, Mixer, Span};
use super::tape::Command;
use crate::app::sound::{Bank, SAMPLE_RATE, Samples};
use crate::base::{Error, Result};

/// A WAV file counts its bytes in 32 bits, which is enough for a little more than this.
const MOST_FRAMES: i64 = 6 * 3600 * SAMPLE_RATE as i64;
/// The file stays this far behind the world. Sounds may be dated back, and online they wait for the peers.
const FRAMES_BEHIND: i64 = SAMPLE_RATE as i64;

pub(super) struct Recording {
    path: PathBuf,
    writer: WavWriter<BufWriter<File>>,
    mixer: Mixer,
    limiter: Limiter,
    /// How many frames have been written.
    written: i64,
}

fn too_long(path: &Path) -> Error {
    Error::file(path, None, "--audio can write at most 6 hours; give --seconds 21600 or less")
}

impl Recording {
    /// `planned` is the frame at which the run is to end, if that is known.
    pub fn create(path: &Path, bank: &Bank, planned: Option<i64>) -> Result<Self> {
        if planned.is_some_and(|frames| frames > MOST_FRAMES) {
            return Err(too_long(path));
        }
        let format = WavSpec {
            channels: 2,
            sample_rate: SAMPLE_RATE,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let file = File::create(path).map_err(|error| Error::file(path, None, error))?;
        let writer =
            WavWriter::new(BufWriter::new(file), format).map_err(|error| Error::file(path, None, error))?;
        Ok(Self {
            path: path.into(),
            writer,
            mixer: Mixer::new(bank),
            limiter: Limiter::new(SAMPLE_RATE),
            written: 0,
        })
    }

    pub fn push(&mut self, command: Command) {
        self.mixer.push(command);
    }

    /// Writes the whole blocks that no later command can change, now that the world has reached `frame`.
    pub fn follow(&mut self, frame: i64) -> Result {
        let certain = frame - FRAMES_BEHIND;
        self.write_until(certain - certain % BLOCK as i64)
    }

    pub fn finish(mut self, frame: i64) -> Result {
        self.write_until(frame)?;
        self.writer.finalize().map_err(|error| Error::file(&self.path, None, error))
    }

    fn write_until(&mut self, end: i64) -> Result {
        while self.written < end.min(MOST_FRAMES) {
            let block = self.mixer.mix(Span { head: self.written as f64, step: 1.0 });
            let count = (end - self.written).min(BLOCK as i64);
            let mut samples = self.writer.get_i16_writer(2 * count as u32);
            for &frame in &block[..count as usize] {
                for value in self.limiter.limit(frame) {
                    samples.write_sample(Samples::quantise(value));
                }
            }
            samples.flush().map_err(|error| Error::file(&self.path, None, error))?;
            self.written += count;
        }
        if end > MOST_FRAMES { Err(too_long(&self.path)) } else { Ok(()) }
    }
}
