//! How many doctors does a clinic need by day? `model.rs` is the clinic, and this file is the experiment.

mod model;

use std::path::PathBuf;

use desk_core::process::prelude::*;
use desk_core::stats::{Figure, Interval, Sweep};
use desk_game::{Files, Report, Result};
use model::{Staffing, WARM_UP};

const DAY_DOCTORS: [u32; 4] = [3, 4, 5, 6];
/// The scenario whose days are plotted.
const PLOTTED: Staffing = Staffing { day_doctors: 4 };
const CONFIDENCE: f64 = 0.95;

/// Simulate a clinic with 3 to 6 doctors by day, and compare the waits.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many independent runs to make of each scenario
    #[arg(long, value_name = "R", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    replications: u32,
    /// How many days each run measures, after two days of warm-up
    #[arg(long, value_name = "N", default_value_t = 28, value_parser = clap::value_parser!(u32).range(1..=36_500))]
    days: u32,
    /// Seed the random streams
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Work on this many threads, rather than one for each core. Results do not change
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write a row for each measure of each replication of each scenario
    #[arg(long, value_name = "F")]
    csv: Option<PathBuf>,
    /// Plot three days of queues, a histogram of waits, and the intervals
    #[arg(long, value_name = "F.svg")]
    plot: Option<PathBuf>,
}

impl Flags {
    fn check_files(&self) -> Result {
        let mut files = Files::default();
        for (flag, path) in [("--csv", &self.csv), ("--plot", &self.plot)] {
            if let Some(path) = path {
                files.writes(flag, path);
            }
        }
        files.check()
    }

    fn end(&self) -> Time {
        Time::ZERO + WARM_UP + hours(24.0) * self.days
    }
}

fn resource(world: &World, id: Id) -> Result<&Resource> {
    world.get(id).ok_or_else(|| desk_game::Error::other("a resource is gone"))
}

/// One replication of one scenario.
fn simulate(staffing: Staffing, seed: u64, end: Time) -> Result<Vec<(String, f64)>> {
    let (mut world, clinic) = model::open(staffing, seed)?;
    world.advance_to(end)?;
    let doctors = resource(&world, clinic.doctors)?;
    let mut values = world.means();
    values.push(("doctor_utilisation".to_owned(), doctors.utilisation(end)));
    values.push(("bed_utilisation".to_owned(), resource(&world, clinic.beds)?.utilisation(end)));
    values.push(("preemptions".to_owned(), doctors.preemptions() as f64));
    Ok(values)
}

/// For each scenario but the first, how much the last doctor changed the mean wait.
fn wait_changes(sweep: &Sweep<Staffing>) -> impl Iterator<Item = (Staffing, Option<Interval>)> {
    let pairs = sweep.iter().zip(sweep.iter().skip(1));
    pairs.map(|((_, fewer), (staffing, more))| {
        (*staffing, more.difference(fewer, "doctor_wait_s", CONFIDENCE))
    })
}

/// Plots one run of the [`PLOTTED`] scenario.
fn plot_one_run(flags: &Flags) -> Result<Figure> {
    const SAMPLES_PER_HOUR: u32 = 12;
    let (mut world, clinic) = model::open(PLOTTED, flags.seed)?;
    let mut levels =
        ["Waiting for a doctor", "Doctors on shift", "Beds in use"].map(|name| (name, Vec::new()));
    for sample in 0..=flags.days.min(3) * 24 * SAMPLES_PER_HOUR {
        let hour = f64::from(sample) / f64::from(SAMPLES_PER_HOUR);
        world.advance_to(Time::ZERO + WARM_UP + hours(hour))?;
        let doctors = resource(&world, clinic.doctors)?;
        let beds = resource(&world, clinic.beds)?;
        let values = [doctors.waiting().value(), doctors.capacity().into(), beds.busy().value()];
        for ((_, points), value) in levels.iter_mut().zip(values) {
            points.push((hour, value));
        }
    }
    world.advance_to(flags.end())?;
    let waits = world.tally("doctor_wait_s").cloned().unwrap_or_default();
    let doctors = PLOTTED.day_doctors;
    Ok(Figure::new()
        .levels(&format!("One run with {doctors} doctors by day"), "Hours after the warm-up", levels)
        .histogram("Waits for a doctor in that run", "Minutes", &waits, 60.0))
}

fn plot(flags: &Flags, sweep: &Sweep<Staffing>) -> Result<Figure> {
    let waits = sweep.iter().map(|(staffing, outcomes)| {
        (format!("{} doctors by day", staffing.day_doctors), outcomes.interval("doctor_wait_s", CONFIDENCE))
    });
    let changes = wait_changes(sweep).map(|(Staffing { day_doctors }, change)| {
        (format!("From {} to {day_doctors} doctors", day_doctors - 1), change)
    });
    Ok(plot_one_run(flags)?
        .intervals("Mean wait for a doctor, with 95% intervals", "Seconds", waits)
        .intervals("Change in that wait, from paired runs", "Seconds", changes))
}

/// Each measure as a list, with one value for each scenario.
fn report(sweep: &Sweep<Staffing>) -> Report {
    let mut report = Report::default();
    report.set("day_doctors", sweep.iter().map(|(staffing, _)| staffing.day_doctors).collect::<Vec<_>>());
    let names = sweep.iter().next().map(|(_, outcomes)| outcomes.names()).unwrap_or_default();
    for name in names {
        let means = sweep.iter().map(|(_, outcomes)| {
            rounded(outcomes.values(name).sum::<f64>() / outcomes.values(name).count() as f64)
        });
        report.set(name, means.collect::<Vec<_>>());
    }
    let half_width = |interval: Option<Interval>| interval.map(|interval| rounded(interval.half_width));
    let widths = sweep.iter().map(|(_, outcomes)| half_width(outcomes.interval("doctor_wait_s", CONFIDENCE)));
    report.set("doctor_wait_ci95", widths.collect::<Vec<_>>());
    let changes: Vec<_> = wait_changes(sweep).map(|(_, change)| change).collect();
    let means = changes.iter().map(|change| change.map(|change| rounded(change.mean)));
    report.set("wait_change_s", means.collect::<Vec<_>>());
    report.set("wait_change_ci95", changes.into_iter().map(half_width).collect::<Vec<_>>());
    report
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// Runs the sweep, and writes the files that were asked for.
pub fn run(flags: Flags) -> Result<Report> {
    flags.check_files()?;
    let scenarios = DAY_DOCTORS.map(|day_doctors| Staffing { day_doctors });
    let sweep = Replications::new(flags.replications)
        .seed(flags.seed)
        .pool(desk_examples::pool(flags.threads))
        .progress(true)
        .sweep(scenarios, |&staffing, seed| simulate(staffing, seed, flags.end()))?;
    // One file that cannot be written must not lose the other.
    let csv_written = flags.csv.as_ref().map_or(Ok(()), |path| sweep.write_csv(path));
    if let Some(path) = &flags.plot {
        plot(&flags, &sweep)?.write_svg(path)?;
    }
    csv_written?;
    Ok(report(&sweep))
}
