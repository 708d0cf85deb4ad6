//! `cargo loops`: the loop models on `towers`, and the polling loops beside DESK. It prints the tables of
//! `docs/performance.md`.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use desk_examples::{flags, towers};
use desk_game::prelude::*;
use desk_game::stats::Tally;
use desk_game::{Options, Random};
use desk_tests::polling::{Faults, Model, faults};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MODELS: [&str; 5] = ["serial", "async", "sync", "data-parallel", "free"];
/// On the wall clock. The first fifth of a run is left out.
const RUN: Duration = Duration::from_millis(2500);
const ROUNDS: usize = 3;

/// Holds the microsecond at which the last input that has reached it was made.
#[derive(Clone, Serialize, Deserialize)]
struct Probe(u64);

impl Object for Probe {
    fn define(kind: &mut Kind<Self>) {
        kind.on("input", |probe, made: u64, cx| {
            probe.0 = made;
            if made >= RUN.as_micros() as u64 {
                cx.emit(Control::Quit);
            }
        });
    }
}

#[derive(Default)]
struct Figures {
    /// Milliseconds from one shown frame to the next, and from an input to the first frame that shows it.
    frames: Tally,
    lags: Tally,
    /// Cores in use, and the world's seconds for each of the wall's.
    cores: Tally,
    speeds: Tally,
}

/// The process's, where the system says. Linux counts it in hundredths of a second.
fn cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let ticks = stat.rsplit_once(')').map(|(_, rest)| rest.split_whitespace().skip(11).take(2));
    ticks.map_or(f64::NAN, |ticks| ticks.map(|ticks| ticks.parse().unwrap_or(f64::NAN)).sum::<f64>() / 100.0)
}

fn play(model: &str, enemies: u32, figures: &mut Figures) -> Result<()> {
    let mut options = Options::parse(["--headless", "--realtime", "--seconds", "999", "--loop", model])?;
    let ((doors, door), (drawn, contents), (shown, showings)) = (channel(), channel(), channel());
    let (start, cpu) = (Instant::now(), cpu_seconds());
    let game = towers::game(flags(&format!("--enemies {enemies}")), &mut options)?
        .size(640, 360)
        .catch_up(Duration::from_millis(50))
        .spawn(Probe(0))
        .setup(move |world| doors.send(world.door()).map_err(desk_game::Error::other))
        .draw(move |view, _| view.all::<Probe>().for_each(|(_, probe)| _ = drawn.send(probe.0)))
        .show(move |picture| {
            std::hint::black_box(picture.render(None).is_ok());
            let _ = shown.send((start.elapsed(), Duration::from_micros(contents.recv().unwrap_or(0))));
        });
    let player = std::thread::spawn(move || {
        let (door, mut random, mut made) = (door.recv().ok()?, Random::new(1), Vec::new());
        while made.last().is_none_or(|&last| last < RUN) {
            std::thread::sleep(random.draw(Duration::from_millis(5)..Duration::from_millis(25)));
            let micros = start.elapsed().as_micros() as u64;
            door.broadcast(Time::ZERO, micros);
            made.push(Duration::from_micros(micros));
        }
        Some(made)
    });
    let simulated: f64 = game.play(options)?.get("sim_seconds").ok_or("the report has no time")?;
    figures.cores.add((cpu_seconds() - cpu) / start.elapsed().as_secs_f64());
    figures.speeds.add(simulated / start.elapsed().as_secs_f64());
    let (showings, millis) = (showings.iter().collect::<Vec<_>>(), |time: Duration| 1e3 * time.as_secs_f64());
    let settled = showings.windows(2).filter(|pair| pair[0].0 > RUN / 5);
    settled.for_each(|pair| figures.frames.add(millis(pair[1].0 - pair[0].0)));
    for made in player.join().ok().flatten().into_iter().flatten().filter(|&made| made > RUN / 5) {
        showings
            .iter()
            .find(|(_, seen)| *seen >= made)
            .inspect(|(time, _)| figures.lags.add(millis(*time - made)));
    }
    Ok(())
}

fn main() -> Result<()> {
    println!(
        "| Enemies | Loop | Frame, median | Frame, 99th | Input to frame | Cores busy | Speed |\n|---:|---|---:|---:|---:|---:|---:|"
    );
    for enemies in [100, 1000, 10_000, 100_000] {
        let mut all = MODELS.map(|model| (model, Figures::default()));
        (0..ROUNDS).try_for_each(|_| {
            all.iter_mut().try_for_each(|(model, figures)| play(model, enemies, figures))
        })?;
        for (model, Figures { frames, lags, cores, speeds }) in all {
            let ([median, worst], lag) =
                ([0.5, 0.99].map(|share| frames.quantile(share)), lags.quantile(0.5));
            println!(
                "| {enemies} | {model} | {median:.1} | {worst:.1} | {lag:.1} | {:.2} | {:.2} |",
                cores.mean(),
                speeds.mean()
            );
        }
    }
    println!(
        "\n| Loop | Renders never shown | Missed hits | Late fuses | Out of order | Repeatable |\n|---|---:|---:|---:|---:|---|"
    );
    for model in [Model::Uncapped, Model::VariableStep, Model::FixedStep, Model::Desk] {
        let Faults { unseen_renders, missed_hits, late_fuses, out_of_order, is_repeatable } = faults(model)?;
        let repeats = if is_repeatable { "Yes" } else { "No" };
        println!(
            "| {model:?} | {unseen_renders} | {missed_hits} | {late_fuses} | {out_of_order} | {repeats} |"
        );
    }
    Ok(())
}
