//! A frame as a task graph, built once: input, then physics, then AI, then particles, with sound alongside.

use std::path::PathBuf;
use std::time::Duration;

use desk_core::platform::Instant;
use desk_game::tasks::{Graph, Node};
use desk_game::{DVec2, Error, Files, Report, Result, math};

const BIRDS: u32 = 20_000;
const SOUND_SAMPLES: u32 = 40_000;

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

/// A frame's graph, and the nodes whose results are reported. Each run is lent the number of the frame.
struct Frame {
    graph: Graph<'static, u32>,
    particles: Node<Option<f64>>,
    sound: Node<f64>,
}

impl Frame {
    /// A flock of birds circles a moving lure.
    fn new() -> Self {
        let mut flock: Vec<_> =
            (0..BIRDS).map(|bird| DVec2::from_angle(bird.into()) * f64::from(bird).sqrt()).collect();
        let mut graph = Graph::<u32>::new();

        let input = graph.add("input", |task| 50.0 * DVec2::from_angle(f64::from(*task.data()) / 40.0));
        graph.set(&input).pinned();

        let physics = graph.then("physics", &input, move |lure, task| {
            flock = task.pool().map(&flock, |bird| bird + DVec2::from_angle((lure - bird).to_angle() + 1.2));
            flock.clone()
        });
        let ai = graph.then("ai", &physics, |flock, task| {
            let centre = task.pool().reduce(flock, |bird| bird / f64::from(BIRDS), |a, b| a + b);
            centre.unwrap_or_default()
        });
        let particles = graph.join("particles", &physics, &ai, |flock, centre, task| {
            task.pool().reduce(flock, |bird| math::ln(1.0 + bird.distance(*centre)), |a, b| a + b)
        });

        let sound = graph.then("sound", &input, |lure, _| {
            (0..SOUND_SAMPLES).map(|sample| math::sin(f64::from(sample) * lure.x / 900.0).abs()).sum()
        });
        graph.set(&sound).deadline(Duration::from_millis(5));
        Self { graph, particles, sound }
    }
}

/// The example. Its `spread` and `loudness` are the same at any thread count.
pub fn run(flags: Flags) -> Result<Report> {
    if let Some(path) = &flags.dot {
        Files::default().writes("--dot", path).check()?;
    }
    let Frame { mut graph, particles, sound } = Frame::new();
    let pool = desk_examples::pool(flags.threads);
    let started = Instant::now();
    let mut missed_deadlines = 0;
    for frame in 0..flags.frames {
        graph.run(&pool, &frame).map_err(Error::other)?;
        missed_deadlines += graph.profile().missed().count();
    }
    let frame_time = started.elapsed() / flags.frames;

    let profile = graph.profile();
    if let Some(path) = &flags.dot {
        std::fs::write(path, profile.to_dot()).map_err(|error| Error::file(path, None, error))?;
    }
    let critical = profile.tasks.iter().filter(|task| task.is_critical);
    let mut report = Report::default();
    report.set("spread", particles.take());
    report.set("loudness", sound.take());
    report.set("frame_ms", frame_time.as_secs_f64() * 1e3);
    report.set("missed_deadlines", missed_deadlines);
    report.set("critical_path", critical.map(|task| &task.name).collect::<Vec<_>>());
    for task in &profile.tasks {
        report.set(&format!("{}_ms", task.name), task.took.as_secs_f64() * 1e3);
    }
    Ok(report)
}
