//! `cargo loops`: the loop models on `towers`, and the polling loops beside DESK. It prints the tables of
//! `docs/performance.md`.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use desk_all_examples::{flags, towers};
use desk_game::prelude::*;
use desk_game::stats::Tally;
use desk_game::{Door, Options, Random};
use desk_tests::polling::{Faults, Model, faults};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MODELS: [&str; 5] = ["serial", "async", "sync", "data-parallel", "free"];
/// How long a run lasts on the wall clock.
const RUN: Duration = Duration::from_millis(2500);
/// The start of a run, which is left out of the figures.
const WARM_UP: Duration = Duration::from_millis(500);
const ROUNDS: usize = 3;

/// Knows which input the world has seen last.
#[derive(Clone, Serialize, Deserialize)]
struct Probe {
    /// When that input was made, counted from the start of the run.
    last_input: Duration,
}

impl Object for Probe {
    fn define(kind: &mut Kind<Self>) {
        kind.on("input", |probe, made: Duration, cx| {
            probe.last_input = made;
            if made >= RUN {
                cx.emit(Control::Quit);
            }
        });
    }
}

/// A frame that has been shown.
struct Showing {
    time: Duration,
    /// When the last input that it shows was made.
    last_input: Duration,
}

#[derive(Default)]
struct Figures {
    /// Milliseconds from one shown frame to the next.
    frames: Tally,
    /// Milliseconds from an input to the first frame that shows it.
    lags: Tally,
    /// Cores in use.
    cores: Tally,
    /// The world's seconds for each second of wall time.
    speeds: Tally,
}

impl Figures {
    fn add_frames(&mut self, showings: &[Showing], inputs: &[Duration]) {
        let millis = |time: Duration| 1e3 * time.as_secs_f64();
        for pair in showings.windows(2).filter(|pair| pair[0].time > WARM_UP) {
            self.frames.add(millis(pair[1].time - pair[0].time));
        }
        for &made in inputs.iter().filter(|&&made| made > WARM_UP) {
            if let Some(showing) = showings.iter().find(|showing| showing.last_input >= made) {
                self.lags.add(millis(showing.time - made));
            }
        }
    }
}

/// The processor time that this process has used, or NaN where the system does not say.
fn cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let Some((_, after_name)) = stat.rsplit_once(')') else { return f64::NAN };
    // Linux counts user time and system time in hundredths of a second.
    let ticks = after_name.split_whitespace().skip(11).take(2);
    ticks.map(|ticks| ticks.parse().unwrap_or(f64::NAN)).sum::<f64>() / 100.0
}

/// Sends inputs at random moments until the run is over, and returns when each was made.
fn send_inputs(door: &Door, start: Instant) -> Vec<Duration> {
    let mut random = Random::new(1);
    let mut inputs = Vec::new();
    while inputs.last().is_none_or(|&last| last < RUN) {
        std::thread::sleep(random.draw(Duration::from_millis(5)..Duration::from_millis(25)));
        let made = start.elapsed();
        door.broadcast(Time::ZERO, made);
        inputs.push(made);
    }
    inputs
}

fn play(model: &str, enemies: u32, figures: &mut Figures) -> Result<()> {
    let mut options = Options::parse(["--headless", "--realtime", "--seconds", "999", "--loop", model])?;
    let (door_sender, doors) = channel();
    let (drawn_sender, drawn) = channel();
    let (showing_sender, showings) = channel();
    let start = Instant::now();
    let cpu_at_start = cpu_seconds();

    let game = towers::game(flags(&format!("--enemies {enemies}")), &mut options)?
        .size(640, 360)
        .catch_up(Duration::from_millis(50))
        .spawn(Probe { last_input: Duration::ZERO })
        .setup(move |world| door_sender.send(world.door()).map_err(desk_game::Error::other))
        .draw(move |view, _| {
            for (_, probe) in view.all::<Probe>() {
                let _ = drawn_sender.send(probe.last_input);
            }
        })
        .show(move |picture| {
            std::hint::black_box(picture.render(None).is_ok());
            let last_input = drawn.recv().unwrap_or_default();
            let _ = showing_sender.send(Showing { time: start.elapsed(), last_input });
        });
    let player = std::thread::spawn(move || doors.recv().map(|door| send_inputs(&door, start)));
    let simulated: f64 = game.play(options)?.get("sim_seconds").ok_or("the report has no time")?;

    let wall_seconds = start.elapsed().as_secs_f64();
    figures.cores.add((cpu_seconds() - cpu_at_start) / wall_seconds);
    figures.speeds.add(simulated / wall_seconds);
    let inputs = player.join().map_err(|_| "the player's thread panicked")??;
    figures.add_frames(&showings.iter().collect::<Vec<_>>(), &inputs);
    Ok(())
}

fn compare_loop_models() -> Result<()> {
    println!("| Enemies | Loop | Frame, median | Frame, 99th | Input to frame | Cores busy | Speed |");
    println!("|---:|---|---:|---:|---:|---:|---:|");
    for enemies in [100, 1000, 10_000, 100_000] {
        let mut all = MODELS.map(|model| (model, Figures::default()));
        // The models take turns, so that a change in the machine's load affects them all alike.
        for _ in 0..ROUNDS {
            for (model, figures) in &mut all {
                play(model, enemies, figures)?;
            }
        }
        for (model, figures) in all {
            let median = figures.frames.quantile(0.5);
            let worst = figures.frames.quantile(0.99);
            let lag = figures.lags.quantile(0.5);
            let cores = figures.cores.mean();
            let speed = figures.speeds.mean();
            println!(
                "| {enemies} | {model} | {median:.1} | {worst:.1} | {lag:.1} | {cores:.2} | {speed:.2} |"
            );
        }
    }
    Ok(())
}

fn compare_with_polling() -> Result<()> {
    println!("| Loop | Renders never shown | Missed hits | Late fuses | Out of order | Repeatable |");
    println!("|---|---:|---:|---:|---:|---|");
    for model in [Model::Uncapped, Model::VariableStep, Model::FixedStep, Model::Desk] {
        let Faults { unseen_renders, missed_hits, late_fuses, out_of_order, is_repeatable } = faults(model)?;
        let repeats = if is_repeatable { "Yes" } else { "No" };
        println!(
            "| {model:?} | {unseen_renders} | {missed_hits} | {late_fuses} | {out_of_order} | {repeats} |"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    compare_loop_models()?;
    println!();
    compare_with_polling()
}
