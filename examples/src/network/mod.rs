//! Packets hop between routers that have queues, over links that have delays.
//!
//! Hardly any two events have the same time, so rounds give threads nothing to share. One line in the
//! routers' definition, `kind.lookahead(SHORTEST_LINK)`, lets all threads work and changes no result.
//! [`model`] is the simulation, and this file is its command line.

pub mod model;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use desk_core::platform::Instant;
use desk_game::{Error, Files, Report, Result, Save, Time, World, WorldBuilder};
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
    #[arg(long, value_name = "S", default_value_t = 5.0, value_parser = crate::between(0.0, 1e9), allow_negative_numbers = true)]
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

/// The example, as a whole program: Ctrl-C or SIGTERM ends the run early, and it is still saved and reported.
pub fn main(flags: Flags) -> Result<Report> {
    let must_stop = Arc::new(AtomicBool::new(false));
    #[cfg(not(target_family = "wasm"))]
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&must_stop)).map_err(Error::other)?;
    }
    run(flags, &must_stop)
}

/// Runs the network until `--seconds`, or until `must_stop` is set.
pub fn run(flags: Flags, must_stop: &AtomicBool) -> Result<Report> {
    if let Some(path) = &flags.save {
        Files::default().writes("--save", path).check()?;
    }
    let builder = World::builder().pool(crate::pool(flags.threads));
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
    advance_with_progress(&mut world, end, must_stop)?;
    let wall_time = started.elapsed();
    if let Some(path) = &flags.save {
        world.save()?.write(path)?;
    }
    Ok(report(&world, wall_time))
}

/// Loads a network, and refuses flags that ask for another one.
fn load(builder: WorldBuilder, path: &Path, flags: &Flags) -> Result<World> {
    let world = builder.load(&Save::read(path)?)?;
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
fn advance_with_progress(world: &mut World, end: Time, must_stop: &AtomicBool) -> Result {
    let start = world.now();
    let step = Duration::from_secs_f64(ROUTER_SECONDS_PER_STEP / world.stats().objects as f64);
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").map_err(Error::other)?;
    let bar = ProgressBar::new((end - start).as_micros() as u64).with_style(style);
    loop {
        world.advance_to(end.min(world.now() + step))?;
        if world.now() == end || must_stop.load(Relaxed) {
            bar.finish_and_clear();
            return Ok(());
        }
        if bar.elapsed() > QUIET {
            bar.set_position((world.now() - start).as_micros() as u64);
        }
    }
}

/// `events`, `delivered` and the mean delay count from time zero, even after a load.
fn report(world: &World, wall_time: Duration) -> Report {
    let totals = Totals::of(world);
    let stats = world.stats();
    let mean_delay = (totals.delivered > 0).then(|| totals.delay.as_secs_f64() / totals.delivered as f64);
    let mut report = Report::default();
    report.set("digest", world.digest().to_string());
    report.set("sim_seconds", world.now().as_secs_f64());
    report.set("events", stats.events);
    report.set("delivered", totals.delivered);
    report.set("mean_delay_s", mean_delay);
    report.set("wall_seconds", wall_time.as_secs_f64());
    report
}
