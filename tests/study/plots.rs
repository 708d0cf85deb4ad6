//! Plots an example's quality and tardiness, headless in real time, while busy processes come and go.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use desk_game::{Clock, Options};

use crate::{Example, Result, start_busy_processes};

/// The busy processes run through the middle one of three stretches of this length.
const STRETCH: Duration = Duration::from_secs(5);
/// The plot's left edge and scales, in pixels.
const LEFT: f64 = 70.0;
const PIXELS_PER_SECOND: f64 = 40.0;
const PANEL_HEIGHT: f64 = 100.0;

struct Frame {
    seconds: f64,
    quality: f64,
    tardiness: f64,
}

/// One of the two panels of a plot.
struct Panel<'a> {
    title: &'a str,
    colour: &'a str,
    /// The pixel row of zero.
    base: f64,
    /// The value at the panel's top.
    top: f64,
    value: fn(&Frame) -> f64,
}

pub fn write_all(folder: &Path) -> Result {
    let ghosts = watch(Example::Ghosts, "--ghosts 64")?;
    std::fs::write(folder.join("ghosts-hog.svg"), plot(&ghosts, "ghosts")?)?;
    let shockwave = watch(Example::Shockwave, "--size 4096 --backend cpu")?;
    std::fs::write(folder.join("shockwave-hog.svg"), plot(&shockwave, "side of the domain")?)?;
    Ok(())
}

fn watch(example: Example, own_flags: &str) -> Result<Vec<Frame>> {
    let mut options = Options::parse(["--headless", "--realtime", "--seconds=999", "--adapt=on"])?;
    let clock = Clock::real();
    let mut session = example.game(own_flags, &mut options)?.start(options, clock.clone())?;
    let start = clock.now();
    let mut frames = Vec::new();
    for stretch in 1..=3 {
        let _busy = if stretch == 2 { Some(start_busy_processes()?) } else { None };
        while clock.now() < start + stretch * STRETCH {
            clock.sleep_until(session.next_turn().ok_or("the game has ended early")?);
            session.turn()?;
            if session.take_picture().is_some() {
                let view = session.view();
                let seconds = (clock.now() - start).as_secs_f64();
                frames.push(Frame { seconds, quality: example.quality(&view), tardiness: view.tardiness() });
            }
        }
    }
    Ok(frames)
}

fn plot(frames: &[Frame], quality_name: &str) -> Result<String> {
    let mut svg = String::from(concat!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 290" font-family="sans-serif" font-size="12">"#,
        r##"<rect width="700" height="290" fill="#fff"/>"##,
        r##"<rect x="270" y="22" width="200" height="240" fill="#fde8e8"/>"##,
        r#"<text x="276" y="14">two busy processes</text>"#,
        "\n",
    ));
    let best = frames.iter().map(|frame| frame.quality).fold(1.0, f64::max);
    let panels = [
        Panel {
            title: quality_name,
            colour: "#1c7ed6",
            base: 130.0,
            top: best,
            value: |frame| frame.quality,
        },
        Panel {
            title: "tardiness",
            colour: "#e8590c",
            base: 262.0,
            top: 2.0,
            value: |frame| frame.tardiness,
        },
    ];
    for panel in panels {
        panel.draw(frames, &mut svg)?;
    }
    for stretch in 0..=3 {
        let seconds = (stretch * STRETCH).as_secs_f64();
        let x = LEFT + PIXELS_PER_SECOND * seconds;
        writeln!(svg, r#"<text x="{x}" y="280" text-anchor="middle">{seconds} s</text>"#)?;
    }
    Ok(svg + "</svg>\n")
}

impl Panel<'_> {
    fn draw(&self, frames: &[Frame], svg: &mut String) -> Result {
        let Self { title, colour, base, top, value } = *self;
        let mut points = String::new();
        for frame in frames.iter().step_by(2) {
            let x = LEFT + PIXELS_PER_SECOND * frame.seconds;
            let y = base - PANEL_HEIGHT * (value(frame) / top).min(1.0);
            write!(points, "{x:.0},{y:.0} ")?;
        }
        writeln!(svg, r#"<polyline fill="none" stroke="{colour}" points="{points}"/>"#)?;
        writeln!(svg, r#"<text x="74" y="{}" fill="{colour}">{title}</text>"#, base - PANEL_HEIGHT - 6.0)?;
        for share in [0.0, 0.5, 1.0] {
            let y = base - PANEL_HEIGHT * share;
            writeln!(svg, r##"<path d="M70 {y}H670" stroke="#0002"/>"##)?;
            writeln!(svg, r#"<text x="64" y="{}" text-anchor="end">{:.0}</text>"#, y + 4.0, top * share)?;
        }
        Ok(())
    }
}
