//! Watches the governor on this machine's real clock: prints the table of `docs/governor.md`, and draws
//! its plots. Each run is a process of its own, so that its memory is too.

use std::fmt::Write;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use desk_examples::{flags, ghosts, shockwave};
use desk_game::{Clock, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// At each frame: the wall clock, the count or the size, and the tardiness.
type Frames = Vec<[f64; 3]>;

const MODES: [&str; 3] = ["--adapt on", "--adapt on --policy band", "--adapt off"];

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [own, mode, seconds, hog] => {
            println!(
                "{}",
                serde_json::to_string(&(watch(own, mode, seconds.parse()?, hog == "hog")?, megabytes()))?
            );
            Ok(())
        }
        [folder] => study(folder),
        _ => Err("give the folder for the plots".into()),
    }
}

/// With `has_hog`, a busy thread for each core runs through the middle third.
fn watch(own: &str, mode: &str, seconds: f64, has_hog: bool) -> Result<Frames> {
    let mut options = Options::parse(format!("--headless --realtime --seconds 999 {mode}").split(' '))?;
    let game = if own.contains("ghosts") {
        ghosts::game(flags(own), &mut options)
    } else {
        shockwave::game(flags(own), &mut options)
    };
    let (clock, mut frames, is_over) = (Clock::real(), Vec::new(), AtomicBool::new(false));
    let mut session = game?.start(options, clock.clone())?;
    let (start, third) = (clock.now(), Duration::from_secs_f64(seconds / 3.0));
    std::thread::scope(|scope| {
        for _ in 0..usize::from(has_hog) * session.world().pool().threads() {
            scope.spawn(|| {
                clock.sleep_until(start + third);
                while clock.now() < start + 2 * third && !is_over.load(Relaxed) {}
            });
        }
        while let Some(time) = session.next_turn().filter(|_| clock.now() < start + 3 * third) {
            clock.sleep_until(time);
            session.turn().inspect_err(|_| is_over.store(true, Relaxed))?;
            let (is_drawn, view) = (session.take_picture().is_some(), session.view());
            let value = view
                .wave()
                .map_or(view.population::<ghosts::Ghost>() as f64, |wave| wave.domain().width().into());
            frames.extend(is_drawn.then(|| [(clock.now() - start).as_secs_f64(), value, view.tardiness()]));
        }
        Ok(frames)
    })
}

/// Resident now, where the system says.
fn megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:"))?
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()?
            / 1024,
    )
}

fn run(own: &str, mode: &str, seconds: f64, hog: &str) -> Result<(Frames, Option<u64>)> {
    let output =
        Command::new(std::env::current_exe()?).args([own, mode, &seconds.to_string(), hog]).output()?;
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into())
}

fn study(folder: &str) -> Result<()> {
    let ghosts =
        (0..10).map(|power| 1 << power).chain([640, 768, 20_000]).map(|count| format!("--ghosts {count}"));
    println!("| Start | Default | Fixed band | Off |\n|---|---|---|---|");
    for own in ghosts.chain([128, 4096].map(|size| format!("--size {size}"))) {
        print!("| `{own}` |");
        // The first frame of the largest crowd alone takes seconds.
        let adapting = if own.ends_with("20000") { 10.0 } else { 6.0 };
        for (mode, seconds) in MODES.into_iter().zip([adapting, adapting, 2.0]) {
            let (frames, memory) = run(&own, mode, seconds, "calm")?;
            let end = frames.last().ok_or("a run drew no frame")?[0];
            let last = &frames
                [frames.partition_point(|frame| frame[0] < 0.75 * end).min(frames.len().saturating_sub(2))..];
            let [value, tardiness] = [1, 2].map(|column| {
                let mut values: Vec<_> = last.iter().map(|frame| frame[column]).collect();
                values.sort_by(f64::total_cmp);
                values[values.len() / 2]
            });
            let rate = (last.len() - 1) as f64 / (end - last[0][0]);
            print!(
                " {value} · {tardiness:.2} · {rate:.0} · {} |",
                memory.map_or("?".to_owned(), |memory| memory.to_string())
            );
        }
        println!();
    }
    for (name, own, unit) in
        [("ghosts", "--ghosts 64", "ghosts"), ("shockwave", "--size 4096", "side of the domain")]
    {
        std::fs::write(format!("{folder}/{name}-hog.svg"), plot(&run(own, MODES[0], 15.0, "hog")?.0, unit)?)?;
    }
    Ok(())
}

fn plot(frames: &Frames, unit: &str) -> Result<String> {
    let mut svg = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 290" font-family="sans-serif" font-size="12">
<rect width="700" height="290" fill="#fff"/><rect x="270" y="22" width="200" height="240" fill="#fde8e8"/><text x="276" y="14">a CPU hog on every core</text>
"##.to_owned();
    for (column, name, base, colour) in [(1, unit, 130.0, "#1c7ed6"), (2, "tardiness", 262.0, "#e8590c")] {
        let top = if column == 1 { frames.iter().map(|frame| frame[1]).fold(1.0, f64::max) } else { 2.0 };
        let point = |frame: &[f64; 3]| {
            format!("{:.0},{:.0} ", 70.0 + 40.0 * frame[0], base - 100.0 * (frame[column] / top).min(1.0))
        };
        writeln!(
            svg,
            r#"<polyline fill="none" stroke="{colour}" points="{}"/>"#,
            frames.iter().step_by(2).map(point).collect::<String>()
        )?;
        writeln!(svg, r#"<text x="74" y="{}" fill="{colour}">{name}</text>"#, base - 106.0)?;
        for share in [0.0, 0.5, 1.0] {
            let y = base - 100.0 * share;
            writeln!(
                svg,
                r##"<path d="M70 {y}H670" stroke="#0002"/><text x="64" y="{}" text-anchor="end">{:.0}</text>"##,
                y + 4.0,
                top * share
            )?;
        }
    }
    (0..=3).try_for_each(|mark| {
        writeln!(svg, r#"<text x="{}" y="280" text-anchor="middle">{} s</text>"#, 70 + 200 * mark, 5 * mark)
    })?;
    Ok(svg + "</svg>\n")
}
