//! A frame as a task graph, built once: input, then physics, then AI, then particles, with sound alongside.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use desk_game::tasks::Graph;
use desk_game::{DVec2, Error, Report, Result, math};

/// Runs a frame's task graph again and again, and reports on its tasks.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// How many frames to run
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Work on this many threads, rather than one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write the graph, with the last frame's costs
    #[arg(long, value_name = "F.dot")]
    dot: Option<PathBuf>,
}

/// The example. Its `spread` and `loudness` are the same at any thread count.
pub fn run(flags: Flags) -> Result<Report> {
    let flock: Mutex<Vec<_>> =
        Mutex::new((0..20_000).map(|bird| DVec2::from_angle(bird.into()) * f64::from(bird).sqrt()).collect());
    let (mut graph, pool) = (Graph::<u32>::new(), crate::pool(flags.threads));
    let input = graph.add("input", |task| 50.0 * DVec2::from_angle(f64::from(*task.data()) / 40.0));
    let physics = graph.then("physics", &input, |lure, task| {
        let mut flock = flock.lock().unwrap_or_else(PoisonError::into_inner);
        *flock = task.pool().map(&flock, |bird| bird + DVec2::from_angle((lure - bird).to_angle() + 1.2));
        flock.clone()
    });
    let ai = graph.then("ai", &physics, |flock, task| {
        task.pool().reduce(flock, |bird| bird / 20_000.0, |a, b| a + b).unwrap_or_default()
    });
    let particles = graph.join("particles", &physics, &ai, |flock, centre, task| {
        task.pool().reduce(flock, |bird| math::ln(1.0 + bird.distance(*centre)), |a, b| a + b)
    });
    let sound = graph.then("sound", &input, |lure, _| {
        (0..40_000).map(|sample| math::sin(f64::from(sample) * lure.x / 900.0).abs()).sum::<f64>()
    });
    graph.set(&input).pinned();
    graph.set(&sound).deadline(Duration::from_millis(5));

    let (started, mut missed, mut report) = (Instant::now(), 0, Report::default());
    for frame in 0..flags.frames {
        graph.run(&pool, &frame).map_err(Error::other)?;
        missed += graph.profile().missed().count();
    }
    let (each, profile) = (started.elapsed() / flags.frames, graph.profile());
    flags.dot.iter().try_for_each(|path| {
        std::fs::write(path, profile.to_dot()).map_err(|error| Error::file(path, None, error))
    })?;
    report
        .set("spread", particles.take())
        .set("loudness", sound.take())
        .set("frame_ms", each.as_secs_f64() * 1e3)
        .set("missed_deadlines", missed);
    report.set(
        "critical_path",
        profile.tasks.iter().filter(|task| task.is_critical).map(|task| &task.name).collect::<Vec<_>>(),
    );
    profile
        .tasks
        .iter()
        .for_each(|task| _ = report.set(&format!("{}_ms", task.name), task.took.as_secs_f64() * 1e3));
    Ok(report)
}
