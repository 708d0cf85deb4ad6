//! From a world's notices to samples, for a file and for a device.
//!
//! | File | Job |
//! |---|---|
//! | `soundtrack` | Turns notices into timed commands, and hands them to the file and the output |
//! | `tape` | The time by which sound is mixed, and the commands on it |
//! | `mixer`, `player` | Mixing the tape a block at a time, and playing one clip |
//! | `recording` | The file of `--audio`, which is the tape from end to end |
//! | `output`, `deck` | Playing the tape by the wall clock, through pauses and changes of speed |
//! | `device` | The machine's sound device |
//! | `silent` | What stands in for all that without the feature `sound` |
//!
//! Invariant: only `device` blocks or starts a thread, and the time comes only from the session's clock.

#[cfg(feature = "sound")]
mod deck;
#[cfg(feature = "sound")]
mod device;
#[cfg(feature = "sound")]
mod mixer;
#[cfg(feature = "sound")]
mod output;
#[cfg(feature = "sound")]
mod player;
#[cfg(feature = "sound")]
mod recording;
#[cfg(not(feature = "sound"))]
mod silent;
#[cfg(feature = "sound")]
mod soundtrack;
#[cfg(feature = "sound")]
mod tape;

#[cfg(feature = "sound")]
pub use output::SoundOutput;
#[cfg(not(feature = "sound"))]
pub use silent::SoundOutput;
#[cfg(not(feature = "sound"))]
pub(crate) use silent::Soundtrack;
#[cfg(feature = "sound")]
pub(crate) use soundtrack::Soundtrack;
