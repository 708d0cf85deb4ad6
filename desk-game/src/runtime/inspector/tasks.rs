//! A chart of the last task graph that ran. Each thread has a row, with its plan above what it did.

use std::time::Duration;

use desk_core::tasks::TaskProfile;
use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};

use crate::app::View;

const ROW: f32 = 34.0;
const MOST_TASKS: usize = 300;
/// Under the chart, the edges of this many tasks are listed, with this many successors each.
const MOST_LISTED: usize = 12;
const MOST_SUCCESSORS: usize = 8;
const CRITICAL: Color32 = Color32::from_rgb(190, 60, 60);
const ORDINARY: Color32 = Color32::from_rgb(50, 100, 170);

struct Bar<'a> {
    task: &'a TaskProfile,
    row: usize,
    start: Duration,
    end: Duration,
    is_plan: bool,
}

pub(super) fn show(ui: &mut Ui, view: &View) {
    let Some(profile) = view.pool().profiles().pop() else {
        ui.label("No graph has run on the pool.");
        return;
    };
    let tasks = &profile.tasks[..profile.tasks.len().min(MOST_TASKS)];
    let bars = bars(tasks);
    let rows = bars.iter().map(|bar| bar.row + 1).fold(1, usize::max);
    let span = bars.iter().map(|bar| bar.end).fold(Duration::from_nanos(1), Duration::max);

    ui.label(format!("{:.3} ms. Thin: planned. Red: the critical path.", span.as_secs_f64() * 1e3));
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW * rows as f32), Sense::hover());
    for bar in &bars {
        draw(ui, bar, area, span);
    }

    for task in tasks.iter().filter(|task| !task.successors.is_empty()).take(MOST_LISTED) {
        let successors = task.successors.iter().take(MOST_SUCCESSORS);
        let names: Vec<_> = successors.map(|&next| profile.tasks[next].name.as_str()).collect();
        ui.label(format!("{} before {}", task.name, names.join(", ")));
    }
}

fn bars(tasks: &[TaskProfile]) -> Vec<Bar<'_>> {
    let mut bars = Vec::new();
    for task in tasks {
        if let Some((list, start, cost)) = task.planned {
            bars.push(Bar { task, row: list, start, end: start + cost, is_plan: true });
        }
        if let Some((worker, start)) = task.ran {
            bars.push(Bar { task, row: worker, start, end: start + task.took, is_plan: false });
        }
    }
    bars
}

/// The width of `area` stands for the time `span`.
fn draw(ui: &Ui, bar: &Bar, area: Rect, span: Duration) {
    let x_of = |time: Duration| area.left() + area.width() * time.div_duration_f32(span);
    let left = x_of(bar.start);
    // Bars are a point apart, and at least a point wide.
    let right = (x_of(bar.end) - 1.0).max(left + 1.0);
    let row_top = area.top() + ROW * bar.row as f32;
    let top = if bar.is_plan { row_top } else { row_top + 8.0 };
    let height = if bar.is_plan { 6.0 } else { 20.0 };
    let rect = Rect::from_min_max(pos2(left, top), pos2(right, top + height));

    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, 2.0, if bar.task.is_critical { CRITICAL } else { ORDINARY });
    if !bar.is_plan {
        let font = FontId::proportional(11.0);
        painter.text(rect.center(), Align2::CENTER_CENTER, &bar.task.name, font, Color32::WHITE);
    }
}
