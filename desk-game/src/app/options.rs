//! The flags that every game gets.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use desk_core::{Pool, Rate, Time};

/// How to run a game. Each field is a flag of the runner.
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
    #[arg(long, global = true, value_name = "S", value_parser = seconds)]
    pub seconds: Option<Duration>,

    /// Seed the random streams
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, global = true, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=Pool::MAX_THREADS as u64))]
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
    #[arg(long, global = true, value_name = "HZ", value_parser = refresh)]
    pub refresh: Option<Rate>,

    /// Let the governor trade quality for frame rate. It is on in a window and off when headless
    #[arg(long, global = true, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub adapt: Option<bool>,

    /// How the governor steers
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    pub policy: Steering,

    /// Save power: let the governor use only this share of each frame, from 0.01 to 1
    #[arg(long, global = true, value_name = "SHARE", value_parser = share)]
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
    pub fn parse(
        flags: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>,
    ) -> crate::base::Result<Self> {
        use clap::{Args, FromArgMatches};
        let command = Self::augment_args(clap::Command::new("game").no_binary_name(true));
        command
            .try_get_matches_from(flags)
            .and_then(|found| Self::from_arg_matches(&found))
            .map_err(crate::base::Error::other)
    }

    pub(crate) fn has_frames(&self) -> bool {
        self.realtime || !self.headless
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .filter(|&seconds| Time::ZERO + seconds <= Time::MAX)
        .ok_or_else(|| "give a number from 0 to 9e9".to_owned())
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|share| (0.01..=1.0).contains(share))
        .ok_or("give a number from 0.01 to 1")
}

fn refresh(text: &str) -> Result<Rate, String> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    let [frames, seconds] = [frames, seconds].map(|number| number.trim().parse().unwrap_or(f64::NAN));
    usable_refresh(Rate::hz(frames / seconds))
        .ok_or_else(|| "give a rate from 1 to 10000, such as 59.94 or 60000/1001".to_owned())
}

pub(crate) fn usable_refresh(rate: Rate) -> Option<Rate> {
    (rate.is_valid() && (1.0..=10_000.0).contains(&rate.as_hz())).then_some(rate)
}
