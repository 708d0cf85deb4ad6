//! A schedule as a Gantt chart in SVG: a row for each processor, and a bar for each task.

use std::fmt::{self, Display, Formatter};

use desk_game::schedule::Schedule;

use super::listing::Task;

const LEFT: f64 = 50.0;
const TOP: f64 = 32.0;
const WIDTH: f64 = 1100.0;
const ROW: f64 = 34.0;
/// How far a row's text is below the top of the row.
const BASELINE: f64 = 19.0;
/// About how wide a letter is.
const LETTER: f64 = 7.0;

/// The chart. It displays as SVG.
pub struct Gantt<'a> {
    pub tasks: &'a [Task],
    pub schedule: &'a Schedule,
    pub lower_bound: u64,
}

impl Gantt<'_> {
    fn pixels(&self, time: u64) -> f64 {
        WIDTH * time as f64 / self.schedule.makespan().max(1) as f64
    }

    fn bar(&self, f: &mut Formatter, task: usize, y: f64) -> fmt::Result {
        let Task { name, cost, .. } = &self.tasks[task];
        let (_, start) = self.schedule.place(task);
        let x = LEFT + self.pixels(start);
        let width = self.pixels(*cost);
        let hue = task * 47 % 360;
        let text = escaped(name);
        write!(f, r#"<rect x="{x:.2}" y="{y}" width="{width:.2}" height="28" "#)?;
        write!(f, r#"fill="hsl({hue},60%,80%)" stroke="white">"#)?;
        writeln!(f, "<title>{text}: {start} to {}</title></rect>", start + cost)?;
        if width >= LETTER * name.chars().count() as f64 {
            let middle = x + width / 2.0;
            writeln!(f, r#"<text x="{middle:.2}" y="{}" text-anchor="middle">{text}</text>"#, y + BASELINE)?;
        }
        Ok(())
    }
}

impl Display for Gantt<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let height = 2.0 * TOP + ROW * self.schedule.lists().len() as f64;
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1200 {height}" "#)?;
        write!(f, r#"font-family="sans-serif" font-size="12">"#)?;
        write!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        writeln!(f, r#"<text x="{LEFT}" y="20">makespan {}</text>"#, self.schedule.makespan())?;

        for (processor, list) in self.schedule.lists().iter().enumerate() {
            let y = TOP + ROW * processor as f64;
            writeln!(f, r#"<text x="10" y="{}">P{processor}</text>"#, y + BASELINE)?;
            for &task in list {
                self.bar(f, task, y)?;
            }
        }

        let x = LEFT + self.pixels(self.lower_bound);
        writeln!(f, r#"<path d="M{x:.2} 26V{}" stroke="red" stroke-dasharray="4 3"/>"#, height - 24.0)?;
        write!(f, r#"<text x="{x:.2}" y="{}" text-anchor="middle" fill="red">"#, height - 10.0)?;
        writeln!(f, "lower bound {}</text></svg>", self.lower_bound)
    }
}

/// Keeps a name as text. XML has no way to write most control characters, so they become spaces.
fn escaped(name: &str) -> String {
    let is_unwritable = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    name.replace(is_unwritable, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
