//! A schedule as SVG.

use std::fmt::Write;

use desk_game::schedule::{Dag, Schedule};

const LEFT: f64 = 50.0;
const WIDTH: f64 = 1100.0;
const ROW: f64 = 34.0;

/// Keeps a name as text. XML has no way to write most control characters.
fn escaped(name: &str) -> String {
    let name =
        name.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn draw(names: &[String], dag: &Dag, schedule: &Schedule, bound: u64) -> String {
    let (scale, height) =
        (WIDTH / schedule.makespan().max(1) as f64, 64.0 + ROW * schedule.lists().len() as f64);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1200 {height}" font-family="sans-serif" font-size="12">"#
    );
    let _ = writeln!(
        svg,
        r#"<rect width="100%" height="100%" fill="white"/><text x="{LEFT}" y="20">makespan {}</text>"#,
        schedule.makespan()
    );
    for (processor, list) in schedule.lists().iter().enumerate() {
        let y = 32.0 + ROW * processor as f64;
        let _ = writeln!(svg, r#"<text x="10" y="{}">P{processor}</text>"#, y + 19.0);
        for &task in list {
            let (start, name) = (schedule.place(task).1, escaped(&names[task]));
            let (x, width, hue) =
                (LEFT + scale * start as f64, scale * dag.cost(task) as f64, task * 47 % 360);
            let _ = write!(
                svg,
                r#"<rect x="{x:.2}" y="{y}" width="{width:.2}" height="28" fill="hsl({hue},60%,80%)" stroke="white">"#
            );
            let _ = writeln!(svg, "<title>{name}: {start} to {}</title></rect>", start + dag.cost(task));
            if width >= 7.0 * names[task].chars().count() as f64 {
                let _ = writeln!(
                    svg,
                    r#"<text x="{:.2}" y="{}" text-anchor="middle">{name}</text>"#,
                    x + width / 2.0,
                    y + 19.0
                );
            }
        }
    }
    let x = LEFT + scale * bound as f64;
    let _ = writeln!(svg, r#"<path d="M{x:.2} 26V{}" stroke="red" stroke-dasharray="4 3"/>"#, height - 24.0);
    svg + &format!(
        "<text x=\"{x:.2}\" y=\"{}\" text-anchor=\"middle\" fill=\"red\">lower bound {bound}</text></svg>\n",
        height - 10.0
    )
}
