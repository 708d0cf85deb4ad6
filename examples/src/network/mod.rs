//! Packets hop between routers that have queues, over links that have delays.
//!
//! Hardly any two events have the same time, so rounds give threads nothing to share. One line in the
//! routers' definition, `kind.lookahead(SHORTEST_LINK)`, lets all threads work and changes no result. Another,
//! `builder.ranks(&ranks)`, does the same for the processes of an `mpirun`, if the feature `mpi` is on.
//! [`model`] is the simulation, and this file is its command line.

pub mod model;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use clap::Parser;
use desk_core::platform::Instant;
use desk_core::ranks::Ranks;
use desk_game::{Error, Files, Report, Result, Time, World, WorldBuilder};
use indicatif::{ProgressBar, ProgressStyle};
use model::{Layout, Totals};

const USUAL_ROUTERS: u32 = 10_000;
/// The progress bar moves after about this many routers' seconds, which take some tenths of a second.
const ROUTER_SECONDS_PER_STEP: f64 = 2000.0;
/// A run that is over sooner than this shows no progress bar.
const QUIET: Duration = Duration::from_secs(1);

/// Simulates a network of routers, on all threads.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many routers there are [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    routers: Option<u32>,
    /// Put half of all traffic on the first hundredth of the routers
    #[arg(long)]
    skewed: bool,
    /// Stop when the network's clock reads this, counted from its start
    #[arg(long, value_name = "S", default_value_t = 5.0, value_parser = desk_examples::between(0.0, 1e9), allow_negative_numbers = true)]
    seconds: f64,
    /// Seed the random streams [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Whether the routers declare their look-ahead. Results do not change
    #[arg(long, value_enum, default_value_t = Switch::On, ignore_case = true)]
    ahead: Switch,
    /// Write the network at the end
    #[arg(long, value_name = "F")]
    save: Option<PathBuf>,
    /// Start from a saved network, with its routers and its seed
    #[arg(long, value_name = "F")]
    load: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

/// The example, as a whole program. Only the first rank prints the report or the error.
pub fn main() -> ExitCode {
    let (outcome, is_first) = match join() {
        Ok(ranks) => (ranks.agree(run_until_signalled(&ranks)), ranks.is_first()),
        Err(error) => (Err(error), true),
    };
    // A rank that ended with a failure could make the launcher end the first one before it has printed.
    if is_first { desk_examples::run_tool(|_: Flags| Ok(outcome?)) } else { ExitCode::SUCCESS }
}

#[cfg(feature = "mpi")]
fn join() -> std::result::Result<Ranks, desk_core::Error> {
    Ranks::join()
}

#[cfg(not(feature = "mpi"))]
fn join() -> std::result::Result<Ranks, desk_core::Error> {
    Ok(Ranks::alone())
}

/// Ctrl-C or SIGTERM ends the run early, and it is still saved and reported.
fn run_until_signalled(ranks: &Ranks) -> Result<Report> {
    let flags = desk_examples::ToolCommandLine::<Flags>::try_parse().map_err(Error::other)?.own;
    let must_stop = Arc::new(AtomicBool::new(false));
    #[cfg(not(target_family = "wasm"))]
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&must_stop)).map_err(Error::other)?;
    }
    run_on(ranks, flags, &must_stop)
}

/// Runs the network in this process until `--seconds`, or until `must_stop` is set.
pub fn run(flags: Flags, must_stop: &AtomicBool) -> Result<Report> {
    run_on(&Ranks::alone(), flags, must_stop)
}

