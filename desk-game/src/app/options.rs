//! The flags that every game gets.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use clap::{Args, FromArgMatches};
use desk_core::{Pool, Rate, Time};

use crate::base::files::Access;
use crate::base::{Error, Files, Result};

/// How to run a game. Each field but [`files`](Self::files) is a flag of the runner.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Options of every game")]
#[non_exhaustive]
pub struct Options {
    /// Open no window, and run as fast as possible with the game's script in the player's place
    #[arg(long, global = true)]
    pub headless: bool,

    /// With --headless: follow the wall clock and build each frame's draw list, as a window would
    #[arg(long, global = true)]
    pub realtime: bool,

    /// Stop when the world's clock has run this long from the game's start
    #[arg(long, global = true, value_name = "S", value_parser = parse_seconds)]
    pub seconds: Option<Duration>,

    /// Seed the random streams
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, global = true, value_name = "N", value_parser = thread_count())]
    pub threads: Option<usize>,

    /// How the world and the screen share the threads. Results do not change
    #[arg(
        long = "loop",
        global = true,
        value_name = "MODEL",
        value_enum,
        default_value_t,
        ignore_case = true
    )]
    pub loop_model: Loop,

    /// Make frames at this rate, such as 75, 59.94 or 60000/1001, rather than the monitor's or 60
    #[arg(long, global = true, value_name = "HZ", value_parser = parse_refresh)]
    pub refresh: Option<Rate>,

    /// Let the governor trade quality for frame rate. It is on in a window and off when headless
    #[arg(long, global = true, value_name = "on|off")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub adapt: Option<bool>,

    /// How the governor steers
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    pub policy: Steering,

    /// Save power: let the governor use only this share of each frame, from 0.01 to 1
    #[arg(long, global = true, value_name = "SHARE", value_parser = parse_share)]
    pub power: Option<f64>,

    /// Write the last frame as a PNG file
    #[arg(long, global = true, value_name = "F.png")]
    pub screenshot: Option<PathBuf>,

    /// Write a journal of all that comes into the world, as the game runs
    #[arg(long, global = true, value_name = "F")]
    pub record: Option<PathBuf>,

    /// Play a journal back. The seed and the first scene come from the file
    #[arg(long, global = true, value_name = "F", conflicts_with = "load")]
    pub replay: Option<PathBuf>,

    /// Write the whole world at the end
    #[arg(long, global = true, value_name = "F")]
    pub save: Option<PathBuf>,

    /// Start from a saved world
    #[arg(long, global = true, value_name = "F")]
    pub load: Option<PathBuf>,

    /// Write the last 400,000 calls of handlers as a Chrome trace, which Perfetto opens
    #[arg(long, global = true, value_name = "F.json")]
    pub trace: Option<PathBuf>,

    /// Run again on other threads, in other calls and with reloads; name the first event that differs
    #[arg(long, global = true)]
    pub check_determinism: bool,

    /// Stop with an error at a message for which its target has no handler
    #[arg(long, global = true)]
    pub strict: bool,

    /// Print the report as one line of JSON
    #[arg(long, global = true)]
    pub json: bool,

    /// `--audio` and `--mute`.
    #[command(flatten)]
    pub sound: crate::app::sound::Flags,

    /// The files that the game's own flags name. They are checked before the run, along with those above.
    #[arg(skip)]
    pub files: Files,
}

/// How a frame's work is spread over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Loop {
    /// As data-parallel, but the world never waits for the screen
    #[default]
    Free,
    /// One thing at a time: the world, then the screen
    Serial,
    /// The world on one thread, while another shows the latest finished frame
    Async,
    /// Kinds side by side while the last frame is shown, all joined in each frame
    Sync,
    /// As sync, and kinds are split into chunks too
    DataParallel,
}

/// One of the governor's built-in [policies](crate::governor::Policy).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Steering {
    /// Learn what each knob costs
    #[default]
    Learning,
    /// Turn everything down above 1.2 budgets, and up below 0.8
    Band,
}

impl Options {
    /// Reads flags as the runner does: `Options::parse("--headless --seconds 3".split(' '))`.
    pub fn parse(flags: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Result<Self> {
        let command = Self::augment_args(clap::Command::new("game").no_binary_name(true));
        let matches = command.try_get_matches_from(flags).map_err(Error::other)?;
        Self::from_arg_matches(&matches).map_err(Error::other)
    }

    /// Fails if an output cannot be written, or would overwrite another of the run's files.
    pub(crate) fn check_files(&self) -> Result {
        if self.load.is_some() && self.replay.is_some() {
            return Err(Error::other("--load cannot be used with --replay, whose journal has its own start"));
        }
        let mut files = self.files.clone();
        for (flag, path, access) in [
            ("--load", &self.load, Access::Load),
            ("--replay", &self.replay, Access::Read),
            ("--record", &self.record, Access::Write),
            ("--save", &self.save, Access::Save),
            ("--trace", &self.trace, Access::Write),
            ("--screenshot", &self.screenshot, Access::Write),
            ("--audio", &self.sound.audio, Access::Write),
        ] {
            if let Some(path) = path {
                files.add(flag, path, access);
            }
        }
        files.check()
    }

    /// Whether the run follows the wall clock and draws frames.
    pub(crate) fn has_frames(&self) -> bool {
        self.realtime || !self.headless
    }
}

fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=Pool::MAX_THREADS as u64)
}

/// Text that is not a number becomes NaN, which every range refuses.
fn number(text: &str) -> f64 {
    text.trim().parse().unwrap_or(f64::NAN)
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    match Duration::try_from_secs_f64(number(text)) {
        Ok(seconds) if Time::ZERO + seconds <= Time::MAX => Ok(seconds),
        _ => Err("give a number from 0 to 9e9"),
    }
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    let share = number(text);
    if (0.01..=1.0).contains(&share) { Ok(share) } else { Err("give a number from 0.01 to 1") }
}

fn parse_refresh(text: &str) -> Result<Rate, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    let rate = Rate::hz(number(frames) / number(seconds));
    usable_refresh(rate).ok_or("give a rate from 1 to 10000, such as 59.94 or 60000/1001")
}

/// The rate, if a screen could have it.
pub(crate) fn usable_refresh(rate: Rate) -> Option<Rate> {
    let is_usable = rate.is_valid() && (1.0..=10_000.0).contains(&rate.as_hz());
    is_usable.then_some(rate)
}
