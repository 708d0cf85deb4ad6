//! The clock, the waits and the files of an operating system.

pub use std::thread::sleep;
use std::time::Duration;
pub use std::time::{Instant, SystemTime};

use crossbeam_channel::{Receiver, Select};

/// Whether threads can be started, and may block.
#[doc(hidden)]
pub const CAN_WAIT: bool = true;
/// Whether files are on a disk, with its folders, links and permissions.
#[doc(hidden)]
pub const HAS_DISK: bool = true;

/// Writes a line to standard error. In a browser, where `println!` shows nothing, it goes to the console.
pub fn log(line: &str) {
    eprintln!("{line}");
}

/// How late a wait on a channel can end. Windows ends one at the next tick of a 64 Hz clock, though its plain
/// sleeps are precise.
const CHANNEL_LATENESS: Duration = if cfg!(windows) { Duration::from_millis(17) } else { Duration::ZERO };
/// A message that comes during a plain sleep is noticed within this time.
const LONGEST_DEAF_SLEEP: Duration = Duration::from_millis(1);

/// Waits until `channel` has a message or is closed, or for `timeout`. Says whether the channel ended the wait.
#[doc(hidden)]
pub fn wait_for_message<T>(channel: &Receiver<T>, timeout: Duration) -> bool {
    let began = Instant::now();
    let mut select = Select::new();
    select.recv(channel);
    loop {
        let left = timeout.saturating_sub(began.elapsed());
        let Nap { listening, asleep } = Nap::next(left, CHANNEL_LATENESS);
        if select.ready_timeout(listening).is_ok() {
            return true;
        }
        if listening == left {
            return false;
        }
        sleep(asleep);
    }
}

/// A part of a wait: first on the channel, and then in a plain sleep.
struct Nap {
    listening: Duration,
    asleep: Duration,
}

impl Nap {
    /// The channel is trusted only with the part of the time `left` that it cannot overrun.
    fn next(left: Duration, lateness: Duration) -> Self {
        let listening = left.saturating_sub(lateness);
        let asleep = if listening.is_zero() { left.min(LONGEST_DEAF_SLEEP) } else { Duration::ZERO };
        Self { listening, asleep }
    }
}

/// Files. The names are those of `std::fs`, where it has them.
pub mod fs {
    pub use std::fs::{File, create_dir_all, exists, metadata, read, remove_file, write};
    use std::io::{self, Write};
    use std::path::Path;

    use atomic_write_file::AtomicWriteFile;

    /// Writes a file. Whatever was at `path` stays whole until the new file is complete.
    pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        // A link is followed. A device or a pipe cannot be replaced, so it is written in place.
        let target = path.canonicalize().unwrap_or(path.into());
        if target.exists() && !target.is_file() {
            return write(&mut File::create(target)?);
        }
        let mut file = AtomicWriteFile::open(target)?;
        write(&mut file)?;
        file.commit()
    }

    /// Fails if [`replace`] could not replace the file that is at `path`.
    #[doc(hidden)]
    pub fn check_replaceable(path: &Path) -> io::Result<()> {
        AtomicWriteFile::open(path.canonicalize()?)?.discard()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames that get a turn in ten seconds at 144 Hz, where waits on a channel end on ticks of 15.6 ms.
    fn frames_on_a_coarse_clock(lateness: Duration) -> u32 {
        const TICK_NANOS: u128 = 15_625_000;
        let period = Duration::from_secs(1) / 144;
        let mut now = Duration::ZERO;
        let mut frames = 0;
        while now < 1440 * period {
            let due = period * (now.as_nanos() / period.as_nanos() + 1) as u32;
            while now < due {
                let nap = Nap::next(due - now, lateness);
                if !nap.listening.is_zero() {
                    now = Duration::from_nanos_u128(
                        (now + nap.listening).as_nanos().next_multiple_of(TICK_NANOS),
                    );
                }
                now += nap.asleep;
            }
            frames += 1;
        }
        frames
    }

    #[test]
    fn no_frame_is_slept_through_where_channels_time_out_on_a_coarse_clock() {
        assert_eq!(frames_on_a_coarse_clock(Duration::ZERO), 640);
        assert_eq!(frames_on_a_coarse_clock(Duration::from_millis(17)), 1440);
    }

    #[test]
    fn a_wait_ends_at_a_message_and_otherwise_no_sooner_than_its_time() {
        let (sender, channel) = crossbeam_channel::unbounded();
        let began = Instant::now();
        assert!(!wait_for_message(&channel, Duration::from_millis(3)));
        assert!(began.elapsed() >= Duration::from_millis(3));
        sender.send(()).unwrap();
        assert!(wait_for_message(&channel, Duration::MAX));
    }
}
