//! A browser has no device of this kind. Its page takes the session's output, and queues that to Web Audio.

use super::Failure;
use crate::runtime::sound::SoundOutput;

pub(crate) enum Device {}

impl Device {
    pub fn open(_title: &str, _output: impl FnOnce(u32) -> SoundOutput) -> Result<Self, Failure> {
        Err("in a browser, the page plays the sound".into())
    }
}
