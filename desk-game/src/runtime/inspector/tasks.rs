//! The last task graph that ran: what was planned for each worker, above what it did.

use std::time::Duration;

use egui::{Color32, Rect, Sense, Ui, pos2, vec2};

use crate::app::View;

const ROW: f32 = 34.0;
const MOST_TASKS: usize = 300;

pub(super) fn show(ui: &mut Ui, view: &View) {
    let Some(profile) = view.pool().profiles().pop() else {
        return drop(ui.label("No graph has run on the pool."));
    };
    let tasks = &profile.tasks[..profile.tasks.len().min(MOST_TASKS)];
    let bars = || {
        let planned = tasks
            .iter()
            .filter_map(|task| task.planned.map(|(list, start, cost)| (task, list, start, cost, true)));
        planned.chain(
            tasks
                .iter()
                .filter_map(|task| task.ran.map(|(worker, start)| (task, worker, start, task.took, false))),
        )
    };
    let (rows, span) = bars()
        .fold((1, Duration::from_nanos(1)), |most, bar| (most.0.max(bar.1 + 1), most.1.max(bar.2 + bar.3)));
    ui.label(format!("{:.3} ms. Thin: planned. Red: the critical path.", span.as_secs_f64() * 1e3));
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW * rows as f32), Sense::hover());
    for (task, row, start, length, is_plan) in bars() {
        let (x, y) = (
            |time: Duration| area.left() + area.width() * time.div_duration_f32(span),
            area.top() + ROW * row as f32,
        );
        let [top, bottom] = if is_plan { [y, y + 6.0] } else { [y + 8.0, y + 28.0] };
        let bar = Rect::from_min_max(
            pos2(x(start), top),
            pos2((x(start + length) - 1.0).max(x(start) + 1.0), bottom),
        );
        let (painter, colour) = (
            ui.painter_at(bar),
            if task.is_critical { Color32::from_rgb(190, 60, 60) } else { Color32::from_rgb(50, 100, 170) },
        );
        painter.rect_filled(bar, 2.0, colour);
        if !is_plan {
            painter.text(
                bar.center(),
                egui::Align2::CENTER_CENTER,
                &task.name,
                egui::FontId::proportional(11.0),
                Color32::WHITE,
            );
        }
    }
    for task in tasks.iter().filter(|task| !task.successors.is_empty()).take(12) {
        let next: Vec<_> = task.successors.iter().take(8).map(|&next| &*profile.tasks[next].name).collect();
        ui.label(format!("{} before {}", task.name, next.join(", ")));
    }
}
