//! A recording in memory.

use std::fmt;
use std::path::Path;
#[cfg(feature = "sound")]
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::base::Result;

/// The samples of a sound, in one channel or two. Clones share them.
///
/// A clip holds at most 2^26 samples in each channel, which is 23 minutes at 48 kHz. Without the feature `sound`,
/// every clip is empty, and no file is read.
#[derive(Clone)]
pub struct Clip {
    #[cfg(feature = "sound")]
    samples: Arc<LazyLock<Samples, Box<dyn FnOnce() -> Samples + Send>>>,
    #[cfg(not(feature = "sound"))]
    _nothing: std::marker::PhantomData<()>,
}

impl Clip {
    /// Reads a WAV or an Ogg Vorbis file of up to 256 MiB. A file that is damaged or cut short is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref())
    }

    /// As [`load`](Self::load), for the bytes of such a file: `Clip::from_bytes(include_bytes!("shot.wav"))`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes)
    }

    /// Makes a clip of one channel. `sample` is called in order with each sample's time in seconds, and gives a value
    /// from -1 to 1. It is called only if the run has somewhere to send its sound.
    ///
    /// # Panics
    /// If `length` is more than 23 minutes.
    pub fn from_fn(length: Duration, sample: impl FnMut(f64) -> f64 + Send + 'static) -> Self {
        assert!(length <= Duration::from_secs(23 * 60), "a clip of {length:?} is longer than 23 minutes");
        Self::synthesise(length, sample)
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip").finish_non_exhaustive()
    }
}

#[cfg(feature = "sound")]
pub(crate) struct Samples {
    pub rate: u32,
    /// One or two.
    pub channels: usize,
    /// The channels take turns.
    pub values: Vec<i16>,
}

#[cfg(feature = "sound")]
impl Samples {
    /// The value that stands for 1.
    pub const FULL_SCALE: f32 = 32_768.0;

    /// The nearest value that a sample can have. NaN becomes silence.
    pub fn quantise(value: f32) -> i16 {
        (value * Self::FULL_SCALE).round() as i16
    }

    /// How many samples each channel has.
    pub fn frames(&self) -> usize {
        self.values.len() / self.channels
    }
}

#[cfg(feature = "sound")]
impl Clip {
    fn lazy(make: impl FnOnce() -> Samples + Send + 'static) -> Self {
        Self { samples: Arc::new(LazyLock::new(Box::new(make))) }
    }

    fn read(path: &Path) -> Result<Self> {
        let samples =
            super::decode::file(path).map_err(|cause| crate::base::Error::file(path, None, cause))?;
        Ok(Self::lazy(|| samples))
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let refuse = |cause| crate::base::Error::other(format!("a sound cannot be read: {cause}"));
        let samples = super::decode::bytes(bytes).map_err(refuse)?;
        Ok(Self::lazy(|| samples))
    }

    fn synthesise(length: Duration, mut sample: impl FnMut(f64) -> f64 + Send + 'static) -> Self {
        let rate = super::SAMPLE_RATE;
        let count = (length.as_secs_f64() * f64::from(rate)).round().max(1.0) as u32;
        Self::lazy(move || {
            let times = (0..count).map(|index| f64::from(index) / f64::from(rate));
            let values = times.map(|time| Samples::quantise(sample(time) as f32)).collect();
            Samples { rate, channels: 1, values }
        })
    }

    /// The samples, of which there is at least one. The first call makes them.
    pub(crate) fn samples(&self) -> &Samples {
        &self.samples
    }
}

#[cfg(not(feature = "sound"))]
impl Clip {
    const EMPTY: Self = Self { _nothing: std::marker::PhantomData };

    fn read(_: &Path) -> Result<Self> {
        Ok(Self::EMPTY)
    }

    fn decode(_: &[u8]) -> Result<Self> {
        Ok(Self::EMPTY)
    }

    fn synthesise(_: Duration, _: impl FnMut(f64) -> f64) -> Self {
        Self::EMPTY
    }
}