/// As [`run`], on all `ranks`.
pub fn run_on(ranks: &Ranks, flags: Flags, must_stop: &AtomicBool) -> Result<Report> {
    if let Some(path) = flags.save.as_ref().filter(|_| ranks.is_first()) {
        Files::default().writes("--save", path).check()?;
    }
    let mut builder = World::builder().pool(desk_examples::pool(flags.threads));
    if ranks.count() > 1 {
        builder = builder.ranks(ranks);
    }
    let is_ahead = flags.ahead == Switch::On;
    let mut world = match &flags.load {
        Some(path) => load(model::kinds(builder, is_ahead), path, &flags)?,
        None => {
            let layout = Layout { routers: flags.routers.unwrap_or(USUAL_ROUTERS), is_skewed: flags.skewed };
            model::build(builder.seed(flags.seed.unwrap_or(0)), layout, is_ahead)?
        }
    };
    let end = Time::ZERO + Duration::from_secs_f64(flags.seconds);
    if end < world.now() {
        let now = world.now().as_secs_f64();
        return Err(Error::other(format!(
            "the saved network is already at {now} s; give a larger --seconds"
        )));
    }

    let started = Instant::now();
    advance_with_progress(&mut world, ranks, end, must_stop)?;
    let wall_time = started.elapsed();
    if let Some(path) = &flags.save {
        world.checkpoint(path)?;
    }
    report(&world, ranks, wall_time)
}

/// Loads a network, and refuses flags that ask for another one.
fn load(builder: WorldBuilder, path: &Path, flags: &Flags) -> Result<World> {
    let world = builder.load_checkpoint(path)?;
    let layout = model::layout_of(&world).ok_or_else(|| Error::file(path, None, "it holds no network"))?;
    let conflict = if flags.routers.is_some_and(|routers| routers != layout.routers) {
        format!("it has {} routers; leave out --routers", layout.routers)
    } else if flags.seed.is_some_and(|seed| seed != world.seed()) {
        format!("its seed is {}; leave out --seed", world.seed())
    } else if flags.skewed && !layout.is_skewed {
        "its traffic is even; leave out --skewed".to_owned()
    } else {
        return Ok(world);
    };
    Err(Error::file(path, None, conflict))
}

/// Runs to `end`. A long run shows a progress bar on standard error, if that is a terminal.
fn advance_with_progress(world: &mut World, ranks: &Ranks, end: Time, must_stop: &AtomicBool) -> Result {
    let start = world.now();
    let step = Duration::from_secs_f64(ROUTER_SECONDS_PER_STEP / world.stats().objects as f64);
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").map_err(Error::other)?;
    let bar = ProgressBar::new((end - start).as_micros() as u64).with_style(style);
    loop {
        world.advance_to(end.min(world.now() + step))?;
        // A signal reaches the ranks at different times, and they must all stop at the same one.
        if world.now() == end || ranks.gather(&must_stop.load(Relaxed))?.contains(&true) {
            bar.finish_and_clear();
            return Ok(());
        }
        if ranks.is_first() && bar.elapsed() > QUIET {
            bar.set_position((world.now() - start).as_micros() as u64);
        }
    }
}

/// `events`, `delivered` and the mean delay count from time zero, even after a load.
fn report(world: &World, ranks: &Ranks, wall_time: Duration) -> Result<Report> {
    let totals = Totals::sum(ranks.gather(&Totals::of(world))?);
    let stats = world.stats();
    let mean_delay = (totals.delivered > 0).then(|| totals.delay.as_secs_f64() / totals.delivered as f64);
    let mut report = Report::default();
    report.set("digest", world.digest().to_string());
    report.set("sim_seconds", world.now().as_secs_f64());
    report.set("events", stats.events);
    report.set("delivered", totals.delivered);
    report.set("mean_delay_s", mean_delay);
    report.set("wall_seconds", wall_time.as_secs_f64());
    if !stats.ranks.is_empty() {
        let waiting: Vec<f64> = stats.ranks.iter().map(|rank| rank.waiting.as_secs_f64()).collect();
        report.set("ranks", ranks.count());
        report.set("crossing_messages", stats.ranks.iter().map(|rank| rank.messages_sent).sum::<u64>());
        report.set("waiting_seconds", waiting.iter().sum::<f64>() / waiting.len() as f64);
        report.set("waiting_seconds_by_rank", waiting);
    }
    Ok(report)
}
