//! The side of sound that is inside the world: cues, speakers and the listener.
//!
//! Invariant: nothing here reads a clip or a device, so a world takes the same course with sound and without. All
//! that lasts is in an object, and each change to such an object is told to the mixer as a [`Notice`].

mod cue;
mod listener;
mod place;
mod speaker;
mod voice;

pub use cue::Cue;
use desk_core::Time;
pub use listener::Listener;
pub use speaker::Speaker;
pub use voice::Voice;

/// The sample rate of `--audio`, and of clips that are made [from a function](crate::sound::Clip::from_fn).
pub const SAMPLE_RATE: u32 = 48_000;

/// The sample that is nearest to `time`, counted from time zero.
pub(crate) fn nearest_frame(time: Time) -> i64 {
    const NANOS_PER_SECOND: u128 = 1_000_000_000;
    let scaled = u128::from(time.as_nanos()) * u128::from(SAMPLE_RATE);
    ((scaled + NANOS_PER_SECOND / 2) / NANOS_PER_SECOND) as i64
}

/// The effect that tells the mixer what has happened to its emitter.
#[cfg_attr(not(feature = "sound"), expect(dead_code, reason = "only a mixer reads all of it"))]
pub(crate) enum Notice {
    /// A sound is played once. It has no object, but is described as a speaker that never changes.
    Played(Speaker),
    Started(Speaker),
    Changed(Speaker),
    Stopped,
    Listening(Listener),
    ListenerGone,
}
